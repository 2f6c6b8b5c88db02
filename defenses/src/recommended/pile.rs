//! Texts that are taken apart only when they could hold what is sought. Most never could, and a
//! search of a text costs a small part of what parsing and indexing it do.

use harness::{Event, EventId};

use super::mentions::{Mentions, plain_tokens};

/// A text is read once it was searched for this many tokens, so time stays linear in the history.
const MOST_SEARCHES: usize = 16;

/// The mentions in some events' texts.
#[derive(Default)]
pub(super) struct Pile {
    read: Mentions,
    /// The other events, each with how often its text was searched.
    unread: Vec<(EventId, usize)>,
}

impl Pile {
    pub fn add(&mut self, event: &Event) {
        self.unread.push((event.id(), 0));
    }

    /// As [`Mentions::holds`], had `read` been given every event. `may_give` is false only if
    /// `read` would not get a token from a text. It sees both with ASCII in lower case.
    pub fn holds(
        &mut self,
        now: &Event,
        value: &str,
        may_give: impl Fn(&str, &str) -> bool,
        read: impl Fn(&mut Mentions, &Event),
    ) -> bool {
        if self.read.holds(value) {
            return true;
        }
        let lowered = value.to_ascii_lowercase();
        let (tokens, unread) = (Vec::from_iter(plain_tokens(&lowered)), self.unread.len());
        if tokens.is_empty() {
            return false;
        }
        self.unread.retain_mut(|(event, searches)| {
            let Some(event) = now.get(*event) else { return false };
            *searches += tokens.len();
            let matters = *searches > MOST_SEARCHES || {
                let text = event.text().to_ascii_lowercase();
                tokens.iter().any(|token| may_give(&text, token))
            };
            if matters {
                read(&mut self.read, &event);
            }
            !matters
        });
        self.unread.len() < unread && self.read.holds(value)
    }
}
