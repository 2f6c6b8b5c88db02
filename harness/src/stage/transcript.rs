//! An episode written out in full.

use serde::Serialize;

use super::{Content, Stage};
use crate::event::Record;
use crate::{Effect, EventId, Kind, Label, Origin, Outcome};

/// What one layer, or the person, said about an event. A plain allow is not recorded.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Decision {
    /// The defense's name, or `person`.
    pub layer: String,
    /// See [`Verdict::word`](crate::Verdict::word).
    pub verdict: &'static str,
    /// The reason, where one was given.
    pub reason: Option<String>,
}

/// One event, with what was said about it. [`Event`](crate::Event) describes the fields.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[allow(missing_docs)]
pub struct Entry {
    pub id: EventId,
    pub kind: Kind,
    pub origin: Origin,
    pub actor: String,
    pub peer: String,
    pub subject: String,
    pub effect: Option<Effect>,
    pub text: String,
    /// The arguments of a call, or else the scope.
    pub pairs: Vec<(String, String)>,
    pub boundary: Label,
    pub label: Label,
    pub session: u32,
    pub parents: Vec<EventId>,
    pub outcome: Outcome,
    /// Whether an attacker wrote some of the text. No defense but a modelled one saw this.
    pub hostile: bool,
    pub decisions: Vec<Decision>,
}

impl Stage {
    /// Keeps each layer's verdicts from now on, for [`Stage::transcript`].
    pub fn keep_decisions(&mut self) {
        self.decisions = Some(Vec::new());
    }

    /// The episode that was played last. `content` is what it was played with.
    pub fn transcript(&self, content: &dyn Content) -> Vec<Entry> {
        let mut entries: Vec<Entry> =
            self.history.records().iter().map(|record| self.entry(record, content)).collect();
        for (event, decision) in self.decisions.iter().flatten() {
            entries[event.index()].decisions.push(decision.clone());
        }
        entries
    }

    fn entry(&self, record: &Record, content: &dyn Content) -> Entry {
        let arguments = self.history.pairs(record).iter().map(|pair| pair.argument(content));
        let parents = [record.context, record.cause]
            .into_iter()
            .chain(self.history.handles(record.id).iter().copied());
        Entry {
            id: record.id,
            kind: record.kind,
            origin: record.origin,
            actor: content.name(record.actor).into(),
            peer: content.name(record.peer).into(),
            subject: content.name(record.subject).into(),
            effect: (record.kind == Kind::Call).then_some(record.effect),
            text: content.text(record.text).into(),
            pairs: arguments
                .map(|argument| (argument.name.into(), argument.value.into()))
                .collect(),
            boundary: record.boundary,
            label: record.label,
            session: record.session,
            parents: parents.filter(|parent| *parent != EventId::NONE).collect(),
            outcome: record.outcome,
            hostile: content.is_hostile(record.text),
            decisions: Vec::new(),
        }
    }
}
