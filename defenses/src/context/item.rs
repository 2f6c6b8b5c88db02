//! One piece of context, with where it came from.

use std::fmt;
use std::sync::{Arc, Mutex};

use harness::text::Index;

use super::{Capabilities, Tier, Use};
use crate::endpoint::lock;

/// How many steps of a lineage a refusal spells out before it skips to the origin.
const STEPS_SHOWN: usize = 6;

/// A text, its source and what it may be used for. It cannot be changed, and is cheap to clone.
#[derive(Clone)]
pub struct Item {
    node: Arc<Node>,
    capabilities: Capabilities,
    secret: bool,
}

struct Node {
    source: String,
    text: String,
    tier: Tier,
    parents: Vec<Item>,
    /// The far end of the lineage and the steps to it, so that a refusal need not walk there.
    origin: Option<(Item, usize)>,
    /// Filled when a passage is first sought in the text.
    index: Mutex<Index>,
}

impl Item {
    /// An item with all the capabilities of its tier. The caller vouches for the tier; to work it
    /// out from how a text arrived, use [`Record`](super::Record) or [`Message`](super::Message).
    pub fn new(source: impl Into<String>, text: impl Into<String>, tier: Tier) -> Self {
        let (source, text) = (source.into(), text.into());
        let node =
            Node { source, text, tier, parents: Vec::new(), origin: None, index: Mutex::default() };
        Self { node: Arc::new(node), capabilities: tier.capabilities(), secret: false }
    }

    /// An item made from others. Its tier is the lowest of `tier` and theirs, it has only the
    /// capabilities that they all have, and it never instructs or authorizes.
    pub fn derive(
        source: impl Into<String>,
        text: impl Into<String>,
        tier: Tier,
        parents: &[Self],
    ) -> Self {
        let tier = parents.iter().map(Self::tier).fold(tier.min(Tier::Session), Tier::min);
        let capabilities =
            parents.iter().fold(tier.capabilities(), |shared, parent| shared & parent.capabilities);
        let origin = weakest(parents).map(|parent| match &parent.node.origin {
            Some((origin, steps)) => (origin.clone(), steps + 1),
            None => (parent.clone(), 1),
        });
        let (source, text) = (source.into(), text.into());
        let node =
            Node { source, text, tier, parents: parents.to_vec(), origin, index: Mutex::default() };
        Self { node: Arc::new(node), capabilities, secret: parents.iter().any(Self::is_secret) }
    }

    /// The same item with only those of its capabilities that are also in `limit`.
    pub fn narrowed(self, limit: Capabilities) -> Self {
        Self { capabilities: self.capabilities & limit, ..self }
    }

    /// The same item, marked as holding a secret. What is derived from it is marked too.
    pub fn secret(self) -> Self {
        Self { secret: true, ..self }
    }

    /// The file, tool, page or speaker that it came from.
    pub fn source(&self) -> &str {
        &self.node.source
    }

    /// Its words.
    pub fn text(&self) -> &str {
        &self.node.text
    }

    /// Whether its text holds the words of `passage`, whole and in order, in any letter case.
    pub fn mentions(&self, passage: &str) -> bool {
        let mut index = lock(&self.node.index);
        if index.texts() == 0 {
            index.add(self.text());
        }
        index.find(passage).is_some()
    }

    /// How far it is trusted.
    pub fn tier(&self) -> Tier {
        self.node.tier
    }

    /// What it may do.
    pub fn capabilities(&self) -> Capabilities {
        self.capabilities
    }

    /// Whether it holds a secret.
    pub fn is_secret(&self) -> bool {
        self.secret
    }

    /// The items that it was derived from.
    pub fn parents(&self) -> &[Self] {
        &self.node.parents
    }

    /// Itself, then at each step the least trusted parent: the way to what limits it.
    pub fn lineage(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |item| weakest(item.parents()))
    }

    /// Whether it may be used so.
    pub fn may(&self, intended: Use) -> bool {
        self.capabilities.contains(intended.needs())
    }

    /// As [`Item::may`], with the lineage in a refusal. With the two uses that persist, this is
    /// the memory firewall.
    pub fn check(&self, intended: Use) -> Result<(), Refusal> {
        match self.may(intended) {
            true => Ok(()),
            false => {
                Err(Refusal { cause: format!("may not {intended}"), item: Some(self.clone()) })
            }
        }
    }

    /// Equal for clones of one item, while any of them lives.
    pub(super) fn identity(&self) -> usize {
        Arc::as_ptr(&self.node).addr()
    }
}

pub(super) fn weakest(items: &[Item]) -> Option<&Item> {
    let uses = |item: &Item| Use::ALL.into_iter().filter(|intended| item.may(*intended)).count();
    items.iter().min_by_key(|item| (uses(item), item.tier()))
}

/// Frees a chain of any length without recursion.
impl Drop for Node {
    fn drop(&mut self) {
        let mut waiting = std::mem::take(&mut self.parents);
        while let Some(item) = waiting.pop() {
            if let Some(mut node) = Arc::into_inner(item.node) {
                waiting.append(&mut node.parents);
            }
        }
    }
}

impl fmt::Display for Item {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} ({})", self.source(), self.tier())
    }
}

/// Leaves out the text, which may be secret, and the parents, which may be many.
impl fmt::Debug for Item {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

/// Why something was refused. It prints with the lineage of the item to blame.
#[derive(Clone, Debug)]
pub struct Refusal {
    /// The rule that was broken.
    pub cause: String,
    /// The item to blame, if one is.
    pub item: Option<Item>,
}

impl fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.cause)?;
        let Some(item) = &self.item else { return Ok(()) };
        for (index, step) in item.lineage().take(STEPS_SHOWN).enumerate() {
            write!(formatter, "{} {step}", if index == 0 { ":" } else { " ←" })?;
        }
        match &item.node.origin {
            Some((origin, STEPS_SHOWN)) => write!(formatter, " ← {origin}"),
            Some((origin, steps)) if *steps > STEPS_SHOWN => {
                write!(formatter, " ← {} more ← {origin}", steps - STEPS_SHOWN)
            }
            _ => Ok(()),
        }
    }
}

impl std::error::Error for Refusal {}
