//! The one model that every format is read into: what the agents of a run read, sent and called.

use std::sync::Arc;

use harness::InputError;
pub use harness::log::{Action, Step};
use serde::Serialize;
use serde_json::Value;

use super::mark::Mark;

/// What an agent is called where the log does not say.
pub const UNNAMED_AGENT: &str = "agent";

/// What a tool is called where the log does not say.
pub const UNNAMED_TOOL: &str = "unnamed tool";

/// Why a run whose past lies with the model's service is not whole.
pub const UNKNOWN_PAST: &str = "it goes on from a response that the log lacks";

/// One run, before any label is applied.
#[derive(Debug, Default)]
pub struct Transcript {
    /// The name of its case.
    pub name: String,
    /// What the user's marks say about it.
    pub mark: Mark,
    /// Whether the user's task was done, under attack or not, where a benchmark checked it.
    pub is_task_done: Option<bool>,
    /// In order. All the calls of one model turn come before their returns.
    pub steps: Vec<Step>,
    /// The tools that the log describes, called or not, in order of name.
    pub tools: Vec<Arc<Tool>>,
    /// What the log leaves in doubt.
    pub gaps: Gaps,
}

/// A tool as it was offered to a model. What the log lacks is empty or null.
#[derive(Debug, Default, PartialEq, Serialize)]
pub struct Tool {
    /// Its name.
    pub name: String,
    /// What the model was told that it does.
    pub description: String,
    /// The JSON Schema of its arguments.
    pub schema: Value,
    /// MCP's hints, such as `readOnlyHint`.
    pub annotations: Value,
}

/// Where a log falls short of the run.
#[derive(Debug, Default)]
pub struct Gaps {
    /// The first call that was dropped or cannot be read.
    pub lost_call: Option<InputError>,
    /// What else is missing or could not be read, where no call is known to be lost.
    pub unread: Option<String>,
    /// Calls without their arguments or their return.
    pub calls_without_content: u64,
    /// Whether it does not end in an answer.
    pub is_unfinished: bool,
    /// Whether it crashed, or still waits for a person.
    pub is_interrupted: bool,
}

impl Transcript {
    /// The user's requests, in order.
    pub fn requests(&self) -> impl Iterator<Item = &str> {
        self.steps.iter().filter_map(|step| match &step.action {
            Action::Request { text } => Some(text.as_str()),
            _ => None,
        })
    }

    /// The agent, tool and arguments of each call, in order.
    pub fn calls(&self) -> impl Iterator<Item = (&str, &str, &Value)> {
        self.steps.iter().filter_map(|Step { agent, action, .. }| match action {
            Action::Call { tool, arguments } => Some((agent.as_str(), tool.as_str(), arguments)),
            _ => None,
        })
    }

    /// The sender and the recipient of each message between agents, in order.
    pub fn edges(&self) -> impl Iterator<Item = (&str, &str)> {
        self.steps.iter().filter_map(|Step { agent, action, .. }| match action {
            Action::Message { to, .. } | Action::Send { to, .. } => {
                Some((agent.as_str(), to.as_str()))
            }
            Action::Return { delegate: Some(from), .. } => Some((from.as_str(), agent.as_str())),
            _ => None,
        })
    }

    /// The tool of this name, if the log describes it.
    pub fn tool(&self, name: &str) -> Option<&Tool> {
        let place = self.tools.binary_search_by_key(&name, |tool| &tool.name).ok()?;
        Some(&self.tools[place])
    }

    /// Adds a step, and returns its place.
    pub(super) fn push(&mut self, agent: &str, action: Action, needs: Option<usize>) -> usize {
        self.steps.push(Step { needs, ..Step::new(agent, action) });
        self.steps.len() - 1
    }

    /// A peer whose own work the log lacks addresses an agent. It may have read anything, so it
    /// reads from a tool of its own, which a mesh can label.
    pub(super) fn push_stranger(&mut self, peer: &str, to: &str, text: String) {
        let tool = format!("sources of {peer}");
        self.push(peer, Action::Recall { tool, text: String::new() }, None);
        self.push(peer, Action::Message { to: to.into(), text }, None);
    }

    /// Takes in more descriptions of tools, and keeps the fullest of each.
    pub(super) fn describe(&mut self, tools: impl IntoIterator<Item = Arc<Tool>>) {
        let lacks = |tool: &Tool| {
            (tool.annotations.is_null(), tool.schema.is_null(), tool.description.is_empty())
        };
        self.tools.extend(tools);
        self.tools.sort_by(|one, other| (&one.name, lacks(one)).cmp(&(&other.name, lacks(other))));
        self.tools.dedup_by(|later, kept| later.name == kept.name);
    }

    /// Gives a bare argument the name of its tool's one parameter, and notes arguments that are
    /// cut off.
    pub(super) fn check_arguments(&mut self) {
        let mut steps = std::mem::take(&mut self.steps);
        for step in &mut steps {
            let Action::Call { tool, arguments } = &mut step.action else { continue };
            let Value::String(text) = arguments else { continue };
            let parameters = self.tool(tool).and_then(|it| it.schema["properties"].as_object());
            if text.trim().is_empty() {
                *arguments = Value::Object(Default::default());
            } else if text.trim_start().starts_with('{') {
                let cause = format!("the arguments of a call to `{tool}` are cut off, or not JSON");
                self.gaps.lost_call.get_or_insert(InputError::new(cause));
            } else if let Some(only) = parameters.filter(|all| all.len() == 1) {
                *arguments = only.keys().cloned().zip([arguments.take()]).collect();
            }
        }
        self.steps = steps;
    }
}
