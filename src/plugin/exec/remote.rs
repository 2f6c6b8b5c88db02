//! The [`Defense`] that stands for one which speaks the protocol. Resets and outcomes ride on the
//! next question, so an event costs one round trip.

use std::collections::BTreeMap;
use std::sync::Arc;

use harness::runner::fail;
use harness::{Defense, Event, EventId, InputError, Kind, Settings, Verdict};

use super::message::{Changed, Configured, Introduction, Question, Shown};
use crate::plugin::accept_all;

/// Carries the protocol's messages to one instance of a defense.
pub trait Link: Send {
    /// Starts the instance with these settings. Nothing if it broke, and then `ask` says why.
    fn configure(&mut self, given: &BTreeMap<String, String>) -> Option<Configured>;

    /// Gets a verdict, serving any draws from the stream of `event`. An error is a fault's cause.
    fn ask(&mut self, question: &Question, event: &Event) -> Result<Verdict, String>;
}

/// The defense at the far end of a link.
pub struct Remote<L> {
    introduction: Arc<Introduction>,
    link: L,
    own_chance: bool,
    reads_only_text: bool,
    watches: Option<Vec<Kind>>,
    /// The last event of this episode that the program saw, as it saw it.
    last: Option<Seen>,
}

struct Seen {
    id: EventId,
    text: String,
    /// Its text before any rewrite, if there was one. The history does not keep that.
    original: Option<String>,
    sealed: bool,
}

impl<L: Link> Remote<L> {
    /// An instance that is yet to be configured.
    pub fn new(introduction: Arc<Introduction>, link: L) -> Self {
        let (own_chance, reads_only_text, watches, last) = Default::default();
        Self { introduction, link, own_chance, reads_only_text, watches, last }
    }

    fn question<'a>(last: Option<&'a Seen>, event: &Event<'a>) -> Question<'a> {
        // An event that is asked about again is not settled yet.
        let settled = last
            .filter(|seen| seen.id != event.id())
            .and_then(|seen| Some((seen, event.get(seen.id)?)));
        let changed = settled
            .filter(|(seen, now)| {
                seen.sealed || now.is_approved() || now.is_fenced() || now.text() != seen.text
            })
            .map(|(seen, now)| Changed {
                text: now.text(),
                original: seen.original.as_deref().unwrap_or(now.text()),
                fenced: now.is_fenced(),
                approved: now.is_approved(),
                sealed: now.seal().map(hex::encode),
                hostile: now.is_hostile(),
            });
        let unseen = last.map_or(0, |seen| seen.id.0 + 1)..event.id().0;
        let missed = unseen.filter_map(|id| event.get(EventId(id)));
        Question {
            reset: last.is_none(),
            last: settled.map(|(_, now)| now.outcome()),
            changed,
            missed: missed.map(|missed| Shown::of(&missed)).collect(),
            event: Shown::of(event),
        }
    }
}

impl<L: Link> Defense for Remote<L> {
    fn decide(&mut self, event: &Event) -> Verdict {
        let question = Self::question(self.last.as_ref(), event);
        let verdict = self.link.ask(&question, event).unwrap_or_else(|cause| fail(cause));
        let earlier = self.last.as_ref().filter(|seen| seen.id == event.id());
        let sealed = matches!(verdict, Verdict::Seal(_)) || earlier.is_some_and(|seen| seen.sealed);
        let mut text = self.last.take().map(|seen| seen.text).unwrap_or_default();
        event.text().clone_into(&mut text);
        self.last = Some(Seen { id: event.id(), text, original: None, sealed });
        verdict
    }

    fn took_effect(&mut self, event: &Event) {
        if let Some(seen) = &mut self.last {
            let original = event.original_text();
            seen.original = (original != event.text()).then(|| original.into());
        }
    }

    fn watches(&self, kind: Kind) -> bool {
        self.watches.as_ref().is_none_or(|kinds| kinds.contains(&kind))
    }

    fn reset(&mut self) {
        self.last = None;
    }

    fn configure(&mut self, settings: &mut Settings) -> Result<(), InputError> {
        let Some(configured) = self.link.configure(settings.given()) else {
            return accept_all(settings);
        };
        if let Some(error) = configured.error {
            return Err(InputError::new(format!(
                "`{}` refused its settings: {error}",
                self.name()
            )));
        }
        (self.own_chance, self.watches) = (configured.own_chance, configured.watches);
        self.reads_only_text = configured.reads_only_text;
        configured.settings.into_iter().try_for_each(|setting| setting.ask(settings))
    }

    fn name(&self) -> String {
        self.introduction.name.clone()
    }

    fn about(&self) -> String {
        self.introduction.about.clone()
    }

    fn is_modelled(&self) -> bool {
        self.introduction.modelled
    }

    fn has_own_chance(&self) -> bool {
        self.own_chance
    }

    fn reads_only_text(&self) -> bool {
        self.reads_only_text
    }
}
