//! A finished row, as the runner gives it and a journal keeps it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::InputError;
use crate::chance::Key;
use crate::row::Row;

/// A row, and the files that its defenses read.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Measured {
    /// The row.
    pub row: Row,
    /// The SHA-256 of each file, by its path.
    pub inputs: BTreeMap<String, String>,
    /// The attacks breached, the tasks lost and the faults, by the index of the case.
    pub failures: Vec<(usize, Failures)>,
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
    pub(crate) fn add(&mut self, later: Self) {
        self.count += later.count;
        self.first = self.first.or(later.first);
        self.faults += later.faults;
        self.first_fault = self.first_fault.or(later.first_fault);
    }
}

/// Keeps finished rows, so that a command that is started again need not play them again.
pub trait Journal: Send + Sync {
    /// The row kept under `key`, or else what `measure` gives, which is then kept.
    fn recall_or(
        &self,
        key: Key,
        measure: &dyn Fn() -> Result<Measured, InputError>,
    ) -> Result<Measured, InputError>;
}
