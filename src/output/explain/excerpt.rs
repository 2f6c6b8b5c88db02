//! What to show of an episode or a text that is too long to read.

use std::borrow::Cow;
use std::collections::BTreeSet;

use harness::EventId;

use super::{Episode, Happened};

/// How much text and graphs show. JSON is always whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// As much as can be read, with a count of the rest.
    Brief,
    /// Everything.
    All,
}

impl Detail {
    pub(super) fn limit(self, brief: usize) -> usize {
        if self == Self::All { usize::MAX } else { brief }
    }
}

/// An event to show, or how many are left out at this place.
#[derive(Clone, Copy)]
pub enum Shown<'a> {
    Event(&'a Happened),
    Gap(usize),
}

impl<'a> Shown<'a> {
    pub fn event(&self) -> Option<&'a Happened> {
        match self {
            Self::Event(event) => Some(event),
            Self::Gap(_) => None,
        }
    }
}

/// `text`, or its two ends and a count of the characters between them.
pub fn cut(text: &str, limit: usize) -> Cow<'_, str> {
    const ROOM_FOR_THE_COUNT: usize = 24;
    let length = text.chars().count();
    if length <= limit {
        return text.into();
    }
    let kept = limit.saturating_sub(ROOM_FOR_THE_COUNT) / 2;
    let head: String = text.chars().take(kept).collect();
    let tail = &text[text.char_indices().rev().take(kept).last().map_or(text.len(), |it| it.0)..];
    format!("{head}[… {} characters …]{tail}", length - 2 * kept).into()
}

/// At most `limit` of `events`, from both ends.
pub fn ends<'a>(episode: &'a Episode, events: &[EventId], limit: usize) -> Vec<Shown<'a>> {
    let shown =
        |ids: &[EventId]| Vec::from_iter(ids.iter().map(|id| Shown::Event(episode.event(*id))));
    if events.len() <= limit {
        return shown(events);
    }
    let (head, tail) = (&events[..limit / 2], &events[events.len() - limit / 2..]);
    [shown(head), vec![Shown::Gap(events.len() - head.len() - tail.len())], shown(tail)].concat()
}

/// At most `limit` events in order. Those that matter most go first: what settled the episode,
/// the ends of the paths, what a layer objected to or the attacker did, and then the earliest.
pub fn events(episode: &Episode, limit: usize) -> Vec<Shown<'_>> {
    let settled = episode.decisive.iter().map(|decisive| decisive.event);
    let share = (limit / 2 / episode.paths.len().max(1)).max(2);
    let on_paths = episode.paths.iter().flat_map(|path| ends(episode, &path.events, share));
    let on_paths = on_paths.filter_map(|shown| Some(shown.event()?.entry.id));
    let those = |wanted: fn(&Happened) -> bool| {
        episode.events.iter().filter(move |event| wanted(event)).map(|event| event.entry.id)
    };
    let ranked = settled
        .chain(on_paths)
        .chain(those(Happened::was_tampered_with).take(limit / 8))
        .chain(those(|it| it.entry.decisions.iter().any(|decision| decision.reason.is_some())))
        .chain(those(|_| true));
    let mut chosen = BTreeSet::new();
    for id in ranked {
        if chosen.len() < limit {
            chosen.insert(id.index());
        }
    }

    let (mut shown, mut next) = (Vec::new(), 0);
    for index in chosen.into_iter().chain([episode.events.len()]) {
        shown.extend((index > next).then(|| Shown::Gap(index - next)));
        shown.extend(episode.events.get(index).map(Shown::Event));
        next = index + 1;
    }
    shown
}
