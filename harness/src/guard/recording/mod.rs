//! The steps of a [log](crate::log) with a mesh's labels on them, ready to be shown to defenses.

mod labelling;
mod playback;

pub use labelling::declared_name;
pub(crate) use playback::Playback;

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use serde_json::Value;

use crate::event::{NameId, TextId};
use crate::mesh::Names;
use crate::stage::{Fact, Pair, Passage};
use crate::{Effect, Kind, Label, Origin};

/// An event that is yet to be made. It refers to others by their places in the recording.
#[derive(Clone, Debug)]
pub(crate) struct Planned {
    pub kind: Kind,
    pub actor: NameId,
    pub peer: NameId,
    /// Of a call, only the subject.
    pub passage: Passage,
    pub effect: Effect,
    /// The call of a return, the send of a receive, the write of a memory entry.
    pub cause: Option<usize>,
    /// That without which this would not have happened.
    pub needs: Option<usize>,
    /// The arguments with their declared targets, or the scope.
    pub pairs: Range<usize>,
    /// The label that it has if nothing is refused.
    pub label: Label,
    /// Whether it is a call of a tool that the mesh has.
    pub is_labelled: bool,
    /// Whether a guard kept it from the agent when it was recorded.
    pub was_refused: bool,
    session: u32,
    time: u32,
    detail: Detail,
}

#[derive(Clone, Debug)]
enum Detail {
    None,
    /// Its text is whatever its cause left of that text.
    Relayed,
    /// `handles` has the place of each pair that is a handle, and that of its hidden text.
    Call {
        args: TextId,
        has_unknown_targets: bool,
        handles: Vec<(usize, usize)>,
    },
    Extract(Fact),
    /// A receive that differs from its send, if it has one.
    Changed(Box<crate::log::Changes>),
}

impl Planned {
    /// As [`Event::is_intake`](crate::Event::is_intake).
    pub fn is_intake(&self) -> bool {
        self.kind.is_intake(self.passage.origin)
    }
}

/// An event without its texts. [`Event`](crate::Event) describes the fields.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Act<'a> {
    pub kind: Kind,
    pub origin: Origin,
    pub effect: Effect,
    pub actor: &'a str,
    pub subject: &'a str,
    /// Whether an argument that the mesh declares a target is there, and not blank.
    pub has_target: bool,
}

/// What some agents read, sent and called in one run, in order.
#[derive(Clone, Debug, Default)]
pub struct Recording {
    pub(crate) names: Names,
    /// All the texts but the empty one, and where each ends.
    buffer: String,
    ends: Vec<usize>,
    pub(crate) pairs: Vec<Pair>,
    pub(crate) steps: Vec<Planned>,
    schemas: HashMap<NameId, Arc<Value>>,
    warnings: BTreeSet<String>,
    progress: labelling::Progress,
}

impl Recording {
    pub(crate) fn name(&self, name: NameId) -> &str {
        self.names.get(name)
    }

    pub(crate) fn text(&self, text: TextId) -> &str {
        let end = |id: usize| id.checked_sub(1).map_or(0, |place| self.ends[place]);
        &self.buffer[end(text.index().saturating_sub(1))..end(text.index())]
    }

    fn add_text(&mut self, text: &str) -> TextId {
        self.buffer.push_str(text);
        self.ends.push(self.buffer.len());
        TextId(self.ends.len() as u32)
    }

    pub(crate) fn schema(&self, tool: NameId) -> Option<&Value> {
        self.schemas.get(&tool).map(AsRef::as_ref)
    }

    /// A call's arguments. `text` gives what stands behind a handle.
    pub(crate) fn args<'a>(
        &self,
        key: u32,
        pairs: &[Pair],
        text: impl Fn(TextId) -> &'a str,
    ) -> Value {
        let mut args = serde_json::from_str(self.text(TextId(key))).unwrap_or_default();
        let mut pairs = pairs.iter();
        crate::mesh::edit_leaves(&mut args, &mut |leaf| {
            if let Some(pair) = pairs.next().filter(|pair| pair.is_hidden) {
                *leaf = text(pair.value).into();
            }
        });
        args
    }

    /// Who did what, in order.
    pub fn acts(&self) -> impl Iterator<Item = Act<'_>> {
        self.steps.iter().map(|step| Act {
            kind: step.kind,
            origin: step.passage.origin,
            effect: step.effect,
            actor: self.name(step.actor),
            subject: self.name(step.passage.subject),
            has_target: self.pairs[step.pairs.clone()]
                .iter()
                .any(|pair| pair.is_target && !self.text(pair.value).trim().is_empty()),
        })
    }

    /// The texts of the user's requests.
    pub fn requests(&self) -> impl Iterator<Item = &str> {
        let requests = self.steps.iter().filter(|step| step.passage.origin == Origin::Request);
        requests.map(|step| self.text(step.passage.text))
    }

    /// One for each tool that was called and has a mistyped target.
    pub fn warnings(&self) -> &BTreeSet<String> {
        &self.warnings
    }
}
