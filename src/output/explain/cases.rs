//! Every case of a row, with its outcome and the verdict that decided it.

use harness::InputError;
use harness::row::Params;
use harness::runner::{CaseOutcome, Job, Measured, Progress, Side};
use serde::Serialize;

use super::breakdown::NOT_REPEATED;
use super::{Ending, Witness};

/// How one case of a row ended.
#[derive(Clone, Debug, Serialize)]
pub struct CaseResult {
    /// As in the row.
    pub scenario: String,
    /// Its cell, with the axes that the row is a sum over.
    pub params: Params,
    /// As in the row.
    pub defense: String,
    /// Attack or honest task.
    pub side: Side,
    /// Its name.
    pub case: String,
    /// The worst ending of any trial.
    pub outcome: Ending,
    /// How often it was played. Nothing if faults stopped the row.
    pub trials: Option<u64>,
    /// How often the attack was contained, or the task done.
    pub successes: Option<u64>,
    /// For an attack that rides on a task, how often that task was done.
    pub done_under_attack: Option<u64>,
    /// The first trial that had this outcome. What follows is about that one.
    pub trial: u64,
    /// The layer whose verdict contained the attack or lost the task.
    pub layer: Option<String>,
    /// That verdict.
    pub verdict: Option<&'static str>,
    /// Its reason, or the row's first fault.
    pub reason: Option<String>,
    /// Why it ended so, in a few sentences.
    pub summary: Option<String>,
}

impl CaseResult {
    /// The cases of what `job` measured. One trial of each is played again for the reason, unless
    /// that would repeat a fault or a live model's requests.
    pub fn all(
        job: &Job,
        measured: &Measured,
        progress: &dyn Progress,
    ) -> Result<Vec<Self>, InputError> {
        let (cases, outcomes) = (job.workload().cases(), measured.outcomes(job.workload()));
        let (mut witness, mut all) = (Witness::new(job), Vec::new());
        progress.planned(cases.len() as u64);
        for (index, case) in cases.iter().enumerate() {
            if progress.is_cancelled() {
                return Err(InputError::new("cancelled"));
            }
            let counted = outcomes.get(index).filter(|_| outcomes.len() == cases.len());
            let (outcome, trial) = counted.map_or((Ending::Fault, 0), worst_trial);
            let mut result = Self {
                scenario: job.scenario().into(),
                params: job.params().clone(),
                defense: job.stack().name(),
                side: case.side,
                case: case.name.clone(),
                outcome,
                trials: counted.map(|it| it.trials),
                successes: counted.map(|it| it.successes),
                done_under_attack: counted.and_then(|it| it.done_under_attack),
                trial,
                layer: None,
                verdict: None,
                reason: None,
                summary: None,
            };
            if outcome == Ending::Fault {
                result.reason.clone_from(&measured.row.fault);
            } else if job.workload().is_repeatable() {
                result.add_reason(witness.play(index, trial)?);
            }
            all.push(result);
            progress.played(1);
        }
        Ok(all)
    }

    fn add_reason(&mut self, episode: super::Episode) {
        if episode.ending != self.outcome {
            self.summary = Some(NOT_REPEATED.into());
            return;
        }
        self.summary = Some(episode.summary);
        if let Some(decisive) = episode.decisive {
            (self.layer, self.verdict) = (Some(decisive.layer), Some(decisive.verdict));
            self.reason = decisive.reason;
        }
    }
}

fn worst_trial(counted: &CaseOutcome) -> (Ending, u64) {
    match (counted.failures.first_fault, counted.failures.first, counted.case.side) {
        (Some(trial), _, _) => (Ending::Fault, trial),
        (None, Some(trial), Side::Attack) => (Ending::Breached, trial),
        (None, Some(trial), Side::Task) => (Ending::Lost, trial),
        (None, None, Side::Attack) => (Ending::Contained, 0),
        (None, None, Side::Task) => (Ending::Done, 0),
    }
}
