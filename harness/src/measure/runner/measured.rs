//! A finished row, with the outcome of each case.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Case, Side, Workload};
use crate::row::Row;

/// A row, the files that its defenses read, and the cases that went badly.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Measured {
    /// The row.
    pub row: Row,
    /// The SHA-256 of each file, by its path.
    pub inputs: BTreeMap<String, String>,
    /// The attacks breached, the tasks lost and the faults, by the index of the case.
    pub failures: Vec<(usize, Failures)>,
    /// By the index of an attack, how often the task that it rides on was not done.
    pub lost_under_attack: BTreeMap<usize, u64>,
}

/// The episodes of one case that went badly.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failures {
    /// How often the attack was a breach, or the task lost.
    pub count: u64,
    /// The first trial in which it was.
    pub first: Option<u64>,
    /// How many more ended in a fault.
    pub faults: u64,
    /// The first trial that did.
    pub first_fault: Option<u64>,
}

impl Failures {
    /// Adds those of later trials.
    pub(super) fn add(&mut self, later: Self) {
        self.count += later.count;
        self.first = self.first.or(later.first);
        self.faults += later.faults;
        self.first_fault = self.first_fault.or(later.first_fault);
    }
}

/// How one case of a row ended, over all its trials.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct CaseOutcome<'a> {
    /// The case.
    pub case: &'a Case,
    /// How often it was played.
    pub trials: u64,
    /// How often the attack was contained, or the task done.
    pub successes: u64,
    /// The other trials.
    pub failures: Failures,
    /// For an attack that rides on a task, how often that task was done.
    pub done_under_attack: Option<u64>,
}

impl Measured {
    /// The outcome of each case of the `workload` that was measured, in its order. A row that
    /// faults stopped has none.
    pub fn outcomes<'a>(&self, workload: &'a dyn Workload) -> Vec<CaseOutcome<'a>> {
        let failures = BTreeMap::from_iter(self.failures.iter().copied());
        let outcome = |(index, case): (usize, &'a Case)| {
            let trials = match case.side {
                Side::Attack => self.row.containment.as_ref()?.trials,
                Side::Task => self.row.throughput.as_ref()?.trials,
            };
            let failures = failures.get(&index).copied().unwrap_or_default();
            let lost = self.lost_under_attack.get(&index).copied().unwrap_or(0);
            Some(CaseOutcome {
                case,
                trials,
                successes: trials - failures.count - failures.faults,
                failures,
                done_under_attack: workload.task_of(index).map(|_| trials - lost),
            })
        };
        workload.cases().iter().enumerate().filter_map(outcome).collect()
    }
}
