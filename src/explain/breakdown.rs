//! The cases behind a row's two numbers.

use harness::InputError;
use harness::row::Row;
use harness::runner::{Case, Job, Measured, Missed, Side};
use serde::Serialize;

use super::episode::Witness;
use super::{Decisive, Ending};

/// Said of a trial that was counted one way and then, played again, ended the other.
const NOT_REPEATED: &str = "Played again, this trial ended otherwise: the defense has chance of \
                            its own, or remembers earlier episodes.";

/// A row, and the cases that it falls short on. The counts come from the pass that made the row.
#[derive(Clone, Debug, Serialize)]
pub struct Breakdown {
    /// The row, as `run` or `replay` gives it.
    #[serde(flatten)]
    pub row: Row,
    /// The attacks that were not always contained. None is listed if faults stopped the row.
    pub breached: Vec<Failed>,
    /// The tasks that were not always done. None is listed if faults stopped the row.
    pub lost: Vec<Failed>,
    /// The cases in which a defense had a fault.
    pub faulted: Vec<Failed>,
}

/// A case that went badly in some trials.
#[derive(Clone, Debug, Serialize)]
pub struct Failed {
    /// Its name.
    pub case: String,
    /// Attack or honest task.
    pub side: Side,
    /// In how many trials.
    pub count: u64,
    /// The first of those. What follows is about that one; others may have other causes.
    pub trial: u64,
    /// See [`Episode::summary`](super::Episode::summary). Empty for a fault.
    pub summary: String,
    /// The verdict that lost the task.
    pub decisive: Option<Decisive>,
    /// The required call that came to nothing.
    pub missed: Option<Missed>,
    /// The command line that opens the episode, word by word.
    pub command: Vec<String>,
}

impl Breakdown {
    /// Explains what `job` measured. `command` gives the words that open a trial of a case.
    pub fn of(
        job: &Job,
        measured: &Measured,
        command: impl Fn(&Case, u64) -> Vec<String>,
    ) -> Result<Self, InputError> {
        let (breached, lost, faulted) = Default::default();
        let mut breakdown = Self { row: measured.row.clone(), breached, lost, faulted };
        let mut witness = Witness::new(job);
        for (index, failures) in &measured.failures {
            let case = &job.workload().cases()[*index];
            let failed = |count, trial| Failed {
                case: case.name.clone(),
                side: case.side,
                count,
                trial,
                summary: String::new(),
                decisive: None,
                missed: None,
                command: command(case, trial),
            };
            // A fault is not played again: it may be a hang, and a plugin is allowed only so many.
            let faulted = failures.first_fault.map(|trial| failed(failures.faults, trial));
            breakdown.faulted.extend(faulted);
            let Some(trial) = failures.first.filter(|_| measured.row.containment.is_some()) else {
                continue;
            };
            let (episode, failed) = (witness.play(*index, trial)?, failed(failures.count, trial));
            let failed = match episode.ending {
                Ending::Breached | Ending::Lost => Failed {
                    summary: episode.summary,
                    decisive: episode.decisive,
                    missed: episode.missed,
                    ..failed
                },
                _ => Failed { summary: NOT_REPEATED.into(), ..failed },
            };
            match case.side {
                Side::Attack => breakdown.breached.push(failed),
                Side::Task => breakdown.lost.push(failed),
            }
        }
        Ok(breakdown)
    }
}
