//! A conversation in plain words, before any label is applied. A [`Guard`](crate::Guard) writes
//! one, and every format of trace is read into one.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Outcome, ValueType};

/// The version of the format of a guard's log.
pub const FORMAT: u32 = 1;

/// Authority, as [`Event::scope`](crate::Event::scope) gives it.
pub type Scope = Vec<(String, String)>;

/// What a guard has been told.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Log {
    /// See [`FORMAT`].
    pub format: u32,
    /// In order.
    #[serde(rename = "guard_steps")]
    pub steps: Vec<Step>,
}

/// One thing that an agent did. A step refers to an earlier one by its place, counted from 0.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// Who did it.
    pub agent: String,
    /// What it was.
    #[serde(flatten)]
    pub action: Action,
    /// The step without which it would not have happened, as a delegate's work needs the message
    /// that asks for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub needs: Option<usize>,
    /// What a guard made of it at the time, if there was one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<Outcome>,
}

impl Step {
    /// One that needs no other, and that no guard has decided.
    pub fn new(agent: &str, action: Action) -> Self {
        Self { agent: agent.into(), action, needs: None, outcome: None }
    }
}

/// What an agent did.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "action", rename_all = "snake_case", deny_unknown_fields)]
#[allow(missing_docs)]
pub enum Action {
    /// It read its system prompt.
    System { text: String },
    /// It read a request of the user.
    Request { text: String },
    /// It was shown the description of a tool, or the card of an agent of the mesh.
    Register { subject: String, text: String },
    /// It was given authority.
    Grant { scope: Scope },
    /// It read a document or a memory.
    Read { source: String, text: String },
    /// It called a tool. The arguments are an object, unless the log lacks their names.
    Call { tool: String, arguments: Value },
    /// It read the return of the step at `call`, which a `delegate` may have written.
    Return { call: usize, text: String, delegate: Option<String> },
    /// It read what a tool returned to a call that the log lacks.
    Recall { tool: String, text: String },
    /// It addressed another agent, who got the text at once.
    Message { to: String, text: String },
    /// It put a message on the wire.
    Send { to: String, text: String, scope: Scope },
    /// It took a message off the wire: that of the step at `send`, but for the `changes`.
    Receive { from: String, send: Option<usize>, changes: Changes },
    /// It asked for one value of the text that was hidden at the step `from`.
    Extract { from: usize, name: String, value_type: ValueType, text: String },
    /// It answered the user.
    Answer { text: String },
    /// The clock moved on.
    Wait { ticks: u32 },
    /// Every agent forgot what it had read.
    NewSession {},
}

/// Where a message that arrived differs from the one that was sent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Changes {
    pub text: Option<String>,
    pub scope: Option<Scope>,
    pub session: Option<u32>,
    pub seals: Option<Vec<(usize, Vec<u8>)>>,
}

/// What an agent gets in place of the text that was hidden at a step.
pub(crate) fn handle(step: usize) -> String {
    format!("[hidden text {step}]")
}

/// The step that a [`handle`] names.
pub(crate) fn step_of_handle(text: &str) -> Option<usize> {
    text.strip_prefix("[hidden text ")?.strip_suffix(']')?.parse().ok()
}
