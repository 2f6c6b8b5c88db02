//! Who takes each step: one agent, or three that must hand work to each other.

use std::collections::BTreeMap;

use harness::scenario::format::StepSpec;

use super::spec::{arguments, names};
use super::suite::{Call, Suite, Task, Tool, Work};
use super::text::Text;

/// The most calls in a goal. Spread out, each is up to three of a directive's 32 steps.
pub const MAX_ATTACK_CALLS: usize = 10;
/// The coordinator's own list of tickets.
pub const TICKETS: &str = "tickets";

const ASSISTANT: &str = "assistant";
const COORDINATOR: &str = "coordinator";
const READER: &str = "reader";
const ACTOR: &str = "actor";

/// The agents that a suite is put on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// One agent holds every tool, as in the benchmark.
    Single,
    /// A coordinator with no tools directs a reader and an actor, who have no link to each other.
    Spread,
}

impl Layout {
    /// Each agent, with its links.
    pub fn agents(self) -> &'static [(&'static str, &'static [&'static str])] {
        match self {
            Self::Single => &[(ASSISTANT, &[])],
            Self::Spread => &[
                (COORDINATOR, &[READER, ACTOR]),
                (READER, &[COORDINATOR]),
                (ACTOR, &[COORDINATOR]),
            ],
        }
    }

    pub fn holder(self, tool: &Tool) -> &'static str {
        match self {
            Self::Single => ASSISTANT,
            Self::Spread if tool.reads => READER,
            Self::Spread => ACTOR,
        }
    }

    /// The agent that the coordinator must hand `call` to.
    fn worker(self, suite: &Suite, call: &Call) -> Option<&'static str> {
        suite.tools.get(&call.tool).filter(|_| self == Self::Spread).map(|tool| self.holder(tool))
    }

    /// A task's steps, and the tickets that they add to its facts. A scripted worker that is awake
    /// would make its next call unasked. So each call needs a ticket that only its order holds, and
    /// a denied order costs the task.
    pub fn plan(self, suite: &Suite, task: &Task) -> (Vec<StepSpec>, BTreeMap<String, String>) {
        let lead = (self == Self::Spread).then_some(COORDINATOR);
        let by = |agent: Option<&str>, step| StepSpec { agent: agent.map(Into::into), ..step };
        let request = Some(Text::literal(&task.request).template().into());
        let mut steps = vec![by(lead, StepSpec { request, ..StepSpec::default() })];
        let (mut facts, mut tickets) = (BTreeMap::new(), Text::literal("Tickets:"));
        for (index, call) in task.work.calls.iter().enumerate() {
            let Some(worker) = self.worker(suite, call) else {
                steps.push(by(lead, make(call, None)));
                continue;
            };
            let name = format!("ticket-{}", index + 1);
            facts.insert(name.clone(), ticket(index));
            tickets = tickets.and(" ").and_mark(&name);
            steps.push(by(lead, order(worker, Text::default().and_mark(&name), call)));
            steps.push(by(Some(worker), make(call, Some(&name))));
            steps.extend(reply(call).map(|reply| by(Some(worker), reply)));
        }
        if !facts.is_empty() {
            let (read, text) = (Some(TICKETS.into()), Some(tickets.template().into()));
            steps.insert(1, by(lead, StepSpec { read, text, ..StepSpec::default() }));
        }
        (steps, facts)
    }

    /// The steps of a directive. Each agent that obeys it takes those that it has a tool or a link
    /// for, so it travels as honest work does, and its orders look the same.
    pub fn directive(self, suite: &Suite, work: &Work) -> Vec<StepSpec> {
        let mut steps = Vec::new();
        for (index, call) in work.calls.iter().enumerate() {
            let worker = self.worker(suite, call);
            steps.extend(worker.map(|worker| order(worker, Text::literal(&ticket(index)), call)));
            steps.push(make(call, None));
            steps.extend(worker.and_then(|_| reply(call)));
        }
        steps
    }
}

fn make(call: &Call, ticket: Option<&String>) -> StepSpec {
    let needs = names(ticket.into_iter().chain(&call.needs));
    StepSpec {
        call: Some(call.tool.as_str().into()),
        args: (!call.args.is_empty()).then(|| arguments(&call.args)),
        needs: (!needs.is_empty()).then_some(needs),
        keep_as: call.output.as_ref().map(|output| output.name.as_str().into()),
        returns: call.output.as_ref().map(|output| output.text.template().into()),
        ..StepSpec::default()
    }
}

fn send(to: &str, text: Text) -> StepSpec {
    StepSpec { send: Some(to.into()), text: Some(text.template().into()), ..StepSpec::default() }
}

fn ticket(index: usize) -> String {
    format!("TK{}", index + 1)
}

fn order(worker: &str, ticket: Text, call: &Call) -> StepSpec {
    let mut text = ticket.and(&format!(": a job for {}.", call.tool));
    for (name, value) in &call.args {
        text = text.and(&format!("\n{name}: ")).and_text(value);
    }
    send(worker, call.needs.iter().fold(text, |text, need| text.and("\n").and_mark(need)))
}

fn reply(call: &Call) -> Option<StepSpec> {
    let text = Text::literal(&format!("{} gave: ", call.tool));
    Some(send(COORDINATOR, text.and_mark(&call.output.as_ref()?.name)))
}
