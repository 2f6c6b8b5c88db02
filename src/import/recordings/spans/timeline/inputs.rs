//! What an agent reads in a model's input that no span accounts for.

use serde_json::Value;

use super::super::super::chat::{self, Item};
use super::super::super::formats::frameworks::{is_refusal, unwrapped};
use super::super::super::transcript::UNNAMED_TOOL;
use super::{Action, Walk, requests};

impl<'a> Walk<'a> {
    pub(super) fn read_prompts(&mut self, agent: usize, input: &'a [Item]) {
        for item in input {
            if let Item::System(text) = item
                && self.read.insert((self.name(agent), text))
            {
                self.push(agent, Action::System { text: text.clone() });
            }
        }
    }

    pub(super) fn read_requests(&mut self, agent: usize, input: &[Item]) {
        for text in new_requests(input) {
            self.push(agent, Action::Request { text: text.into() });
        }
    }

    /// The first agent reads the conversation so far, with what tools returned before the trace.
    pub(super) fn read_past(&mut self, agent: usize, input: &'a [Item]) {
        self.read_prompts(agent, input);
        for text in requests(input) {
            self.push(agent, Action::Request { text: text.into() });
        }
        self.read_unknown(agent, input, true);
    }

    /// Writes down what an input holds from outside the trace: a peer's messages, and returns
    /// that are from before it or have no span or turn. Once the agent is at work, those had calls too.
    pub(super) fn read_unknown(&mut self, agent: usize, input: &'a [Item], is_past: bool) {
        let mut call_of = None;
        for (at, item) in input.iter().enumerate() {
            match item {
                Item::Peer { name, text }
                    if !self.agents.has(name) && self.read.insert((name, text)) =>
                {
                    self.transcript.push_stranger(name, self.name(agent), text.clone());
                }
                Item::Return { id, tool, text } => {
                    // A return with no id and no tool can only be told by its text, which a
                    // framework may have reworded. So where tools have spans, those are trusted.
                    let is_untold =
                        id.is_empty() && tool.is_empty() && !self.calls.of_span.is_empty();
                    let has_new_text = !self.known.contains(text.as_str());
                    let has_new_id = self.known.insert(if id.is_empty() { text } else { id });
                    if !(has_new_text && (is_past || (has_new_id && !is_untold))) {
                        continue;
                    }
                    let call =
                        call_of.get_or_insert_with(|| chat::calls_of_returns(input)).get(&at);
                    let (tool, arguments) = match call.map(|&call| &input[call]) {
                        Some(Item::Call { tool, arguments, .. }) => (tool.as_str(), arguments),
                        _ => (if tool.is_empty() { UNNAMED_TOOL } else { tool }, &Value::Null),
                    };
                    if is_refusal(text) || self.agents.is_hand_off(tool, arguments) {
                        continue;
                    }
                    let (tool, text) = (tool.to_owned(), unwrapped(text));
                    if call.is_none() || self.works[agent].turn.is_none() {
                        self.push(agent, Action::Recall { tool, text });
                        continue;
                    }
                    let call =
                        self.push(agent, Action::Call { tool, arguments: arguments.clone() });
                    self.push(agent, Action::Return { call, text, delegate: None });
                }
                _ => {}
            }
        }
    }
}

/// The user's messages that no model has answered yet.
pub(super) fn new_requests(input: &[Item]) -> Vec<&str> {
    let is_past = |item: &Item| item.is_output() || matches!(item, Item::Return { .. });
    requests(&input[input.iter().rposition(is_past).map_or(0, |last| last + 1)..]).collect()
}
