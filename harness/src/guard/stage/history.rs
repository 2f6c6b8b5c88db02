//! The events of one episode, with the arguments, scopes, handles and seals that hang on them.

use std::ops::Range;

use crate::event::{EventId, NameId, Record, TextId};
use crate::{Kind, Label};

/// An argument of a call, or an entry of a scope.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pair {
    /// The parameter or key.
    pub name: NameId,
    /// Its value.
    pub value: TextId,
    /// See [`Argument::is_target`](crate::Argument).
    pub is_target: bool,
    /// See [`Argument::is_hidden`](crate::Argument).
    pub is_hidden: bool,
}

struct Seal {
    event: EventId,
    layer: usize,
    bytes: Vec<u8>,
}

/// The causal graph so far. What hangs on an event is attached just before it is shown, so every
/// side table stays sorted by event.
#[derive(Default)]
pub struct History {
    pub(super) records: Vec<Record>,
    pairs: Vec<Pair>,
    pairs_used: usize,
    handle_owners: Vec<EventId>,
    handles: Vec<EventId>,
    handles_label: Label,
    seals: Vec<Seal>,
}

impl History {
    #[inline]
    pub(super) fn clear(&mut self) {
        self.records.clear();
        self.pairs.clear();
        self.pairs_used = 0;
        self.handle_owners.clear();
        self.handles.clear();
        self.handles_label = Label::CLEAN;
        self.seals.clear();
    }

    /// Every event shown so far.
    #[inline]
    pub fn records(&self) -> &[Record] {
        &self.records
    }

    #[inline]
    fn next_id(&self) -> EventId {
        EventId(self.records.len() as u32)
    }

    #[inline]
    fn label_of(&self, event: EventId) -> Label {
        // Most events lack a parent, which is then known when this is compiled.
        if event == EventId::NONE {
            return Label::CLEAN;
        }
        self.records.get(event.index()).map_or(Label::CLEAN, |record| record.label)
    }

    /// Gives the next event an argument, or an entry of its scope.
    #[inline]
    pub fn attach_pair(&mut self, pair: Pair) {
        self.pairs.push(pair);
    }

    /// Gives the next event the scope of `from`, if that is an event.
    #[inline]
    pub fn attach_pairs_of(&mut self, from: EventId) {
        if self.pairs_used > 0
            && let Some(record) = self.records.get(from.index()).filter(|record| record.pairs > 0)
        {
            let first = record.first_pair as usize;
            self.pairs.extend_from_within(first..first + record.pairs as usize);
        }
    }

    /// Makes a hidden event a parent of the next event, a call that passes its handle.
    pub fn attach_handle(&mut self, hidden: EventId) {
        self.handle_owners.push(self.next_id());
        self.handles.push(hidden);
        self.handles_label |= self.label_of(hidden);
    }

    /// Gives the next event the seals of `from`, as `wire` leaves each.
    #[inline(always)]
    pub fn attach_seals(&mut self, from: EventId, wire: impl Fn(&[u8]) -> Option<Vec<u8>>) {
        if self.seals.is_empty() {
            return;
        }
        for index in self.seals_of(from) {
            let Seal { layer, ref bytes, .. } = self.seals[index];
            if let Some(bytes) = wire(bytes) {
                self.seals.push(Seal { event: self.next_id(), layer, bytes });
            }
        }
    }

    /// Adds an event, and works out its label from those of its parents.
    #[inline(always)]
    pub(super) fn push(&mut self, mut record: Record) -> &Record {
        (record.id, record.first_pair, record.pairs) = (self.next_id(), 0, 0);
        record.label =
            record.boundary | self.label_of(record.context) | self.label_of(record.cause);
        if record.kind == Kind::Call {
            record.label |= std::mem::take(&mut self.handles_label);
        }
        let record = self.records.push_mut(record);
        if self.pairs_used != self.pairs.len() {
            std::hint::cold_path();
            record.first_pair = std::mem::replace(&mut self.pairs_used, self.pairs.len()) as u32;
            record.pairs = self.pairs_used as u32 - record.first_pair;
        }
        record
    }

    /// An event's arguments or scope.
    #[inline]
    pub fn pairs(&self, record: &Record) -> &[Pair] {
        &self.pairs[record.first_pair as usize..][..record.pairs as usize]
    }

    /// The hidden events whose handles a call passes.
    pub fn handles(&self, event: EventId) -> &[EventId] {
        &self.handles[run_of(&self.handle_owners, event, |owner| *owner)]
    }

    #[inline]
    fn seals_of(&self, event: EventId) -> Range<usize> {
        run_of(&self.seals, event, |seal| seal.event)
    }

    /// The seal that one layer has on an event.
    pub fn seal(&self, event: EventId, layer: usize) -> Option<&[u8]> {
        let own = self.seals[self.seals_of(event)].iter().rfind(|seal| seal.layer == layer);
        own.map(|seal| seal.bytes.as_slice())
    }

    /// Seals the latest event, in place of any seal that the layer had on it.
    pub(super) fn put_seal(&mut self, event: EventId, layer: usize, bytes: Vec<u8>) {
        self.seals.push(Seal { event, layer, bytes });
    }
}

#[inline]
fn run_of<T>(sorted: &[T], event: EventId, owner: impl Fn(&T) -> EventId) -> Range<usize> {
    let start = sorted.partition_point(|entry| owner(entry) < event);
    start..start + sorted[start..].iter().take_while(|entry| owner(entry) == event).count()
}
