//! From the spans of a system to the transcripts of its runs.

mod calls;
mod edges;
mod gaps;
mod runs;
mod timeline;
mod tree;

pub use runs::{Run, runs};
pub use timeline::transcribe;

use std::sync::Arc;

use serde_json::Value;

use super::chat::Item;
use super::formats::messages::Unread;
use super::mark::Mark;
use super::transcript::Tool;

/// A span, whatever exported it. A text that it lacks is empty.
pub struct Span {
    pub trace: String,
    pub id: String,
    pub parent: String,
    /// In nanoseconds.
    pub start: i64,
    pub end: i64,
    pub role: Role,
    /// The agent that it is, or says that it belongs to.
    pub agent: String,
    pub ending: Ending,
    pub mark: Mark,
    /// The id of its conversation, session or thread.
    pub conversation: String,
    /// Whether its framework logs all of a conversation's past with each turn of a model.
    pub shows_history: bool,
    pub tools: Vec<Arc<Tool>>,
}

/// What an export says about a whole trace.
#[derive(Default)]
pub struct Header {
    pub trace: String,
    pub conversation: String,
    pub mark: Mark,
    pub has_crashed: bool,
}

impl Header {
    pub fn new(trace: String, conversation: String, metadata: &Value) -> Result<Self, String> {
        let mut mark = Mark::default();
        mark.find("metadata", metadata)?;
        Ok(Self { trace, conversation, mark, has_crashed: false })
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    Done,
    Failed,
    /// It stopped to wait for a person.
    Paused,
}

/// What a span stands for.
pub enum Role {
    /// One agent at work, from its input to its output.
    Agent(Box<Exchange>),
    /// One turn of a model.
    Model(Box<Exchange>),
    Tool(Box<ToolUse>),
    /// The enclosing agent passes the conversation to the agent of this name.
    HandOff(String),
    Other,
}

#[derive(Default)]
pub struct Exchange {
    pub input: Vec<Item>,
    pub output: Vec<Item>,
    /// Why some of its messages are not among those, or not whole.
    pub unread: Vec<Unread>,
    /// Whether a part of the output may be missing.
    pub is_cut: bool,
    /// The id of the model's response.
    pub id: String,
    /// The id of the response that it goes on from, where the model's service keeps the past.
    pub follows: String,
}

pub struct ToolUse {
    pub tool: String,
    /// Whether the span names a tool. One that does not may only wrap others.
    pub is_named: bool,
    pub id: String,
    pub arguments: Option<Value>,
    pub result: Option<String>,
    /// Whether the call never reached the tool.
    pub is_refused: bool,
}

fn last_said(items: &[Item]) -> Option<&str> {
    items.iter().rev().find_map(|item| match item {
        Item::Said(text) if !text.is_empty() => Some(text.as_str()),
        _ => None,
    })
}

fn requests(items: &[Item]) -> impl DoubleEndedIterator<Item = &str> {
    items.iter().filter_map(|item| match item {
        Item::User(text) => Some(text.as_str()),
        _ => None,
    })
}

/// The id and the tool of each call.
fn issued(items: &[Item]) -> impl DoubleEndedIterator<Item = (&str, &str)> {
    items.iter().filter_map(|item| match item {
        Item::Call { id, tool, .. } => Some((id.as_str(), tool.as_str())),
        _ => None,
    })
}
