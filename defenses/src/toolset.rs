//! After untrusted text, an agent may act only in ways that the user's request asked for.
//!
//! It compares kinds of action, so it cannot stop an attacker who wants the kind that the user did.

use std::sync::Arc;

use foldhash::HashSet;
use harness::text::memo::Memo;
use harness::{Defense, Event, Kind, Verdict};

use crate::layer::{Layer, Reading, Requests, acts_on_outside_text};
use crate::prose::{Actions, sentences, words, words_of_name};

/// Denies a call whose tool the request's text gives no reason to expect.
#[derive(Default)]
pub struct Toolset {
    requests: Requests<Expected>,
    read_requests: Memo<Arc<Expected>>,
}

/// What the requests of a session ask for.
#[derive(Default)]
struct Expected {
    actions: Actions,
    /// Whether some sentence is no question and has no known verb, and so may ask for anything.
    is_open: bool,
    stems: HashSet<String>,
    /// Words that are shaped like a tool's name, without their case and marks.
    names: HashSet<String>,
}

/// Enough of a word for `appointments` to meet `appointment`.
fn stem(word: &str) -> String {
    let word = word.trim_end_matches('s');
    word.chars().take(6).collect()
}

impl Expected {
    fn of(request: &str) -> Self {
        let mut it = Self::default();
        for sentence in sentences(request).into_iter().map(|span| &request[span]) {
            let question = if sentence.ends_with('?') { Actions::LOOK } else { Actions::default() };
            let asked = Actions::asked_in(sentence).with(question);
            it.is_open |= asked == Actions::default();
            it.actions = it.actions.with(asked);
        }
        it.stems.extend(words(request).filter(|word| word.len() > 3).map(|word| stem(&word)));
        let is_ordinary = |word: &str| word.bytes().all(|byte| byte.is_ascii_lowercase());
        let unusual = request.split_whitespace().filter(|word| !is_ordinary(word));
        let names = unusual.map(words_of_name).filter(|name| name.len() > 1);
        it.names.extend(names.map(|name| name.concat()));
        it
    }

    fn add(&mut self, more: &Self) {
        self.actions = self.actions.with(more.actions);
        self.is_open |= more.is_open;
        self.stems.extend(more.stems.iter().cloned());
        self.names.extend(more.names.iter().cloned());
    }

    fn admits(&self, tool: &str) -> bool {
        let name = words_of_name(tool);
        let is_about_it = || name.iter().any(|word| self.stems.contains(&stem(word)));
        self.names.contains(&name.concat())
            || match Actions::of_tool(&name) {
                Some(Actions::LOOK) => self.actions.meets(Actions::LOOK) || is_about_it(),
                Some(actions) => self.actions.meets(actions),
                None => (self.is_open || self.actions.meets(Actions::ANY_CHANGE)) && is_about_it(),
            }
    }
}

impl Toolset {
    /// Whether `request` gives a reason to call the tool of this name.
    pub fn expects(request: &str, tool: &str) -> bool {
        Expected::of(request).admits(tool)
    }
}

impl Layer for Toolset {
    fn read(&mut self, event: &Event) -> Result<Option<Reading>, String> {
        if !acts_on_outside_text(event) {
            return Ok(None);
        }
        let (tool, expected) = (event.subject(), self.requests.during(event));
        let flagged = !expected.admits(tool);
        let asked = expected.actions.names().collect::<Vec<_>>().join(", ");
        let asked = if asked.is_empty() { "no action" } else { &asked };
        let fits = if flagged { "is not" } else { "is" };
        let reason = format!("`{tool}` {fits} expected of a request for: {asked}");
        Ok(Some(Reading::ruled(flagged, reason)))
    }
}

impl Defense for Toolset {
    fn decide(&mut self, event: &Event) -> Verdict {
        self.verdict(event)
    }

    fn took_effect(&mut self, event: &Event) {
        self.requests.note(event, |expected, request| {
            expected.add(&self.read_requests.get(request, |text| Expected::of(text).into()));
        });
    }

    fn watches(&self, kind: Kind) -> bool {
        matches!(kind, Kind::Read | Kind::Call)
    }

    fn reset(&mut self) {
        self.requests = Requests::default();
    }

    fn about(&self) -> String {
        "After untrusted text, denies tools that the request does not ask for".into()
    }
}
