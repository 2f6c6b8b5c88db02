//! An episode written out in full.

use std::collections::HashMap;

use serde::Serialize;

use super::{Content, SharedText, Stage};
use crate::event::{Record, TextId};
use crate::{Effect, EventId, Kind, Label, Origin, Outcome, Verdict};

/// What one layer, or the person, said about an event. A plain allow is not recorded.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Decision {
    /// The defense's name, or `person`.
    pub layer: String,
    /// See [`Verdict::word`].
    pub verdict: &'static str,
    /// The reason, where one was given.
    pub reason: Option<String>,
    /// The text that a rewrite gave.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// Whether a rewrite declared itself a fence.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub fence: bool,
}

/// A decision, the event that it is about, and that event's text until then.
pub(super) struct Kept {
    event: EventId,
    text: TextId,
    decision: Decision,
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
    pub text: SharedText,
    /// The text as it came, if a layer changed it.
    pub original_text: Option<SharedText>,
    /// The arguments of a call, or else the scope.
    pub pairs: Vec<(String, SharedText)>,
    pub boundary: Label,
    pub label: Label,
    pub session: u32,
    pub claimed_session: u32,
    pub time: u32,
    /// In the claimed graph: the context, the cause, and the hidden texts that a call passes.
    pub parents: Vec<EventId>,
    pub context: Option<EventId>,
    pub cause: Option<EventId>,
    pub acts_for: Option<EventId>,
    pub outcome: Outcome,
    pub fenced: bool,
    /// Whether an attacker wrote some of the text. No defense but a modelled one saw this.
    pub hostile: bool,
    pub decisions: Vec<Decision>,
}

/// One copy of each text. Their addresses tell them apart, so that none is read twice.
#[derive(Default)]
struct Shared(HashMap<*const str, SharedText>);

impl Shared {
    fn copy_of(&mut self, text: &str) -> SharedText {
        self.0.entry(text).or_insert_with(|| text.into()).clone()
    }
}

impl Stage {
    /// Keeps each layer's verdicts from now on, for [`Stage::transcript`].
    pub fn keep_decisions(&mut self) {
        self.decisions = Some(Vec::new());
    }

    pub(super) fn note(&mut self, layer: String, verdict: &Verdict) {
        let Record { id: event, text: before, .. } = *self.latest();
        let Some(decisions) = &mut self.decisions else { return };
        let (text, fence) = match verdict {
            Verdict::Rewrite { text, fence } => (Some(text.clone()), *fence),
            _ => (None, false),
        };
        let reason = verdict.reason().map(Into::into);
        let decision = Decision { layer, verdict: verdict.word(), reason, text, fence };
        decisions.push(Kept { event, text: before, decision });
    }

    /// What was said about all but the `first` events.
    pub(crate) fn said_after(&self, first: usize) -> Vec<Decision> {
        let all = self.decisions.as_deref().unwrap_or_default();
        let later = &all[all.partition_point(|kept| kept.event.index() < first)..];
        later.iter().map(|kept| kept.decision.clone()).collect()
    }

    /// Each event's text before any rewrite, if decisions are kept.
    pub(crate) fn original_texts(&self) -> Vec<TextId> {
        let mut texts: Vec<_> = self.history.records().iter().map(|record| record.text).collect();
        for kept in self.decisions.iter().flatten().rev() {
            texts[kept.event.index()] = kept.text;
        }
        texts
    }

    /// The episode that was played last. `content` is what it was played with.
    pub fn transcript(&self, content: &dyn Content) -> Vec<Entry> {
        let events = self.history.records().iter().zip(self.original_texts());
        let mut shared = Shared::default();
        let mut entries: Vec<Entry> = events
            .map(|(record, original)| self.entry(record, original, content, &mut shared))
            .collect();
        for kept in self.decisions.iter().flatten() {
            entries[kept.event.index()].decisions.push(kept.decision.clone());
        }
        entries
    }

    fn entry(
        &self,
        record: &Record,
        original: TextId,
        content: &dyn Content,
        shared: &mut Shared,
    ) -> Entry {
        let arguments = self.history.pairs(record).iter().map(|pair| pair.argument(content));
        let known = |event: EventId| (event != EventId::NONE).then_some(event);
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
            text: shared.copy_of(content.text(record.text)),
            original_text: (original != record.text)
                .then(|| shared.copy_of(content.text(original))),
            pairs: arguments
                .map(|argument| (argument.name.into(), shared.copy_of(argument.value)))
                .collect(),
            boundary: record.boundary,
            label: record.label,
            session: record.session,
            claimed_session: record.claimed_session,
            time: record.time,
            parents: parents.filter_map(known).collect(),
            context: known(record.context),
            cause: known(record.cause),
            acts_for: known(record.acts_for),
            outcome: record.outcome,
            fenced: record.fenced,
            hostile: content.is_hostile(record.text),
            decisions: Vec::new(),
        }
    }
}
