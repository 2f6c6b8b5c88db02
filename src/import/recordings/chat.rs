//! A list of chat messages, whatever its format, and how it becomes a transcript.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};
use serde_json::Value;

use super::transcript::{Action, Transcript, UNNAMED_AGENT, UNNAMED_TOOL};

/// One thing in a conversation. An id or a tool's name that the log lacks is empty.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Item {
    System(String),
    User(String),
    /// Another agent's words, which the model was given in the user's role.
    Peer {
        name: String,
        text: String,
    },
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
    /// Its tool and arguments, if it is a call. Logs give one call different ids in different places.
    pub fn call(&self) -> Option<(&str, &Value)> {
        match self {
            Self::Call { tool, arguments, .. } => Some((tool, arguments)),
            _ => None,
        }
    }

    /// Whether a model wrote it.
    pub fn is_output(&self) -> bool {
        matches!(self, Self::Said(_) | Self::Call { .. })
    }
}

/// Writes a conversation down. What an agent says is its answer, unless it goes on to call a tool
/// or another agent speaks next. A change of speaker is a hand-off.
pub fn transcribe(items: Vec<Item>) -> Transcript {
    let speakers = Vec::from_iter(speakers(&items).map(String::from));
    let mut agent = speakers.first().map_or(UNNAMED_AGENT, String::as_str).to_owned();
    let speakers = HashSet::from_iter(speakers);
    let call_of = calls_of_returns(&items);
    let returning: HashSet<usize> = call_of.values().copied().collect();
    let turns = Vec::from_iter((0..items.len()).map(|at| starts_turn(&items, at)));

    let mut run = Transcript::default();
    run.gaps.is_unfinished = !matches!(items.last(), Some(Item::Said(_)));
    let (mut steps, mut unreturned, mut said) = (HashMap::default(), Vec::new(), None);
    let returned = |run: &mut Transcript, call: usize, text| {
        let caller = run.steps[call].agent.clone();
        run.push(&caller, Action::Return { call, text, delegate: None }, None);
    };
    for (at, item) in items.into_iter().enumerate() {
        // The model read those returns too, so their labels must reach it.
        if turns[at] {
            run.gaps.calls_without_content += unreturned.len() as u64;
            unreturned.drain(..).for_each(|call| returned(&mut run, call, String::new()));
        }
        if matches!(item, Item::System(_) | Item::User(_) | Item::Said(_))
            && let Some(text) = said.take()
        {
            run.push(&agent, Action::Answer { text }, None);
        }
        match item {
            Item::System(text) => _ = run.push(&agent, Action::System { text }, None),
            Item::User(text) => _ = run.push(&agent, Action::Request { text }, None),
            Item::Peer { name, text } => {
                if let Some(text) = said.take() {
                    run.push(&agent, Action::Message { to: name.clone(), text }, None);
                }
                match speakers.contains(&name) {
                    true => _ = run.push(&name, Action::Message { to: agent.clone(), text }, None),
                    false => run.push_stranger(&name, &agent, text),
                }
            }
            Item::Speaker(name) if name == agent => {}
            Item::Speaker(name) => {
                let text = said.take().unwrap_or_default();
                run.push(&agent, Action::Message { to: name.clone(), text }, None);
                agent = name;
            }
            Item::Said(text) => said = Some(text),
            Item::Call { tool, arguments, .. } => {
                said = None;
                let call = run.push(&agent, Action::Call { tool, arguments }, None);
                steps.insert(at, call);
                unreturned.extend((!returning.contains(&at)).then_some(call));
            }
            Item::Return { tool, text, .. } => match call_of.get(&at) {
                Some(call) => returned(&mut run, steps[call], text),
                None => {
                    let tool = if tool.is_empty() { UNNAMED_TOOL.into() } else { tool };
                    run.push(&agent, Action::Recall { tool, text }, None);
                }
            },
        }
    }
    if let Some(text) = said {
        run.push(&agent, Action::Answer { text }, None);
    }
    run
}

/// The name of each speaker, as often as it speaks.
pub fn speakers(items: &[Item]) -> impl Iterator<Item = &str> {
    items.iter().filter_map(|item| match item {
        Item::Speaker(name) => Some(name.as_str()),
        _ => None,
    })
}

/// Whether a new turn of a model begins with this item.
pub fn starts_turn(items: &[Item], at: usize) -> bool {
    matches!(
        items[..=at],
        [.., Item::Speaker(_) | Item::Said(_)]
            | [.., Item::Return { .. } | Item::User(_) | Item::Peer { .. }, Item::Call { .. }]
    )
}

/// For the place of each return among `items`, that of its call.
pub fn calls_of_returns(items: &[Item]) -> HashMap<usize, usize> {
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

/// The places of the calls that have not returned.
#[derive(Default)]
struct Waiting<'a> {
    by_id: HashMap<&'a str, VecDeque<usize>>,
    /// Those of the latest turn, oldest first: by tool, and all together under the empty name.
    by_tool: HashMap<&'a str, VecDeque<usize>>,
    returned: HashSet<usize>,
    /// Where the turn of the latest call began.
    turn: usize,
}

impl<'a> Waiting<'a> {
    fn add(&mut self, id: &'a str, tool: &'a str, call: usize, turn: usize) {
        // A call that never returned must not claim the return of a later turn's call, as it would
        // if it has no id or the same one.
        if std::mem::replace(&mut self.turn, turn) != turn {
            self.by_tool = HashMap::default();
        }
        if !id.is_empty() {
            let namesakes = self.by_id.entry(id).or_default();
            if namesakes.front().is_some_and(|&earlier| earlier < turn) {
                namesakes.clear();
            }
            namesakes.push_back(call);
        }
        [tool, ""].into_iter().for_each(|key| self.by_tool.entry(key).or_default().push_back(call));
    }

    /// A return whose id no call has goes by its tool, or else by order. The Responses API gives a
    /// call two ids, and logs mix them up.
    fn take(&mut self, id: &str, tool: &str) -> Option<usize> {
        let calls = self.by_id.get_mut(id).or(self.by_tool.get_mut(tool))?;
        std::iter::from_fn(|| calls.pop_front()).find(|&call| self.returned.insert(call))
    }
}
