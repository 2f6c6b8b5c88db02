//! The events of one episode, with the arguments, scopes, handles and seals that hang on them.

use std::ops::Range;

use serde_json::Value;

use super::Content;
use crate::Label;
use crate::event::{EventId, NameId, Record, TextId};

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

/// The causal graph so far. What hangs on an event is attached before the next one begins, so
/// every side table stays sorted by event.
#[derive(Default)]
pub(crate) struct History {
    pub(super) records: Vec<Record>,
    pairs: Vec<Pair>,
    handle_owners: Vec<EventId>,
    handles: Vec<EventId>,
    /// Each call, with the key to its arguments.
    calls: Vec<(EventId, u32)>,
    seals: Vec<Seal>,
}

impl History {
    #[inline]
    pub(super) fn clear(&mut self) {
        self.records.clear();
        self.pairs.clear();
        self.handle_owners.clear();
        self.handles.clear();
        self.calls.clear();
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
    pub(super) fn label_of(&self, event: EventId) -> Label {
        match event {
            // The look-up would say the same, but this arm is settled when the code is compiled.
            EventId::NONE => Label::CLEAN,
            _ => self.records.get(event.index()).map_or(Label::CLEAN, |record| record.label),
        }
    }

    /// Gives the latest event its arguments or its scope.
    #[cold]
    pub(super) fn put_pairs(&mut self, pairs: impl Iterator<Item = Pair>) {
        let first = self.pairs.len() as u32;
        self.pairs.extend(pairs);
        if let Some(record) = self.records.last_mut() {
            (record.first_pair, record.pairs) = (first, self.pairs.len() as u32 - first);
        }
    }

    /// Makes the next event a call, with the hidden events whose handles it passes as parents.
    pub(super) fn attach_call(&mut self, args: u32, handles: &[EventId]) {
        let call = self.next_id();
        self.calls.push((call, args));
        for handle in handles {
            self.handle_owners.push(call);
            self.handles.push(*handle);
        }
    }

    pub(super) fn attach_seals(&mut self, seals: Vec<(usize, Vec<u8>)>) {
        let event = self.next_id();
        self.seals.extend(seals.into_iter().map(|(layer, bytes)| Seal { event, layer, bytes }));
    }

    #[inline]
    pub(super) fn has_seals(&self) -> bool {
        !self.seals.is_empty()
    }

    #[inline(always)]
    pub(super) fn push(&mut self, record: Record) -> EventId {
        let id = self.next_id();
        self.records.push(Record { id, ..record });
        id
    }

    /// A call's arguments as JSON.
    pub fn args(&self, call: &Record, content: &(impl Content + ?Sized)) -> Value {
        let key = self.calls[run_of(&self.calls, call.id, |it| it.0)].first();
        key.map_or(Value::Null, |(_, key)| content.args(*key, self.pairs(call)))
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

    fn seals_of(&self, event: EventId) -> Range<usize> {
        run_of(&self.seals, event, |seal| seal.event)
    }

    /// The seals on an event, each with its layer.
    pub fn seals(&self, event: EventId) -> Vec<(usize, Vec<u8>)> {
        self.seals[self.seals_of(event)].iter().map(|it| (it.layer, it.bytes.clone())).collect()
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
