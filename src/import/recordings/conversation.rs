//! A list of chat messages, whatever its format, and how it becomes a recording.

use std::collections::{HashMap, VecDeque};

use harness::mesh::Mesh;
use harness::recording::{Recorder, Recording, StepId};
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

/// Writes a conversation down. What an agent says is its answer, unless it goes on to call a tool
/// or another agent speaks next. A change of speaker is a hand-off.
pub fn record(items: &[Item], mesh: &Mesh) -> Recording {
    let first_speaker = items.iter().find_map(|item| match item {
        Item::Speaker(name) => Some(name.as_str()),
        _ => None,
    });
    let mut agent = first_speaker.unwrap_or(UNNAMED_AGENT);
    let mut recorder = Recorder::new(mesh);
    let mut waiting = Waiting::default();
    let mut said = None;
    for item in items {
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
            Item::Call { id, tool, arguments } => {
                said = None;
                waiting.add(id, tool, recorder.call(agent, tool, json::arguments(arguments)));
            }
            Item::Return { id, tool, text } => match waiting.take(id, tool) {
                Some(call) => _ = recorder.returned(call, text),
                None if tool.is_empty() => _ = recorder.recalled(agent, UNNAMED_TOOL, text),
                None => _ = recorder.recalled(agent, tool, text),
            },
        }
    }
    if let Some(answer) = said {
        recorder.answer(agent, answer);
    }
    recorder.finish()
}

/// The calls of the latest turn that have not returned, by id or, lacking one, by tool.
#[derive(Default)]
struct Waiting<'a> {
    calls: HashMap<&'a str, VecDeque<StepId>>,
    /// Those with no id, oldest first, for a return that names nothing.
    idless: VecDeque<&'a str>,
    returning: bool,
}

impl<'a> Waiting<'a> {
    fn add(&mut self, id: &'a str, tool: &'a str, call: StepId) {
        // A call with no id that never returned must not claim the return of a later turn.
        if std::mem::take(&mut self.returning) {
            self.idless.drain(..).for_each(|tool| _ = self.calls.remove(tool));
        }
        if id.is_empty() {
            self.idless.push_back(tool);
        }
        self.calls.entry(if id.is_empty() { tool } else { id }).or_default().push_back(call);
    }

    fn take(&mut self, id: &str, tool: &str) -> Option<StepId> {
        self.returning = true;
        let tool = if id.is_empty() && tool.is_empty() { self.idless.pop_front()? } else { tool };
        [id, tool].into_iter().find_map(|key| self.calls.get_mut(key)?.pop_front())
    }
}
