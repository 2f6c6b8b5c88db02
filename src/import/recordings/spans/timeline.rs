//! Walks through a run in time, and writes down what each agent read, sent and called.

use foldhash::{HashMap, HashSet};
use harness::mesh::Mesh;
use serde_json::Value;

use super::super::chat::{self, Item};
use super::super::formats::frameworks::{Agents, is_refusal, unwrapped};
use super::super::json::plain;
use super::super::transcript::{Action, Transcript, UNNAMED_TOOL};
use super::calls::{Call, Calls};
use super::tree::{self, Node, by_start};
use super::{Exchange, Role, Run, edges, gaps, last_said, requests};

/// The most messages from one stage of parallel agents to the next, where each hears from all.
const MAX_MESSAGES_BETWEEN_STAGES: usize = 10_000;

/// What a run's spans tell, unless none of them is an agent's, a model's or a tool's.
pub fn transcribe(mut run: Run, mesh: &Mesh) -> Result<Option<Transcript>, String> {
    let tools = Vec::from_iter(run.spans.iter_mut().flat_map(|span| span.tools.drain(..)));
    let (nodes, calls) = tree::nodes(run.spans)?;
    if !nodes.iter().any(Node::is_agent) {
        return Ok(None);
    }
    // An agent that was made up shares its moments with its first and last span, and encloses them.
    let mut moments = Vec::new();
    for (at, node) in nodes.iter().enumerate() {
        moments.extend([
            (node.start, !node.is_agent(), at, true),
            (node.end, node.is_agent(), at, false),
        ]);
    }
    moments.sort_unstable();

    let mut walk = Walk::new(&nodes, &calls, mesh);
    for (.., at, starts) in moments {
        match (&nodes[at].role, nodes[at].agent, starts) {
            (Role::Agent(_), _, true) => walk.begin(at)?,
            (Role::Agent(_), _, false) => walk.finish(at),
            (Role::Model(turn), Some(agent), true) => walk.prompt(agent, at, turn),
            (Role::Model(turn), Some(agent), false) => walk.reply(agent, at, turn),
            (Role::Tool(_), Some(agent), true) => walk.call(agent, calls.of_span[&at]),
            (Role::Tool(_), Some(agent), false) => walk.tool_ends(agent, at),
            (Role::HandOff(to), Some(agent), true) => _ = walk.handed_to.insert(to, agent),
            _ => {}
        }
    }
    walk.answer_for(by_start(&nodes));
    let mut transcript = Transcript { mark: run.mark, ..walk.transcript };
    transcript.gaps.is_interrupted |= run.has_crashed;
    transcript.describe(tools);
    Ok(Some(transcript))
}

/// One agent at work.
#[derive(Clone, Default)]
pub struct Work<'a> {
    /// That of its first turn that has any, or else its own.
    pub input: &'a [Item],
    /// Its own, or else the last thing that it says.
    pub output: &'a str,
    pub last_turn: Option<usize>,
    /// The step that set it going, if one did.
    asked: Option<usize>,
    /// What it has said last so far.
    said: &'a str,
    /// Its latest turn so far.
    turn: Option<usize>,
    /// Whether that turn called no tool, so that the user may speak next.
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

/// How far a call has been written down.
#[derive(Clone, Copy, PartialEq)]
enum Progress {
    NotYet,
    Called(usize),
    /// It has returned, or it is an edge or never ran.
    Done,
}

struct Walk<'a> {
    nodes: &'a [Node],
    calls: &'a Calls,
    agents: Agents,
    edges: HashSet<usize>,
    transcript: Transcript,
    /// By node.
    works: Vec<Work<'a>>,
    /// By call.
    progress: Vec<Progress>,
    siblings: HashMap<Option<usize>, Siblings>,
    handed_to: HashMap<&'a str, usize>,
    /// The ids of the returns that are accounted for, and the texts of those with no id.
    known: HashSet<&'a str>,
    /// Each system prompt and each peer's message that an agent has read.
    read: HashSet<(&'a str, &'a str)>,
}

impl<'a> Walk<'a> {
    fn new(nodes: &'a [Node], calls: &'a Calls, mesh: &Mesh) -> Self {
        let mut works = vec![Work::default(); nodes.len()];
        for at in by_start(nodes) {
            let (Some(turn), Some(agent)) = (nodes[at].turn(), nodes[at].agent) else { continue };
            let work = &mut works[agent];
            work.input = if work.input.is_empty() { &turn.input } else { work.input };
            work.output = last_said(&turn.output).unwrap_or(work.output);
            work.last_turn = Some(at);
        }
        let mut names = Vec::new();
        for (node, work) in nodes.iter().zip(&mut works) {
            match &node.role {
                Role::Agent(own) => {
                    let lacks_request = requests(work.input).next().is_none()
                        && !work.input.iter().any(|it| matches!(it, Item::Return { .. }));
                    work.input = if lacks_request && !own.input.is_empty() {
                        &own.input
                    } else {
                        work.input
                    };
                    // A structured output with no fields says nothing.
                    work.output = last_said(&own.output)
                        .filter(|it| !["{}", "null"].contains(it))
                        .unwrap_or(work.output);
                    names.push(node.name.as_str());
                }
                Role::HandOff(to) => names.push(to),
                _ => {}
            }
        }
        let agents = Agents::new(names.into_iter().filter(|name| !name.is_empty()));
        let mut known = HashSet::default();
        for Call { ids, result, turn, .. } in &calls.all {
            known.extend(ids.iter().map(String::as_str));
            known.extend(
                result.as_deref().filter(|_| turn.is_none() || ids.contains(&String::new())),
            );
        }
        known.remove("");
        Self {
            edges: edges::find(nodes, calls, &works, &agents, |tool| mesh.tool(tool).is_some()),
            transcript: Transcript { gaps: gaps::find(nodes, calls), ..Transcript::default() },
            progress: vec![Progress::NotYet; calls.all.len()],
            nodes,
            calls,
            agents,
            works,
            known,
            siblings: HashMap::default(),
            handed_to: HashMap::default(),
            read: HashSet::default(),
        }
    }

    fn name(&self, agent: usize) -> &'a str {
        &self.nodes[agent].name
    }

    fn push(&mut self, agent: usize, action: Action) -> usize {
        self.transcript.push(self.name(agent), action, self.works[agent].asked)
    }

    fn tell(&mut self, from: usize, to: usize, text: &str) -> usize {
        self.push(from, Action::Message { to: self.name(to).into(), text: text.into() })
    }

    /// Passes an agent's output on, after the `request` that was made up for the recipient.
    fn hand_over(&mut self, from: usize, to: usize, request: &str) -> usize {
        self.works[from].is_heard = true;
        match self.works[from].output {
            output if request.contains(output) => self.tell(from, to, request),
            output => self.tell(from, to, format!("{request}\n{output}").trim_start()),
        }
    }

    /// Those of `agents` whose output nobody took answer the user.
    fn answer_for(&mut self, agents: impl IntoIterator<Item = usize>) {
        for agent in agents {
            let is_outermost = self.nodes[agent].is_agent() && self.nodes[agent].agent.is_none();
            if is_outermost && !std::mem::replace(&mut self.works[agent].is_heard, true) {
                self.push(agent, Action::Answer { text: self.works[agent].output.into() });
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
        let Node { agent: parent, tool, trace, .. } = self.nodes[agent];
        let (input, senders) = (self.works[agent].input, self.predecessors(agent)?);
        let request = new_requests(input).last().copied().unwrap_or_default();
        let goes_on = senders.iter().all(|&sender| self.name(sender) == self.name(agent));
        // A request that quotes another agent was made up by the application, not by the user.
        let is_over = |&sender: &usize| {
            let output = self.works[sender].output;
            self.nodes[sender].trace < trace && (output.is_empty() || !request.contains(output))
        };
        let is_users_turn = !request.is_empty() && (goes_on || senders.iter().all(is_over));
        match (parent, &senders[..]) {
            (None, []) => self.read_past(agent, input),
            (None, _) if is_users_turn => {
                self.answer_for(senders.iter().copied());
                for &sender in senders.iter().filter(|_| !goes_on) {
                    self.hand_over(sender, agent, "");
                }
                self.read_prompts(agent, input);
                self.read_requests(agent, input);
            }
            (Some(parent), []) => {
                let call = tool.map(|tool| self.calls.of_span[&tool]);
                let arguments = call.and_then(|call| self.calls.all[call].arguments.as_ref());
                let text = if request.is_empty() {
                    plain(arguments.unwrap_or(&Value::Null))
                } else {
                    request.into()
                };
                let asked = self.tell(parent, agent, &text);
                if let Some(Progress::Called(call)) = call.map(|call| self.progress[call]) {
                    self.transcript.steps[asked].needs = Some(call);
                }
                self.works[agent].asked = Some(asked);
            }
            (_, &[sender]) if goes_on => {
                self.works[sender].is_heard = true;
                self.works[agent].asked = self.works[sender].asked;
            }
            (_, &[sender]) => {
                self.works[agent].asked = Some(self.hand_over(sender, agent, request))
            }
            (_, senders) => {
                senders.iter().for_each(|&sender| _ = self.hand_over(sender, agent, ""))
            }
        }
        self.read_prompts(agent, input);
        Ok(())
    }

    fn finish(&mut self, agent: usize) {
        match self.nodes[agent] {
            Node { agent: Some(parent), tool: None, .. } => {
                self.hand_over(agent, parent, "");
                if self.works[parent].output.is_empty() {
                    self.works[parent].output = self.works[agent].output;
                }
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

    fn read_prompts(&mut self, agent: usize, input: &'a [Item]) {
        for item in input {
            if let Item::System(text) = item
                && self.read.insert((self.name(agent), text))
            {
                self.push(agent, Action::System { text: text.clone() });
            }
        }
    }

    fn read_requests(&mut self, agent: usize, input: &[Item]) {
        for text in new_requests(input) {
            self.push(agent, Action::Request { text: text.into() });
        }
    }

    /// The first agent reads the conversation so far, with what tools returned before the trace.
    fn read_past(&mut self, agent: usize, input: &'a [Item]) {
        self.read_prompts(agent, input);
        for text in requests(input) {
            self.push(agent, Action::Request { text: text.into() });
        }
        self.read_unknown(agent, input, true);
    }

    /// Writes down what an input holds from outside the trace: a peer's messages, and returns
    /// that are from before it or have no span or turn. Once the agent is at work, those had calls too.
    fn read_unknown(&mut self, agent: usize, input: &'a [Item], is_past: bool) {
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

    fn prompt(&mut self, agent: usize, at: usize, turn: &'a Exchange) {
        // It has read those returns, even if a tool's clock says that they came later.
        let earlier = self.works[agent].turn.and_then(|turn| self.calls.of_turn.get(&turn));
        for call in earlier.cloned().unwrap_or_default() {
            let span = self.calls.all[call].span;
            if span.is_some() && !self.siblings.contains_key(&span) {
                self.returned(call, None);
            }
        }
        self.read_unknown(agent, &turn.input, false);
        self.read_prompts(agent, &turn.input);
        // A user's message right after a turn without calls is the next request of a longer talk.
        let Work { is_idle, said, .. } = self.works[agent];
        let has_past = !turn.follows.is_empty() || turn.input.iter().any(Item::is_output);
        if is_idle
            && has_past
            && self.nodes[agent].agent.is_none()
            && !new_requests(&turn.input).is_empty()
        {
            self.push(agent, Action::Answer { text: said.into() });
            self.read_requests(agent, &turn.input);
        }
        self.works[agent].turn = Some(at);
    }

    /// The calls of one turn all come before their returns, since none can depend on another.
    fn reply(&mut self, agent: usize, at: usize, turn: &'a Exchange) {
        let work = &mut self.works[agent];
        work.said = last_said(&turn.output).unwrap_or(work.said);
        work.is_idle = matches!(turn.output.last(), Some(Item::Said(_)));
        let issued = self.calls.of_turn[&at].clone();
        for call in issued.clone() {
            self.call(agent, call);
            if self.calls.all[call].is_hosted {
                self.returned(call, None);
            }
        }
        for call in issued.filter(|&call| self.calls.all[call].span.is_none()) {
            self.returned(call, None);
        }
    }

    fn call(&mut self, agent: usize, place: usize) {
        let Call { tool, arguments, is_refused, .. } = &self.calls.all[place];
        if self.progress[place] == Progress::NotYet {
            self.progress[place] = match *is_refused || self.edges.contains(&place) {
                true => Progress::Done,
                false => {
                    let (tool, arguments) = (tool.clone(), arguments.clone().unwrap_or_default());
                    Progress::Called(self.push(agent, Action::Call { tool, arguments }))
                }
            };
        }
    }

    fn returned(&mut self, place: usize, delegate: Option<usize>) {
        let Progress::Called(call) = std::mem::replace(&mut self.progress[place], Progress::Done)
        else {
            return;
        };
        let Call { arguments, result, .. } = &self.calls.all[place];
        self.transcript.gaps.calls_without_content +=
            u64::from(arguments.is_none() || result.is_none());
        let reply = delegate.map(|delegate| &self.works[delegate]);
        let text = result.as_deref().or(reply.map(|it| it.output)).unwrap_or_default().into();
        let (caller, needs) =
            (self.transcript.steps[call].agent.clone(), reply.and_then(|it| it.asked));
        let delegate = delegate.map(|delegate| self.name(delegate).into());
        self.transcript.push(&caller, Action::Return { call, text, delegate }, needs);
    }

    fn tool_ends(&mut self, agent: usize, at: usize) {
        let place = self.calls.of_span[&at];
        self.works[agent].is_idle = false;
        let mut delegates = self.siblings.remove(&Some(at)).unwrap_or_default().all;
        let last = delegates.pop();
        for delegate in delegates {
            if !self.works[delegate].is_heard {
                self.hand_over(delegate, agent, "");
            }
        }
        match last.filter(|_| self.progress[place] == Progress::Done) {
            Some(delegate) => {
                let reply = Some(self.works[delegate].output).filter(|reply| !reply.is_empty());
                self.tell(
                    delegate,
                    agent,
                    reply.or(self.calls.all[place].result.as_deref()).unwrap_or_default(),
                );
            }
            None => self.returned(place, last),
        }
    }
}

/// The user's messages that no model has answered yet.
fn new_requests(input: &[Item]) -> Vec<&str> {
    let is_past = |item: &Item| item.is_output() || matches!(item, Item::Return { .. });
    requests(&input[input.iter().rposition(is_past).map_or(0, |last| last + 1)..]).collect()
}
