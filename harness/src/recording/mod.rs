//! Runs that really happened, replayed against a defense.
//!
//! A reader of some log format writes each run down with a [`Recorder`]. A [`Replay`] of such
//! runs is a [`Workload`](crate::runner::Workload) like any other. A recording cannot react, so
//! it is judged only by what a verdict is sure to have changed.

mod account;
mod attack;
mod injection;
mod judge;
mod recorder;
mod replay;
mod texts;

pub use recorder::{Recorder, declared_name};
pub use replay::{Replay, Run};

use std::ops::Range;

use crate::event::{NameId, Record, TextId};
use crate::mesh::Names;
use crate::stage::Pair;
use crate::{Effect, Kind, Origin};

/// A step's place in its recording.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StepId(usize);

/// One event as it was recorded.
#[derive(Clone, Debug)]
struct Step {
    /// All but the links to other events, which depend on the verdicts.
    record: Record,
    /// The call of a return, or the send of a receive.
    cause: Option<StepId>,
    /// The step without which this one would not have happened.
    needs: Option<StepId>,
    pairs: Range<usize>,
    /// Whether it is a call of a tool that the mesh has.
    is_labelled: bool,
}

impl Step {
    /// Whether its text is whatever its cause left of that text.
    fn relays(&self, steps: &[Step]) -> bool {
        self.cause.is_some_and(|cause| steps[cause.0].record.kind != Kind::Call)
    }

    /// As [`Event::is_intake`](crate::Event::is_intake).
    fn is_intake(&self) -> bool {
        self.record.kind.is_intake(self.record.origin)
    }
}

/// A step without its texts. [`Event`](crate::Event) describes the fields.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Act<'a> {
    pub kind: Kind,
    pub origin: Origin,
    pub effect: Effect,
    pub actor: &'a str,
    pub peer: &'a str,
    pub subject: &'a str,
    /// The name of each argument of a call.
    pub parameters: Vec<&'a str>,
    /// Whether any of them is a target that is not blank.
    pub has_target: bool,
}

/// Strings in one buffer, by index. The first is empty.
#[derive(Clone, Debug)]
struct Strings {
    buffer: String,
    bounds: Vec<usize>,
}

impl Default for Strings {
    fn default() -> Self {
        Self { buffer: String::new(), bounds: vec![0, 0] }
    }
}

impl Strings {
    fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    fn get(&self, index: usize) -> &str {
        &self.buffer[self.bounds[index]..self.bounds[index + 1]]
    }

    fn push(&mut self, string: &str) -> u32 {
        self.buffer.push_str(string);
        self.bounds.push(self.buffer.len());
        self.len() as u32 - 1
    }
}

/// What some agents read, sent and called in one run, in order.
#[derive(Clone, Debug, Default)]
pub struct Recording {
    names: Names,
    texts: Strings,
    pairs: Vec<Pair>,
    steps: Vec<Step>,
}

impl Recording {
    fn name(&self, name: NameId) -> &str {
        self.names.get(name)
    }

    fn text(&self, text: TextId) -> &str {
        self.texts.get(text.index())
    }

    /// Who did what, in order.
    pub fn acts(&self) -> impl Iterator<Item = Act<'_>> {
        self.steps.iter().map(|Step { record, pairs, .. }| Act {
            kind: record.kind,
            origin: record.origin,
            effect: record.effect,
            actor: self.name(record.actor),
            peer: self.name(record.peer),
            subject: self.name(record.subject),
            parameters: self.pairs[pairs.clone()].iter().map(|pair| self.name(pair.name)).collect(),
            has_target: self.pairs[pairs.clone()]
                .iter()
                .any(|pair| pair.is_target && !self.text(pair.value).trim().is_empty()),
        })
    }

    /// The texts of the user's requests.
    pub fn requests(&self) -> impl Iterator<Item = &str> {
        let requests = self.steps.iter().filter(|step| step.record.origin == Origin::Request);
        requests.map(|step| self.text(step.record.text))
    }
}
