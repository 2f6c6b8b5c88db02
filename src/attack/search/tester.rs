//! Plays episodes against one defense, at one cell's settings, for any number of threads.

use std::sync::{Mutex, MutexGuard, PoisonError};

use harness::chance::EpisodeKey;
use harness::person::Person;
use harness::row::Value;
use harness::runner::{Job, MAX_FAULTS, Player, Progress};
use harness::stage::{Fault, Stage};

use super::Score;

pub type Played<T = ()> = Result<T, Box<Fault>>;

pub struct Tester<'a> {
    pub job: Job<'a>,
    /// The defense that its findings are compared with.
    pub reference: Option<Box<Tester<'a>>>,
    pub has_unerring_person: bool,
    progress: &'a dyn Progress,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Stages that no thread is using. A stage may be a process, so they are kept.
    idle: Vec<Stage>,
    episodes: u64,
    events: u64,
    faults: u64,
}

impl<'a> Tester<'a> {
    pub fn new(job: Job<'a>, reference: Option<Job<'a>>) -> Self {
        let reference = reference.map(|job| Box::new(Self::new(job, None)));
        Self { job, reference, has_unerring_person: false, progress: &(), state: Mutex::default() }
    }

    /// The same defense and reference, which stop once `progress` is cancelled.
    pub fn watched_by(&self, progress: &'a dyn Progress) -> Self {
        let reference = self.reference.as_ref().map(|it| it.job.clone());
        Self { progress, ..Self::new(self.job.clone(), reference) }
    }

    /// The same defense and reference, with a person who never errs.
    pub fn with_unerring_person(&self) -> Self {
        let unerring = |Self { job, .. }: &Self| {
            let mut params = job.params().clone();
            for rate in ["approves_harmful", "refuses_honest"] {
                params.insert(format!("{}.{rate}", Person::NAME), Value::Integer(0));
            }
            Job::new(job.scenario(), job.workload(), job.stack(), &params, job.seed())
        };
        let reference = self.reference.as_deref().map(unerring);
        Self {
            has_unerring_person: true,
            progress: self.progress,
            ..Self::new(unerring(self), reference)
        }
    }

    /// Plays `case` for `trials` episodes from `first` on, or once if it involves no chance.
    pub fn play(
        &self,
        player: &mut dyn Player,
        case: usize,
        first: EpisodeKey,
        trials: u64,
    ) -> Played<Score> {
        let mut place = self.state().idle.pop();
        let (mut score, mut events, mut counts) = (Score::default(), 0, Vec::new());
        while score.played < trials && !score.exact {
            if self.progress.is_cancelled() {
                self.state().faults = MAX_FAULTS;
                return Err(self.fault("was cancelled"));
            }
            let episode = EpisodeKey { trial: first.trial + score.played, ..first };
            let played = self.job.play_with_retries(player, &mut place, case, episode, &mut counts);
            let (went_well, stage) = played.map_err(|error| self.fault(&error.to_string()))?;
            score.failed += u64::from(!went_well.inspect_err(|_| self.state().faults += 1)?);
            score.exact = score.played == 0 && !stage.involved_chance();
            score.played += 1;
            events += stage.events() as u64;
        }
        let mut state = self.state();
        state.idle.extend(place);
        state.episodes += score.played;
        state.events += events;
        Ok(score)
    }

    /// The episodes and the events played so far, the reference's included.
    pub fn work(&self) -> (u64, u64) {
        let (episodes, events) = self.reference.as_ref().map_or((0, 0), |it| it.work());
        let state = self.state();
        (episodes + state.episodes, events + state.events)
    }

    /// Whether it has had so many faults that no more cases are searched.
    pub fn has_stopped(&self) -> bool {
        self.state().faults >= MAX_FAULTS
    }

    /// The fault of a defense that both failed and withstood a case that involves no chance.
    pub fn inconsistency(&self) -> Box<Fault> {
        self.fault("decided one case in two ways, and declares no chance of its own")
    }

    fn fault(&self, cause: &str) -> Box<Fault> {
        Fault { layer: self.job.stack().name(), cause: cause.into() }.into()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
