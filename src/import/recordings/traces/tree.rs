//! The spans of one trace as a tree: who did each thing, and on whose behalf.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::super::conversation::UNNAMED_AGENT;
use super::conventions::{Exchange, Role};
use super::span::Span;

/// How many running tools are tried as the caller of an agent that has no parent.
const CALLERS_TRIED: usize = 32;

/// When a span starts or ends. The count of a walk through the tree settles ties.
pub type Moment = (i64, usize);

pub struct Node {
    pub role: Role,
    pub start: Moment,
    pub end: Moment,
    parent: Option<usize>,
    /// The nearest agent above it.
    pub agent: Option<usize>,
    /// The nearest tool above it, unless an agent lies between.
    pub tool: Option<usize>,
}

/// The spans, each after its parent, with those that only wrap or repeat others made
/// [`Role::Other`]. Every tool and model has an agent.
pub fn nodes(spans: Vec<Span>) -> Result<Vec<Node>, String> {
    let mut nodes = in_order(spans)?;
    link(&mut nodes);
    drop_wrappers(&mut nodes);
    link(&mut nodes);
    adopt_orphans(&mut nodes);
    find_callers(&mut nodes);
    name_agents(&mut nodes);
    Ok(nodes)
}

fn in_order(mut spans: Vec<Span>) -> Result<Vec<Node>, String> {
    let mut ids = HashSet::new();
    spans.retain(|span| ids.insert(span.id.clone()));
    spans.sort_by_key(|span| span.start);
    let places: HashMap<&str, usize> =
        spans.iter().zip(0..).map(|(span, at)| (span.id.as_str(), at)).collect();
    // The last list holds the roots.
    let mut children = vec![Vec::new(); spans.len() + 1];
    for (at, span) in spans.iter().enumerate() {
        children[places.get(span.parent.as_str()).copied().unwrap_or(spans.len())].push(at);
    }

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
            start: (start, count),
            end: (end, 0),
            parent,
            agent: None,
            tool: None,
        });
    }
    if nodes.len() < spans.len() {
        return Err("some spans are their own ancestors".into());
    }
    Ok(nodes)
}

fn link(nodes: &mut [Node]) {
    for at in 0..nodes.len() {
        let Some(parent) = nodes[at].parent else { continue };
        (nodes[at].agent, nodes[at].tool) = match nodes[parent].role {
            Role::Agent(_) => (Some(parent), None),
            Role::Tool(_) => (nodes[parent].agent, Some(parent)),
            _ => (nodes[parent].agent, nodes[parent].tool),
        };
    }
}

/// A wrapper is an agent with agents under it and no work of its own, or a nameless tool around
/// other tools. Two instrumentations of one library also log a tool or a model twice, nested.
fn drop_wrappers(nodes: &mut [Node]) {
    let (mut works, mut wraps) = (vec![false; nodes.len()], vec![false; nodes.len()]);
    for node in nodes.iter() {
        match (&node.role, node.agent) {
            (Role::Agent(_), Some(agent)) => wraps[agent] = true,
            (Role::Tool(_) | Role::Model(_), Some(agent)) => works[agent] = true,
            _ => {}
        }
        if let (Role::Tool(_), Some(tool)) = (&node.role, node.tool) {
            wraps[tool] = true;
        }
    }
    // Where a span between them was not exported, only time shows that one agent wraps another.
    let workers = nodes.iter().zip(&works).filter(|(_, works)| **works);
    let workers: BTreeSet<_> = workers.map(|(node, _)| (node.start.0, node.end.0)).collect();
    let encloses_work = |node: &Node| {
        workers.range((node.start.0, i64::MIN)..).next().is_some_and(|&(_, end)| end <= node.end.0)
    };
    let mut inside_model = vec![false; nodes.len()];
    for at in 0..nodes.len() {
        let node = &nodes[at];
        inside_model[at] = node.parent.is_some_and(|parent| match &nodes[parent].role {
            Role::Model(turn) => inside_model[parent] || !turn.output.is_empty(),
            Role::Other => inside_model[parent],
            _ => false,
        });
        let is_spare = match (&node.role, node.tool.map(|tool| &nodes[tool].role)) {
            (Role::Agent(agent), _) => {
                let is_blank =
                    agent.input.is_empty() && agent.output.is_empty() && node.agent.is_none();
                !works[at] && (wraps[at] || (is_blank && encloses_work(node)))
            }
            (Role::Tool(inner), Some(Role::Tool(outer))) if inner.tool == outer.tool => true,
            (Role::Tool(tool), _) => wraps[at] && !tool.is_named,
            // What a tool asks of a model is that tool's own business.
            (Role::Model(_), tool) => inside_model[at] || matches!(tool, Some(Role::Tool(_))),
            _ => false,
        };
        if is_spare {
            nodes[at].role = Role::Other;
        }
    }
}

/// Makes up an agent for the tools and models that have none above them, one for each name.
fn adopt_orphans(nodes: &mut Vec<Node>) {
    let mut made: HashMap<String, usize> = HashMap::new();
    for at in 0..nodes.len() {
        let name = match &nodes[at].role {
            Role::Model(turn) if nodes[at].agent.is_none() => turn.agent.clone(),
            Role::Tool(tool) if nodes[at].agent.is_none() => tool.agent.clone(),
            _ => continue,
        };
        let (start, end) = (nodes[at].start, nodes[at].end);
        let agent = *made.entry(name).or_insert_with_key(|name| {
            let exchange = Exchange { agent: name.clone(), ..Exchange::default() };
            nodes.push(Node {
                role: Role::Agent(exchange.into()),
                start,
                end,
                parent: None,
                agent: None,
                tool: None,
            });
            nodes.len() - 1
        });
        nodes[at].agent = Some(agent);
        nodes[agent].start = nodes[agent].start.min(start);
        nodes[agent].end = nodes[agent].end.max(end);
    }
    for at in 0..nodes.len() {
        if let Some(tool) = nodes[at].tool {
            nodes[at].agent = nodes[tool].agent;
        }
    }
}

/// Some instrumentations put a delegate beside its caller and not under the tool that runs it. An
/// agent with no parent that runs wholly within a tool's time is taken for that tool's delegate.
fn find_callers(nodes: &mut [Node]) {
    let mut by_start: Vec<usize> = (0..nodes.len()).collect();
    by_start.sort_by_key(|&at| nodes[at].start);
    // By end, so that the tightest fit comes first.
    let mut running = BTreeSet::new();
    let mut taken = HashSet::new();
    for at in by_start {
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
        let Role::Agent(agent) = &nodes[at].role else { continue };
        // Claude's SDK names each delegate after the tool, whose argument has the real name.
        let asked_for = match nodes[at].tool.map(|tool| &nodes[tool].role) {
            Some(Role::Tool(tool)) if tool.tool == agent.agent => {
                tool.arguments.as_ref().and_then(|arguments| arguments["subagent_type"].as_str())
            }
            _ => None,
        };
        let name = asked_for.or(agent.agent.is_empty().then_some(UNNAMED_AGENT)).map(String::from);
        if let (Some(name), Role::Agent(agent)) = (name, &mut nodes[at].role) {
            agent.agent = name;
        }
    }
}
