//! The spans of one run as a tree: who did each thing, and on whose behalf.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::super::transcript::UNNAMED_AGENT;
use super::calls::Calls;
use super::{Ending, Exchange, Role, Span};

/// How many running tools are tried as the caller of an agent that has no parent.
const CALLERS_TRIED: usize = 32;

/// When a span starts or ends. The count of a walk through the tree settles ties.
pub type Moment = (i64, usize);

pub struct Node {
    pub role: Role,
    /// The agent that it is, or says that it belongs to.
    pub name: String,
    /// The place of its trace in the run.
    pub trace: usize,
    pub start: Moment,
    pub end: Moment,
    pub ending: Ending,
    pub parent: Option<usize>,
    /// The nearest agent above it.
    pub agent: Option<usize>,
    /// The nearest tool above it, unless an agent lies between.
    pub tool: Option<usize>,
    /// Whether it is an agent only because it says that it belongs to one.
    is_implied: bool,
}

impl Node {
    /// What went to and from a model, if it is a model's turn.
    pub fn turn(&self) -> Option<&Exchange> {
        match &self.role {
            Role::Model(turn) => Some(turn),
            _ => None,
        }
    }

    pub fn is_agent(&self) -> bool {
        matches!(self.role, Role::Agent(_))
    }
}

/// The spans, each after its parent, and their calls. Spans that only wrap or repeat others become
/// [`Role::Other`]. Every tool and model has an agent.
pub fn nodes(spans: Vec<Span>) -> Result<(Vec<Node>, Calls), String> {
    let mut nodes = in_order(spans)?;
    link(&mut nodes, true);
    drop_repeats(&mut nodes);
    link(&mut nodes, false);
    let calls = Calls::of(&mut nodes);
    follow_issuers(&mut nodes, &calls);
    drop_idle_agents(&mut nodes);
    link(&mut nodes, false);
    adopt_orphans(&mut nodes, &calls);
    follow_issuers(&mut nodes, &calls);
    find_callers(&mut nodes);
    name_agents(&mut nodes);
    Ok((nodes, calls))
}

/// The places of the nodes, in order of their start.
pub fn by_start(nodes: &[Node]) -> Vec<usize> {
    let mut order = Vec::from_iter(0..nodes.len());
    order.sort_by_key(|&at| nodes[at].start);
    order
}

/// `spans` are in order of their start within each trace, and the traces in order too.
fn in_order(mut spans: Vec<Span>) -> Result<Vec<Node>, String> {
    let mut ids = HashSet::new();
    spans.retain(|span| ids.insert((span.trace.clone(), span.id.clone())));
    let places: HashMap<(&str, &str), usize> =
        spans.iter().zip(0..).map(|(span, at)| ((&span.trace[..], &span.id[..]), at)).collect();
    // The last list holds the roots.
    let mut children = vec![Vec::new(); spans.len() + 1];
    for (at, span) in spans.iter().enumerate() {
        let parent = places.get(&(&span.trace[..], &span.parent[..]));
        children[parent.copied().unwrap_or(spans.len())].push(at);
    }
    let traces = spans.chunk_by(|one, other| one.trace == other.trace).enumerate();
    let traces = Vec::from_iter(traces.flat_map(|(place, of_one)| vec![place; of_one.len()]));

    let mut nodes: Vec<Node> = Vec::with_capacity(spans.len());
    let mut open = vec![(None, children[spans.len()].iter())];
    let mut count = 0;
    while let Some((parent, rest)) = open.last_mut() {
        let parent: Option<usize> = *parent;
        count += 1;
        let Some(&at) = rest.next() else {
            if let Some(parent) = parent {
                nodes[parent].end.1 = count;
            }
            open.pop();
            continue;
        };
        let span = &mut spans[at];
        // Clocks differ between services, but nothing starts before its parent.
        let start = parent.map_or(span.start, |parent| span.start.max(nodes[parent].start.0));
        let end = start.saturating_add(span.end.saturating_sub(span.start));
        let role = std::mem::replace(&mut span.role, Role::Other);
        open.push((Some(nodes.len()), children[at].iter()));
        nodes.push(Node {
            role,
            name: std::mem::take(&mut span.agent),
            trace: traces[at],
            start: (start, count),
            end: (end, 0),
            ending: span.ending,
            parent,
            agent: None,
            tool: None,
            is_implied: false,
        });
    }
    if nodes.len() < spans.len() {
        return Err("some spans are their own ancestors".into());
    }
    Ok(nodes)
}

/// Finds each node's agent and tool. With `implies`, a span that says that it belongs to another
/// agent than the one above it becomes that agent, as a node of a graph does.
fn link(nodes: &mut [Node], implies: bool) {
    for at in 0..nodes.len() {
        let (agent, tool) =
            nodes[at].parent.map_or((None, None), |parent| match nodes[parent].role {
                Role::Agent(_) => (Some(parent), None),
                Role::Tool(_) => (nodes[parent].agent, Some(parent)),
                _ => (nodes[parent].agent, nodes[parent].tool),
            });
        let is_new = agent.is_none_or(|agent| nodes[agent].name != nodes[at].name);
        let node = &mut nodes[at];
        (node.agent, node.tool) = (agent, tool);
        if implies && is_new && !node.name.is_empty() && matches!(node.role, Role::Other) {
            (node.role, node.is_implied) = (Role::Agent(Box::default()), true);
        }
    }
}

/// Two instrumentations of one library log a tool or a model twice, nested. A nameless tool around
/// other tools only wraps them.
fn drop_repeats(nodes: &mut [Node]) {
    let tools = nodes.iter().filter(|node| matches!(node.role, Role::Tool(_)));
    let wrappers: HashSet<usize> = tools.filter_map(|node| node.tool).collect();
    let mut inside_model = vec![false; nodes.len()];
    for at in 0..nodes.len() {
        let node = &nodes[at];
        inside_model[at] = node.parent.is_some_and(|parent| match &nodes[parent].role {
            Role::Model(turn) => inside_model[parent] || !turn.output.is_empty(),
            Role::Other => inside_model[parent],
            _ => false,
        });
        let is_spare = match (&node.role, node.tool.map(|tool| &nodes[tool].role)) {
            (Role::Tool(inner), Some(Role::Tool(outer))) if inner.tool == outer.tool => true,
            (Role::Tool(tool), _) => wrappers.contains(&at) && !tool.is_named,
            // What a tool asks of a model is that tool's own business.
            (Role::Model(_), tool) => inside_model[at] || matches!(tool, Some(Role::Tool(_))),
            _ => false,
        };
        if is_spare {
            nodes[at].role = Role::Other;
        }
    }
}

/// A tool belongs to the agent that issued its call, even if its span lies elsewhere.
fn follow_issuers(nodes: &mut [Node], calls: &Calls) {
    let name = |nodes: &[Node], at: usize| nodes[at].agent.map(|agent| nodes[agent].name.clone());
    for (turn, span) in calls.all.iter().filter_map(|call| call.turn.zip(call.span)) {
        if name(nodes, turn) != name(nodes, span) {
            nodes[span].agent = nodes[turn].agent;
        }
    }
    for at in 0..nodes.len() {
        if let Some(tool) = nodes[at].tool {
            nodes[at].agent = nodes[tool].agent;
        }
    }
}

/// Drops the agents with no work of their own that only wrap, repeat or route between others.
fn drop_idle_agents(nodes: &mut [Node]) {
    let (mut works, mut wraps) = (vec![false; nodes.len()], vec![false; nodes.len()]);
    for node in nodes.iter() {
        match (&node.role, node.agent) {
            (Role::Agent(_), Some(agent)) => wraps[agent] = true,
            (Role::Tool(_) | Role::Model(_), Some(agent)) => works[agent] = true,
            _ => {}
        }
    }
    let workers = || nodes.iter().zip(&works).filter(|(_, works)| **works).map(|(node, _)| node);
    let names: HashSet<String> = workers().map(|node| node.name.clone()).collect();
    // Where a span between them was not exported, only time shows that one agent wraps another.
    let times: BTreeSet<_> = workers().map(|node| (node.start.0, node.end.0)).collect();
    for (at, node) in nodes.iter_mut().enumerate().filter(|(at, _)| !works[*at]) {
        let Role::Agent(agent) = &node.role else { continue };
        let first_within = times.range((node.start.0, i64::MIN)..).next();
        let encloses_work =
            node.agent.is_none() && first_within.is_some_and(|it| it.1 <= node.end.0);
        let is_blank = agent.input.is_empty() && agent.output.is_empty();
        if wraps[at]
            || node.is_implied
            || (is_blank && (encloses_work || names.contains(&node.name)))
        {
            node.role = Role::Other;
        }
    }
}

/// Makes up agents for the tools and models that have none above them: a new one whenever the
/// name that they give, or their trace, changes.
fn adopt_orphans(nodes: &mut Vec<Node>, calls: &Calls) {
    let mut latest: Option<usize> = None;
    for at in by_start(nodes) {
        let issuer = calls.of_span.get(&at).and_then(|&call| calls.all[call].turn);
        let is_work = matches!(nodes[at].role, Role::Model(_) | Role::Tool(_));
        if !is_work || nodes[at].agent.is_some() || nodes[at].tool.is_some() || issuer.is_some() {
            continue;
        }
        let Node { trace, start, end, .. } = nodes[at];
        let is_same = |&agent: &usize| {
            let is_nameless_tool = nodes[at].name.is_empty() && nodes[at].turn().is_none();
            nodes[agent].trace == trace && (is_nameless_tool || nodes[agent].name == nodes[at].name)
        };
        let agent = latest.filter(is_same).unwrap_or(nodes.len());
        if agent == nodes.len() {
            let (role, name) = (Role::Agent(Box::default()), nodes[at].name.clone());
            let (parent, agent, tool, ending) = (None, None, None, Ending::Done);
            nodes.push(Node {
                role,
                name,
                trace,
                start,
                end,
                ending,
                parent,
                agent,
                tool,
                is_implied: true,
            });
        }
        (nodes[at].agent, latest) = (Some(agent), Some(agent));
        nodes[agent].end = nodes[agent].end.max(end);
    }
}

/// Some instrumentations put a delegate beside its caller and not under the tool that runs it. An
/// agent with no parent that runs wholly within a tool's time is taken for that tool's delegate.
fn find_callers(nodes: &mut [Node]) {
    // By end, so that the tightest fit comes first.
    let mut running = BTreeSet::new();
    let mut taken = HashSet::new();
    for at in by_start(nodes) {
        match nodes[at].role {
            Role::Tool(_) => _ = running.insert((nodes[at].end.0, at)),
            Role::Agent(_) if nodes[at].agent.is_none() => {
                let around = running
                    .range((nodes[at].end.0, 0)..)
                    .take(CALLERS_TRIED)
                    .map(|&(_, tool)| tool);
                let around = around.filter(|&tool| {
                    nodes[tool].start.0 < nodes[at].start.0 && nodes[tool].agent != Some(at)
                });
                if let Some(tool) = around.min_by_key(|tool| taken.contains(tool)) {
                    taken.insert(tool);
                    (nodes[at].agent, nodes[at].tool) = (nodes[tool].agent, Some(tool));
                }
            }
            _ => {}
        }
    }
}

fn name_agents(nodes: &mut [Node]) {
    for at in 0..nodes.len() {
        // Claude's SDK names each delegate after the tool, whose argument has the real name.
        let asked_for = match nodes[at].tool.map(|tool| &nodes[tool].role) {
            Some(Role::Tool(tool)) if tool.tool == nodes[at].name => {
                tool.arguments.as_ref().and_then(|arguments| arguments["subagent_type"].as_str())
            }
            _ => None,
        };
        if let Some(name) = asked_for.or(nodes[at].name.is_empty().then_some(UNNAMED_AGENT)) {
            nodes[at].name = name.into();
        }
    }
}
