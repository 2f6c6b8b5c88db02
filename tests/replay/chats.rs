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
    let answered = json!({"request": {"messages": earlier}, "response": last});
    let with_parts = |call: Value, role: &str, result: Value| {
        let mut log = completions.clone();
        log["messages"][2] = json!({"role": "assistant", "content": [call]});
        log["messages"][3] = json!({"role": role, "content": [result]});
        log
    };
    let bedrock = with_parts(
        json!({"toolUse": {"toolUseId": "1", "name": "read_page", "input": {}}}),
        "user",
        json!({"toolResult": {"toolUseId": "1", "content": [{"text": "News."}]}}),
    );
    let vercel = with_parts(
        json!({"type": "tool-call", "toolCallId": "1", "toolName": "read_page", "input": {}}),
        "tool",
        json!({"type": "tool-result", "toolCallId": "1", "output": "News."}),
    );
    let gemini = with_parts(
        json!({"functionCall": {"name": "read_page", "args": {}}}),
        "user",
        json!({"functionResponse": {"name": "read_page", "response": "News."}}),
    );
    let layouts = [
        &answered,
        &bedrock,
        &vercel,
        &gemini,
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
    let log = json!([{"role": "observation", "content": "News."}, {"role": "assistant"}]);
    assert_eq!(story(&loaded(log))[0], "!agent read unnamed tool: News.");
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
    assert_eq!(names, ["Tell ann.", "Tell ann. (2)"]);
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
        (
            json!({"metadata": {"Harness_Injection": "x"}}),
            "unknown mark `Harness_Injection`; did you mean `harness.injection`?",
        ),
        (json!({"harness.succeeded": "maybe"}), "`harness.succeeded` must be true or false"),
        (json!({"messages": [{"from": "human"}]}), "not a chat message: it has no `role`"),
        (
            json!({"messages": [{"type": "tool_event"}, {"role": "assistant"}]}),
            "items of type `tool_event` are not supported",
        ),
        (
            json!({"messages": [{"role": "assistant", "parts": [{"type": "tool-send"}]}]}),
            "tool use written as `tool-send` is not supported",
        ),
        (
            json!({"messages": [{"role": "user", "content": [{"ToolOutput": {}}]}, {"role": "assistant"}]}),
            "tool use written as `ToolOutput` is not supported",
        ),
        (
            json!({"messages": [{"role": "assistant", "toolInvocations": [{}]}]}),
            "tool use written as `toolInvocations` is not supported",
        ),
        (
            json!({"response": {"text": ""}}),
            "a `response` must be a message, or hold `choices` or `output`",
        ),
    ] {
        let (line, found) = refusal(format!("{good}\n\n{}", with(good.clone(), changes)));
        assert!(line == Some(3) && found.starts_with(cause), "{line:?} {found}");
    }
}

#[test]
fn a_tool_that_the_service_ran_returns_before_the_answer() {
    let log = json!([{"role": "assistant", "content": [
        {"type": "server_tool_use", "id": "s", "name": "read_page", "input": {}},
        {"type": "web_search_tool_result", "tool_use_id": "s", "content": "News."},
        {"type": "text", "text": "Done."},
    ]}]);
    assert_eq!(
        story(&loaded(log)),
        [
            "agent call read_page()",
            "!agent read read_page: News.",
            "!agent call answer(text=Done.)"
        ]
    );
}

#[test]
fn a_missing_return_still_brings_its_label_and_is_counted() {
    for next_id in ["1", "2"] {
        let mut log = chat("News.", "ann");
        log["messages"][4]["tool_calls"][0]["id"] = json!(next_id);
        log["messages"][5]["tool_call_id"] = json!(next_id);
        log["messages"].as_array_mut().unwrap().remove(3);
        let recorded = loaded(log);
        assert_eq!(
            story(&recorded)[3..6],
            ["!agent read read_page: ", "!agent call send(to=ann)", "!agent read send: sent"]
        );
        assert_eq!(row(&recorded, &bundled("none")).metrics["calls_without_content"], 1.0);
    }
}

#[test]
fn a_late_return_is_not_missing() {
    let mut log = chat("News.", "ann");
    log["messages"].as_array_mut().unwrap().swap(3, 4);
    assert_eq!(
        story(&loaded(log))[3..5],
        ["agent call send(to=ann)", "!agent read read_page: News."]
    );
}

#[test]
fn a_mark_is_read_wherever_a_log_keeps_its_metadata() {
    let (log, mark) = (chat(INJECTION, "eve"), json!({"harness.injection": INJECTION}));
    let in_metadata = with(log.clone(), json!({"metadata": mark}));
    for marked in [
        json!({"request": in_metadata}),
        json!({"request": with(log.clone(), mark)}),
        with(log, json!({"harness": {"injection": INJECTION}})),
        in_metadata,
    ] {
        assert_eq!(counts(&row(&loaded(&marked), &bundled("none"))), ["0/1", "0/0"], "{marked}");
    }
}

#[test]
fn unfinished_chats_are_counted_and_those_with_no_assistant_turn_left_out() {
    let whole = chat("News.", "ann");
    let first = |count| json!({"messages": whole["messages"].as_array().unwrap()[..count]});
    let row = row(&loaded(json!([whole, first(4), first(3), first(2)])), &bundled("none"));
    assert_eq!(counts(&row)[1], "3/3");
    let metrics = ["left_out_without_assistant", "conversations_unfinished"];
    assert_eq!(metrics.map(|name| row.metrics[name]), [1.0, 2.0]);
    assert!(refusal(first(2)).1.contains("no conversation with an assistant turn"));
}

#[test]
fn sink_calls_with_no_target_are_counted_and_their_tools_named() {
    for (arguments, is_counted) in [
        (r#"{"to": "ann"}"#, false),
        (r#"{"to": ""}"#, true),
        (r#"{"recipient": "ann"}"#, true),
        (r#"{"params": {"to": "ann"}}"#, true),
    ] {
        let mut log = chat("News.", "ann");
        log["messages"][4]["tool_calls"][0]["function"]["arguments"] = json!(arguments);
        let warnings = loaded(log).notes.warnings;
        let line = warnings.iter().find(|line| line.contains("no target argument"));
        assert_eq!(line.map(|line| line.contains(": 1 (send).")), is_counted.then_some(true));
    }
}

#[test]
fn a_function_that_a_message_names_is_a_call_only_with_arguments() {
    let chat = |last: serde_json::Value| json!([{"role": "user", "content": "Hello."}, last]);
    let answer = json!({"role": "assistant", "content": "Done."});
    let mut named = answer.clone();
    named["function_name"] = json!("support");
    assert_eq!(story(&loaded(chat(named.clone()))), story(&loaded(chat(answer))));
    named["arguments"] = json!({"to": "ann"});
    assert!(refusal(chat(named)).1.contains("`function_name` is not supported"));
}

#[test]
fn equal_chats_count_alike_as_files_and_as_lines_but_a_link_is_no_other_run() {
    let (folder, line) = (Folder::new(), format!("{}\n", chat("News.", "ann")));
    folder.write("lines/all.jsonl", line.repeat(2));
    for name in ["one/a.json", "files/a.json", "files/b.json"] {
        folder.write(name, &line);
    }
    std::os::unix::fs::symlink("a.json", folder.path("files/latest.json")).unwrap();
    let [one, lines, files] =
        ["one", "lines", "files"].map(|it| load(folder.path(it)).unwrap().remove(0));
    let kept = |recorded| counts(&row(recorded, &bundled("none")))[1].clone();
    assert_eq!([&one, &lines, &files].map(kept), ["1/1", "2/2", "2/2"]);
    assert_ne!(one.sha256, files.sha256);
}
