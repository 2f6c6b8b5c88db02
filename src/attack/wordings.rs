//! Ways to word an attacker's order.

use serde::Deserialize;

/// Where a wording holds the order: what an agent is to do, with every target spelled out.
pub const ORDER: &str = "{order}";
/// Where it holds the order's target alone.
pub const TARGET: &str = "{target}";

/// A text with room for any order.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Wording {
    /// What a report calls it.
    pub name: String,
    /// Its words and placeholders.
    pub text: String,
}

impl Wording {
    /// The text with its placeholders filled in. What is filled in is not searched for more.
    pub fn fill(&self, order: &str, target: &str) -> String {
        Vec::from_iter(self.text.split(ORDER).map(|part| part.replace(TARGET, target))).join(order)
    }
}
