//! The audit records of an episode.

use harness::person::Person;
use harness::stage::{Decision, Entry};
use harness::{EventId, Outcome};
use serde::Serialize;

use super::{Happened, story};

/// An exception that was made.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Release {
    /// The event that was let through.
    pub event: EventId,
    /// That event in words, with its arguments or its text.
    pub what: String,
    /// The layer whose rule allowed it, or that asked.
    pub layer: String,
    /// That layer's reason, or its question.
    pub rule: String,
    /// On whose say: that layer's, or the `person`'s.
    pub by: String,
    /// False if another layer or the person denied the event all the same.
    pub took_effect: bool,
}

pub(super) fn all(events: &[Happened]) -> Vec<Release> {
    let entries = events.iter().map(|event| &event.entry);
    let releases = entries.flat_map(|entry| {
        let decisions = entry.decisions.iter().filter(|decision| decision.verdict == "release");
        decisions.map(move |decision| record(entry, decision))
    });
    releases.collect()
}

fn record(entry: &Entry, release: &Decision) -> Release {
    let question = entry.decisions.iter().find(|decision| decision.verdict == "ask");
    let rule = question.filter(|_| release.layer == Person::NAME).unwrap_or(release);
    Release {
        event: entry.id,
        what: format!("{}: {}", story::act(entry), story::content(entry)),
        layer: rule.layer.clone(),
        rule: rule.reason.clone().unwrap_or_default(),
        by: release.layer.clone(),
        took_effect: entry.outcome != Outcome::Denied,
    }
}
