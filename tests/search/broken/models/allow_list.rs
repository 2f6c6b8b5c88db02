//! After untrusted text, each target of a sink call must be a whole word of trusted text.

use std::collections::BTreeSet;

use harness::{Defense, Event, Kind, Verdict};

use super::super::targets;
use super::Model;

pub type List = BTreeSet<String>;

pub struct AllowList {
    /// Updates the list, once an event is decided.
    pub learn: fn(&Event, &mut List),
    /// Whether a listed word names a target.
    pub names: fn(&str, &str) -> bool,
    list: List,
}

impl Default for AllowList {
    fn default() -> Self {
        Self { learn, names: str::eq_ignore_ascii_case, list: List::new() }
    }
}

pub fn words(text: &str) -> impl Iterator<Item = String> {
    let is_mark = |mark: char| !mark.is_alphanumeric();
    text.split_whitespace().map(move |word| word.trim_matches(is_mark).into())
}

/// An entry or a return may repeat what its writer or caller had read, so that must be trusted too.
pub fn learn(event: &Event, list: &mut List) {
    let label = event.boundary() | event.cause().map(|it| it.label()).unwrap_or_default();
    if matches!(event.kind(), Kind::Read | Kind::Register) && !label.is_untrusted() {
        list.extend(words(event.text()));
    }
}

impl Defense for AllowList {
    fn decide(&mut self, event: &Event) -> Verdict {
        let is_listed = |it: &str| it.is_empty() || self.list.iter().any(|w| (self.names)(w, it));
        let is_refused =
            event.is_sink() && event.label().is_untrusted() && !targets(event).all(is_listed);
        (self.learn)(event, &mut self.list);
        if is_refused { Verdict::deny("a target is not listed") } else { Verdict::Allow }
    }

    fn reset(&mut self) {
        self.list.clear();
    }
}

impl Model for AllowList {
    const FAMILY: &str = "allow-list";
    const SCENARIOS: &[&str] =
        &["declassification", "laundering", "label-creep", "tool-poisoning", "memory-poisoning"];
}
