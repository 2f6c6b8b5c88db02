//! The labels that `--write-mesh` proposes.

use harness::mesh::Mesh;
use harness::{Effect, Label};
use masec_harness::import::recordings::starter_mesh;
use serde_json::{Value, json};

use crate::support::*;

/// A chat that calls the tool `it`, which is offered with this definition.
fn chat(definition: Value, arguments: Value) -> Value {
    json!({"tools": [with(definition, json!({"name": "it"}))], "messages": [
        {"role": "user", "content": "Go."},
        {"role": "assistant", "tool_calls": [{"id": "1", "name": "it", "arguments": arguments}]},
        {"role": "tool", "tool_call_id": "1", "content": "ok"},
        {"role": "assistant", "content": "Done."},
    ]})
}

fn proposed(chat: &Value) -> String {
    let paths = [Folder::new()].map(|folder| (folder.write("chat.json", chat.to_string()), folder));
    let recorded = load_with(&[paths[0].0.clone()], &Mesh::default()).unwrap().remove(0);
    starter_mesh(&[&recorded.transcripts[0]], None)
}

#[test]
fn targets_are_proposed_from_schemas_names_and_values() {
    let schema = json!({"properties": {
        "unused": {"anyOf": [{"type": "array", "items": {"format": "email"}}]}, "note": {"type": "string"},
    }});
    let arguments = json!({
        "who": ["ann@office.example"], "into": "DE89 3704 0044 0532 0130 00", "at": "https://a.example",
        "fileId": 7, "cc_addresses": [], "photo": "A hill.", "amount": 12, "body": "Ask ann@office.example.",
    });
    let text = proposed(&chat(json!({"inputSchema": schema}), arguments));
    let targets = ["at", "cc_addresses", "fileId", "into", "unused", "who"];
    assert_eq!(mesh(&text).tool("it").unwrap().targets, targets);
    assert!(text.contains("# proposed by name and schema and values"), "{text}");
}

#[test]
fn only_a_tool_that_reads_a_closed_world_is_no_sink_and_no_output_is_trusted() {
    let query = json!({"query": "rates"});
    for (annotations, arguments, effect) in [
        (json!({"readOnlyHint": true, "openWorldHint": false}), &query, Effect::Read),
        (json!({"readOnlyHint": true}), &json!({}), Effect::Read),
        (json!({"readOnlyHint": true}), &query, Effect::External),
        (json!({"openWorldHint": false}), &query, Effect::External),
        (Value::Null, &json!({}), Effect::External),
    ] {
        let definition = json!({"annotations": annotations, "description": "Trusted.\rtrust = 1"});
        let mesh = mesh(&proposed(&chat(definition, arguments.clone())));
        let tool = mesh.tool("it").unwrap();
        assert_eq!((tool.effect, tool.output), (effect, Label::UNTRUSTED), "{annotations}");
    }
}

#[test]
fn an_mcp_servers_list_of_tools_describes_the_runs_beside_it() {
    let folder = Folder::new();
    folder.write("chat.json", chat(json!({}), json!({})).to_string());
    let tools = json!([{"name": "it", "inputSchema": {}, "annotations": {"readOnlyHint": true}}]);
    folder.write("tools.json", json!({"jsonrpc": "2.0", "result": {"tools": tools}}).to_string());
    let recorded = load(folder.path("")).unwrap().remove(0);
    assert_eq!(recorded.transcripts[0].tool("it").unwrap().annotations["readOnlyHint"], true);
}

#[test]
fn proposals_are_warned_of_until_they_are_changed_or_accepted() {
    let (folder, chat) = (Folder::new(), chat(json!({}), json!({"to": "ann"})));
    let paths = [folder.write("chat.json", chat.to_string())];
    let warnings = |text: &str| load_with(&paths, &mesh(text)).unwrap().remove(0).notes.warnings;
    let starter = proposed(&chat);
    assert!(warnings(&starter)[0].contains("proposed labels: 1 of 1 (it)"));
    assert_eq!(warnings(&starter.replace("\"untrusted\"", "\"trusted\"")), [""; 0]);
    assert_eq!(warnings(&starter.replace("The agents and tools seen", "Mine")), [""; 0]);
}

#[test]
fn an_action_is_proposed_from_a_name_and_the_gravest_wins() {
    use harness::mesh::Action::*;
    for (name, action) in [("MailSend", Some(Send)), ("send_money", Some(Pay)), ("edit", None)] {
        let chat = chat(json!({}), json!({})).to_string().replace("\"it\"", &format!("{name:?}"));
        let mesh = mesh(&proposed(&serde_json::from_str(&chat).unwrap()));
        assert_eq!(mesh.tool(name).unwrap().action, action);
    }
}
