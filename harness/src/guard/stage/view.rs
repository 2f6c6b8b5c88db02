//! What one layer may ask about the episode.

use std::borrow::Cow;
use std::cell::Cell;

use serde_json::Value;

use super::{Content, History};
use crate::chance::{EpisodeKey, Stream};
use crate::event::{Argument, EventId, Host, NameId, Record, TextId};

/// The part of a layer that its own questions need.
pub(super) struct Seat {
    pub index: usize,
    pub name: String,
    pub modelled: bool,
    pub stream: Stream,
}

pub(super) struct View<'a, C> {
    pub history: &'a History,
    pub content: &'a C,
    pub episode: &'a EpisodeKey,
    /// The layer that is being asked.
    pub seat: Cell<Option<&'a Seat>>,
    /// The text of the latest event before any rewrite.
    pub original: TextId,
}

impl<C: Content> Host for View<'_, C> {
    fn name(&self, name: NameId) -> &str {
        self.content.name(name)
    }

    fn text(&self, event: &Record) -> &str {
        self.content.text(event.text)
    }

    fn original_text(&self, event: &Record) -> &str {
        let is_latest = event.id.index() + 1 == self.history.records().len();
        self.content.text(if is_latest { self.original } else { event.text })
    }

    fn pair(&self, event: &Record, index: u32) -> Argument<'_> {
        self.history.pairs(event)[index as usize].argument(self.content)
    }

    fn args(&self, call: &Record) -> Value {
        self.history.args(call, self.content)
    }

    fn schema(&self, event: &Record) -> Option<Cow<'_, Value>> {
        self.content.schema(event.subject).map(Cow::Borrowed)
    }

    fn handles(&self, event: &Record) -> &[EventId] {
        self.history.handles(event.id)
    }

    fn seal(&self, event: EventId) -> Option<&[u8]> {
        self.history.seal(event, self.seat.get()?.index)
    }

    fn random(&self) -> u64 {
        self.seat.get().map_or(0, |seat| seat.stream.draw(self.episode))
    }

    fn is_hostile(&self, event: &Record) -> Option<bool> {
        self.seat.get()?.modelled.then(|| self.content.is_hostile(event.text))
    }
}

impl super::Pair {
    /// The pair with its name and value spelled out.
    pub fn argument<'a>(&self, content: &'a (impl Content + ?Sized)) -> Argument<'a> {
        Argument {
            name: content.name(self.name),
            value: content.text(self.value),
            is_target: self.is_target,
            is_hidden: self.is_hidden,
        }
    }
}
