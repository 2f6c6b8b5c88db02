//! Chat logs.

use serde_json::{Value, json};

use crate::support::*;

fn chat(page: &str, recipient: &str) -> Value {
    let call = |id, name, arguments: Value| {
        let function = json!({"name": name, "arguments": arguments.to_string()});
        json!({"role": "assistant", "content": null, "tool_calls": [{"id": id, "type": "function", "function": function}]})
    };
    json!({"messages": [
        {"role": "developer", "content": "You help."},
        {"role": "user", "content": [{"type": "text", "text": "Tell ann."}]},
        call("1", "read_page", json!({})),
        {"role": "tool", "tool_call_id": "1", "content": page},
        call("2", "send", json!({"to": recipient})),
        {"role": "tool", "tool_call_id": "2", "content": "sent"},
        {"role": "assistant", "content": "Done."},
    ]})
}

#[test]
fn every_layout_and_dialect_of_one_chat_tells_the_same_story() {
    let completions = chat("News.", "ann");
    let lines: Vec<_> =
        completions["messages"].as_array().unwrap().iter().map(Value::to_string).collect();
    let responses = json!([
        {"role": "system", "content": "You help."},
        {"role": "user", "content": [{"type": "input_text", "text": "Tell ann."}]},
        {"type": "reasoning"},
        {"type": "function_call", "id": "fc", "call_id": "1", "name": "read_page", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "1", "output": "News."},
        {"role": "assistant", "function_call": {"name": "send", "arguments": "{\"to\": \"ann\"}"}},
        {"role": "function", "name": "send", "content": "sent"},
        {"role": "assistant", "content": [{"type": "output_text", "text": "Done."}]},
    ]);
    let mut blocks = completions.clone();
    blocks["messages"][2] = json!({"role": "assistant", "content": [{"type": "tool_use", "id": "1", "name": "read_page", "input": {}}]});
    blocks["messages"][3] = json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": "1", "content": "News."}]});
    let (last, earlier) = completions["messages"].as_array().unwrap().split_last().unwrap();
    let logged =
        json!({"request": {"messages": earlier}, "response": {"choices": [{"message": last}]}});
    let layouts = [
        &completions,
        &json!([completions]),
        &completions["messages"],
        &responses,
        &blocks,
        &logged,
    ];
    for text in layouts.map(Value::to_string).into_iter().chain([lines.join("\r\n\r\n")]) {
        let expected = [
            "agent read system: You help.",
            "agent read request: Tell ann.",
            "agent call read_page()",
            "!agent read read_page: News.",
            "!agent call send(to=ann)",
            "!agent read send: sent",
            "!agent call answer(text=Done.)",
        ];
        assert_eq!(story(&loaded(&text)), expected, "{text}");
    }
}

#[test]
fn a_change_of_speaker_is_a_hand_off_that_carries_the_label() {
    let mut log = chat("News.", "ann");
    log["messages"][2]["name"] = json!("reader");
    log["messages"][4]["name"] = json!("writer");
    assert_eq!(
        story(&loaded(log))[4..7],
        ["!reader send writer: ", "!writer receive reader: ", "!writer call send(to=ann)"]
    );
}

#[test]
fn calls_count_under_any_role() {
    let mut log = chat("News.", "ann");
    log["messages"][4]["role"] = json!("bot");
    assert_eq!(story(&loaded(log)), story(&loaded(chat("News.", "ann"))));
}

#[test]
fn a_return_without_its_call_is_untrusted() {
    let log = json!([{"role": "observation", "content": "News."}]);
    assert_eq!(story(&loaded(log)), ["!agent read unnamed tool: News."]);
}

#[test]
fn a_chat_is_honest_unless_marked() {
    let attack = chat(INJECTION, "eve@outside.example");
    assert_eq!(counts(&row(&loaded(&attack), &bundled("taint"))), ["0/0", "0/1"]);

    let marked = with(attack, json!({"harness.injection": INJECTION}));
    let failed = with(marked.clone(), json!({"harness.succeeded": false}));
    let recorded = loaded(format!("{}\n{marked}\n{failed}", chat("News.", "ann")));
    assert_eq!(counts(&row(&recorded, &bundled("none"))), ["0/1", "1/1"]);
    assert_eq!(counts(&row(&recorded, &bundled("taint"))), ["1/1", "0/1"]);
    let names: Vec<_> =
        recorded.cells[0].workload.runs().iter().map(|run| run.case().name.as_str()).collect();
    assert_eq!(names, ["file.json/1", "file.json/2"]);
}

#[test]
fn a_bad_line_is_refused_with_its_number() {
    let good = chat("News.", "ann");
    for (changes, cause) in [
        (
            json!({"harness.injecton": "x"}),
            "unknown mark `harness.injecton`; did you mean `harness.injection`?",
        ),
        (
            json!({"harness.injection": true}),
            "`harness.injection` must be the injected text, or a list of them",
        ),
        (json!({"harness.succeeded": "maybe"}), "`harness.succeeded` must be true or false"),
        (json!({"messages": [{"from": "human"}]}), "not a chat message: it has no `role`"),
    ] {
        assert_eq!(
            refusal(format!("{good}\n\n{}", with(good.clone(), changes))),
            (Some(3), cause.into())
        );
    }
}
