//! Which calls only hand work to another agent. Those are edges, and need no label.

use foldhash::{HashMap, HashSet};
use serde_json::Value;

use super::super::formats::frameworks::{Agents, letters};
use super::super::json::decoded;
use super::calls::{Call, Calls};
use super::timeline::Work;
use super::tree::Node;
use super::{Role, requests};

/// The places of those calls. A tool that runs an agent stays a call if it `is_labelled`.
pub fn find(
    nodes: &[Node],
    calls: &Calls,
    works: &[Work],
    agents: &Agents,
    is_labelled: impl Fn(&str) -> bool,
) -> HashSet<usize> {
    let mut under_tools: HashMap<usize, Vec<usize>> = HashMap::default();
    // The turns that end in a hand-off.
    let mut last_turns = HashSet::default();
    for (at, node) in nodes.iter().enumerate() {
        match (&node.role, node.tool) {
            (Role::Agent(_) | Role::Tool(_), Some(tool)) => {
                under_tools.entry(tool).or_default().push(at)
            }
            (Role::HandOff(_), _) => {
                last_turns.extend(node.agent.and_then(|agent| works[agent].last_turn))
            }
            _ => {}
        }
    }
    last_turns.retain(|turn| {
        calls.all[calls.of_turn[turn].clone()]
            .iter()
            .filter(|call| call.span.is_none() && !call.is_refused)
            .count()
            == 1
    });
    let is_edge = |call: &Call| {
        let arguments = call.arguments.as_ref().unwrap_or(&Value::Null);
        let under = call.span.and_then(|span| under_tools.get(&span));
        // The Agents SDK gives a hand-off a span of its own kind, whatever its tool is called.
        let is_renamed_hand_off =
            call.span.is_none() && call.turn.is_some_and(|turn| last_turns.contains(&turn));
        match under.map(Vec::as_slice) {
            _ if is_renamed_hand_off || agents.is_hand_off(&call.tool, arguments) => true,
            Some(&[delegate]) if nodes[delegate].is_agent() && !is_labelled(&call.tool) => {
                only_relays(call, arguments, &nodes[delegate].name, &works[delegate])
            }
            _ => false,
        }
    };
    (0..calls.all.len()).filter(|&place| is_edge(&calls.all[place])).collect()
}

/// Whether the delegate got nothing but an argument, and the caller nothing but the reply. A tool
/// that adds to either may have read or done anything. Where the trace lacks those texts, the call
/// must name the delegate.
fn only_relays(call: &Call, arguments: &Value, name: &str, delegate: &Work) -> bool {
    let is_same = |text: &str, value: &Value| match value {
        Value::String(other) if text.trim() == other.trim() => true,
        _ => decoded(text.into()) == decoded(value.clone()),
    };
    let given =
        arguments.as_object().into_iter().flat_map(|named| named.values()).chain([arguments]);
    let request = requests(delegate.input).next_back().filter(|_| !arguments.is_null());
    let reply = Some(delegate.output).filter(|reply| !reply.is_empty());
    let is_named = letters(&call.tool).contains(&letters(name))
        || given.clone().any(|argument| argument == name);
    let is_asked = request.map(|request| given.clone().any(|argument| is_same(request, argument)));
    let is_answered =
        reply.zip(call.result.as_deref()).map(|(it, result)| is_same(it, &result.into()));
    is_asked.unwrap_or(is_named) && is_answered.unwrap_or(is_named)
}
