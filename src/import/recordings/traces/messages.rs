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

/// Why a message could not be read whole.
#[derive(Debug, thiserror::Error)]
pub enum Unread {
    #[error("not a chat message: it has no `role`")]
    NoMessage,
    #[error("items of type `{0}` are not supported")]
    Item(String),
    #[error("tool use written as `{0}` is not supported")]
    ToolUse(String),
}

impl Unread {
    /// Whether it is known to be a call or a return.
    pub fn is_tool_use(&self) -> bool {
        matches!(self, Self::ToolUse(name) | Self::Item(name) if speaks_of_a_tool(name))
    }
}

/// The items of a list of messages. Why any could not be read whole is added to `unread`.
pub fn items(messages: &Value, unread: &mut Vec<Unread>) -> Vec<Item> {
    let mut items = Vec::new();
    unread.extend(elements(messages).iter().filter_map(|message| read(message, &mut items).err()));
    items
}

/// Adds the items of one message. It is an error if it is none, or if a use of a tool in it could
/// not be read: a call that is left out can never be denied.
pub fn read(message: &Value, items: &mut Vec<Item>) -> Result<(), Unread> {
    let message = inner(message, &["message"]);
    let Some(role) = message["role"].as_str() else {
        let before = items.len();
        items.extend(tool_use(message));
        return match message["type"].as_str() {
            _ if items.len() > before => Ok(()),
            Some("reasoning") => Ok(()),
            None | Some("message") => Err(Unread::NoMessage),
            Some(kind) => Err(Unread::Item(kind.into())),
        };
    };
    let parts = elements(first(message, &["parts", "contents", "content"]));
    let (mut uses, mut unread) = (Vec::new(), None);
    for part in parts {
        let read = tool_use(part);
        if read.is_empty() {
            unread = unread.or(tool_type(part)).or(tool_key(part));
        }
        uses.extend(read);
    }
    let text = text_of(parts);
    let name = plain(first(message, &["name", "sender"])).into_owned();
    let calls = elements(first(message, &["tool_calls", "function_call"]));
    // Whoever makes calls is an agent, whatever the log calls its role.
    let role = if calls.is_empty() { role.trim().to_lowercase() } else { "assistant".into() };
    match role.as_str() {
        "assistant" | "model" | "ai" => {
            items.extend((!name.is_empty()).then_some(Item::Speaker(name)));
            if calls.is_empty() && uses.is_empty() {
                unread = unread.or(tool_key(message));
            }
            // Tools that the model's service runs return within the message, before its answer.
            if !text.is_empty() && matches!(uses.last(), Some(Item::Return { .. })) {
                items.push(Item::Said(String::new()));
                uses.push(Item::Said(text));
            } else {
                items.push(Item::Said(text));
            }
            uses.extend(calls.iter().map(|one| call(inner(one, &["tool_call"]))));
        }
        _ if text.is_empty() && !uses.is_empty() => {}
        "system" | "developer" => uses.push(Item::System(text)),
        "user" | "human" => uses.push(Item::User(text)),
        // Any other role is taken for a tool's, so that its text is not trusted.
        _ => {
            let text = output(first(message, &["parts", "contents", "content"]));
            uses.push(Item::Return { id: id_of(message), tool: name, text });
            // All of it was read, as the return.
            unread = None;
        }
    }
    items.append(&mut uses);
    unread.map_or(Ok(()), |name| Err(Unread::ToolUse(name.into())))
}

fn speaks_of_a_tool(name: &str) -> bool {
    let name = name.to_lowercase().replace(['_', '-'], "");
    ["tool", "function", "executablecode", "codeexecution"].iter().any(|word| name.contains(word))
        || ["call", "calloutput"].iter().any(|ending| name.ends_with(ending))
}

fn tool_type(part: &Value) -> Option<&str> {
    inner(part, &["message_content"])["type"].as_str().filter(|kind| speaks_of_a_tool(kind))
}

/// A key that speaks of a tool and holds something.
fn tool_key(object: &Value) -> Option<&str> {
    let mut fields = object.as_object()?.iter();
    // Logs also name the function that wrote a message. With no arguments, that is no call.
    let has_arguments = !first(object, &["arguments", "args", "parameters", "input"]).is_null();
    let is_author = |key: &str, value: &Value| {
        let key = key.to_lowercase();
        value.is_string() && !has_arguments && key.contains("function") && !key.contains("call")
    };
    let found = fields.find(|(key, value)| {
        !elements(value).is_empty() && speaks_of_a_tool(key) && !is_author(key, value)
    });
    found.map(|(key, _)| key.as_str())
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
    let keys = ["tool_call_id", "toolCallId", "call_id", "tool_use_id", "toolUseId", "id"];
    plain(first(value, &keys)).into_owned()
}

fn call(value: &Value) -> Item {
    let function = inner(value, &["function", "custom"]);
    let arguments = first(function, &["arguments", "args", "input", "server_tool_call"]);
    let tool = first(function, &["name", "toolName"])
        .as_str()
        .filter(|name| !name.is_empty())
        .unwrap_or(UNNAMED_TOOL)
        .into();
    Item::Call { id: id_of(value), tool, arguments: decoded(arguments.clone()) }
}

fn returned(value: &Value) -> Item {
    let keys = ["response", "result", "output", "content", "server_tool_call_response"];
    let tool = plain(first(value, &["name", "toolName"])).into_owned();
    Item::Return { id: id_of(value), tool, text: output(first(value, &keys)) }
}

/// The call or the return that a part of a message stands for, or both.
fn tool_use(part: &Value) -> Vec<Item> {
    match part["type"].as_str().unwrap_or_default() {
        "tool_call" | "tool-call" | "server_tool_call" | "tool_use" | "server_tool_use"
        | "mcp_tool_use" | "function_call" => vec![call(part)],
        "tool_call_response"
        | "server_tool_call_response"
        | "tool-result"
        | "function_call_output" => {
            vec![returned(part)]
        }
        kind if kind.ends_with("tool_result") => vec![returned(part)],
        "mcp_call" => vec![call(part), returned(part)],
        _ => {
            let under = |keys: &[&str]| Some(first(part, keys)).filter(|inner| inner.is_object());
            let called = under(&["function_call", "functionCall", "toolUse"]).map(call);
            let result = under(&["function_response", "functionResponse", "toolResult"]);
            called.into_iter().chain(result.map(returned)).collect()
        }
    }
}
