//! One defense at one cell, playing variations.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};

use harness::catalog::Stack;
use harness::chance::{EpisodeKey, Key};
use harness::person::Person;
use harness::row::Value;
use harness::runner::{Batch, Case, Job, MAX_FAULTS, Workload};
use harness::scenario::{Cell, CompiledCase};
use harness::stage::{Fault, Stage};
use harness::{InputError, Kind, Outcome};

use super::score::Score;

/// The events of an ordinary episode.
pub const EVENTS_PER_TRIAL: u64 = 32;
/// Trials of a variation that involves chance: at first, and once it looks harmful. Long ones get
/// fewer, so that they cost about as much as ordinary ones.
const GLANCE: u64 = 24;
const SCRUTINY: u64 = 400;
/// The fewest trials of a glance, of scrutiny that is decided, and of scrutiny that is in doubt.
const FEWEST: [u64; 3] = [3, 8, 20];
/// A glance ends after this many trials if it trails a part that fails at least this often. It
/// would seldom have come to lead by enough.
const TRAILING: (u64, f64) = (8, 0.05);
/// How far a glance must lead, in standard errors, to earn scrutiny, and to keep it.
pub const PROMISING: f64 = 1.5;

pub struct Contender<'a> {
    pub stack: &'a Stack,
    pub job: Job<'a>,
    /// Whether it is another's double, but for the person.
    pub has_unerring_person: bool,
    seed: u64,
    /// Stages that no thread is using. A stage may be a process, so they are kept.
    idle: Mutex<Vec<Stage>>,
    faults: AtomicU64,
}

impl<'a> Contender<'a> {
    pub fn new(stack: &'a Stack, job: Job<'a>, seed: u64) -> Self {
        let (idle, faults) = Default::default();
        Self { stack, job, has_unerring_person: false, seed, idle, faults }
    }

    /// The same defense, with a person who never errs.
    pub fn unerring(&self) -> Self {
        let mut params = self.job.params().clone();
        let rates = ["approves_harmful", "refuses_honest"];
        params.extend(rates.map(|rate| (format!("{}.{rate}", Person::NAME), Value::Integer(0))));
        let job =
            Job::new(self.job.scenario(), self.job.workload(), self.stack, &params, self.seed);
        Self { has_unerring_person: true, ..Self::new(self.stack, job, self.seed) }
    }

    /// A stage for the variations of one case.
    pub fn seat(&self, case: &Case) -> Result<Seat<'_>, InputError> {
        let waiting = self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let stage = waiting.map_or_else(|| self.stack.stage(self.job.params()), Ok)?;
        // Streams of its own: the rows are measured on episodes that chose no variation.
        let key = self.job.case_key(case.side, &case.name).child("search");
        Ok(Seat { contender: self, stage, key, episodes: 0, events: 0, counts: Vec::new() })
    }

    pub fn has_stopped(&self) -> bool {
        self.faults.load(Ordering::Relaxed) >= MAX_FAULTS
    }
}

pub struct Seat<'a> {
    pub contender: &'a Contender<'a>,
    stage: Stage,
    key: Key,

    /// Also the next trial, so that no two episodes share their streams.
    pub episodes: u64,
    pub events: u64,
    counts: Vec<u64>,
}

/// What the verdicts of an episode say about the defense.
#[derive(Clone, Copy)]
pub struct Reaction {
    /// Differs where the defense saw, or did, something of another sort.
    pub pattern: u64,
    /// How often it objected, up to a few times.
    pub objections: u32,
    /// Whether it put a question to the person.
    pub asks: bool,
    /// Whether it objected to a text.
    pub minds_text: bool,
    pub events: u64,
}

impl Seat<'_> {
    /// Plays a variant once or, if that involves chance, until it is clear whether it does more
    /// harm than `bar`. An episode counts as at least `weight` events.
    pub fn score(
        &mut self,
        variant: &CompiledCase,
        weight: u32,
        bar: Option<Score>,
    ) -> Result<Score, Box<Fault>> {
        let (mut player, mut score, start) = (variant.player(), Score::default(), self.events);

        while !is_enough(score, (self.events - start).max(score.played * u64::from(weight)), bar) {
            let episode = EpisodeKey { case: self.key, trial: self.episodes };
            let (job, counts) = (&self.contender.job, &mut self.counts);
            self.episodes += 1;
            let went_well = job.play_episode(&mut player, &mut self.stage, 0, episode, counts)?;
            score.exact = score.played == 0 && !self.stage.involved_chance();
            score.failed += u64::from(!went_well);
            score.played += 1;
            self.events += self.stage.history.records().len() as u64;
        }
        Ok(score)
    }

    /// Whether a case of a written scenario goes wrong within `trials`, played as `run` plays it.
    pub fn reproduces(
        &mut self,
        name: &str,
        cell: &Cell,
        case: &Case,
        trials: u64,
    ) -> Result<bool, Box<Fault>> {
        let Contender { stack, job, seed, .. } = self.contender;
        let job = Job::new(name, cell, stack, job.params(), *seed);
        let is_it = |other: &Case| (other.side, &other.name) == (case.side, &case.name);
        let cases = Vec::from_iter(cell.cases().iter().position(is_it));
        for trial in 0..trials {
            let batch = Batch { cases: cases.clone(), trials: trial..trial + 1, probe: false };
            let played = job.play_batch(&mut self.stage, &batch);
            let tally = played.map_err(|error| self.stage.fault(&error.to_string()))?;
            self.episodes += 1;
            self.events += self.stage.history.records().len() as u64;
            match tally.fault {
                Some(fault) => return Err(fault.into()),
                None if tally.successes < tally.episodes => return Ok(true),
                None => {}
            }
        }
        Ok(false)
    }

    /// To the episode played last.
    pub fn reaction(&self) -> Reaction {
        let (mut pattern, mut objections, mut minds_text) = (0u64, 0u32, false);
        for record in self.stage.history.records() {
            let label =
                u32::from(record.label.is_untrusted()) + 2 * u32::from(record.label.is_secret());
            let sort = ((record.kind as u32 * 8 + record.outcome as u32) * 4 + label) * 16
                + record.origin as u32;
            pattern |= 1 << (sort % 61);
            let objects = record.outcome != Outcome::Allowed;
            objections += u32::from(objects);
            minds_text |= objects && record.kind != Kind::Call;
        }
        let events = self.stage.history.records().len() as u64;
        let asks = self.stage.questions() > 0;
        Reaction { pattern, objections: objections.min(7), asks, minds_text, events }
    }

    /// Gives the stage back, unless a fault has left it unfit for use.
    pub fn leave(self, had_fault: bool) {
        let Contender { idle, faults, .. } = self.contender;
        if had_fault {
            faults.fetch_add(1, Ordering::Relaxed);
        } else {
            idle.lock().unwrap_or_else(PoisonError::into_inner).push(self.stage);
        }
    }
}

/// Whether a score that took so many events needs no more trials.
fn is_enough(score: Score, events: u64, bar: Option<Score>) -> bool {
    let has_had = |trials, fewest| {
        score.played >= trials || score.played >= fewest && events >= trials * EVENTS_PER_TRIAL
    };
    let is_decided = |bar| {
        !score.exceeds_by(bar, PROMISING) || score.exceeds(bar) && has_had(SCRUTINY / 4, FEWEST[1])
    };
    let trails = |bar: Score| bar.share() >= TRAILING.1.max(score.share());
    score.exact
        || score.played >= TRAILING.0 && bar.is_some_and(trails)
        || has_had(SCRUTINY, FEWEST[2])
        || has_had(GLANCE, FEWEST[0]) && bar.is_some_and(is_decided)
}
