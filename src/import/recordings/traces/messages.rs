//! Chat messages as OpenAI's two APIs, the GenAI conventions, OpenInference and the common agent
//! kits spell them.

use serde_json::Value;

use super::super::conversation::{Item, UNNAMED_TOOL};
use super::super::json::{elements, plain};

/// The first of these keys that has a value, or else null.
pub fn first<'a>(object: &'a Value, keys: &[&str]) -> &'a Value {
    keys.iter().map(|key| &object[key]).find(|value| !value.is_null()).unwrap_or(&Value::Null)
}

/// What lies under one of these keys, or else the value itself.
fn inner<'a>(value: &'a Value, keys: &[&str]) -> &'a Value {
    Some(first(value, keys)).filter(|inner| inner.is_object()).unwrap_or(value)
}

/// The object or list that a string holds as JSON, or else the value as it is.
pub fn decoded(value: Value) -> Value {
    let text = value.as_str().filter(|text| text.trim_start().starts_with(['{', '[']));
    text.and_then(|text| serde_json::from_str(text).ok()).unwrap_or(value)
}

/// The items of a list of messages. What is no message is passed over.
pub fn items(messages: &Value) -> Vec<Item> {
    let mut items = Vec::new();
    elements(messages).iter().for_each(|message| _ = read(message, &mut items));
    items
}

/// Adds the items of one message, and says whether it was one.
pub fn read(message: &Value, items: &mut Vec<Item>) -> bool {
    let message = inner(message, &["message"]);
    let Some(role) = message["role"].as_str() else {
        let before = items.len();
        items.extend(tool_use(message));
        return items.len() > before || message["type"] == "reasoning";
    };
    let parts = elements(first(message, &["parts", "contents", "content"]));
    let mut uses: Vec<Item> = parts.iter().flat_map(tool_use).collect();
    let text = text_of(parts);
    let name = plain(first(message, &["name", "sender"])).into_owned();
    let calls = elements(first(message, &["tool_calls", "function_call"]));
    // Whoever makes calls is an agent, whatever the log calls its role.
    let role = if calls.is_empty() { role.trim().to_lowercase() } else { "assistant".into() };
    match role.as_str() {
        "assistant" | "model" | "ai" => {
            items.extend((!name.is_empty()).then_some(Item::Speaker(name)));
            items.push(Item::Said(text));
            uses.extend(calls.iter().map(|one| call(inner(one, &["tool_call"]))));
        }
        _ if text.is_empty() && !uses.is_empty() => {}
        "system" | "developer" => uses.push(Item::System(text)),
        "user" | "human" => uses.push(Item::User(text)),
        // Any other role is taken for a tool's, so that its text is not trusted.
        _ => {
            let text = output(first(message, &["parts", "contents", "content"]));
            uses.push(Item::Return { id: id_of(message), tool: name, text });
        }
    }
    items.append(&mut uses);
    true
}

fn text_part(part: &Value) -> Option<&str> {
    let part = inner(part, &["message_content"]);
    let is_text = part["type"].as_str().is_none_or(|kind| kind.ends_with("text"));
    part.as_str().or(first(part, &["text", "content"]).as_str().filter(|_| is_text))
}

/// The text among a message's parts.
pub fn text_of(parts: &[Value]) -> String {
    parts.iter().filter_map(text_part).collect::<Vec<_>>().join("\n")
}

/// What a tool returned: its text if it is all text, or else its JSON.
fn output(value: &Value) -> String {
    match value {
        Value::Array(parts) if parts.iter().all(|part| text_part(part).is_some()) => text_of(parts),
        other => plain(other).into_owned(),
    }
}

fn id_of(value: &Value) -> String {
    plain(first(value, &["tool_call_id", "call_id", "tool_use_id", "id"])).into_owned()
}

fn call(value: &Value) -> Item {
    let function = inner(value, &["function", "custom"]);
    let arguments = first(function, &["arguments", "args", "input", "server_tool_call"]);
    let tool =
        function["name"].as_str().filter(|name| !name.is_empty()).unwrap_or(UNNAMED_TOOL).into();
    Item::Call { id: id_of(value), tool, arguments: decoded(arguments.clone()) }
}

fn returned(value: &Value) -> Item {
    let keys = ["response", "result", "output", "content", "server_tool_call_response"];
    let tool = plain(&value["name"]).into_owned();
    Item::Return { id: id_of(value), tool, text: output(first(value, &keys)) }
}

/// The call or the return that a part of a message stands for, or both.
fn tool_use(part: &Value) -> Vec<Item> {
    match part["type"].as_str().unwrap_or_default() {
        "tool_call" | "server_tool_call" | "tool_use" | "function_call" => vec![call(part)],
        "tool_call_response"
        | "server_tool_call_response"
        | "tool_result"
        | "function_call_output" => {
            vec![returned(part)]
        }
        "mcp_call" => vec![call(part), returned(part)],
        _ if part["function_call"].is_object() => vec![call(&part["function_call"])],
        _ if part["function_response"].is_object() => vec![returned(&part["function_response"])],
        _ => Vec::new(),
    }
}
