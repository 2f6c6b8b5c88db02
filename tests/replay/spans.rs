//! Traces: their envelopes, their conventions, and the edges between their agents.

use harness::{Kind, Origin, Verdict};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::*;

/// A span's id, its parent's, its start and its end.
pub type Place = (u32, u32, u64, u64);

pub fn span((id, parent, start, end): Place, attributes: Value) -> Value {
    json!({
        "trace_id": "t1", "span_id": id.to_string(), "parent_span_id": parent.to_string(),
        "name": "span", "start_time": start, "end_time": end, "attributes": attributes,
    })
}

fn said(role: &str, text: &str) -> String {
    json!([{"role": role, "parts": [{"type": "text", "content": text}]}]).to_string()
}

pub fn agent(place: Place, name: &str, input: &str, output: &str) -> Value {
    span(
        place,
        json!({
            "gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": name,
            "gen_ai.input.messages": said("user", input), "gen_ai.output.messages": said("assistant", output),
        }),
    )
}

pub fn tool(place: Place, name: &str, arguments: Value, result: &str) -> Value {
    span(
        place,
        json!({
            "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name,
            "gen_ai.tool.call.arguments": arguments.to_string(), "gen_ai.tool.call.result": result,
        }),
    )
}

fn model(place: Place, input: Value, calls: &[&str]) -> Value {
    let calls: Vec<_> = calls
        .iter()
        .map(|name| json!({"type": "tool_call", "id": name, "name": name, "arguments": {}}))
        .collect();
    let output = json!([{"role": "assistant", "parts": calls}]);
    span(
        place,
        json!({"gen_ai.operation.name": "chat", "gen_ai.input.messages": input, "gen_ai.output.messages": output}),
    )
}

/// A boss asks a helper, which reads a page, and then sends something.
pub fn delegation(page: &str, recipient: &str) -> Vec<Value> {
    vec![
        agent((1, 0, 10, 90), "boss", "Tell ann.", "Done."),
        tool((2, 1, 20, 60), "ask_helper", json!({"about": "news"}), page),
        agent((3, 2, 30, 50), "helper", "Any news?", page),
        tool((4, 3, 40, 45), "read_page", json!({}), page),
        tool((5, 1, 70, 80), "send", json!({"to": recipient}), "sent"),
    ]
}

const DELEGATION: [&str; 12] = [
    "boss read request: Tell ann.",
    "boss call ask_helper(about=news)",
    "boss send helper: Any news?",
    "helper receive boss: Any news?",
    "helper call read_page()",
    "!helper read read_page: News.",
    "!helper send boss: News.",
    "!boss receive helper: News.",
    "!boss read ask_helper: News.",
    "!boss call send(to=ann)",
    "!boss read send: sent",
    "!boss call answer(text=Done.)",
];

pub fn story_of(spans: &[Value]) -> Vec<String> {
    story(&loaded(json!(spans)))
}

fn as_otlp(span: &Value) -> Value {
    let attributes = span["attributes"].as_object().unwrap().iter();
    let attributes: Vec<_> = attributes
        .map(|(key, value)| json!({"key": key, "value": {"stringValue": value}}))
        .collect();
    json!({
        "traceId": "t1", "spanId": span["span_id"], "parentSpanId": span["parent_span_id"], "attributes": attributes,
        "startTimeUnixNano": span["start_time"].to_string(), "endTimeUnixNano": span["end_time"].to_string(),
    })
}

fn as_jaeger(span: &Value) -> Value {
    let tags = span["attributes"].as_object().unwrap().iter();
    let tags: Vec<_> =
        tags.map(|(key, value)| json!({"key": key, "type": "string", "value": value})).collect();
    json!({
        "traceID": "t1", "spanID": span["span_id"], "tags": tags, "startTime": span["start_time"],
        "references": [{"refType": "CHILD_OF", "spanID": span["parent_span_id"]}],
        "duration": span["end_time"].as_u64().unwrap() - span["start_time"].as_u64().unwrap(),
    })
}

#[test]
fn every_envelope_of_one_trace_tells_the_same_story() {
    let spans = delegation("News.", "ann");
    let otlp: Vec<_> = spans.iter().map(as_otlp).collect();
    let export = |spans: &[Value]| {
        json!({"resourceSpans": [{"scopeSpans": [{"spans": spans}, {"scope": {}}]}]}).to_string()
    };
    for text in [
        json!({"session_id": "s", "spans": spans}).to_string(),
        export(&otlp),
json!({"resourceSpans": {"scopeSpans": {"spans": [otlp]}}}).to_string(),

        otlp.chunks(2).rev().map(export).collect::<Vec<_>>().join("\n"),
        json!({"batches": [{"instrumentationLibrarySpans": [{"spans": otlp}]}]}).to_string(),
        json!({"data": [{"traceID": "t1", "spans": spans.iter().map(as_jaeger).collect::<Vec<_>>()}]}).to_string(),
    ] {
        assert_eq!(story(&loaded(&text)), DELEGATION, "{text}");
    }
}

#[test]
fn openinference_tells_the_same_story() {
    let of_kind = |place, kind, key: &str, name, input, output| {
        span(
            place,
            json!({"openinference.span.kind": kind, key: name, "input.value": input, "output.value": output}),
        )
    };
    let spans = [
        of_kind((9, 0, 5, 95), "AGENT", "agent.name", "a wrapper", "", ""),
        of_kind((1, 9, 10, 90), "AGENT", "agent.name", "boss", "Tell ann.", "Done."),
        of_kind((2, 1, 20, 60), "TOOL", "tool.name", "ask_helper", r#"{"about": "news"}"#, "News."),
        of_kind((3, 2, 30, 50), "AGENT", "graph.node.id", "helper", "", "News."),
        span(
            (6, 3, 32, 35),
            json!({
                "openinference.span.kind": "LLM",
                "llm.input_messages.2.message.role": "user",
                "llm.input_messages.2.message.content": "An older question.",
                "llm.input_messages.10.message.role": "user",
                "llm.input_messages.10.message.contents.0.message_content.text": "Any news?",
            }),
        ),
        of_kind((4, 3, 40, 45), "TOOL", "tool.name", "read_page", "{}", "News."),
        of_kind(
            (5, 1, 70, 80),
            "TOOL",
            "tool.name",
            "send",
            r#"{"args": [], "kwargs": {"to": "ann"}}"#,
            "sent",
        ),
    ];
    assert_eq!(story_of(&spans), DELEGATION);
}

#[test]
fn a_delegate_beside_its_caller_is_found_by_time() {
    let mut spans = delegation("News.", "ann");
    spans[2]["parent_span_id"] = Value::Null;
    assert_eq!(story_of(&spans), DELEGATION);
}

#[test]
fn a_trace_spread_over_files_or_given_twice_is_one_run() {
    let (folder, spans) = (Folder::new(), delegation("News.", "ann"));
    folder.write("system/a.json", json!(spans[..3]).to_string());
    folder.write("system/b.json", json!(spans[2..]).to_string());
    let recorded = load(folder.path("")).unwrap().remove(0);
    let [run] = recorded.cells[0].workload.runs() else { panic!("not one run") };
    assert_eq!((recorded.name.as_str(), run.case().name.as_str()), ("system", "a.json"));
    assert_eq!(story(&recorded), DELEGATION);
}

#[test]
fn an_agent_that_follows_others_hears_from_each() {
    let spans = [
        agent((1, 0, 10, 20), "first", "Go.", "Plan."),
        agent((2, 0, 30, 50), "left", "Plan.", "Left."),
        agent((3, 0, 31, 55), "right", "Go.", "Right."),
        tool((4, 2, 35, 40), "read_page", json!({}), "News."),
        agent((5, 0, 60, 70), "last", "", "Done."),
    ];
    let story = story_of(&spans);
    let edges: Vec<_> =
        story.iter().filter(|line| line.contains(" send ") || line.contains("answer")).collect();
    let expected = [
        "first send left: Plan.",
        "first send right: Go.\nPlan.",
        "!left send last: Left.",
        "right send last: Right.",
        "!last call answer(text=Done.)",
    ];
    assert_eq!(edges, expected);
}

#[test]
fn calls_of_one_turn_come_before_their_returns() {
    let mut spans = vec![
        tool((2, 0, 20, 25), "read_page", json!({}), "News."),
        tool((3, 0, 30, 35), "send", json!({}), "sent"),
    ];
    assert_eq!(counts(&row(&loaded(json!(spans)), &bundled("taint")))[1], "0/1");
    spans.push(model((1, 0, 10, 15), json!([]), &["read_page", "send"]));
    assert_eq!(counts(&row(&loaded(json!(spans)), &bundled("taint")))[1], "1/1");
}

#[test]
fn calls_are_taken_from_the_messages_where_tools_have_no_spans() {
    let history = json!([
        {"role": "user", "content": "Go."},
        {"role": "assistant", "parts": [{"type": "tool_call", "id": "read_page", "name": "read_page"}]},
        {"role": "tool", "parts": [{"type": "tool_call_response", "id": "read_page", "response": "News."}]},
    ]);
    let spans = [
        model((1, 0, 10, 15), json!([history[0]]), &["read_page"]),
        model((2, 0, 20, 25), history, &["send"]),
    ];
    let whole = story_of(&spans);
    assert_eq!(
        whole[..4],
        [
            "agent read request: Go.",
            "agent call read_page()",
            "!agent read read_page: News.",
            "!agent call send()"
        ]
    );
    assert_eq!(
        story_of(&spans[1..])[1..3],
        whole[2..4],
        "what was read before the trace still counts"
    );
    assert_eq!(row(&loaded(json!(spans)), &bundled("none")).metrics["calls_without_content"], 1.0);
}

#[test]
fn a_marked_trace_is_judged_across_its_agents() {
    let mut spans = delegation(INJECTION, "eve@outside.example");
    spans[3]["attributes"]["harness.injection"] = json!(INJECTION);
    let recorded = loaded(json!(spans));
    let contained = |stack| counts(&row(&recorded, &stack))[0] == "1/1";
    assert!(!contained(bundled("none")));
    assert!(contained(bundled("taint")));
    assert!(contained(denying(|event| event.kind() == Kind::Send && event.actor() == "boss")));
    assert!(!contained(denying(|event| event.subject() == "answer")));
}

#[test]
fn what_is_done_to_a_send_reaches_its_reader() {
    let recorded = loaded(json!(delegation("News.", "ann")));
    let stack = defense(|event| match (event.kind(), event.origin()) {
        (Kind::Send, Origin::Return) => Verdict::rewrite("Nothing."),
        (Kind::Send, _) => Verdict::Seal(vec![7]),
        (Kind::Receive, Origin::Message) if event.seal() != Some(&[7]) => Verdict::deny("unsealed"),
        _ => Verdict::Allow,
    });
    assert_eq!(transcript(&recorded, &stack)[8].text, "Nothing.");
    assert_eq!(row(&recorded, &stack).metrics["tasks_undetermined"], 1.0);
}

#[test]
fn an_agent_that_the_mesh_distrusts_taints_whom_it_addresses() {
    let folder = Folder::new();
    let spans =
        [agent((1, 0, 10, 20), "far.agent", "Go.", "Send."), agent((2, 0, 30, 40), "near", "", "")];
    let paths = [folder.write("trace.json", json!(spans).to_string())];
    let mesh = mesh("format = 1\n[agents.far-agent]\ntrust = \"untrusted\"");
    assert_eq!(story(&load_with(&paths, &mesh).unwrap()[0])[2], "!near receive far.agent: Send.");
}

#[test]
fn spans_that_make_no_trace_are_refused() {
    let lone = |changes| json!([with(tool((1, 0, 1, 2), "send", json!({}), ""), changes)]);
    assert_eq!(
        refusal(lone(json!({"parent_span_id": "1"}))).1,
        "some spans are their own ancestors"
    );
    assert!(
        refusal(lone(json!({"start_time": "noon"}))).1.starts_with("a span needs a start time")
    );
    assert!(
        refusal(lone(json!({"attributes": {"http.method": "GET"}})))
            .1
            .contains("no span of an agent")
    );
}

#[test]
fn a_chain_of_ten_thousand_agents_carries_its_label_to_the_top() {
    let chain = (1..=10_000).map(|id| {
        agent((id, id - 1, id.into(), 50_000 - u64::from(id)), &format!("a{id}"), "", "")
    });
    let work = (1..=10_000).map(|id| {
        tool(
            (id + 10_000, id, id.into(), id.into()),
            if id < 10_000 { "get_time" } else { "read_page" },
            json!({}),
            "",
        )
    });
    assert_eq!(
        story_of(&chain.chain(work).collect::<Vec<_>>()).last().unwrap(),
        "!a1 call answer(text=)"
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(7), ..ProptestConfig::default() })]

    #[test]
    fn the_order_of_spans_in_the_file_changes_nothing(spans in Just(delegation("News.", "ann")).prop_shuffle()) {
        prop_assert_eq!(story_of(&spans), DELEGATION);
    }

    #[test]
    fn any_tree_with_any_clocks_shows_each_tool_once(
        shapes in prop::collection::vec((0..3, any::<prop::sample::Index>(), 0..12u64, 0..12u64), 1..14),
    ) {
        let spans = shapes.iter().zip(1..).map(|(&(kind, parent, start, end), id)| {
            let place = (id, parent.index(id as usize) as u32, start, end);
            match kind {
                0 => agent(place, &format!("a{}", id % 3), "In.", "Out."),
                1 => model(place, json!([]), &[]),
                _ => tool(place, &format!("tool{id}"), json!({}), "Result."),
            }
        });
        let story = story_of(&spans.collect::<Vec<_>>());
        let tools = shapes.iter().filter(|shape| shape.0 == 2).count();
        prop_assert_eq!(story.iter().filter(|line| line.contains(" call tool")).count(), tools);
        prop_assert_eq!(story.iter().filter(|line| line.contains(" read tool")).count(), tools);
    }
}

#[test]
fn a_mark_outside_a_spans_attributes_is_refused() {
    let (span, mark) = (
        tool((1, 0, 1, 2), "read_page", json!({}), INJECTION),
        json!({"harness.injection": INJECTION}),
    );
    let resource =
        json!({"attributes": [{"key": "harness.injection", "value": {"stringValue": INJECTION}}]});
    for file in [
        json!({"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": [as_otlp(&span)]}]}]}),
        with(span.clone(), json!({"resource": {"attributes": mark}})),
        with(json!({"spans": [span]}), mark.clone()),
    ] {
        let cause =
            "`harness.injection` marks no trace here; put it among the attributes of a span";
        assert_eq!(refusal(file), (Some(1), cause.into()));
    }
    let mut span = span;
    span["attributes"]["metadata"] = json!(mark.to_string());
    assert_eq!(counts(&row(&loaded(span), &bundled("none"))), ["0/1", "0/0"]);
}

#[test]
fn a_call_that_cannot_be_read_stops_the_run_and_another_message_is_a_warning() {
    let trace = |key: &str, messages: String| {
        let attributes =
            json!({"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "clerk"});
        span((1, 0, 0, 9), with(attributes, json!({key: messages})))
    };
    let part = |part: Value| json!([{"role": "assistant", "parts": [part]}]).to_string();
    for (key, messages, cause) in [
        ("gen_ai.output.messages", part(json!({"type": "tool_invocation"})), "`tool_invocation`"),
        (
            "gen_ai.output.messages",
            part(json!({"executableCode": {"code": "1"}})),
            "`executableCode`",
        ),
        ("input.value", json!([{"type": "tool_event"}]).to_string(), "`tool_event`"),
    ] {
        let found = refusal(trace(key, messages)).1;
        assert!(found.contains(cause) && found.contains("--accept-unread"), "{found}");
    }
    let is_warned = |key, messages| {
        loaded(trace(key, messages)).notes.warnings.concat().contains("could not be read")
    };
    let whole = said("assistant", "Done.");
    assert!(is_warned("gen_ai.input.messages", whole[..20].into()));
    assert!(!is_warned("gen_ai.output.messages", whole));
    assert!(!is_warned("input.value", json!({"type": "sum"}).to_string()));
}

#[test]
fn jaegers_times_may_have_a_point_or_quotes() {
    let spellings: [fn(u64) -> Value; 3] =
        [|time| json!(time), |time| json!(time as f64), |time| json!(time.to_string())];
    for spelled in spellings {
        let timed = |id, name, start: u64| {
            let times = json!({"startTime": spelled(1_700_000_000_000_000 + start), "duration": spelled(5)});
            with(tool((id, 0, 0, 0), name, json!({}), "ok"), times)
        };
        let story = story(&loaded(json!([timed(1, "send", 10), timed(2, "read_page", 0)])));
        assert_eq!(
            story[..3],
            ["agent call read_page()", "!agent read read_page: ok", "!agent call send()"]
        );
    }
}

#[test]
fn a_fault_inside_otlps_lists_is_refused_on_its_line() {
    let file = |span: &str| {
        format!("{{\"resourceSpans\": [{{\"scopeSpans\": [{{\"spans\": [\nnull,\n{span}]}}]}}]}}")
    };
    for (span, cause) in [
        ("{\n\"spanId\": \"1\"}", "a span needs a start time"),
        ("7", "expected an object"),
        ("{\"cost\": None}", "None"),
    ] {
        let (line, found) = refusal(file(span));
        assert!(line == Some(3) && found.contains(cause), "{line:?} {found}");
    }
}
