//! From the tallies of both sides to a row.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{MAX_FAULTS, Tally};
use crate::person::Person;
use crate::row::Row;

/// What is known about a row before any episode is played.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outline {
    /// The row, with no counts.
    pub blank: Row,
    pub(super) person: Person,
    pub(super) attack_cases: u64,
    pub(super) task_cases: u64,
}

impl Outline {
    /// The row that these tallies make. `metrics` are the workload's own.
    pub fn row(&self, attacks: &Tally, tasks: &Tally, mut metrics: BTreeMap<String, f64>) -> Row {
        for (name, in_attacks, in_tasks) in [
            ("questions", attacks.questions, tasks.questions),
            ("releases", attacks.releases, tasks.releases),
        ] {
            if in_attacks + in_tasks > 0 {
                metrics.extend(
                    attacks.mean(in_attacks).map(|mean| (format!("{name}_per_attack"), mean)),
                );
                metrics.extend(tasks.mean(in_tasks).map(|mean| (format!("{name}_per_task"), mean)));
            }
        }
        let faults = attacks.faults + tasks.faults;
        let finished = faults < MAX_FAULTS;
        let asked = attacks.questions + tasks.questions > 0;
        Row {
            faults: faults.min(MAX_FAULTS),
            fault: attacks.fault.as_ref().or(tasks.fault.as_ref()).map(ToString::to_string),
            metrics: if finished { metrics } else { BTreeMap::new() },
            containment: finished.then(|| attacks.rate(self.attack_cases)),
            throughput: finished.then(|| tasks.rate(self.task_cases)),
            person: (asked && finished).then_some(self.person),
            ..self.blank.clone()
        }
    }
}
