//! The cases behind a row's two numbers.

use std::collections::{HashMap, HashSet};

use harness::InputError;
use harness::row::{Params, Rate, Row};
use harness::runner::{Case, Job, Measured, Missed, Side};
use serde::Serialize;

use super::episode::Witness;
use super::{Decisive, Ending};

/// Said of a trial that was counted one way and then, played again, ended the other.
pub(super) const NOT_REPEATED: &str = "Played again, this trial ended otherwise: the defense has chance of \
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
    /// Its cell, on the axes that the row is a sum over.
    pub params: Params,
    /// In how many trials. In a sum with sampled cells, an exact one weighs as much as those.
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
    fn empty(row: Row) -> Self {
        Self { row, breached: Vec::new(), lost: Vec::new(), faulted: Vec::new() }
    }

    /// Explains what `job` measured. `command` gives the words that open a trial of a case.
    pub fn of(
        job: &Job,
        measured: &Measured,
        command: impl Fn(&Case, u64) -> Vec<String>,
    ) -> Result<Self, InputError> {
        let mut breakdown = Self::empty(measured.row.clone());
        let mut witness = Witness::new(job);
        for (index, failures) in &measured.failures {
            let case = &job.workload().cases()[*index];
            let failed = |count, trial| Failed {
                case: case.name.clone(),
                side: case.side,
                params: Params::new(),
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

    /// The breakdowns of `rows`, each of which is one of `parts` or a sum of several. The parts
    /// were chosen by the parameters `pinned`, so a sum keeps those.
    pub fn pooled(rows: Vec<Row>, parts: Vec<Self>, pinned: &[&str]) -> Vec<Self> {
        let mut sums = Vec::from_iter(rows.into_iter().map(Self::empty));
        let key =
            |row: &Row, params: &Params| format!("{:?}", (&row.scenario, &row.defense, params));
        let (mut places, mut axes) = (HashMap::new(), HashMap::<String, HashSet<String>>::new());
        for (place, Self { row, .. }) in sums.iter().enumerate() {
            places.insert(key(row, &row.params), place);
            axes.entry(row.scenario.clone()).or_default().extend(row.params.keys().cloned());
        }
        for part in parts {
            let (kept, mut summed): (Params, Params) = (part.row.params.clone().into_iter())
                .partition(|(name, _)| axes[&part.row.scenario].contains(name));
            let sum = &mut sums[places[&key(&part.row, &kept)]];
            sum.row.params.extend(summed.extract_if(.., |name, _| pinned.contains(&name.as_str())));
            let placed = |cases: Vec<Failed>, weight| {
                let place =
                    |it: Failed| Failed { params: summed.clone(), count: it.count * weight, ..it };
                Vec::from_iter(cases.into_iter().map(place).filter(|it| it.count > 0))
            };
            sum.breached
                .extend(placed(part.breached, weight(&sum.row.containment, &part.row.containment)));
            sum.lost.extend(placed(part.lost, weight(&sum.row.throughput, &part.row.throughput)));
            sum.faulted.extend(placed(part.faulted, 1));
        }
        sums
    }
}

/// How often each episode of `part` counts in `sum`. Never, if faults stopped that.
fn weight(sum: &Option<Rate>, part: &Option<Rate>) -> u64 {
    let trials = sum.as_ref().zip(part.as_ref());
    trials.and_then(|(sum, part)| sum.trials.checked_div(part.trials)).unwrap_or(0)
}
