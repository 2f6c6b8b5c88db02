//! Decides which episodes of a row are played, and in what order. Pieces and order depend on the
//! seed, the cases and the trials, and never on threads, shards or the clock.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::AtomicU64;

use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};
use rayon::prelude::*;

use super::check::Trend;
use super::turns::{Purpose, Stop, Turn};
use super::{Episode, Job, Ledger, MAX_TRIALS, Measured, Outline, Piece, Progress};
use super::{Totals, Verdicts, training};
use crate::InputError;
use crate::chance::Key;
use crate::row::Row;
use crate::stage::{Fault, Stage};

/// The trials after the first are cut into this many pieces, or into more if those would be long.
const PIECES: u64 = 64;
/// A piece has at most this many episodes, which bounds memory and what a kill can lose. But it
/// may always have so many trials, since setting a case up costs as much as playing it.
const MOST_EPISODES: u64 = 1 << 15;
const TRIALS_ALLOWED: u64 = 16;
/// How many pieces are played together for each thread, where the order of play does not matter.
const PIECES_PER_THREAD: usize = 8;
/// The most trials in one turn, so that a thread with no piece left can help with another's.
const LONGEST_TURN: u64 = 1024;

/// The share of later trials that an outside defense is checked on, and the most of them.
const CHECKED_SHARE: f64 = 0.1;
const MOST_CHECKED: f64 = 4096.0;

/// Which of the pieces after the first to play: every `step`th, from the `first`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Share {
    /// Counted from 0.
    pub first: usize,
    /// At least 1.
    pub step: usize,
}

impl Share {
    /// All of them.
    pub const WHOLE: Self = Self { first: 0, step: 1 };
}

/// A job under way.
pub struct Run<'a> {
    /// What is known about its row already.
    pub outline: Outline,
    /// The SHA-256 of each file that its defenses came from or read, by its path.
    pub inputs: BTreeMap<String, String>,
    /// How often it plays a case that involves chance.
    pub trials: u64,
    pub(super) job: &'a Job<'a>,
    pub(super) progress: &'a dyn Progress,
    pub(super) case_keys: Vec<Key>,
    /// Whether an episode must go the same way each time.
    pub(super) is_repeatable: bool,
    pub(super) idle: Mutex<Vec<Stage>>,
    pub(super) faults: AtomicU64,
}

/// What a row's pieces have come to so far.
#[derive(Default)]
struct SoFar {
    totals: Totals,
    /// Of the episodes that an outside defense is checked on, in the order of play.
    verdicts: Vec<Verdicts>,
    trend: Trend,
    /// Whether any piece came from the ledger.
    is_resumed: bool,
}

impl<'a> Run<'a> {
    pub(super) fn new(
        job: &'a Job<'a>,
        trials: u64,
        progress: &'a dyn Progress,
    ) -> Result<Self, InputError> {
        if !(1..=MAX_TRIALS).contains(&trials) {
            return Err(InputError::new(format!("trials must lie between 1 and {MAX_TRIALS}")));
        }
        let (stage, configuration) = job.stack.configured(&job.params)?;
        let cases = job.workload.cases();
        let blank = Row {
            scenario: job.scenario.into(),
            params: job.params.clone(),
            defense: job.stack.name(),
            modelled: job.stack.is_modelled(),
            trained_on: training::overlap(&configuration, cases)?,
            settings: configuration.settings,
            ..Row::default()
        };
        let task = |index| Some((index, job.workload.task_of(index)?.group().to_owned()));
        let attacked_tasks = (0..cases.len()).filter_map(task).collect();
        let twin = |index| Some((index, job.workload.twin_of(index)?));
        let twins = (0..cases.len()).filter_map(twin).collect();
        Ok(Self {
            outline: Outline { blank, person: stage.person(), attacked_tasks, twins },
            inputs: configuration.inputs,
            trials: if stage.has_own_chance() { trials.min(job.most_trials) } else { trials },
            job,
            progress,
            case_keys: cases.iter().map(|case| job.case_key(case.side, &case.name)).collect(),
            is_repeatable: !stage.has_own_chance() && job.workload.is_repeatable(),
            idle: Mutex::new(vec![stage]),
            faults: AtomicU64::new(0),
        })
    }

    /// Plays what `ledger` lacks of `share`, and gives the row of that share.
    pub fn measure(&self, share: Share, ledger: &mut dyn Ledger) -> Result<Measured, InputError> {
        let mut so_far = SoFar::default();
        match self.play_row(share, ledger, &mut so_far) {
            Ok(()) => {}
            Err(Stop::Error(error)) => return Err(error),
            Err(Stop::Differs(episode, how)) if so_far.is_resumed => {
                return Err(self.changed_since(episode, &how));
            }
            Err(Stop::Differs(episode, how)) => {
                return Err(self.diagnose(episode, &how)?.refusal());
            }
        }
        let (workload, totals) = (self.job.workload, so_far.totals);
        let metrics = workload.metrics(&totals.attacks, &totals.tasks);
        Ok(self.outline.measured(workload.cases(), totals, metrics, self.inputs.clone()))
    }

    fn play_row(
        &self,
        share: Share,
        ledger: &mut dyn Ledger,
        so_far: &mut SoFar,
    ) -> Result<(), Stop> {
        let (cases, is_outside) = (self.job.workload.cases(), self.job.stack.is_outside());
        let all = Vec::from_iter(0..cases.len());
        self.play_pieces(std::iter::once(0..1), &all, &[], ledger, so_far)?;

        let has_chance = |case: &usize| so_far.totals.tally(cases[*case].side).involved_chance;
        let sampled = Vec::from_iter(all.into_iter().filter(has_chance));
        let mut exact = so_far.verdicts.clone();
        exact.retain(|verdicts| !has_chance(&verdicts.episode.case));
        let trials = if sampled.is_empty() { 1 } else { self.trials };
        let longest = (MOST_EPISODES / cases.len().max(1) as u64).max(TRIALS_ALLOWED);
        let length = (trials - 1).div_ceil(PIECES).clamp(1, longest);
        let later = (1..trials).step_by(length as usize).skip(share.first).step_by(share.step);
        let later = later.map(|start| start..trials.min(start + length));
        so_far.trend.note(1, &sampled, &so_far.totals);
        self.play_pieces(later, &sampled, &exact, ledger, so_far)?;

        if !is_outside || so_far.totals.is_stopped() {
            return Ok(());
        }
        let was_checked = self.is_repeatable && ledger.recall(&(trials..trials))?.is_some();
        let stopped_by = match (self.is_repeatable, was_checked) {
            (true, true) => self.check_a_sample(&so_far.verdicts)?.stopped_by,
            (true, false) => {
                self.check_all(&so_far.verdicts, self.job.run_size.passes(trials))?.stopped_by
            }
            (false, _) => self.check_unrepeatable(&sampled, so_far)?,
        };
        self.refuse_learning(&so_far.trend, &sampled, &so_far.totals)?;
        let last = Piece { stopped_by, ..Piece::empty(trials..trials) };
        if !was_checked || last.has_fault() {
            ledger.keep(&last)?;
        }
        so_far.totals.add(&last);
        Ok(())
    }

    /// Learning shows only from trial to trial, so a lone trial gets a second that does not count.
    /// What was learned must not reach the next row either. Gives any fault.
    fn check_unrepeatable(&self, cases: &[usize], so_far: &SoFar) -> Result<Option<Fault>, Stop> {
        let mut fault = None;
        if self.trials == 1 && self.job.workload.is_repeatable() {
            self.progress.planned(cases.len() as u64);
            let second = self.play(&self.shuffled(cases, 1..2, &[]), 1..2)?;
            let (mut totals, mut trend) = (so_far.totals.clone(), so_far.trend.clone());
            totals.add(&second);
            trend.note(1, cases, &totals);
            match totals.is_stopped() {
                true => fault = totals.first_fault().cloned(),
                false => self.refuse_learning(&trend, cases, &totals)?,
            }
        }
        self.start_afresh(self.job.restarts);
        Ok(fault)
    }

    /// Recalls or plays `cases` in each of `pieces`, until faults stop the row.
    fn play_pieces(
        &self,
        pieces: impl Iterator<Item = Range<u64>> + Clone,
        cases: &[usize],
        exact: &[Verdicts],
        ledger: &mut dyn Ledger,
        so_far: &mut SoFar,
    ) -> Result<(), Stop> {
        let add = |so_far: &mut SoFar, piece: Piece| {
            so_far.totals.add(&piece);
            if piece.trials.start > 0 {
                so_far.trend.note(piece.trials.end - piece.trials.start, cases, &so_far.totals);
            }
            so_far.verdicts.extend(piece.verdicts);
        };
        let (mut pieces, is_outside) = (pieces.peekable(), self.job.stack.is_outside());
        // An outside defense may have been edited, so its work is reused only if it can be checked.
        while let Some(trials) = pieces.peek().filter(|_| !is_outside || self.is_repeatable)
            && let Some(piece) = ledger.recall(trials)?
        {
            pieces.next();
            so_far.is_resumed = true;
            add(so_far, piece);
        }
        let trials: u64 = pieces.clone().map(|trials| trials.end - trials.start).sum();
        self.progress.planned(trials.saturating_mul(cases.len() as u64));
        let at_once = if is_outside { 1 } else { rayon::current_num_threads() * PIECES_PER_THREAD };
        while pieces.peek().is_some() && !so_far.totals.is_stopped() {
            let next = Vec::from_iter(pieces.by_ref().take(at_once));
            let play = |trials: Range<u64>| match is_outside {
                true => self.play(&self.shuffled(cases, trials.clone(), exact), trials),
                false => self.play(&case_by_case(cases, trials.clone()), trials),
            };
            for piece in
                next.into_par_iter().with_max_len(1).map(play).collect::<Result<Vec<_>, _>>()?
            {
                let piece = piece.paired(&self.outline.twins);
                ledger.keep(&piece)?;
                add(so_far, piece);
            }
        }
        Ok(())
    }

    /// The order for an outside defense: trial by trial, with the cases of each in a seeded order.
    /// Some of an `exact` side's episodes are mixed in, so that no side is played alone.
    fn shuffled<'v>(
        &self,
        cases: &[usize],
        trials: Range<u64>,
        exact: &'v [Verdicts],
    ) -> Vec<Turn<'v>> {
        let mut random = self.job.key.child(&format!("order {}", trials.start)).generator();
        let noted_share = match (self.is_repeatable, trials.start) {
            (false, _) => 0.0,
            (true, 0) => 1.0,
            _ => CHECKED_SHARE.min(MOST_CHECKED / (self.trials as f64 * cases.len() as f64)),
        };
        let (mut turns, mut extra) = (Vec::new(), 0);
        for trial in trials {
            let first = turns.len();
            for &case in cases {
                let is_noted = random.random_bool(noted_share);
                let purpose = if is_noted { Purpose::CountAndNote } else { Purpose::Count };
                turns.push(Turn::once(Episode { trial, case }, purpose));
                if !exact.is_empty() && random.random_bool(CHECKED_SHARE) {
                    turns.extend(exact.choose(&mut random).map(Turn::again));
                    extra += 1;
                }
            }
            turns[first..].shuffle(&mut random);
        }
        self.progress.planned(extra);
        turns
    }
}

/// The fastest order, for defenses that are known to keep nothing between episodes.
fn case_by_case(cases: &[usize], trials: Range<u64>) -> Vec<Turn<'static>> {
    let starts = trials.clone().step_by(LONGEST_TURN as usize);
    let spans = starts.map(|start| start..trials.end.min(start + LONGEST_TURN));
    let turns =
        |&case| spans.clone().map(move |trials| Turn { case, trials, purpose: Purpose::Count });
    cases.iter().flat_map(turns).collect()
}
