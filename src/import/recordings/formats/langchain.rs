//! LangChain's messages, and what LangGraph's metadata says about a span.

use serde_json::Value;

use super::super::json::{elements, first, plain};

/// The nodes of LangGraph's ready-made agents. They are parts of an agent, and name none.
const STOCK_NODES: [&str; 3] = ["agent", "model", "tools"];

/// The role and the fields of a message from `model_dump`, `messages_to_dict` or `dumpd`.
pub fn message(value: &Value) -> Option<(&'static str, &Value)> {
    let (class, fields) = match value["type"].as_str()? {
        "constructor" => (elements(&value["id"]).last()?.as_str()?, &value["kwargs"]),
        kind => (kind, value.get("data").unwrap_or(value)),
    };
    let role = match class.trim_end_matches("Chunk").trim_end_matches("Message") {
        "system" | "System" => "system",
        "human" | "Human" => "user",
        "ai" | "AI" => "assistant",
        "tool" | "Tool" | "function" | "Function" => "tool",
        _ => return None,
    };
    fields.get("content").map(|_| (role, fields))
}

/// Whether this is the metadata of one of LangChain's spans.
pub fn wrote(metadata: &Value) -> bool {
    !first(metadata, &["lc_agent_name", "langgraph_node", "ls_integration"]).is_null()
}

/// The agent that a span belongs to: the one that it names, or else the subgraph or the node that
/// it runs in.
pub fn agent(metadata: &Value) -> Option<String> {
    if let Some(name) = metadata["lc_agent_name"].as_str() {
        return Some(name.into());
    }
    // As in `team:id|researcher:id|model:id`.
    let path = plain(first(metadata, &["langgraph_checkpoint_ns", "langgraph_node"]));
    let node = path.rsplit('|').take(2).last()?.split(':').next()?;
    let is_middleware = node.contains('.');
    (!node.is_empty() && !is_middleware && !STOCK_NODES.contains(&node)).then(|| node.into())
}
