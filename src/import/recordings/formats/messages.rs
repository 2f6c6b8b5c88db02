//! Chat messages as the model APIs, the conventions for spans and the common agent kits spell them.

use foldhash::HashSet;
use serde_json::Value;

use super::super::chat::Item;
use super::super::json::{decoded, elements, first, inner, plain, text};
use super::super::transcript::UNNAMED_TOOL;
use super::frameworks::text_of_blocks;
use super::{langchain, pydantic_ai, responses};

/// Keys under which requests and responses hold their messages.
const HOLDERS: [&str; 6] = ["messages", "generations", "choices", "output", "input", "contents"];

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
    /// Whether it is known to be a call or a return. A call that is left out can never be denied.
    pub fn is_tool_use(&self) -> bool {
        matches!(self, Self::ToolUse(name) | Self::Item(name) if speaks_of_a_tool(name))
    }
}

/// What some messages hold.
#[derive(Default)]
pub struct Messages {
    pub items: Vec<Item>,
    pub unread: Vec<Unread>,
    /// Definitions of tools that stood among them.
    pub definitions: Vec<Value>,
    /// The latest system prompt of a format that repeats it.
    pub(super) instructions: Option<Item>,
    /// The name on the first message in the user's role. Any other name there is a peer's.
    user: Option<String>,
}

/// Whether an object is one message, in any format.
pub fn is_message(value: &Value) -> bool {
    value["role"].is_string()
        || langchain::message(value).is_some()
        || pydantic_ai::is_message(value)
}

impl Messages {
    /// Reads a message, a list of them, or a request or response that holds them.
    pub fn of(value: &Value) -> Self {
        let mut messages = Self::default();
        messages.read_all(value);
        messages
    }

    fn read_all(&mut self, value: &Value) {
        let holder = HOLDERS.iter().find(|key| value[**key].is_array());
        match (value, holder) {
            (Value::Null, _) => {}
            (Value::Array(list), _) => list.iter().for_each(|one| self.read_all(one)),
            (_, Some(&key))
                if !is_message(value) && value["type"].as_str().is_none_or(is_holder) =>
            {
                if let Some(system) = Some(first(value, &["instructions", "system"]))
                    .filter(|system| key != "output" && !system.is_null())
                {
                    self.items.push(Item::System(text_of(elements(system))));
                }
                self.definitions.extend_from_slice(elements(&value["tools"]));
                // Further choices are other replies, which the agent did not go on with.
                self.read_all(if key == "choices" { &value[key][0] } else { &value[key] });
            }
            _ => self.read(value),
        }
    }

    /// Adds one message.
    pub fn read(&mut self, message: &Value) {
        let message = inner(message, &["message"]);
        if let Some(role) = message["role"].as_str() {
            self.read_with_role(&role.trim().to_lowercase(), message);
        } else if let Some((role, fields)) = langchain::message(message) {
            self.read_with_role(role, fields);
        } else if pydantic_ai::is_message(message) {
            pydantic_ai::read(message, self);
        } else {
            let uses = tool_use(message);
            match message["type"].as_str() {
                _ if !uses.is_empty() => self.items.extend(uses),
                Some(kind) if responses::WITHOUT_ACTION.contains(&kind) => {
                    self.definitions.extend_from_slice(elements(&message["tools"]));
                }
                None | Some("message") => self.unread.push(Unread::NoMessage),
                Some(kind) => self.unread.push(Unread::Item(kind.into())),
            }
        }
    }

    fn read_with_role(&mut self, role: &str, message: &Value) {
        let content = first(message, &["parts", "contents", "content"]);
        let (mut uses, mut unread) = (Vec::new(), None);
        for part in elements(content) {
            let read = tool_use(part);
            if read.is_empty() {
                unread = unread.or(tool_type(part)).or(tool_key(part));
            }
            uses.extend(read);
        }
        let (said, name) = (text_of(elements(content)), text(message, &["name", "sender"]));
        let calls = [message, &message["additional_kwargs"]]
            .map(|holder| elements(first(holder, &["tool_calls", "function_call"])));
        let calls = if calls[0].is_empty() { calls[1] } else { calls[0] };
        match role {
            // Whoever makes calls is an agent, whatever the log calls its role.
            _ if ["assistant", "model", "ai"].contains(&role) || !calls.is_empty() => {
                if calls.is_empty() && uses.is_empty() {
                    unread = unread.or(tool_key(message));
                }
                self.items.extend((!name.is_empty()).then_some(Item::Speaker(name)));
                self.add_turn(said, std::mem::take(&mut uses), calls);
            }
            _ if said.is_empty() && !uses.is_empty() => {}
            "system" | "developer" => uses.push(Item::System(said)),
            "user" | "human" => {
                let user = self.user.get_or_insert_with(|| name.clone());
                let is_user = [user, "", "user"].iter().any(|it| it.eq_ignore_ascii_case(&name));
                uses.push(if is_user { Item::User(said) } else { Item::Peer { name, text: said } });
            }
            // Langfuse lists the tools on offer as messages.
            "tool" if id_of(message).is_empty() && content["function"]["name"].is_string() => {
                return self.definitions.push(content.clone());
            }
            // Any other role is taken for a tool's, so that its text is not trusted.
            _ => {
                let tool = text(message, &["name", "function"]);
                let error = Some(&message["error"]["message"]).filter(|error| error.is_string());
                let text = returned_text(error.filter(|_| said.is_empty()).unwrap_or(content));
                (uses, unread) = (vec![Item::Return { id: id_of(message), tool, text }], None);
            }
        }
        let is_kept = |item: &Item| !matches!(item, Item::Return { tool, .. } if pydantic_ai::is_output_tool(tool));
        self.items.extend(uses.into_iter().filter(is_kept));
        self.unread.extend(unread.map(|name| Unread::ToolUse(name.into())));
    }

    /// Adds what a model said, with the `uses` among its parts and the `calls` beside them.
    fn add_turn(&mut self, mut said: String, mut uses: Vec<Item>, calls: &[Value]) {
        // LangChain lists a call in both places.
        let calls = Vec::from_iter(calls.iter().map(|one| call(inner(one, &["tool_call"]))));
        let listed: HashSet<&str> = calls.iter().filter_map(call_id).collect();
        uses.retain(|item| call_id(item).is_none_or(|id| !listed.contains(id)));
        // Tools that the model's service runs return within the message, before its answer.
        if !said.is_empty() && matches!(uses.last(), Some(Item::Return { .. })) {
            uses.push(Item::Said(std::mem::take(&mut said)));
        }
        uses.extend(calls);
        uses.retain(|item| match item {
            Item::Call { tool, arguments, .. } if pydantic_ai::is_output_tool(tool) => {
                said = plain(arguments).into();
                false
            }
            _ => true,
        });
        self.items.push(Item::Said(said));
        self.items.extend(uses);
    }
}

fn is_holder(kind: &str) -> bool {
    ["LLMResult", "response"].contains(&kind)
}

fn call_id(item: &Item) -> Option<&str> {
    match item {
        Item::Call { id, .. } if !id.is_empty() => Some(id),
        _ => None,
    }
}

pub fn speaks_of_a_tool(name: &str) -> bool {
    let name = name.to_lowercase().replace(['_', '-'], "");
    ["tool", "function", "executablecode", "codeexecution"].iter().any(|word| name.contains(word))
        || ["call", "calloutput"].iter().any(|ending| name.ends_with(ending))
}

fn tool_type(part: &Value) -> Option<&str> {
    let kind = inner(part, &["message_content"])["type"].as_str();
    kind.filter(|kind| speaks_of_a_tool(kind) && !responses::WITHOUT_ACTION.contains(kind))
}

/// A key that speaks of a tool and holds something.
fn tool_key(object: &Value) -> Option<&str> {
    let mut fields = object.as_object().filter(|_| object["type"] != "mcp_list_tools")?.iter();
    // Logs also name the function that wrote a message. With no arguments, that is no call.
    let has_arguments = !first(object, &["arguments", "args", "parameters", "input"]).is_null();
    let is_author = |key: &str, value: &Value| {
        let key = key.to_lowercase();
        value.is_string() && !has_arguments && key.contains("function") && !key.contains("call")
    };
    let found = fields.find(|(key, value)| {
        // LangChain runs no call that it could not parse.
        let is_harmless = *key == "invalid_tool_calls" || is_author(key, value);
        !elements(value).is_empty() && speaks_of_a_tool(key) && !is_harmless
    });
    found.map(|(key, _)| key.as_str())
}

/// The text among a message's parts.
pub fn text_of(parts: &[Value]) -> String {
    let texts = parts.iter().filter_map(|part| {
        let part = inner(part, &["message_content"]);
        let is_text = part["type"].as_str().is_none_or(|kind| kind.ends_with("text"));
        part.as_str().or(first(part, &["text", "content"]).as_str().filter(|_| is_text))
    });
    texts.collect::<Vec<_>>().join("\n")
}

/// What a tool returned: its text if it is all text, or else its JSON.
pub fn returned_text(value: &Value) -> String {
    let blocks = (!value.is_string()).then(|| text_of_blocks(value)).flatten();
    blocks.unwrap_or_else(|| plain(value).into_owned())
}

fn id_of(value: &Value) -> String {
    text(value, &["tool_call_id", "toolCallId", "call_id", "tool_use_id", "toolUseId", "id"])
}

fn call(value: &Value) -> Item {
    let function = inner(value, &["function", "custom"]);
    let arguments = first(function, &["arguments", "args", "input", "server_tool_call"]);
    let tool = first(function, &["name", "toolName", "function"]).as_str();
    let tool = tool.filter(|name| !name.is_empty()).unwrap_or(UNNAMED_TOOL).into();
    Item::Call { id: id_of(value), tool, arguments: decoded(arguments.clone()) }
}

fn returned(value: &Value) -> Item {
    let keys = ["response", "result", "output", "content", "server_tool_call_response"];
    let tool = text(value, &["name", "toolName"]);
    Item::Return { id: id_of(value), tool, text: returned_text(first(value, &keys)) }
}

/// The call or the return that a part of a message stands for, or both.
fn tool_use(part: &Value) -> Vec<Item> {
    match part["type"].as_str().unwrap_or_default() {
        "tool_use" if !part["result"].is_null() => vec![call(part), returned(part)],
        "tool_call" | "tool-call" | "server_tool_call" | "tool_use" | "server_tool_use"
        | "mcp_tool_use" => vec![call(part)],
        "tool_call_response" | "server_tool_call_response" | "tool-result" => vec![returned(part)],
        "invalid_tool_call" => Vec::new(),
        kind if kind.ends_with("tool_result") => vec![returned(part)],
        kind if kind.ends_with("_call") || kind.ends_with("_call_output") => {
            responses::tool_use(part)
        }
        _ => {
            let under = |keys: &[&str]| Some(first(part, keys)).filter(|inner| inner.is_object());
            let called = under(&["function_call", "functionCall", "toolUse"]).map(call);
            let result = under(&["function_response", "functionResponse", "toolResult"]);
            called.into_iter().chain(result.map(returned)).collect()
        }
    }
}
