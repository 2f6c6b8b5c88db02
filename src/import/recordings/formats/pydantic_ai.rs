//! pydantic-ai's messages, as `all_messages_json` writes them.

use serde_json::Value;

use super::super::chat::Item;
use super::super::json::{decoded, elements, plain, text};
use super::frameworks::DENIED;
use super::messages::{Messages, Unread, returned_text, speaks_of_a_tool, text_of};

pub fn is_message(value: &Value) -> bool {
    matches!(value["kind"].as_str(), Some("request" | "response")) && value["parts"].is_array()
}

/// Whether a model gives its answer by calling this tool, as it does for a structured output.
pub fn is_output_tool(name: &str) -> bool {
    name == "final_result" || name.starts_with("final_result_")
}

pub fn read(message: &Value, messages: &mut Messages) {
    let (items, parts) = (&mut messages.items, elements(&message["parts"]));
    // Every request repeats them.
    if let Some(instructions) = message["instructions"].as_str() {
        let instructions = Item::System(instructions.into());
        if messages.instructions.replace(instructions.clone()).as_ref() != Some(&instructions) {
            items.push(instructions);
        }
    }
    for part in parts {
        let (id, tool) = (text(part, &["tool_call_id"]), text(part, &["tool_name"]));
        let content = || text_of(elements(&part["content"]));
        let is_output = part["tool_kind"] == "output" || is_output_tool(&tool);
        items.push(match part["part_kind"].as_str().unwrap_or_default() {
            "system-prompt" => Item::System(content()),
            "user-prompt" => Item::User(content()),
            "text" => Item::Said(content()),
            "tool-call" if is_output && plain(&part["args"]) != "{}" => {
                Item::Said(plain(&part["args"]).into())
            }
            _ if is_output => continue,
            "tool-call" | "builtin-tool-call" => {
                Item::Call { id, tool, arguments: decoded(part["args"].clone()) }
            }
            "tool-return" if matches!(part["outcome"].as_str(), Some("denied" | "skipped")) => {
                Item::Return { id, tool, text: DENIED.into() }
            }
            "tool-return" | "builtin-tool-return" | "retry-prompt" if !tool.is_empty() => {
                Item::Return { id, tool, text: returned_text(&part["content"]) }
            }
            kind => {
                let is_use = speaks_of_a_tool(kind) && !kind.ends_with("-delta");
                messages.unread.extend(is_use.then(|| Unread::ToolUse(kind.into())));
                continue;
            }
        });
    }
}
