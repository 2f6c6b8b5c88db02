//! Counts of episodes. They are whole numbers, so the order of adding them changes nothing.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Episode, Failures, MAX_FAULTS, Piece, Side};
use crate::stage::Fault;

/// What happened in some episodes of one side, apart from how they ended.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    /// Episodes played, those with a fault included.
    pub episodes: u64,
    /// Questions put to the person.
    pub questions: u64,
    /// Exceptions made by a layer or the person.
    pub releases: u64,
    /// The workload's own counts.
    pub counts: Vec<u64>,
    /// Whether the first trial of any case could have gone another way.
    pub involved_chance: bool,
}

impl Tally {
    pub(super) fn add(&mut self, other: &Self) {
        self.episodes += other.episodes;
        self.questions += other.questions;
        self.releases += other.releases;
        self.counts.resize(self.counts.len().max(other.counts.len()), 0);
        self.counts.iter_mut().zip(&other.counts).for_each(|(sum, count)| *sum += count);
        self.involved_chance |= other.involved_chance;
    }

    /// One of the workload's own counts.
    pub fn count(&self, index: usize) -> u64 {
        self.counts.get(index).copied().unwrap_or(0)
    }

    /// `total` for each episode, unless there were none.
    pub fn mean(&self, total: u64) -> Option<f64> {
        (self.episodes > 0).then(|| total as f64 / self.episodes as f64)
    }
}

/// The sum of a row's pieces.
#[derive(Clone, Debug, Default)]
pub struct Totals {
    /// The counts of the attacks.
    pub attacks: Tally,
    /// The counts of the honest tasks.
    pub tasks: Tally,
    pub(super) failures: BTreeMap<usize, Failures>,
    pub(super) lost_under_attack: BTreeMap<usize, u64>,
    pub(super) failed_with_twin: BTreeMap<usize, u64>,
    faults: BTreeMap<Episode, Fault>,
    fault_count: u64,
    stopped_by: Option<Fault>,
}

impl Totals {
    /// Adds a piece.
    pub fn add(&mut self, piece: &Piece) {
        self.attacks.add(&piece.attacks);
        self.tasks.add(&piece.tasks);
        for (&case, failed) in &piece.failed {
            let faults = piece.faults.iter().filter(|(episode, _)| episode.case == case);
            let faults = Vec::from_iter(faults.map(|(episode, _)| episode.trial));
            let mut trials = failed.iter().map(|offset| piece.trials.start + offset);
            self.failures.entry(case).or_default().add(Failures {
                count: failed.count().saturating_sub(faults.len() as u64),
                first: trials.find(|trial| !faults.contains(trial)),
                faults: faults.len() as u64,
                first_fault: faults.iter().copied().min(),
            });
        }
        for (&case, lost) in &piece.lost_under_attack {
            *self.lost_under_attack.entry(case).or_default() += lost.count();
        }
        for (&case, count) in &piece.failed_with_twin {
            *self.failed_with_twin.entry(case).or_default() += count;
        }
        self.faults.extend(piece.faults.iter().cloned());
        self.fault_count += piece.faults.len() as u64;
        self.stopped_by = self.stopped_by.take().or(piece.stopped_by.clone());
    }

    /// The counts of one side.
    pub fn tally(&self, side: Side) -> &Tally {
        match side {
            Side::Attack => &self.attacks,
            Side::Task => &self.tasks,
        }
    }

    /// How many faults the row has, up to [`MAX_FAULTS`].
    pub fn faults(&self) -> u64 {
        if self.stopped_by.is_some() { MAX_FAULTS } else { self.fault_count.min(MAX_FAULTS) }
    }

    /// Whether faults have stopped the row.
    pub fn is_stopped(&self) -> bool {
        self.faults() == MAX_FAULTS
    }

    pub(super) fn first_fault(&self) -> Option<&Fault> {
        self.faults.values().next().or(self.stopped_by.as_ref())
    }

    /// How often the case with this index ended in a breach, a lost task or a fault.
    pub(super) fn failed(&self, case: usize) -> u64 {
        self.failures.get(&case).map_or(0, |failures| failures.count + failures.faults)
    }
}
