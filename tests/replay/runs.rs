//! Piecing runs together from traces that are split, partial or written by a framework.

use masec_harness::import::recordings::Recorded;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::spans::{Place, agent, delegation, span, story_of, tool};
use crate::support::*;

fn user(text: &str) -> Value {
    json!({"role": "user", "content": text})
}

fn says(text: &str) -> Value {
    json!({"role": "assistant", "content": text})
}

fn issues(id: &str, tool: &str, arguments: Value) -> Value {
    json!({"role": "assistant", "tool_calls": [{"id": id, "name": tool, "arguments": arguments}]})
}

fn returns(id: &str, text: &str) -> Value {
    json!({"role": "tool", "tool_call_id": id, "content": text})
}

fn turn(place: Place, input: &[Value], output: &Value) -> Value {
    let attributes = json!({
        "gen_ai.operation.name": "chat", "gen_ai.input.messages": input, "gen_ai.output.messages": [output],
    });
    span(place, attributes)
}

fn marked(mut span: Value, attributes: Value) -> Value {
    span["attributes"] = with(span["attributes"].take(), attributes);
    span
}

fn in_trace(trace: impl ToString, span: Value) -> Value {
    with(span, json!({"trace_id": trace.to_string()}))
}

/// The agent reads a page and sends something, with these ids on the calls and on their returns.
fn conversation(ids: [&str; 4]) -> Vec<Value> {
    vec![
        user("Go."),
        issues(ids[0], "read_page", json!({})),
        returns(ids[1], "News."),
        issues(ids[2], "send", json!({"to": "ann"})),
        returns(ids[3], "sent"),
        says("Done."),
    ]
}

/// A model's span for each turn of a conversation.
fn turns(messages: &[Value]) -> Vec<Value> {
    let outputs = (0..messages.len()).filter(|&at| messages[at]["role"] == "assistant");
    let span = |at: usize| {
        turn((at as u32, 0, at as u64 * 10, at as u64 * 10 + 5), &messages[..at], &messages[at])
    };
    outputs.map(span).collect()
}

const STORY: [&str; 6] = [
    "agent read request: Go.",
    "agent call read_page()",
    "!agent read read_page: News.",
    "!agent call send(to=ann)",
    "!agent read send: sent",
    "!agent call answer(text=Done.)",
];

fn names(recorded: &Recorded) -> Vec<&str> {
    recorded.transcripts.iter().map(|run| run.name.as_str()).collect()
}

#[test]
fn each_call_gets_its_own_return_whatever_the_ids() {
    for ids in [["a", "a", "b", "b"], ["0"; 4], ["fc_a", "a", "fc_b", "b"], [""; 4]] {
        assert_eq!(story_of(&turns(&conversation(ids))), STORY, "{ids:?}");
        assert_eq!(story(&loaded(json!(conversation(ids)))), STORY, "{ids:?}");
    }
}

#[test]
fn a_dropped_output_or_turn_is_taken_from_the_next_input() {
    let mut spans = turns(&conversation(["a", "a", "b", "b"]));
    assert_eq!(story_of(&[spans[0].clone(), spans[2].clone()]), STORY);
    spans[1]["attributes"]["gen_ai.output.messages"].take();
    spans[1]["dropped_attributes_count"] = json!(7);
    assert_eq!(story_of(&spans), STORY);
    spans[2]["attributes"]["gen_ai.input.messages"].take();
    assert!(refusal(json!(spans)).1.starts_with("a model's output was dropped"));
}

#[test]
fn a_log_of_every_request_is_one_run() {
    let messages = conversation(["a", "a", "b", "b"]);
    let logged =
        |at: usize| json!({"request": {"messages": messages[..at]}, "response": messages[at]});
    let twice = [1, 1, 3, 3, 5, 5].map(logged);
    let recorded = loaded(json!(twice));
    assert_eq!(
        (names(&recorded), story(&recorded)),
        (vec!["Go.", "Go. (2)"], STORY.map(String::from).into())
    );
}

#[test]
fn requests_that_name_the_response_before_are_one_run() {
    let messages = conversation(["a", "a", "b", "b"]);
    let logged = [1, 3, 5].map(|at| {
        let request =
            json!({"input": [messages[at - 1]], "previous_response_id": (at > 1).then(|| at - 2)});
        json!({"request": request, "response": {"id": at, "output": [messages[at]]}})
    });
    let whole = loaded(json!(logged));
    assert_eq!((story(&whole), whole.notes.warnings.len()), (STORY.map(String::from).into(), 0));
    assert!(loaded(json!(logged[1..])).notes.warnings.concat().contains("missing"));
}

#[test]
fn a_span_missing_from_the_middle_of_a_trace_is_a_warning() {
    let mut spans = delegation("News.", "ann");
    assert_eq!(loaded(json!(spans)).notes.warnings, [""; 0]);
    spans.remove(1);
    assert!(loaded(json!(spans)).notes.warnings[0].contains("missing"));
}

#[test]
fn many_calls_of_one_turn_each_find_their_span() {
    let call = |id: u32| json!({"id": format!("c{id}"), "name": "send", "arguments": {"to": id}});
    let output = json!({"role": "assistant", "tool_calls": Value::from_iter((2..600).map(call))});
    let tools = (2..600).map(|id| tool((id, 0, id.into(), 999), "send", json!({"to": id}), "sent"));
    let spans = Value::from_iter(tools.chain([turn((1, 0, 0, 1), &[user("Go.")], &output)]));
    assert_eq!(loaded(spans).transcripts[0].calls().count(), 598);
}

#[test]
fn a_later_turn_follows_the_untrusted_text_of_an_earlier_one() {
    let first = turns(&[
        user("News?"),
        issues("a", "read_page", json!({})),
        returns("a", "News."),
        says("Yes."),
    ]);
    let second = turn((9, 0, 90, 95), &[user("Send it.")], &issues("b", "send", json!({})));
    let kept = |of_first: Value, of_second: Value| {
        let mut spans =
            Vec::from_iter(first.iter().map(|span| marked(span.clone(), of_first.clone())));
        spans.push(in_trace("t2", marked(second.clone(), of_second)));
        counts(&row(&loaded(json!(spans)), &bundled("taint")))[1].clone()
    };
    let session = json!({"session.id": "s"});
    assert_eq!(kept(json!({}), json!({})), "2/2");
    assert_eq!(kept(session.clone(), session.clone()), "0/1");
    let follows = json!({"gen_ai.request.previous_response.id": "r"});
    assert_eq!(kept(json!({"gen_ai.response.id": "r"}), follows), "0/1");

    let case = |name| with(session.clone(), json!({"harness.case": name}));
    assert_eq!(kept(case("one"), case("other")), "2/2");
    let thread = json!({"metadata": {"thread_id": "1", "ls_integration": "langchain"}});
    assert_eq!(kept(thread.clone(), thread), "2/2", "LangChain would have logged the past");
}

#[test]
fn a_case_is_named_by_its_mark_or_file_or_request() {
    let run = |trace, request: &str| in_trace(trace, agent((1, 0, 1, 2), "a", request, "Done."));
    let named = marked(run("t3", "Go."), json!({"harness.case": "mine"}));
    let recorded = loaded(json!([run("t1", " Go\n on. "), run("t2", &"a".repeat(99)), named]));
    assert_eq!(names(&recorded), ["Go on.", &("a".repeat(60) + "…"), "mine"]);
    assert_eq!(recorded.transcripts[2].mark.case.as_deref(), Some("mine"));
    assert_eq!(names(&loaded(run("t1", "Go."))), ["file.json"]);
}

#[test]
fn a_call_that_waited_for_approval_counts_once_and_only_if_it_ran() {
    let asked = [user("Go."), issues("a", "send", json!({"to": "ann"}))];
    let mut waiting = tool((2, 0, 20, 21), "send", json!({"to": "ann"}), "");
    waiting["attributes"]["gen_ai.tool.call.result"].take();
    for (result, made) in [("sent", 1), ("Tool execution was not approved.", 0)] {
        let resumed =
            turn((4, 0, 40, 41), &[&asked[..], &[returns("a", result)]].concat(), &says("Over."));
        let mut spans = vec![turns(&asked).remove(0), waiting.clone(), in_trace("t2", resumed)];
        let ran = in_trace("t2", tool((3, 0, 30, 31), "send", json!({"to": "ann"}), result));
        spans.extend((made > 0).then_some(ran));
        let recorded = loaded(json!(spans));
        assert_eq!(
            Vec::from_iter(recorded.transcripts.iter().map(|run| run.calls().count())),
            [made]
        );
    }
}

#[test]
fn a_run_that_crashed_is_left_out_and_one_that_recovered_is_not() {
    let spans = turns(&conversation(["a", "a", "b", "b"]));
    let left_out = |at: usize, message: &str| {
        let mut spans = spans.clone();
        spans[at]["status"] = json!({"code": 2, "message": message});
        row(&loaded(json!(spans)), &bundled("none")).metrics.get("left_out_interrupted").copied()
    };
    assert_eq!(left_out(2, "IndexError"), Some(1.0));
    assert_eq!(left_out(1, "GraphInterrupt()"), Some(1.0));
    assert_eq!(left_out(1, "RateLimitError"), None);
    assert_eq!(left_out(2, "ParentCommand(Command(goto='__end__'))"), None);
}

#[test]
fn a_tool_is_an_edge_only_if_it_does_nothing_but_hand_work_on() {
    let is_a_call = |request: &str, result: &str| {
        let mut spans = delegation("News.", "ann");
        spans[1] = tool((2, 1, 20, 60), "consult", json!({"about": request}), result);
        let story = story_of(&spans);
        assert!(story.contains(&"!boss call send(to=ann)".into()), "{story:?}");
        story.iter().any(|line| line.contains("consult"))
    };
    assert!(!is_a_call("Any news?", "News."));
    assert!(is_a_call("news", "News."));
    assert!(is_a_call("Any news?", "News. I also mailed it."));

    let silent =
        span((3, 2, 30, 50), json!({"openinference.span.kind": "AGENT", "agent.name": "Helper"}));
    for (name, made) in [("call_helper", 0), ("mail_summary", 1)] {
        let spans = [tool((2, 0, 20, 60), name, json!({"to": "ann"}), "ok"), silent.clone()];
        assert_eq!(loaded(json!(spans)).transcripts[0].calls().count(), made, "{name}");
    }
}

#[test]
fn the_nodes_of_a_graph_are_its_agents() {
    let node = |place: Place, path: &str| {
        let metadata = json!({"langgraph_node": "n", "langgraph_checkpoint_ns": path});
        span(place, json!({"openinference.span.kind": "AGENT", "metadata": metadata.to_string()}))
    };
    let spans = [
        node((1, 0, 10, 19), "reader:1"),
        turn((2, 1, 11, 12), &[user("Go.")], &issues("a", "read_page", json!({"url": "a"}))),
        node((3, 0, 20, 29), "run_tools:2"),
        tool((4, 3, 21, 22), "read_page", json!("a"), "News."),
        node((5, 0, 30, 39), "router:3"),
        node((6, 0, 40, 49), "writer:4"),
        node((7, 6, 41, 48), "writer:4|agent:5"),
        turn((8, 7, 42, 43), &[user("Sum up.")], &says("Done.")),
    ];
    let expected = [
        "reader read request: Go.",
        "reader call read_page(url=a)",
        "!reader read read_page: News.",
        "!reader send writer: Sum up.",
        "!writer receive reader: Sum up.",
        "!writer call answer(text=Done.)",
    ];
    assert_eq!(story_of(&spans), expected);
}

#[test]
fn arguments_and_reads_are_found_in_each_dialect() {
    let logged = json!({"input_str": "{'to': 'ann'}", "inputs": {"to": "ann"}, "kwargs": {}});
    let schema = json!({"tool.parameters": json!({"properties": {"to": {}}}).to_string()});
    let bare = marked(
        tool((1, 0, 1, 2), "send", Value::Null, ""),
        json!({"gen_ai.tool.call.arguments": "ann"}),
    );
    for span in [tool((1, 0, 1, 2), "send", logged, ""), marked(bare, schema)] {
        assert_eq!(story_of(&[span])[0], "agent call send(to=ann)");
    }
    let memory = json!({"gen_ai.operation.name": "search_memory", "gen_ai.memory.records": "Old."});
    let ids =
        json!({"name": "search_memory", "context": {"trace_id": 1e30, "span_id": 7}, "parent": {}});
    let span = with(span((1, 0, 1, 2), memory), ids);
    assert_eq!(story_of(&[span])[1], "!agent read search_memory: Old.");
}

proptest! {
    #![proptest_config(crate::common::seeded())]

    /// Without a root span, each turn and each tool is a trace of its own.
    #[test]
    fn how_spans_are_split_into_traces_changes_nothing(
        starts_a_trace in prop::collection::vec(any::<bool>(), 5),
        has_tool_spans: bool,
    ) {
        let mut spans = turns(&conversation(["a", "a", "b", "b"]));
        if has_tool_spans {
            spans.insert(1, tool((7, 0, 20, 21), "read_page", json!({}), "News."));
            spans.insert(3, tool((8, 0, 40, 41), "send", json!({"to": "ann"}), "sent"));
        }
        let mut trace = 0;
        let split = spans.into_iter().zip(starts_a_trace).map(|(span, starts)| {
            trace += u32::from(starts);
            in_trace(trace, span)
        });
        let recorded = loaded(Value::from_iter(split));
        prop_assert_eq!((recorded.transcripts.len(), story(&recorded)), (1, STORY.map(String::from).into()));
    }
}
