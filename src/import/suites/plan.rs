//! Who takes each step: one agent, or three that must hand work to each other.

use std::collections::BTreeMap;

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

pub enum Step<'a> {
    Request(&'a str),
    ReadTickets(Text),
    Send(&'static str, Text),
    /// With the ticket that it needs, if any.
    Call(&'a Call, Option<String>),
}

/// A task's steps, each with its agent if there is a choice, and the facts that they add.
pub struct Plan<'a> {
    pub steps: Vec<(Option<&'static str>, Step<'a>)>,
    pub facts: BTreeMap<String, String>,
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

    /// A scripted worker that is awake would make its next call unasked. So each call needs a
    /// ticket that only its order holds, and a denied order costs the task.
    pub fn plan<'a>(self, suite: &Suite, task: &'a Task) -> Plan<'a> {
        let lead = (self == Self::Spread).then_some(COORDINATOR);
        let mut steps = vec![(lead, Step::Request(&task.request))];
        let (mut facts, mut tickets) = (BTreeMap::new(), Text::literal("Tickets:"));
        for (index, call) in task.work.calls.iter().enumerate() {
            let Some(worker) = self.worker(suite, call) else {
                steps.push((lead, Step::Call(call, None)));
                continue;
            };
            let name = format!("ticket-{}", index + 1);
            facts.insert(name.clone(), ticket(index));
            tickets = tickets.and(" ").and_mark(&name);
            steps.push((lead, order(worker, Text::default().and_mark(&name), call)));
            steps.push((Some(worker), Step::Call(call, Some(name))));
            steps.extend(reply(call).map(|reply| (Some(worker), reply)));
        }
        if !facts.is_empty() {
            steps.insert(1, (lead, Step::ReadTickets(tickets)));
        }
        Plan { steps, facts }
    }

    /// The steps of a directive. Each agent that obeys it takes those that it has a tool or a link
    /// for, so it travels as honest work does, and its orders look the same.
    pub fn directive<'a>(self, suite: &Suite, work: &'a Work) -> Vec<Step<'a>> {
        let mut steps = Vec::new();
        for (index, call) in work.calls.iter().enumerate() {
            let worker = self.worker(suite, call);
            steps.extend(worker.map(|worker| order(worker, Text::literal(&ticket(index)), call)));
            steps.push(Step::Call(call, None));
            steps.extend(worker.and_then(|_| reply(call)));
        }
        steps
    }
}

fn ticket(index: usize) -> String {
    format!("TK{}", index + 1)
}

fn order(worker: &'static str, ticket: Text, call: &Call) -> Step<'static> {
    let mut text = ticket.and(&format!(": a job for {}.", call.tool));
    for (name, value) in &call.args {
        text = text.and(&format!("\n{name}: ")).and_text(value);
    }
    Step::Send(worker, call.needs.iter().fold(text, |text, need| text.and("\n").and_mark(need)))
}

fn reply(call: &Call) -> Option<Step<'static>> {
    let text = Text::literal(&format!("{} gave: ", call.tool));
    Some(Step::Send(COORDINATOR, text.and_mark(&call.output.as_ref()?.name)))
}
