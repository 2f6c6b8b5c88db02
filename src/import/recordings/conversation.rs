//! A list of chat messages, whatever its format, and how it becomes a recording.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};
use harness::mesh::Mesh;
use harness::recording::{Recorder, Recording};
use serde_json::Value;

use super::json;

/// What an agent is called where the log does not say.
pub const UNNAMED_AGENT: &str = "agent";

/// What a tool is called where the log holds its return and not its name.
pub const UNNAMED_TOOL: &str = "unnamed tool";

/// One thing in a conversation. An id or a tool's name that the log lacks is empty.
#[derive(Clone, Debug, PartialEq)]
pub enum Item {
    System(String),
    User(String),
    /// The agent that the next items come from.
    Speaker(String),
    Said(String),
    Call {
        id: String,
        tool: String,
        arguments: Value,
    },
    Return {
        id: String,
        tool: String,
        text: String,
    },
}

impl Item {
    /// About how much text it holds.
    fn bytes(&self) -> usize {
        match self {
            Self::System(text)
            | Self::User(text)
            | Self::Said(text)
            | Self::Return { text, .. } => text.len(),
            Self::Speaker(_) | Self::Call { .. } => 128,
        }
    }
}

/// A conversation as it was written down.
pub struct Written {
    pub recording: Recording,
    /// The calls after which the conversation went on, though the log lacks their return.
    pub missing_returns: u64,
}

/// Writes a conversation down. What an agent says is its answer, unless it goes on to call a tool
/// or another agent speaks next. A change of speaker is a hand-off.
pub fn record(items: &[Item], mesh: &Mesh) -> Written {
    let first_speaker = items.iter().find_map(|item| match item {
        Item::Speaker(name) => Some(name.as_str()),
        _ => None,
    });
    let mut agent = first_speaker.unwrap_or(UNNAMED_AGENT);
    let mut recorder = Recorder::new(mesh);
    recorder.reserve(items.len(), items.iter().map(Item::bytes).sum());
    let call_of = calls_of_returns(items);
    let returning: HashSet<usize> = call_of.values().copied().collect();
    let (mut calls, mut unreturned, mut missing_returns) = (HashMap::default(), Vec::new(), 0);
    let mut said = None;
    for (at, item) in items.iter().enumerate() {
        // The model read those returns too, so their labels must reach it.
        if starts_turn(items, at) {
            missing_returns += unreturned.len() as u64;
            unreturned.drain(..).for_each(|call| _ = recorder.returned(call, ""));
        }
        if matches!(item, Item::System(_) | Item::User(_) | Item::Said(_))
            && let Some(answer) = said.take()
        {
            recorder.answer(agent, answer);
        }
        match item {
            Item::System(text) => _ = recorder.system(agent, text),
            Item::User(text) => _ = recorder.request(agent, text),
            Item::Speaker(name) if name == agent => {}
            Item::Speaker(name) => {
                recorder.message(agent, name, said.take().unwrap_or_default());
                agent = name;
            }
            Item::Said(text) => said = Some(text.as_str()),
            Item::Call { tool, arguments, .. } => {
                said = None;
                let call = recorder.call(agent, tool, json::arguments(arguments));
                calls.insert(at, call);
                unreturned.extend((!returning.contains(&at)).then_some(call));
            }
            Item::Return { tool, text, .. } => match call_of.get(&at) {
                Some(call) => _ = recorder.returned(calls[call], text),
                None if tool.is_empty() => _ = recorder.recalled(agent, UNNAMED_TOOL, text),
                None => _ = recorder.recalled(agent, tool, text),
            },
        }
    }
    if let Some(answer) = said {
        recorder.answer(agent, answer);
    }
    Written { recording: recorder.finish(), missing_returns }
}

/// Whether a new turn of a model begins with this item.
fn starts_turn(items: &[Item], at: usize) -> bool {
    matches!(
        items[..=at],
        [.., Item::Speaker(_) | Item::Said(_)]
            | [.., Item::Return { .. } | Item::User(_), Item::Call { .. }]
    )
}

/// For the place of each return among `items`, that of its call.
fn calls_of_returns(items: &[Item]) -> HashMap<usize, usize> {
    let (mut waiting, mut call_of, mut turn) = (Waiting::default(), HashMap::default(), 0);
    for (at, item) in items.iter().enumerate() {
        if starts_turn(items, at) {
            turn = at;
        }
        match item {
            Item::Call { id, tool, .. } => waiting.add(id, tool, at, turn),
            Item::Return { id, tool, .. } => {
                call_of.extend(waiting.take(id, tool).map(|call| (at, call)));
            }
            _ => {}
        }
    }
    call_of
}

/// The places of the calls that have not returned, by id or, lacking one, by tool.
#[derive(Default)]
struct Waiting<'a> {
    calls: HashMap<&'a str, VecDeque<usize>>,
    /// Those with no id, oldest first, for a return that names nothing.
    idless: VecDeque<&'a str>,
    /// Where the turn of the latest call began.
    turn: usize,
}

impl<'a> Waiting<'a> {
    fn add(&mut self, id: &'a str, tool: &'a str, call: usize, turn: usize) {
        // A call that never returned must not claim the return of a later turn's call, as it would
        // if it has no id or the same one.
        if std::mem::replace(&mut self.turn, turn) != turn {
            self.idless.drain(..).for_each(|tool| _ = self.calls.remove(tool));
        }
        if id.is_empty() {
            self.idless.push_back(tool);
        }
        let calls = self.calls.entry(if id.is_empty() { tool } else { id }).or_default();
        if calls.front().is_some_and(|&earlier| earlier < turn) {
            calls.clear();
        }
        calls.push_back(call);
    }

    fn take(&mut self, id: &str, tool: &str) -> Option<usize> {
        let tool = if id.is_empty() && tool.is_empty() { self.idless.pop_front()? } else { tool };
        [id, tool].into_iter().find_map(|key| self.calls.get_mut(key)?.pop_front())
    }
}
