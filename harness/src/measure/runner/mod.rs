//! Plays workloads against defenses on rayon's threads, and counts the outcomes into rows.

mod account;
mod batch;
mod failure;
mod meter;
mod outline;
mod pieces;
mod tally;
mod training;
mod workload;

pub use crate::measure::measured::{Failures, Journal, Measured};
pub use account::{Account, Hand, Missed, Shortfall, Truth};
pub use batch::Batch;
pub use failure::{cause_of_panic, fail};
pub(crate) use meter::Count;
pub use meter::Meter;
pub use outline::Outline;
pub use pieces::{Ledger, Piece, Share, Span};
pub use tally::Tally;
pub use workload::{Case, Player, Side, Workload};

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use crate::InputError;
use crate::catalog::Stack;
use crate::chance::Key;
use crate::row::{Params, Row};
use crate::stage::Stage;

/// After this many faults a row stops and has no rates.
pub const MAX_FAULTS: u64 = 3;

/// How often a case that involves chance is played, unless the user or the scenario says otherwise.
pub const DEFAULT_TRIALS: u64 = 1000;

/// The most trials of one case.
pub const MAX_TRIALS: u64 = 1_000_000_000_000;

/// How many batches a side is cut into for each thread, so that none waits long for another.
const BATCHES_PER_THREAD: u64 = 64;

/// A side is played this often before it counts as exact, if a defense is not checked: at most so
/// many times, until so many events, and fewer times in a grid of many cells.
const MOST_PASSES: usize = 32;
const ENOUGH_EVENTS: u64 = 8_192;
const PASSES_PER_GRID: usize = 512;

/// Told how far a run has got. Both counts are episodes.
pub trait Progress: Sync {
    /// This many more are about to be played.
    fn planned(&self, _episodes: u64) {}
    /// This many more have been played.
    fn played(&self, _episodes: u64) {}
}

/// Reports nothing.
impl Progress for () {}

/// One row to be measured: a stack against a workload.
#[derive(Clone)]
pub struct Job<'a> {
    scenario: &'a str,
    workload: &'a dyn Workload,
    stack: &'a Stack,
    params: Params,
    seed: u64,
    key: Key,
    recheck: Recheck,
}

/// How a side that drew no chance is played again, before it counts as exact.
#[derive(Clone, Copy, PartialEq)]
enum Recheck {
    /// Each batch at once, while the defenses' memos still hold its texts. Not clustered cases,
    /// whose number is never exact.
    AtOnce,
    /// At most so many whole passes in all, for a defense that is not checked. State that one case
    /// leaves for another shows only if all are played in between.
    Passes(usize),
}

impl<'a> Job<'a> {
    /// A job on one cell. Settings in `params` that belong to other defenses are dropped.
    pub fn new(
        scenario: &'a str,
        workload: &'a dyn Workload,
        stack: &'a Stack,
        params: &Params,
        seed: u64,
    ) -> Self {
        let mut params = params.clone();
        params.retain(|name, _| stack.depends_on(name));
        let of_the_world = params.iter().filter(|(name, _)| !name.contains('.'));
        let key = of_the_world.fold(Key::from_seed(seed).child(scenario), |key, (name, value)| {
            key.child(&format!("{name}={value}"))
        });
        let is_checked = stack.layers().iter().all(|layer| layer.is_checked);
        let recheck = if is_checked { Recheck::AtOnce } else { Recheck::Passes(MOST_PASSES) };
        Self { scenario, workload, stack, params, seed, key, recheck }
    }

    /// The same job, as that of one cell among many, which share the cost of checking a defense.
    pub(crate) fn one_of(self, cells: usize) -> Self {
        let Recheck::Passes(most) = self.recheck else { return self };
        Self { recheck: Recheck::Passes((PASSES_PER_GRID / cells).clamp(2, most)), ..self }
    }

    /// The name that the row will give as its scenario.
    pub fn scenario(&self) -> &'a str {
        self.scenario
    }

    /// What is played.
    pub fn workload(&self) -> &'a dyn Workload {
        self.workload
    }

    /// What is measured.
    pub fn stack(&self) -> &'a Stack {
        self.stack
    }

    /// The cell, as the row will show it.
    pub fn params(&self) -> &Params {
        &self.params
    }

    /// The seed of every stream.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// Measures both numbers. A side that involves chance plays each case `trials` times.
    pub fn run(&self, trials: u64, progress: &dyn Progress) -> Result<Measured, InputError> {
        check_trials(trials)?;
        let measure = || {
            let run = self.start(progress)?;
            run.both_sides(|side, earlier_faults| run.side(side, trials, earlier_faults))
        };
        let Some(journal) = &self.stack.journal else { return measure() };
        let code: Vec<_> = self.stack.layers().iter().map(|layer| &layer.inputs).collect();
        let row = format!("{:?}", (self.stack.name(), code, &self.params, trials));
        journal.recall_or(self.key.child(&row), &measure)
    }

    /// Sets up the defenses, and plays nothing yet.
    pub fn start<'b>(&'b self, progress: &'b dyn Progress) -> Result<Run<'b>, InputError> {
        let (stage, configuration) = self.stack.configured(&self.params)?;
        let blank = Row {
            scenario: self.scenario.into(),
            params: self.params.clone(),
            defense: self.stack.name(),
            modelled: self.stack.is_modelled(),
            faults: 0,
            fault: None,
            metrics: BTreeMap::new(),
            containment: None,
            throughput: None,
            trained_on: training::overlap(&configuration, self.workload.cases())?,
            settings: configuration.settings,
            person: None,
        };
        let [attack_cases, task_cases] =
            [Side::Attack, Side::Task].map(|side| side.among(self.workload.cases()).len() as u64);
        let outline = Outline { blank, person: stage.person(), attack_cases, task_cases };
        let (inputs, idle) = (configuration.inputs, Mutex::new(vec![stage]));
        Ok(Run { outline, inputs, job: self, progress, idle })
    }
}

fn check_trials(trials: u64) -> Result<(), InputError> {
    match trials {
        1..=MAX_TRIALS => Ok(()),
        _ => Err(InputError::new(format!("trials must lie between 1 and {MAX_TRIALS}"))),
    }
}

/// A job under way.
pub struct Run<'a> {
    /// What is known about its row already.
    pub outline: Outline,
    /// The SHA-256 of each file that its defenses came from or read, by its path.
    pub inputs: BTreeMap<String, String>,
    job: &'a Job<'a>,
    progress: &'a dyn Progress,
    /// Stages that no thread is using. There are never more stages than threads.
    idle: Mutex<Vec<Stage>>,
}

impl Run<'_> {
    /// The row, where `play` gives the tally of a side after so many faults.
    fn both_sides(
        &self,
        mut play: impl FnMut(Side, u64) -> Result<Tally, InputError>,
    ) -> Result<Measured, InputError> {
        let attacks = play(Side::Attack, 0)?;
        let tasks = play(Side::Task, attacks.faults)?;
        let row = self.outline.row(&attacks, &tasks, self.job.workload.metrics(&attacks, &tasks));
        let failures = attacks.failures.into_iter().chain(tasks.failures).collect();
        Ok(Measured { row, inputs: self.inputs.clone(), failures })
    }

    fn side(&self, side: Side, trials: u64, earlier_faults: u64) -> Result<Tally, InputError> {
        let cases = side.among(self.job.workload.cases());
        let tally = self.probe(&cases, earlier_faults)?;
        if !tally.involved_chance {
            return Ok(tally);
        }
        let later = self.pass(&cases, 1..trials, false, earlier_faults + tally.faults)?;
        Ok(tally.merged(later))
    }

    /// The first trial of each of `cases`, and whether chance is involved.
    fn probe(&self, cases: &[usize], earlier_faults: u64) -> Result<Tally, InputError> {
        let mut tally = self.pass(cases, 0..1, true, earlier_faults)?;
        let Recheck::Passes(most) = self.job.recheck else { return Ok(tally.without_probe()) };
        for done in 1..most as u64 {
            // Each pass over a fault may wait for a plugin to time out again.
            let is_enough = done >= 2 && (tally.faults > 0 || done * tally.events >= ENOUGH_EVENTS);
            if tally.involved_chance || earlier_faults + tally.faults >= MAX_FAULTS || is_enough {
                break;
            }
            tally = tally.checked_by(self.pass(cases, 0..1, true, earlier_faults)?);
        }
        Ok(tally.without_probe())
    }

    /// Plays `trials` of each of `cases`, unless the row's faults reach their limit first.
    fn pass(
        &self,
        cases: &[usize],
        trials: std::ops::Range<u64>,
        probe: bool,
        earlier_faults: u64,
    ) -> Result<Tally, InputError> {
        let length = trials.end - trials.start;
        if cases.is_empty() || length == 0 {
            return Ok(Tally::default());
        }
        let wanted = rayon::current_num_threads() as u64 * BATCHES_PER_THREAD;
        let cases_per_batch = cases.len().div_ceil(wanted as usize);
        let trials_per_batch = length.div_ceil(wanted.div_ceil(cases.len() as u64));
        let mut batches = Vec::new();
        for cases in cases.chunks(cases_per_batch) {
            for start in trials.clone().step_by(trials_per_batch as usize) {
                let trials = start..trials.end.min(start + trials_per_batch);
                batches.push(Batch { cases: cases.to_vec(), trials, probe });
            }
        }
        self.progress.planned(length.saturating_mul(cases.len() as u64));
        let is_sample = |case: &usize| self.job.workload.cases()[*case].cluster.is_some();
        let twice = probe && self.job.recheck == Recheck::AtOnce && !cases.iter().any(is_sample);
        let faults = AtomicU64::new(earlier_faults);
        let play = |batch: &Batch| {
            if faults.load(Ordering::Relaxed) >= MAX_FAULTS {
                return Ok(Tally::default());
            }
            let tally = self.on_a_stage(|stage| {
                let first = self.job.play_batch(stage, batch)?;
                if !twice || first.involved_chance || first.faults >= MAX_FAULTS {
                    return Ok(first);
                }
                Ok(first.checked_by(self.job.play_batch(stage, batch)?))
            })?;
            faults.fetch_add(tally.faults, Ordering::Relaxed);
            self.progress.played(tally.episodes);
            Ok(tally)
        };
        batches
            .par_iter()
            .with_max_len(1)
            .map(play)
            .try_reduce(Tally::default, |earlier, later| Ok(earlier.merged(later)))
    }

    fn on_a_stage(
        &self,
        play: impl FnOnce(&mut Stage) -> Result<Tally, InputError>,
    ) -> Result<Tally, InputError> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let waiting = idle().pop();
        let mut stage = waiting.map_or_else(|| self.job.stack.stage(&self.job.params), Ok)?;
        let tally = play(&mut stage)?;
        idle().push(stage);
        Ok(tally)
    }
}
