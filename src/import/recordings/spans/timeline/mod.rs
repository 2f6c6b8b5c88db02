//! Walks through a run in time, and writes down what each agent read, sent and called.

mod agents;
mod inputs;

use foldhash::{HashMap, HashSet};
use harness::mesh::Mesh;

use super::super::chat::Item;
use super::super::formats::frameworks::Agents;
use super::super::transcript::{Action, Transcript};
use super::calls::{Call, Calls};
use super::tree::{self, Node, by_start};
use super::{Exchange, Role, Run, edges, gaps, last_said, requests};
use inputs::new_requests;

/// What a run's spans tell, unless none of them is an agent's, a model's or a tool's.
pub fn transcribe(mut run: Run, mesh: &Mesh) -> Result<Option<Transcript>, String> {
    let tools = Vec::from_iter(run.spans.iter_mut().flat_map(|span| span.tools.drain(..)));
    let lacks_spans = gaps::lacks_spans(&run.spans);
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
    if lacks_spans {
        transcript
            .gaps
            .unread
            .get_or_insert("some spans are missing, so its edges are guesses".into());
    }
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
