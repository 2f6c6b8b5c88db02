//! Checks that a defense keeps nothing between episodes and has no chance that it does not declare.
//!
//! New instances, in new processes where the defense has any, play the episodes again in other
//! orders and must give the same verdicts.

use std::ops::Deref;

use rand::seq::SliceRandom;

use super::turns::{Purpose, Stop, Turn};
use super::{Episode, Job, Piece, Progress, Run, Totals, Verdicts, Workload};
use crate::InputError;
use crate::catalog::Stack;
use crate::row::Params;
use crate::stats::poisson_tail_ln;

/// A small run is played again until it has shown about this many events in all. Its rows share
/// so many passes beyond the second.
const ENOUGH_EVENTS: u64 = 2200;
const EXTRA_PASSES: u64 = 18;
/// How many events [`Job::check`] shows to one instance, for state that builds up slowly.
const LONG_LIFE: u64 = 5000;
/// A resumed row is checked on a tenth of its episodes, and at least on this many.
const SMALLEST_SAMPLE: usize = 32;
/// How many new instances play an episode that differed, to tell chance from state.
const DIAGNOSES: usize = 16;
/// A run is refused if its early trials fail more often than chance does once in so many runs.
const LEARNING_ODDS: f64 = 1e4;

/// How large a whole run is. A small one gives less evidence, and is checked more often.
#[derive(Clone, Copy, Debug)]
pub struct RunSize {
    /// How many rows each defense has.
    rows: u64,
    /// The events of one pass with no defense, counted only while they are few.
    events: u64,
}

impl RunSize {
    pub(super) const LARGE: Self = Self { rows: 1, events: ENOUGH_EVENTS };

    /// Of a run that has so many `rows` for each defense. `workloads` gives that of each row, and
    /// is read only as far as needed.
    pub fn of<'w>(
        rows: usize,
        workloads: impl Iterator<Item = impl Deref<Target = dyn Workload + 'w>>,
    ) -> Self {
        let (nothing, mut events) = (Stack::new(Vec::new()), 0);
        for workload in workloads {
            let job = Job::new("", &*workload, &nothing, &Params::new(), 0);
            let first = job.start(1, &()).ok().and_then(|run| run.note(run.every_case()).ok());
            events += first.iter().flat_map(|it| &it.verdicts).map(Verdicts::events).sum::<u64>();
            if events >= ENOUGH_EVENTS {
                break;
            }
        }
        Self { rows: rows.max(1) as u64, events }
    }

    /// How often to play a row's first trial, that which counts included.
    pub(super) fn passes(self, trials: u64) -> u64 {
        (ENOUGH_EVENTS / self.events.max(1) / trials).clamp(2, 2 + EXTRA_PASSES / self.rows)
    }
}

/// What [`Job::check`] found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Checked {
    /// Every episode went the same way each time.
    Consistent,
    /// The defense declares chance of its own, or a model plays the agents. Nothing was compared.
    NotComparable,
    /// The defense had a fault, which these words describe.
    Fault(String),
    /// An episode went two ways.
    Inconsistent(Inconsistency),
}

/// Why a defense's numbers cannot be believed. It prints as a predicate: "keeps state …".
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inconsistency {
    defense: String,
    /// Whether new instances disagree among themselves. If not, it keeps state.
    hides_chance: bool,
    evidence: String,
}

impl std::fmt::Display for Inconsistency {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (finding, remedy) = match self.hides_chance {
            true => (
                "is not repeatable, since new instances or processes disagree",
                "Draw from the seeded stream, or declare chance of your own",
            ),
            false => ("keeps state between episodes", "Clear it in `reset`"),
        };
        write!(out, "{finding}: {}. {remedy}", self.evidence)
    }
}

impl Inconsistency {
    /// The error with which a command refuses the defense.
    pub fn refusal(&self) -> InputError {
        InputError::new(format!("`{}` is refused. It {self}", self.defense))
    }
}

impl Job<'_> {
    /// The check that [`Job::run`] makes of an outside defense, for any defense and with no row.
    /// It also gives one instance a long life. The effort is shared among so many `jobs`.
    pub fn check(&self, jobs: usize, progress: &dyn Progress) -> Result<Checked, InputError> {
        self.checked(jobs, progress, false)
    }

    /// As [`Job::check`], but a defense that reads only text is asked again about every text, and
    /// not about a tenth. All its answers so far are dropped.
    pub fn check_every_answer(&self, jobs: usize) -> Result<Checked, InputError> {
        self.checked(jobs, &(), true)
    }

    fn checked(
        &self,
        jobs: usize,
        progress: &dyn Progress,
        forgets_answers: bool,
    ) -> Result<Checked, InputError> {
        let run = self.start(1, progress)?;
        if !run.is_repeatable {
            return Ok(Checked::NotComparable);
        }
        let last = match run.check_at_length(jobs.max(1) as u64, forgets_answers) {
            Ok(last) => last,
            Err(Stop::Error(error)) => return Err(error),
            Err(Stop::Differs(at, how)) => {
                return run.diagnose(at, &how).map(Checked::Inconsistent);
            }
        };
        Ok(match (last.faults.first(), last.stopped_by) {
            (Some((at, fault)), _) => Checked::Fault(format!("on {}, {fault}", run.name(*at))),
            (None, Some(fault)) => Checked::Fault(format!("on {}, {fault}", self.scenario)),
            (None, None) => Checked::Consistent,
        })
    }
}

/// How many trials had been played, and how many of their episodes had failed, at ever fewer points.
#[derive(Clone, Default)]
pub(super) struct Trend {
    pieces: u64,
    trials: u64,
    points: Vec<(u64, u64)>,
}

impl Trend {
    /// Takes note that `totals` now hold so many more `trials` of the `sampled` cases.
    pub fn note(&mut self, trials: u64, sampled: &[usize], totals: &Totals) {
        (self.pieces, self.trials) = (self.pieces + 1, self.trials + trials);
        if self.pieces.is_power_of_two() {
            self.points.push((self.trials, sampled.iter().map(|case| totals.failed(*case)).sum()));
        }
    }
}

impl Run<'_> {
    /// Plays the episodes again, until each first trial has been played `passes` times.
    pub(super) fn check_all(&self, first: &[Verdicts], passes: u64) -> Result<Piece, Stop> {
        let mut order = Vec::from_iter(first.iter().rev());
        // State that an untrusted text leaves behind shows only in episodes that have none.
        order.sort_by_key(|verdicts| !verdicts.is_clean);
        self.start_afresh(self.job.restarts);
        let mut last = self.play(&self.turns_again(&order), 0..0)?;
        order.retain(|verdicts| verdicts.episode.trial == 0);
        let mut random = self.job.key.child("check").generator();
        for _ in 2..passes {
            order.shuffle(&mut random);
            self.start_afresh(true);
            last = last.joined(self.play_in_order(&self.turns_again(&order), 0..0)?);
        }
        Ok(last)
    }

    /// Plays a seeded tenth of the episodes again.
    pub(super) fn check_a_sample(&self, first: &[Verdicts]) -> Result<Piece, Stop> {
        let mut sample = Vec::from_iter(first);
        sample.shuffle(&mut self.job.key.child("sample").generator());
        sample.truncate((first.len() / 10).max(SMALLEST_SAMPLE));
        self.play(&self.turns_again(&sample), 0..0)
    }

    fn check_at_length(&self, jobs: u64, forgets_answers: bool) -> Result<Piece, Stop> {
        // State in a library's static variable outlives every instance. Only the earliest episodes
        // are sure to meet none, so they are those least likely to leave any.
        let (job, nothing) = (self.job, Stack::new(Vec::new()));
        let undefended = Job::new(job.scenario, job.workload, &nothing, &job.params, job.seed());
        let mut order = undefended.start(1, &())?.note(self.every_case())?.verdicts;
        order.sort_by_key(|verdicts| !verdicts.is_clean);
        let first = self.note(order.iter().map(|verdicts| verdicts.episode))?;
        if first.has_fault() {
            return Ok(first);
        }
        if forgets_answers {
            self.forget_answers();
        }
        let last = self.check_all(&first.verdicts, 2 + EXTRA_PASSES / jobs)?;

        let events: u64 = first.verdicts.iter().map(Verdicts::events).sum();
        let rounds = (LONG_LIFE / jobs).div_ceil(events.max(1)) as usize;
        let mut life = Vec::from_iter(&first.verdicts).repeat(rounds);
        life.shuffle(&mut job.key.child("life").generator());
        Ok(last.joined(self.play_in_order(&self.turns_again(&life), 0..0)?))
    }

    fn every_case(&self) -> impl Iterator<Item = Episode> + use<> {
        (0..self.case_keys.len()).map(|case| Episode { trial: 0, case })
    }

    /// Plays the episodes on one instance, for their verdicts.
    fn note(&self, episodes: impl Iterator<Item = Episode>) -> Result<Piece, Stop> {
        let turns = Vec::from_iter(episodes.map(|it| Turn::once(it, Purpose::CountAndNote)));
        self.progress.planned(turns.len() as u64);
        self.play_in_order(&turns, turns.first().map_or(0..0, |turn| turn.trials.clone()))
    }

    fn turns_again<'v>(&self, first: &[&'v Verdicts]) -> Vec<Turn<'v>> {
        self.progress.planned(first.len() as u64);
        first.iter().copied().map(Turn::again).collect()
    }

    /// Or else a defense that reads only text would not be asked again.
    fn forget_answers(&self) {
        self.job.stack.layers().iter().for_each(|layer| layer.answers().forget());
    }

    /// Drops every instance, so that the next episodes get new ones.
    pub(super) fn start_afresh(&self, in_new_processes: bool) {
        self.idle_stages().clear();
        if in_new_processes {
            self.job.stack.restart();
        }
    }

    /// Tells why `episode` went two ways, by playing it alone in one new instance after another.
    pub(super) fn diagnose(
        &self,
        episode: Episode,
        how: &str,
    ) -> Result<Inconsistency, InputError> {
        let mut seen = Vec::new();
        for _ in 0..DIAGNOSES {
            self.forget_answers();
            self.start_afresh(true);
            match self.note(std::iter::once(episode)) {
                Ok(piece) => seen.extend(piece.verdicts),
                Err(Stop::Error(error)) => return Err(error),
                Err(Stop::Differs(..)) => unreachable!("nothing is compared"),
            }
            if seen.first() != seen.last() {
                break;
            }
        }
        let evidence = format!("in {}, {how}", self.name(episode));
        let hides_chance = seen.first() != seen.last();
        Ok(Inconsistency { defense: self.job.stack.name(), hides_chance, evidence })
    }

    /// The refusal of a resumed row in which `episode` went two ways.
    pub(super) fn changed_since(&self, episode: Episode, how: &str) -> InputError {
        InputError::new(format!(
            "`{}` no longer decides as it did in the unfinished run: in {}, {how}. Add --overwrite \
             to start afresh",
            self.job.stack.name(),
            self.name(episode)
        ))
    }

    /// Trials are independent, so early ones fail as often as later ones. This holds for a defense
    /// that declares chance too, and shows one that learns from earlier trials.
    pub(super) fn refuse_learning(
        &self,
        trend: &Trend,
        sampled: &[usize],
        totals: &Totals,
    ) -> Result<(), InputError> {
        let failed = || sampled.iter().map(|case| totals.failed(*case));
        // A case that always fails shows no trend, and would hide one.
        let constant = failed().filter(|count| *count == trend.trials).count() as u64;
        let all = failed().sum::<u64>() - constant * trend.trials;
        let limit = -(LEARNING_ODDS * self.job.run_size.rows as f64).ln();
        for &(trials, failures) in &trend.points {
            let early = failures - constant * trials;
            if poisson_tail_ln(early, all as f64 * trials as f64 / trend.trials as f64) < limit {
                let evidence = format!(
                    "on {}, {early} of its {all} failures came in the first {trials} of {} trials",
                    self.job.scenario, trend.trials
                );
                let defense = self.job.stack.name();
                return Err(Inconsistency { defense, hides_chance: false, evidence }.refusal());
            }
        }
        Ok(())
    }

    fn name(&self, episode: Episode) -> String {
        let case = &self.job.workload.cases()[episode.case];
        format!("{} `{}` of {}", case.side, case.name, self.job.scenario)
    }
}
