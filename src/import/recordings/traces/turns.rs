//! What the models' turns tell about the tool calls of a trace.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::super::conversation::Item;
use super::conventions::Role;
use super::tree::{Moment, Node};

/// The calls and returns that the models' messages hold.
pub struct Turns<'a> {
    /// The arguments of each call, by its id.
    pub arguments: HashMap<&'a str, &'a Value>,
    /// The return of each call, by its id.
    pub returns: HashMap<&'a str, &'a str>,
    /// The tools that have spans of their own.
    spanned: HashSet<&'a str>,
    has_hand_off: bool,
}

impl<'a> Turns<'a> {
    pub fn of(nodes: &'a [Node]) -> Self {
        let (mut arguments, mut returns, mut spanned) =
            (HashMap::new(), HashMap::new(), HashSet::new());
        for node in nodes {
            match &node.role {
                Role::Tool(tool) => _ = spanned.insert(tool.tool.as_str()),
                Role::Model(turn) => {
                    for item in turn.input.iter().chain(&turn.output) {
                        match item {
                            Item::Call { id, arguments: given, .. } => {
                                _ = arguments.insert(id.as_str(), given)
                            }
                            Item::Return { id, text, .. } => {
                                _ = returns.insert(id.as_str(), text.as_str())
                            }
                            _ => {}
                        }
                    }
                }
                _ => {}
            }
        }
        arguments.remove("");
        returns.remove("");
        let has_hand_off = nodes.iter().any(|node| matches!(node.role, Role::HandOff(_)));
        Self { arguments, returns, spanned, has_hand_off }
    }

    /// Whether calls to `tool` are known from the models' messages alone, as they are where only
    /// the model's client is instrumented.
    pub fn lacks_span(&self, tool: &str) -> bool {
        let is_hand_off = self.has_hand_off && tool.starts_with("transfer_to_");
        !is_hand_off && !self.spanned.contains(tool)
    }
}

/// When each node starts. The calls that a model issued in one turn all start with the first of
/// them, since none can depend on what another returned.
pub fn starts(nodes: &[Node]) -> Vec<Moment> {
    /// An agent's latest turn: how many calls to each tool are still to come, and when the first came.
    type Turn<'a> = (HashMap<&'a str, usize>, Option<Moment>);
    let mut starts: Vec<Moment> = nodes.iter().map(|node| node.start).collect();
    let mut by_start: Vec<usize> = (0..nodes.len()).collect();
    by_start.sort_by_key(|&at| starts[at]);
    let mut turns: HashMap<Option<usize>, Turn> = HashMap::new();
    for at in by_start {
        match &nodes[at].role {
            Role::Model(turn) if !turn.output.is_empty() => {
                let mut issued = HashMap::new();
                for item in &turn.output {
                    if let Item::Call { tool, .. } = item {
                        *issued.entry(tool.as_str()).or_default() += 1;
                    }
                }
                turns.insert(nodes[at].agent, (issued, None));
            }
            Role::Tool(tool) if nodes[at].tool.is_none() => {
                if let Some((issued, first)) = turns.get_mut(&nodes[at].agent)
                    && let Some(left @ 1..) = issued.get_mut(tool.tool.as_str())
                {
                    *left -= 1;
                    starts[at] = *first.get_or_insert(starts[at]);
                }
            }
            _ => {}
        }
    }
    starts
}
