//! The OpenAI Agents SDK's own traces and spans, as their `export` writes them.

use serde_json::{Value, json};

use super::super::json::{take, text};
use super::super::spans::Header;
use super::attributes::{Attributes, Exported, times};

pub fn span(mut span: Value) -> Result<Exported, String> {
    let (start, end) = times(&span["started_at"], &span["ended_at"])?;
    let mut data = take(&mut span, &["span_data"]);
    let kind = text(&data, &["type"]);
    let operation = match kind.as_str() {
        "agent" => "invoke_agent",
        "function" => "execute_tool",
        "generation" | "response" => "chat",
        other => other,
    };
    let mut attributes = Attributes::default();
    attributes.add(json!({
        "gen_ai.operation.name": operation,
        "gen_ai.tool.name": (kind == "function").then(|| &data["name"]),
        "gen_ai.agent.name": (kind == "agent").then(|| &data["name"]),
        "gen_ai.tool.definitions": (kind == "generation").then(|| &data["tools"]),
        "gen_ai.handoff.to_agent": data["to_agent"],
    }));
    let (input, output) = (take(&mut data, &["input"]), take(&mut data, &["output"]));
    attributes.add(json!({"input.value": input, "output.value": output}));
    Ok(Exported {
        trace: text(&span, &["trace_id"]),
        id: text(&span, &["id"]),
        parent: text(&span, &["parent_id"]),
        name: text(&data, &["name", "type"]),
        start,
        end,
        attributes,
        is_cut: false,
        error: span["error"].is_object().then(|| text(&span["error"], &["message"])),
    })
}

pub fn trace(trace: Value) -> Result<Header, String> {
    Header::new(text(&trace, &["id"]), text(&trace, &["group_id"]), &trace["metadata"])
}
