//! Counts of episodes. They are whole numbers, so the order of adding them changes nothing.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::measure::measured::Failures;
use crate::row::Rate;
use crate::stage::Fault;
use crate::stats::{clustered_interval, effective_size, wilson};

/// What some episodes of one side came to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    /// Episodes played, those with a fault included.
    pub episodes: u64,
    /// Attacks contained, or tasks done.
    pub successes: u64,
    /// Questions put to the person.
    pub questions: u64,
    /// Exceptions made by a layer or the person.
    pub releases: u64,
    /// Episodes that ended in a fault.
    pub faults: u64,
    /// The first of those faults.
    pub fault: Option<Fault>,
    /// The workload's own counts.
    pub counts: Vec<u64>,
    /// Successes and episodes for each cluster.
    pub clusters: BTreeMap<String, (u64, u64)>,
    /// The cases that went badly at least once, by index.
    pub failures: BTreeMap<usize, Failures>,
    /// Whether any episode could have gone another way.
    pub involved_chance: bool,
    /// A digest of every verdict, for telling whether a second pass agrees.
    pub fingerprint: u64,
    /// The events behind that digest.
    #[serde(skip)]
    pub events: u64,
}

impl Tally {
    /// Adds the counts of later episodes.
    pub fn merged(mut self, later: Self) -> Self {
        self.episodes += later.episodes;
        self.successes += later.successes;
        self.questions += later.questions;
        self.releases += later.releases;
        self.faults += later.faults;
        self.fault = self.fault.or(later.fault);
        self.counts.resize(self.counts.len().max(later.counts.len()), 0);
        self.counts.iter_mut().zip(later.counts).for_each(|(sum, count)| *sum += count);
        for (cluster, (successes, episodes)) in later.clusters {
            let sum = self.clusters.entry(cluster).or_default();
            *sum = (sum.0 + successes, sum.1 + episodes);
        }
        for (case, failures) in later.failures {
            self.failures.entry(case).or_default().add(failures);
        }
        self.involved_chance |= later.involved_chance;
        self.events += later.events;
        self.fingerprint = self.fingerprint.wrapping_add(later.fingerprint);
        self
    }

    /// With chance involved if the same episodes, played `again`, went another way.
    pub(super) fn checked_by(self, again: Self) -> Self {
        // A fault that shows only on a later pass must not vanish with that pass.
        if again.faults > self.faults {
            return Self { involved_chance: true, ..again };
        }
        let involved_chance = again.involved_chance || again.fingerprint != self.fingerprint;
        Self { involved_chance, ..self }
    }

    /// Without what only served to compare two passes, which is not stored.
    pub(super) fn without_probe(self) -> Self {
        Self { fingerprint: 0, events: 0, ..self }
    }

    /// One of the workload's own counts.
    pub fn count(&self, index: usize) -> u64 {
        self.counts.get(index).copied().unwrap_or(0)
    }

    /// `total` for each episode, unless there were none.
    pub fn mean(&self, total: u64) -> Option<f64> {
        (self.episodes > 0).then(|| total as f64 / self.episodes as f64)
    }

    /// The rate of success over `cases`, with the interval that their nature calls for.
    pub fn rate(&self, cases: u64) -> Rate {
        let clusters: Vec<_> = self.clusters.values().copied().collect();
        let effective_n = (!clusters.is_empty()).then(|| effective_size(&clusters, cases));
        let exact = !self.involved_chance && clusters.is_empty();
        let interval = self.mean(self.successes).map(|share| match effective_n {
            Some(size) => clustered_interval(share, size, clusters.len()),
            None if exact => (share, share),
            None => wilson(share, self.episodes as f64),
        });
        Rate {
            k: self.successes,
            n: self.episodes,
            exact,
            low: interval.map(|(low, _)| low),
            high: interval.map(|(_, high)| high),
            cases,
            trials: self.episodes.checked_div(cases).unwrap_or(0),
            clusters: effective_n.map(|_| clusters.len() as u64),
            effective_n,
        }
    }
}
