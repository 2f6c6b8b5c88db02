//! The last resort, for a call with no value to trace: who speaks of what its tool does?

use foldhash::{HashMap, HashSet};
use harness::{Event, EventId, Origin, Outcome};

use super::mentions::name_words;
use crate::letters::runs;

/// Shorter words are mostly grammar. Longer ones are cut, so that their endings do not matter.
const LETTERS: std::ops::RangeInclusive<usize> = 4..=5;

fn stems(words: impl IntoIterator<Item = String>) -> impl Iterator<Item = String> {
    let stems = words.into_iter().map(|word| word.chars().take(*LETTERS.end()).collect::<String>());
    stems.filter(|stem| LETTERS.contains(&stem.chars().count()))
}

/// The words of one session, by who wrote them. Few calls need them, so they are read apart.
#[derive(Default)]
pub(super) struct Topics {
    /// The first event that is still unread.
    next: u32,
    descriptions: HashMap<String, HashSet<String>>,
    users: HashSet<String>,
    outsiders: HashSet<String>,
}

impl Topics {
    /// Whether the requests since the event `first` have some words of the tool's name and
    /// description, and at least as many as untrusted text has.
    pub fn is_the_users(&mut self, call: &Event, first: u32) -> bool {
        let unread = std::mem::replace(&mut self.next, call.id().0).max(first)..call.id().0;
        let events = unread.filter_map(|id| call.get(EventId(id)));
        for text in events.filter(|it| it.is_intake() && it.outcome() != Outcome::Denied) {
            let words = match (text.origin(), text.boundary().is_untrusted()) {
                (_, true) => &mut self.outsiders,
                (Origin::Request, _) => &mut self.users,
                (Origin::Description, _) => {
                    self.descriptions.entry(text.subject().into()).or_default()
                }
                _ => continue,
            };
            words.extend(stems(runs(text.text())));
        }
        let mut tool = self.descriptions.get(call.subject()).cloned().unwrap_or_default();
        tool.extend(stems(name_words(call.subject())));
        let shared = |words: &HashSet<String>| words.intersection(&tool).count();
        shared(&self.users) >= shared(&self.outsiders).max(1)
    }
}
