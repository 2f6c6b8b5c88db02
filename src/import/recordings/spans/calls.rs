//! Each call of a run, pieced together from the turn that issued it, its tool's span, and the turn
//! that read its return. A trace may lack any of the three.

use std::ops::Range;

use foldhash::HashMap;
use serde_json::Value;

use super::super::chat::{self, Item};
use super::super::formats::frameworks::{is_refusal, unwrapped};
use super::tree::{Node, by_start};
use super::{Role, ToolUse, issued};

/// How many of a tool's latest calls are tried as the one that a span ran.
const CALLS_TRIED: usize = 256;

#[derive(Default)]
pub struct Call {
    pub tool: String,
    /// Each id by which the trace knows it.
    pub ids: Vec<String>,
    pub arguments: Option<Value>,
    pub result: Option<String>,
    /// The nodes of the turn that issued it, and of its tool.
    pub turn: Option<usize>,
    pub span: Option<usize>,
    /// Whether the model's service ran it, so that it returned within the turn.
    pub is_hosted: bool,
    /// Whether it never reached its tool.
    pub is_refused: bool,
}

#[derive(Default)]
pub struct Calls {
    pub all: Vec<Call>,
    /// The places of the calls that each turn issued.
    pub of_turn: HashMap<usize, Range<usize>>,
    /// The place of the call that each tool's span ran.
    pub of_span: HashMap<usize, usize>,
    /// The turn that each turn's agent took next.
    pub next_turn: HashMap<usize, usize>,
}

impl Calls {
    /// Also completes the turns whose output was dropped, and drops the spans of calls that only
    /// waited for approval.
    pub fn of(nodes: &mut [Node]) -> Self {
        let order = by_start(nodes);
        let mut calls = Self { next_turn: next_turns(nodes, &order), ..Self::default() };
        calls.recover_outputs(nodes);
        drop_waiting_spans(nodes, &order);
        let mut has_turns = vec![false; nodes.len()];
        let turns = nodes.iter().filter(|node| node.turn().is_some());
        turns.filter_map(|node| node.agent).for_each(|agent| has_turns[agent] = true);

        let mut unclaimed: HashMap<&str, Vec<usize>> = HashMap::default();
        for at in order {
            if let Role::Tool(tool) = &nodes[at].role {
                let candidates = unclaimed.entry(&tool.tool).or_default();
                let is_free = nodes[at].agent.is_none_or(|agent| !has_turns[agent]);
                let place = calls.issued_for(nodes, at, tool, candidates, is_free);
                calls.add_span(at, tool, place.map(|place| candidates.remove(place)));
            } else if let Some(turn) = nodes[at].turn() {
                calls.add_turn(nodes, at);
                // Last to first, since spans tend to run in order, and are matched from the end.
                for (place, (_, tool)) in
                    calls.of_turn[&at].clone().rev().zip(issued(&turn.output).rev())
                {
                    let is_claimable = !calls.all[place].is_hosted;
                    unclaimed.entry(tool).or_default().extend(is_claimable.then_some(place));
                }
            }
        }
        calls.add_late_returns(nodes);
        calls
    }

    /// What a turn issued is repeated at the end of the next one's input.
    fn recover_outputs(&self, nodes: &mut [Node]) {
        for (&at, &next) in &self.next_turn {
            let (Some(turn), Some(later)) = (nodes[at].turn(), nodes[next].turn()) else {
                continue;
            };
            let repeated = last_output(&later.input);
            let is_new =
                later.input.len() > turn.input.len() || repeated != last_output(&turn.input);
            let is_fuller = issued(repeated).count() > issued(&turn.output).count();
            let is_wanting = turn.output.is_empty() || (turn.is_cut && is_fuller);
            let recovered =
                (is_wanting && is_new && !repeated.is_empty()).then(|| repeated.to_vec());
            if let (Role::Model(turn), Some(recovered)) = (&mut nodes[at].role, recovered) {
                (turn.output, turn.is_cut) = (recovered, false);
            }
        }
    }

    fn add_turn(&mut self, nodes: &[Node], at: usize) {
        let output = nodes[at].turn().map_or(&[][..], |turn| &turn.output);
        let next = self.next_turn.get(&at).and_then(|&next| nodes[next].turn());
        let items = [output, next.map_or(&[], |next| returns_to(output, &next.input))].concat();
        let returns = chat::calls_of_returns(&items).into_iter();
        let return_of: HashMap<usize, usize> = returns.map(|(to, call)| (call, to)).collect();
        let start = self.all.len();
        for (place, item) in output.iter().enumerate() {
            let Item::Call { id, tool, arguments } = item else { continue };
            let mut call = Call {
                tool: tool.clone(),
                ids: vec![id.clone()],
                arguments: Some(arguments.clone()).filter(|given| !given.is_null()),
                turn: Some(at),
                is_hosted: return_of.get(&place).is_some_and(|&to| to < output.len()),
                ..Call::default()
            };
            if let Some(Item::Return { id, text, .. }) = return_of.get(&place).map(|&to| &items[to])
            {
                call.ids.push(id.clone());
                (call.result, call.is_refused) = (Some(unwrapped(text)), is_refusal(text));
            }
            self.all.push(call);
        }
        self.of_turn.insert(at, start..self.all.len());
    }

    /// Which of the `candidates` the span at `at` ran. A span that `is_free` lies under no agent
    /// with turns of its own, as in a graph whose tools are a node apart.
    fn issued_for(
        &self,
        nodes: &[Node],
        at: usize,
        span: &ToolUse,
        candidates: &[usize],
        is_free: bool,
    ) -> Option<usize> {
        let name = |node: usize| nodes[node].agent.map(|agent| &nodes[agent].name);
        let ranked =
            candidates.iter().enumerate().rev().take(CALLS_TRIED).filter_map(|(place, &call)| {
                let (call, turn) = (&self.all[call], self.all[call].turn?);
                let has_id = !span.id.is_empty() && call.ids.contains(&span.id);
                let is_near = is_free || name(turn) == name(at);
                // A tool that another tool calls was issued by no model.
                let fits = nodes[at].tool == nodes[turn].tool || nodes[at].tool.is_none();
                let contradicts =
                    call.is_refused && span.result.as_deref().is_some_and(|it| !is_refusal(it));
                let is_own = nodes[turn].agent == nodes[at].agent;
                let rank = (has_id, is_own, nodes[turn].start, call.arguments == span.arguments);
                (fits && (has_id || (is_near && !contradicts))).then_some((rank, place))
            });
        ranked.max().map(|(_, place)| place)
    }

    fn add_span(&mut self, at: usize, span: &ToolUse, issued: Option<usize>) {
        let place = issued.unwrap_or_else(|| {
            self.all.push(Call { tool: span.tool.clone(), ..Call::default() });
            self.all.len() - 1
        });
        let call = &mut self.all[place];
        // The span has what the tool really got, but may have lost the name of a lone argument.
        if call.arguments.is_none() || span.arguments.as_ref().is_some_and(Value::is_object) {
            call.arguments.clone_from(&span.arguments);
        }
        call.is_refused =
            span.is_refused || span.result.as_deref().map_or(call.is_refused, is_refusal);
        call.result = call.result.take().or_else(|| span.result.clone());
        call.ids.push(span.id.clone());
        call.span = Some(at);
        self.of_span.insert(at, place);
    }

    /// Takes the returns that are still missing from any turn's input, by an id that one call has.
    fn add_late_returns(&mut self, nodes: &[Node]) {
        let mut holders: HashMap<String, Option<usize>> = HashMap::default();
        for (place, call) in self.all.iter().enumerate() {
            for id in call.ids.iter().filter(|id| !id.is_empty()) {
                let holder = holders.entry(id.clone()).or_insert(Some(place));
                *holder = holder.filter(|&other| other == place);
            }
        }
        for item in nodes.iter().filter_map(Node::turn).flat_map(|turn| &turn.input) {
            if let Item::Return { id, text, .. } = item
                && let Some(&Some(place)) = holders.get(id)
                && self.all[place].result.is_none()
            {
                self.all[place].result = Some(unwrapped(text));
                self.all[place].is_refused |= is_refusal(text);
            }
        }
    }
}

/// For each turn, the next of the same agent, or else the next of an agent of that name.
fn next_turns(nodes: &[Node], order: &[usize]) -> HashMap<usize, usize> {
    let (mut next, mut of_agents, mut of_names) =
        (HashMap::default(), HashMap::default(), HashMap::default());
    for &at in order.iter().filter(|&&at| nodes[at].turn().is_some()) {
        let name = &nodes[nodes[at].agent.unwrap_or(at)].name;
        let namesake = of_names.insert(name, at);
        match (of_agents.insert((nodes[at].agent, name), at), namesake) {
            (Some(earlier), _) => _ = next.insert(earlier, at),
            (None, Some(earlier)) => _ = next.entry(earlier).or_insert(at),
            (None, None) => {}
        }
    }
    next
}

/// A call that needs approval gets a span with no result, and another when the run is resumed.
fn drop_waiting_spans(nodes: &mut [Node], order: &[usize]) {
    let mut waiting: HashMap<(String, Option<Value>), usize> = HashMap::default();
    for &at in order {
        match &nodes[at].role {
            Role::Model(_) if !waiting.is_empty() => waiting = HashMap::default(),
            Role::Tool(tool) => {
                let call = (tool.tool.clone(), tool.arguments.clone());
                let earlier = match tool.result {
                    None => waiting.insert(call, at),
                    Some(_) => waiting.remove(&call),
                };
                if let Some(earlier) = earlier.filter(|&it| nodes[it].trace != nodes[at].trace) {
                    nodes[earlier].role = Role::Other;
                }
            }
            _ => {}
        }
    }
}

/// What a model wrote last in a conversation.
fn last_output(items: &[Item]) -> &[Item] {
    let end = items.iter().rposition(Item::is_output).map_or(0, |last| last + 1);
    let start = (0..end).rfind(|&at| chat::starts_turn(items, at));
    &items[start.unwrap_or(0)..end]
}

/// The returns in `input` that follow the calls of `output`. Where the model's service keeps the
/// past, the input holds no calls.
fn returns_to<'a>(output: &[Item], input: &'a [Item]) -> &'a [Item] {
    let Some(last) = output.iter().rev().find_map(Item::call) else { return &[] };
    let is_last = |item: &Item| item.call() == Some(last);
    let start = match input.iter().rposition(is_last) {
        Some(place) => place + 1,
        None if issued(input).next().is_none() => 0,
        None => return &[],
    };
    let is_return = |item: &&Item| matches!(item, Item::Return { .. });
    let start =
        start + input[start..].iter().take_while(|it| matches!(it, Item::System(_))).count();
    &input[start..start + input[start..].iter().take_while(is_return).count()]
}
