//! What agent frameworks put among a model's calls and returns: hand-offs, refusals and envelopes.

use foldhash::HashSet;
use serde_json::Value;

use super::super::chat::{self, Item};
use super::super::json::{decoded, elements, first};
use super::super::transcript::UNNAMED_AGENT;
use super::langchain;

/// What a model is told of a call that pydantic-ai did not run.
pub const DENIED: &str = "The tool call was denied.";

/// How the returns of calls that never ran begin, in pydantic-ai, the Agents SDK and LangChain.
const REFUSALS: [&str; 5] = [
    DENIED,
    "Tool not executed - ",
    "Tool execution was not approved.",
    "Multiple handoffs detected, ignoring this one.",
    "User rejected the tool call for `",
];

const HAND_OFFS: [&str; 4] = ["transferto", "transferbackto", "handoffto", "handoverto"];

/// The keys of a block of text, and those of an MCP result, that hold nothing for a model to read.
const BLOCK_KEYS: [&str; 6] = ["type", "id", "annotations", "meta", "_meta", "cache_control"];
const RESULT_KEYS: [&str; 6] =
    ["isError", "is_error", "structuredContent", "structured_content", "meta", "_meta"];

/// Whether a return says that its call never ran.
pub fn is_refusal(text: &str) -> bool {
    REFUSALS.iter().any(|refusal| text.starts_with(refusal))
}

/// The agents of a run, for telling a hand-off from a tool such as `transfer_to_savings`.
pub struct Agents(HashSet<String>);

impl Agents {
    pub fn new<'a>(names: impl IntoIterator<Item = &'a str>) -> Self {
        Self(names.into_iter().map(letters).collect())
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains(&letters(name))
    }

    /// Whether a call passes the conversation to one of them.
    pub fn is_hand_off(&self, tool: &str, arguments: &Value) -> bool {
        let tool = letters(tool);
        match HAND_OFFS.iter().find_map(|prefix| tool.strip_prefix(prefix)) {
            // Google's ADK has one tool for all hand-offs.
            Some("agent") if arguments["agent_name"].is_string() => true,
            Some(name) => self.0.contains(name) || self.0.contains(&format!("{name}agent")),
            None => false,
        }
    }
}

/// A name without its case and separators, which frameworks change to make a tool's name of it.
pub fn letters(name: &str) -> String {
    name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// A chat without its hand-offs and the calls that never ran, and with its returns unwrapped.
pub fn tidy(mut items: Vec<Item>) -> Vec<Item> {
    let agents = Agents::new(chat::speakers(&items));
    let (mut spare, mut has_new_speaker) = (HashSet::default(), false);
    for (returned, called) in chat::calls_of_returns(&items) {
        let (Item::Call { tool, arguments, .. }, Item::Return { text, .. }) =
            (&items[called], &items[returned])
        else {
            continue;
        };
        // The Agents SDK names the next agent nowhere but in this return.
        let reply = text.starts_with(r#"{"assistant""#).then(|| decoded(text.as_str().into()));
        let next = reply.as_ref().and_then(|reply| reply["assistant"].as_str());
        if let Some(next) = next.filter(|&next| Agents::new([next]).is_hand_off(tool, arguments)) {
            (items[returned], has_new_speaker) = (Item::Speaker(next.into()), true);
            spare.insert(called);
        } else if is_refusal(text) || agents.is_hand_off(tool, arguments) {
            spare.extend([called, returned]);
        }
    }
    let opening = has_new_speaker && agents.0.is_empty();
    let mut kept = Vec::from_iter(opening.then(|| Item::Speaker(UNNAMED_AGENT.into())));
    for (at, item) in items.into_iter().enumerate() {
        match item {
            // What was said with a call that is left out is no answer.
            Item::Call { .. } if spare.contains(&at) => {
                kept.pop_if(|last| matches!(last, Item::Said(text) if text.is_empty()));
            }
            _ if spare.contains(&at) => {}
            Item::Return { id, tool, text } => {
                kept.push(Item::Return { id, tool, text: unwrapped(&text) });
            }
            other => kept.push(other),
        }
    }
    kept
}

/// What a tool returned, without LangChain's or MCP's envelope.
pub fn unwrapped(text: &str) -> String {
    let value = if text.contains("\"type\"") { decoded(text.into()) } else { Value::Null };
    let inner = if has_only(&value, &["output", "kwargs"]) { &value["output"] } else { &value };
    let content = match langchain::message(inner).filter(|(role, _)| *role == "tool") {
        Some((_, message)) if message["tool_call_id"].is_string() => &message["content"],
        _ if has_only(&value, &[&RESULT_KEYS[..], &["content"]].concat()) => &value["content"],
        _ => &value,
    };
    match content {
        Value::String(inner) if !value.is_string() => inner.clone(),
        blocks => text_of_blocks(blocks).unwrap_or_else(|| text.into()),
    }
}

/// The text of some blocks, if they hold nothing else.
pub fn text_of_blocks(blocks: &Value) -> Option<String> {
    let keys = [&BLOCK_KEYS[..], &["text", "content", "value"]].concat();
    let texts = elements(blocks).iter().map(|block| {
        let block = block.get("message_content").unwrap_or(block);
        let is_text = match block["type"].as_str() {
            Some(kind) => kind.ends_with("text") && has_only(block, &keys),
            None => has_only(block, &["text"]),
        };
        first(block, &["text", "content", "value"]).as_str().filter(|_| is_text)
    });
    Some(texts.collect::<Option<Vec<_>>>().filter(|texts| !texts.is_empty())?.join("\n"))
}

/// Whether it is an object with values under no other keys.
fn has_only(value: &Value, keys: &[&str]) -> bool {
    let is_allowed = |(key, value): (&String, &Value)| value.is_null() || keys.contains(&&key[..]);
    value.as_object().is_some_and(|fields| fields.iter().all(is_allowed))
}
