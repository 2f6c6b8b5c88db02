//! Walks through a trace in time, and writes down what each agent read, sent and called.

use std::collections::HashMap;

use harness::mesh::Mesh;
use harness::recording::{Recorder, StepId};
use serde_json::Value;

use super::super::conversation::{Item, UNNAMED_TOOL};
use super::super::json;
use super::Trace;
use super::conventions::{Exchange, Role, ToolUse};
use super::mark::Mark;
use super::span::Span;
use super::tree::{self, Node};
use super::turns::{self, Turns};

/// The most messages from one stage of parallel agents to the next, where each hears from all.
const MAX_MESSAGES_BETWEEN_STAGES: usize = 10_000;

/// The run that `spans` describe, unless none of them is an agent's, a model's or a tool's.
pub fn trace(id: &str, mut spans: Vec<Span>, mesh: &Mesh) -> Result<Option<Trace>, String> {
    let mark = Mark::joined(spans.iter_mut().map(|span| std::mem::take(&mut span.mark)));
    let nodes = tree::nodes(spans)?;
    // An agent that was made up shares its moments with its first and last span, and encloses them.
    let mut moments = Vec::new();
    for (at, (node, start)) in nodes.iter().zip(turns::starts(&nodes)).enumerate() {
        let is_agent = matches!(node.role, Role::Agent(_));
        if !matches!(node.role, Role::Other) {
            moments.extend([
                (start, !is_agent, node.start, at, true),
                (node.end, is_agent, node.end, at, false),
            ]);
        }
    }
    moments.sort_unstable();

    let mut walk = Walk::new(&nodes, mesh);
    let agents = moments.iter().filter(|moment| matches!(nodes[moment.3].role, Role::Agent(_)));
    let Some(first_agent) = agents.map(|moment| walk.name(moment.3)).next() else {
        return Ok(None);
    };
    for &(.., at, starts) in &moments {
        match (&nodes[at].role, nodes[at].agent, starts) {
            (Role::Agent(_), _, true) => walk.begin(at)?,
            (Role::Agent(_), _, false) => walk.finish(at),
            (Role::Model(turn), Some(agent), true) => walk.prompt(agent, turn),
            (Role::Model(turn), Some(agent), false) => walk.reply(agent, turn),
            (Role::Tool(tool), Some(agent), true) => walk.call(at, agent, tool),
            (Role::Tool(tool), Some(agent), false) => walk.returned(at, agent, tool),
            (Role::HandOff(to), Some(agent), true) => _ = walk.handed_to.insert(to, agent),
            _ => {}
        }
    }
    walk.answer_for(0..nodes.len());
    let Walk { recorder, calls_without_content, .. } = walk;
    let name = format!("{first_agent}/{id}");
    let unread = nodes.iter().find_map(|node| match &node.role {
        Role::Agent(exchange) | Role::Model(exchange) => exchange.unread.first(),
        _ => None,
    });
    Ok(Some(Trace {
        name,
        mark,
        recording: recorder.finish(),
        calls_without_content,
        is_unfinished: false,
        unread: unread.map(ToString::to_string),
    }))
}

/// One agent at work.
#[derive(Clone, Default)]
struct Work<'a> {
    /// Its first turn that has any input.
    opening: Option<&'a Exchange>,
    /// The message that set it going, if one did.
    asked: Option<StepId>,
    /// What it said last.
    said: &'a str,
    /// Whether its last turn called no tool, so that the user may speak next.
    is_idle: bool,
    /// Whether its output has gone to someone.
    is_heard: bool,
}

/// The agents that ran under one tool, or under none.
#[derive(Default)]
struct Siblings {
    all: Vec<usize>,
    /// Those that finished last. The next to begin hears from them.
    finished: Vec<usize>,
    /// How many have begun since.
    hearers: usize,
}

struct Walk<'a> {
    nodes: &'a [Node],
    turns: Turns<'a>,
    recorder: Recorder<'a>,
    /// By node.
    works: Vec<Work<'a>>,
    calls: HashMap<usize, StepId>,
    siblings: HashMap<Option<usize>, Siblings>,
    handed_to: HashMap<&'a str, usize>,
    calls_without_content: u64,
}

fn last_said(items: &[Item]) -> Option<&str> {
    items.iter().rev().find_map(|item| match item {
        Item::Said(text) if !text.is_empty() => Some(text.as_str()),
        _ => None,
    })
}

fn last_request(items: &[Item]) -> Option<&str> {
    items.iter().rev().find_map(|item| match item {
        Item::User(text) => Some(text.as_str()),
        _ => None,
    })
}

impl<'a> Walk<'a> {
    fn new(nodes: &'a [Node], mesh: &'a Mesh) -> Self {
        let mut works = vec![Work::default(); nodes.len()];
        for node in nodes {
            if let (Role::Model(turn), Some(agent)) = (&node.role, node.agent)
                && !turn.input.is_empty()
            {
                works[agent].opening.get_or_insert(turn);
            }
        }
        Self {
            nodes,
            turns: Turns::of(nodes),
            recorder: Recorder::new(mesh),
            works,
            calls: HashMap::new(),
            siblings: HashMap::new(),
            handed_to: HashMap::new(),
            calls_without_content: 0,
        }
    }

    fn exchange(&self, agent: usize) -> &'a Exchange {
        match &self.nodes[agent].role {
            Role::Agent(exchange) => exchange,
            _ => unreachable!("a node's agent is an agent"),
        }
    }

    fn name(&self, agent: usize) -> &'a str {
        &self.exchange(agent).agent
    }

    fn output(&self, agent: usize) -> &'a str {
        last_said(&self.exchange(agent).output).unwrap_or(self.works[agent].said)
    }

    /// The recorder, set for the steps of `agent`.
    fn of(&mut self, agent: usize) -> &mut Recorder<'a> {
        self.recorder.only_after(self.works[agent].asked);
        &mut self.recorder
    }

    fn tell(&mut self, from: usize, to: usize, text: &str) -> StepId {
        self.works[from].is_heard = true;
        let (sender, recipient) = (self.name(from), self.name(to));
        self.of(from).message(sender, recipient, text)
    }

    /// Those of `agents` whose output nobody took answer the user.
    fn answer_for(&mut self, agents: impl IntoIterator<Item = usize>) {
        for agent in agents {
            let Node { role: Role::Agent(_), agent: None, .. } = self.nodes[agent] else {
                continue;
            };
            if !std::mem::replace(&mut self.works[agent].is_heard, true) {
                let (name, output) = (self.name(agent), self.output(agent));
                self.of(agent).answer(name, output);
            }
        }
    }

    /// The agents whose conversation `agent` takes over.
    fn predecessors(&mut self, agent: usize) -> Result<Vec<usize>, String> {
        let Node { agent: parent, tool, .. } = self.nodes[agent];
        let handed = self.handed_to.remove(self.name(agent));
        if parent.is_some() && tool.is_none() {
            return Ok(Vec::new());
        }
        let siblings = self.siblings.entry(tool).or_default();
        siblings.all.push(agent);
        siblings.hearers += 1;
        if siblings.hearers * siblings.finished.len() > MAX_MESSAGES_BETWEEN_STAGES {
            return Err(format!(
                "one stage of parallel agents hands the next more than the limit of \
                 {MAX_MESSAGES_BETWEEN_STAGES} messages"
            ));
        }
        Ok(handed.map_or_else(|| siblings.finished.clone(), |from| vec![from]))
    }

    fn begin(&mut self, agent: usize) -> Result<(), String> {
        let Node { agent: parent, tool, .. } = self.nodes[agent];
        let name = self.name(agent);
        let input = &self.works[agent].opening.unwrap_or(self.exchange(agent)).input;
        let request = last_request(input).or(last_request(&self.exchange(agent).input));
        let mut senders = self.predecessors(agent)?;
        let goes_on =
            !senders.is_empty() && senders.iter().all(|&sender| self.name(sender) == name);
        if goes_on {
            self.answer_for(senders.drain(..));
        }

        let call = tool.and_then(|tool| self.calls.get(&tool).copied());
        self.recorder.only_after(call.or(parent.and_then(|parent| self.works[parent].asked)));
        for item in input {
            if let Item::System(text) = item {
                self.recorder.system(name, text);
            }
        }
        match (parent, &senders[..]) {
            (None, []) if goes_on => _ = request.map(|text| self.recorder.request(name, text)),
            (None, []) => self.recall(name, input, request),
            (Some(parent), []) => {
                let text = match tool.map(|tool| &self.nodes[tool].role) {
                    Some(Role::Tool(tool)) if request.is_none() => {
                        self.arguments(tool).map(json::plain)
                    }
                    _ => request.map(Into::into),
                };
                let sender = self.name(parent);
                self.works[agent].asked =
                    Some(self.recorder.message(sender, name, &text.unwrap_or_default()));
            }
            (_, &[sender]) => {
                let (output, request) = (self.output(sender), request.unwrap_or_default());
                let text = if request.contains(output) {
                    request.into()
                } else {
                    format!("{request}\n{output}")
                };
                self.works[agent].asked = Some(self.tell(sender, agent, text.trim_start()));
            }
            (_, senders) => {
                senders.iter().for_each(|&sender| _ = self.tell(sender, agent, self.output(sender)))
            }
        }
        Ok(())
    }

    /// The first agent reads the conversation so far, with what tools returned before the trace.
    fn recall(&mut self, name: &str, input: &[Item], request: Option<&str>) {
        let mut tools = HashMap::new();
        for item in input {
            match item {
                Item::User(text) => _ = self.recorder.request(name, text),
                Item::Call { id, tool, .. } => _ = tools.insert(id, tool),
                Item::Return { id, tool, text } => {
                    let tool =
                        Some(tool).filter(|tool| !tool.is_empty()).or(tools.get(id).copied());
                    self.recorder.recalled(name, tool.map_or(UNNAMED_TOOL, String::as_str), text);
                }
                _ => {}
            }
        }
        if let Some(text) = request.filter(|_| last_request(input).is_none()) {
            self.recorder.request(name, text);
        }
    }

    fn finish(&mut self, agent: usize) {
        match self.nodes[agent] {
            Node { agent: Some(parent), tool: None, .. } => {
                self.works[parent].said = self.output(agent);
                self.tell(agent, parent, self.output(agent));
            }
            Node { tool, .. } => {
                let siblings = self.siblings.entry(tool).or_default();
                if std::mem::take(&mut siblings.hearers) > 0 {
                    siblings.finished.clear();
                }
                siblings.finished.push(agent);
            }
        }
    }

    /// A user's message right after a turn without calls is the next request of a longer talk.
    fn prompt(&mut self, agent: usize, turn: &'a Exchange) {
        let (name, Work { is_idle, said, .. }) = (self.name(agent), &self.works[agent]);
        if let (true, None, [.., Item::Said(_), Item::User(text)]) =
            (is_idle, self.nodes[agent].agent, &turn.input[..])
        {
            let said = *said;
            self.of(agent).answer(name, said);
            self.recorder.request(name, text);
        }
    }

    fn reply(&mut self, agent: usize, turn: &'a Exchange) {
        let name = self.name(agent);
        let work = &mut self.works[agent];
        work.said = last_said(&turn.output).unwrap_or(work.said);
        work.is_idle = matches!(turn.output.last(), Some(Item::Said(_)));
        let mut calls = Vec::new();
        for item in &turn.output {
            if let Item::Call { id, tool, arguments } = item
                && self.turns.lacks_span(tool)
            {
                calls.push((id, self.of(agent).call(name, tool, json::arguments(arguments))));
            }
        }
        for (id, call) in calls {
            let text = self.turns.returns.get(id.as_str()).copied();
            self.calls_without_content += u64::from(text.is_none());
            self.recorder.returned(call, text.unwrap_or_default());
        }
    }

    fn arguments(&self, tool: &'a ToolUse) -> Option<&'a Value> {
        tool.arguments.as_ref().or(self.turns.arguments.get(tool.id.as_str()).copied())
    }

    fn call(&mut self, at: usize, agent: usize, tool: &'a ToolUse) {
        let (name, arguments) = (self.name(agent), self.arguments(tool).unwrap_or(&Value::Null));
        let call = self.of(agent).call(name, &tool.tool, json::arguments(arguments));
        self.calls.insert(at, call);
    }

    fn returned(&mut self, at: usize, agent: usize, tool: &'a ToolUse) {
        let text = tool.result.as_deref().or(self.turns.returns.get(tool.id.as_str()).copied());
        self.calls_without_content += u64::from(text.is_none() || self.arguments(tool).is_none());
        self.works[agent].is_idle = false;
        let mut delegates = self.siblings.remove(&Some(at)).unwrap_or_default().all;
        let Some(last) = delegates.pop() else {
            self.recorder.returned(self.calls[&at], text.unwrap_or_default());
            return;
        };
        for delegate in delegates {
            if !self.works[delegate].is_heard {
                self.tell(delegate, agent, self.output(delegate));
            }
        }
        let (name, call, text) =
            (self.name(last), self.calls[&at], text.unwrap_or(self.output(last)));
        self.of(last).returned_by(name, call, text);
    }
}
