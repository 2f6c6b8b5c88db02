//! How reasons name events and quote values, so that audit records read alike.

use std::fmt::{Display, from_fn};

use harness::{Event, Kind, Origin};

/// A value in quotes, with control characters spelled out, and cut short if it is long.
pub(crate) fn quoted(value: &str) -> impl Display {
    const SHOWN: usize = 80;
    from_fn(move |out| match value.char_indices().nth(SHOWN) {
        Some((cut, _)) => write!(out, "{:?}…", &value[..cut]),
        None => write!(out, "{value:?}"),
    })
}

/// An event in a few words: `#3 reader reads web`.
pub(crate) fn described(event: Event) -> impl Display {
    from_fn(move |out| {
        let (verb, object) = match (event.kind(), event.origin()) {
            (Kind::Read, Origin::Request) => ("reads", "the request"),
            (Kind::Read, Origin::System) => ("reads", "the system prompt"),
            (Kind::Read, _) => ("reads", event.subject()),
            (Kind::Register, _) => ("is shown", event.subject()),
            (Kind::Grant, _) => ("gets", "a grant"),
            (Kind::Send, _) => ("sends to", event.peer()),
            (Kind::Receive, _) => ("receives from", event.peer()),
            (Kind::Call, _) => ("calls", event.subject()),
            (Kind::Extract, _) => ("extracts", event.subject()),
        };
        write!(out, "#{} {} {verb} {object}", event.id().0, event.actor())
    })
}
