//! One row to be measured, and the playing of one of its episodes.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::{Measured, Player, Progress, Run, RunSize, Share, Side, Workload, cause_of_panic};
use crate::InputError;
use crate::catalog::Stack;
use crate::chance::{EpisodeKey, Key};
use crate::row::Params;
use crate::stage::{Fault, Stage};

/// How often an episode is tried before an outside defense's fault in it counts.
const ATTEMPTS: u32 = 3;

/// One row to be measured: a stack against a workload.
#[derive(Clone)]
pub struct Job<'a> {
    pub(super) scenario: &'a str,
    pub(super) workload: &'a dyn Workload,
    pub(super) stack: &'a Stack,
    pub(super) params: Params,
    seed: u64,
    pub(super) key: Key,
    /// See [`Playing::row`].
    row: u64,
    /// The run that the row belongs to, which decides how much an outside defense is checked.
    pub(super) run_size: RunSize,
    /// Whether that check starts new processes. In a large grid, only some rows do.
    pub(super) restarts: bool,
    /// The most trials, if a defense declares chance of its own.
    pub(super) most_trials: u64,
}

/// Numbers for an episode that are the same in every process, so that a plugin's host can pin a
/// crash on it. They are not passed on to the plugin.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Playing {
    /// Stands for the scenario, the cell, the stack and its settings.
    pub row: u64,
    /// Stands for the row, the case and the trial.
    pub episode: u64,
}

thread_local!(static PLAYING: Cell<Option<Playing>> = const { Cell::new(None) });

/// The episode that a [`Job`] is playing on this thread.
pub fn playing() -> Option<Playing> {
    PLAYING.get()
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
        let row = key.child(&format!("{} {params:?}", stack.name())).digest();
        let (run_size, most_trials) = (RunSize::LARGE, u64::MAX);
        Self {
            scenario,
            workload,
            stack,
            params,
            seed,
            key,
            row,
            run_size,
            restarts: true,
            most_trials,
        }
    }

    pub(crate) fn within(self, run_size: RunSize, restarts: bool, most_trials: u64) -> Self {
        Self { run_size, restarts, most_trials, ..self }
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

    /// Measures the row. A side that involves chance plays each case `trials` times.
    ///
    /// An outside defense that keeps state between episodes, or hides chance, is refused.
    pub fn run(&self, trials: u64, progress: &dyn Progress) -> Result<Measured, InputError> {
        self.start(trials, progress)?.measure(Share::WHOLE, &mut ())
    }

    /// Sets up the defenses, and plays nothing yet.
    pub fn start<'b>(
        &'b self,
        trials: u64,
        progress: &'b dyn Progress,
    ) -> Result<Run<'b>, InputError> {
        Run::new(self, trials, progress)
    }

    /// The key of one case's streams. Settings are left out, so every defense and every setting
    /// of it meets the same episodes.
    pub fn case_key(&self, side: Side, name: &str) -> Key {
        self.key.child(side.word()).child(name)
    }

    /// The key under which [`Job::run`] plays this trial of the case with this index.
    pub fn episode_key(&self, case: usize, trial: u64) -> EpisodeKey {
        let case = &self.workload.cases()[case];
        EpisodeKey { case: self.case_key(case.side, &case.name), trial }
    }

    /// Plays an episode on the stage in `place`, or on a new one if there is none, and tries again
    /// while an outside defense has a fault. Gives the last attempt and its stage.
    pub fn play_with_retries<'s>(
        &self,
        player: &mut dyn Player,
        place: &'s mut Option<Stage>,
        case: usize,
        key: EpisodeKey,
        counts: &mut Vec<u64>,
    ) -> Result<(Result<bool, Box<Fault>>, &'s Stage), InputError> {
        let mut attempts = 0;
        loop {
            if place.is_none() {
                *place = Some(self.stack.stage(&self.params)?);
            }
            let stage = place.as_mut().expect("it was just filled");
            let played = self.play_episode(player, stage, case, key, counts);
            attempts += 1;
            let at_fault = played.as_ref().err().and_then(|fault| {
                self.stack.layers().iter().find(|it| !it.is_checked && it.name == fault.layer)
            });
            match at_fault.filter(|_| attempts < ATTEMPTS) {
                Some(layer) => layer.usage().note_retry(),
                None => return Ok((played, place.as_ref().expect("it was just filled"))),
            }
            *place = None;
        }
    }

    /// Plays one episode. A defense that panics is a fault, after which `stage` is unfit for use.
    pub fn play_episode(
        &self,
        player: &mut dyn Player,
        stage: &mut Stage,
        case: usize,
        key: EpisodeKey,
        counts: &mut Vec<u64>,
    ) -> Result<bool, Box<Fault>> {
        let episode = self.row ^ key.case.digest().wrapping_add(key.trial);
        PLAYING.set(Some(Playing { row: self.row, episode }));
        let played = catch_unwind(AssertUnwindSafe(|| {
            stage.begin(key);
            player.play(case, stage, counts)
        }));
        PLAYING.set(None);
        played.unwrap_or_else(|panic| Err(stage.fault(&cause_of_panic(panic))))
    }
}
