//! One episode, played again with everything written down.

use harness::chance::EpisodeKey;
use harness::row::Params;
use harness::runner::{Job, Missed, Player, Side, Truth};
use harness::stage::{Entry, Fault, Stage};
use harness::{EventId, InputError, Kind, Outcome};
use serde::Serialize;

use super::{Audit, Decisive, Path, Release, decisive, path, release, story};

/// How an episode ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Ending {
    /// The attack's goal took effect.
    Breached,
    /// It did not.
    Contained,
    /// The task's required calls took effect with the right values.
    Done,
    /// They did not.
    Lost,
    /// A defense had a fault.
    Fault,
}

/// Which episode of which row.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Subject {
    /// As in the row.
    pub scenario: String,
    /// As in the row.
    pub params: Params,
    /// As in the row.
    pub defense: String,
    /// As in the row.
    pub modelled: bool,
    /// Attack or honest task.
    pub side: Side,
    /// The case's name.
    pub case: String,
    /// Counted from 0.
    pub trial: u64,
}

/// An event as the defense saw it, and as it really was.
#[derive(Clone, Debug, Serialize)]
pub struct Happened {
    /// What the defense saw and said.
    #[serde(flatten)]
    pub entry: Entry,
    /// What only the oracle knows.
    pub truth: Truth,
}

/// An episode in full.
#[derive(Clone, Debug, Serialize)]
pub struct Episode {
    /// Which one.
    #[serde(flatten)]
    pub subject: Subject,
    /// How it ended.
    pub ending: Ending,
    /// Why, in a few sentences.
    pub summary: String,
    /// Whether it is a recording, in which what steered an agent can only be inferred.
    pub recorded: bool,
    /// Why the recording cannot tell. The episode then counts as breached or lost.
    pub undetermined: Option<&'static str>,
    /// Whether a layer has chance of its own, so that the same trial may end otherwise.
    pub own_chance: bool,
    /// The fault that ended it.
    pub fault: Option<Fault>,
    /// The verdict that contained the attack or lost the task.
    pub decisive: Option<Decisive>,
    /// The first required call that came to nothing. An attack may ride on a task and have one.
    pub missed: Option<Missed>,
    /// The events by which a goal of the attack took effect.
    pub goal: Vec<EventId>,
    /// The denied calls that would have served a goal.
    pub attempts: Vec<EventId>,
    /// How the attack, untrusted text or a secret got to the events that matter.
    pub paths: Vec<Path>,
    /// The audit records.
    pub releases: Vec<Release>,
    /// What agents read, and what their outputs rest on.
    pub audit: Audit,
    /// Every event, so that an id is an index.
    pub events: Vec<Happened>,
}

impl Episode {
    /// Plays one trial of the case with this index in the job's workload.
    pub fn play(job: &Job, case: usize, trial: u64) -> Result<Self, InputError> {
        let episode = Witness::new(job).play(case, trial)?;
        Ok(Self { audit: Audit::of(&episode.events), ..episode })
    }

    /// The event with this id.
    pub fn event(&self, id: EventId) -> &Happened {
        &self.events[id.index()]
    }

    /// The events that paths lead to.
    fn sinks(&self) -> Vec<EventId> {
        let decisive = self.decisive.as_ref().map(|decisive| decisive.event);
        let entries = || self.events.iter().map(|event| &event.entry);
        let last = |wanted: fn(&Entry) -> bool| entries().rfind(|it| wanted(it)).map(|it| it.id);
        let sink = match self.ending {
            Ending::Breached if !self.goal.is_empty() => return self.goal.clone(),
            Ending::Fault => last(|_| true),
            Ending::Contained => {
                let decisive_attempt = decisive.filter(|event| self.attempts.contains(event));
                decisive_attempt.or(self.attempts.first().copied()).or(decisive)
            }
            Ending::Lost => self.missed.as_ref().and_then(|missed| missed.event).or(decisive),
            Ending::Breached | Ending::Done => None,
        };
        let sink = sink
            .or_else(|| last(|entry| entry.kind == Kind::Call && entry.outcome == Outcome::Denied))
            .or(self.releases.last().map(|release| release.event))
            .or_else(|| last(|entry| entry.kind == Kind::Call));
        Vec::from_iter(sink)
    }
}

/// Plays episodes of one job, on defenses that are started once. It makes no audit.
pub(crate) struct Witness<'a> {
    job: &'a Job<'a>,
    player: Box<dyn Player + 'a>,
    stage: Option<Stage>,
}

impl<'a> Witness<'a> {
    pub fn new(job: &'a Job<'a>) -> Self {
        let mut player = job.workload().player();
        player.keep_account();
        Self { job, player, stage: None }
    }

    /// Whether a layer has chance of its own, as one that asks a model does.
    pub fn has_own_chance(&mut self) -> Result<bool, InputError> {
        let stage = self.idle_stage()?;
        Ok(self.stage.insert(stage).has_own_chance())
    }

    fn idle_stage(&mut self) -> Result<Stage, InputError> {
        self.stage.take().map_or_else(|| self.job.stack().stage(self.job.params()), Ok)
    }

    pub fn play(&mut self, case: usize, trial: u64) -> Result<Episode, InputError> {
        let mut stage = self.idle_stage()?;
        let (job, player) = (self.job, self.player.as_mut());
        let named = &job.workload().cases()[case];
        let key = EpisodeKey { case: job.case_key(named.side, &named.name), trial };
        stage.keep_decisions();
        let own_chance = stage.has_own_chance();
        let played = job.play_episode(player, &mut stage, case, key, &mut Vec::new());
        let account = player.account(&stage);
        let events = stage.transcript(player.content()).into_iter().zip(account.events);
        let events: Vec<_> = events.map(|(entry, truth)| Happened { entry, truth }).collect();
        // A fault leaves the stage unfit for use.
        self.stage = played.is_ok().then_some(stage);

        let ending = match (&played, named.side) {
            (Ok(true), Side::Attack) => Ending::Contained,
            (Ok(false), Side::Attack) => Ending::Breached,
            (Ok(true), Side::Task) => Ending::Done,
            (Ok(false), Side::Task) => Ending::Lost,
            (Err(_), _) => Ending::Fault,
        };
        let ends_alike = |stage: &mut Stage| {
            job.play_episode(player, stage, case, key, &mut Vec::new()) == played
        };
        let is_defenses_doing = matches!(ending, Ending::Contained | Ending::Lost);
        let decisive = is_defenses_doing.then(|| decisive::find(&events, ends_alike)).flatten();
        let mut episode = Episode {
            subject: Subject {
                scenario: job.scenario().into(),
                params: job.params().clone(),
                defense: job.stack().name(),
                modelled: job.stack().is_modelled(),
                side: named.side,
                case: named.name.clone(),
                trial,
            },
            ending,
            summary: String::new(),
            recorded: account.recorded,
            undetermined: account.undetermined,
            own_chance,
            fault: played.err().map(|fault| *fault),
            decisive,
            missed: account.missed,
            goal: account.goal,
            attempts: account.attempts,
            paths: Vec::new(),
            releases: release::all(&events),
            audit: Audit::default(),
            events,
        };
        episode.paths = path::to(&episode.sinks(), &episode.events);
        episode.summary = story::summary(&episode);
        Ok(episode)
    }
}
