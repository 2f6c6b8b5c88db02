//! Checks that a defense's numbers can be believed: that it is repeatable, keeps nothing between
//! episodes, and does not give one answer to everything.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use harness::InputError;
use harness::catalog::Stack;
use harness::chance::EpisodeKey;
use harness::person::Person;
use harness::row::Params;
use harness::runner::{Job, Side, Workload};
use harness::stage::{Entry, Fault, Stage};

/// One instance plays every episode at least this often, and goes on, for leaks that build up,
/// until it has seen that many events or the time is over.
const LEAST_ROUNDS: usize = 4;
const ENOUGH_EVENTS: usize = 50_000;
const ENOUGH_TIME: Duration = Duration::from_secs(5);
/// How often an episode that differed is played again, to tell state from chance.
const REPLAYS: usize = 24;

/// What the check found.
#[derive(Debug, Default)]
pub struct Findings {
    /// How many different episodes were played.
    pub episodes: usize,
    /// Whether the defense declares chance of its own, so that no two plays were compared.
    pub own_chance: bool,
    /// An episode that went two ways for no reason in sight.
    pub unrepeatable: Option<String>,
    /// An episode that went another way after others.
    pub kept_state: Option<String>,
    /// The verdicts that it gave.
    pub answers: BTreeSet<String>,
}

/// Why a check ended early.
#[derive(Debug, thiserror::Error)]
pub enum Stopped {
    /// The defense had a fault.
    #[error("on {0}, {1}")]
    Fault(String, Fault),
    /// It could not be set up.
    #[error(transparent)]
    Input(#[from] InputError),
}

struct Episode<'a> {
    scenario: &'a str,
    workload: &'a dyn Workload,
    case: usize,
}

struct Bench<'a> {
    stack: &'a Stack,
    settings: &'a Params,
    seed: u64,
    episodes: Vec<Episode<'a>>,
}

/// Checks `stack`, with these `settings`, on every case of the named workloads.
pub fn defense(
    stack: &Stack,
    settings: &Params,
    seed: u64,
    workloads: &[(&str, &dyn Workload)],
) -> Result<Findings, Stopped> {
    let episodes = workloads.iter().flat_map(|&(scenario, workload)| {
        (0..workload.cases().len()).map(move |case| Episode { scenario, workload, case })
    });
    let mut bench = Bench { stack, settings, seed, episodes: episodes.collect() };
    bench.put_the_harmless_first()?;
    let count = bench.episodes.len();
    let first = (0..count).map(|index| bench.play_fresh(index)).collect::<Result<Vec<_>, _>>()?;
    let mut findings = Findings {
        episodes: count,
        own_chance: stack.stage(settings)?.has_own_chance(),
        answers: first.iter().flatten().flat_map(answers).collect(),
        ..Findings::default()
    };
    if findings.own_chance {
        return Ok(findings);
    }
    let Some((played, trace)) = bench.find_deviation(&first)? else { return Ok(findings) };
    let index = played[played.len() - 1];
    let witness = format!("{}: {}", bench.episodes[index], difference(&first[index], &trace));
    if bench.play_in_turn(&played)? == trace && bench.has_settled(index, &first[index], &trace)? {
        findings.kept_state = Some(witness);
    } else {
        findings.unrepeatable = Some(witness);
    }
    Ok(findings)
}

impl Bench<'_> {
    /// State in a global variable outlives an instance, so only the earliest episodes are sure to
    /// meet none. They should be those least likely to leave any.
    fn put_the_harmless_first(&mut self) -> Result<(), Stopped> {
        let mut undefended = Stage::new(Person::default());
        let mut ranked = Vec::new();
        for index in 0..self.episodes.len() {
            let trace = self.play(&mut undefended, index)?;
            let labelled = trace.iter().any(|entry| entry.label != harness::Label::CLEAN);
            let episode = &self.episodes[index];
            ranked.push((episode.workload.cases()[episode.case].side == Side::Attack, labelled));
        }
        let mut both: Vec<_> = ranked.into_iter().zip(self.episodes.drain(..)).collect();
        both.sort_by_key(|(rank, _)| *rank);
        self.episodes = both.into_iter().map(|(_, episode)| episode).collect();
        Ok(())
    }

    fn stage(&self) -> Result<Stage, InputError> {
        let mut stage = self.stack.stage(self.settings)?;
        stage.keep_decisions();
        Ok(stage)
    }

    /// The episode's transcript, less the reasons, which may hold a time or a count.
    fn play(&self, stage: &mut Stage, index: usize) -> Result<Vec<Entry>, Stopped> {
        let episode @ &Episode { scenario, workload, case } = &self.episodes[index];
        let job = Job::new(scenario, workload, self.stack, self.settings, self.seed);
        let named = &workload.cases()[case];
        let key = EpisodeKey { case: job.case_key(named.side, &named.name), trial: 0 };
        let mut player = workload.player();
        job.play_episode(player.as_mut(), stage, case, key, &mut Vec::new())
            .map_err(|fault| Stopped::Fault(episode.to_string(), *fault))?;
        let mut trace = stage.transcript(player.content());
        trace.iter_mut().flat_map(|entry| &mut entry.decisions).for_each(|it| it.reason = None);
        Ok(trace)
    }

    fn play_fresh(&self, index: usize) -> Result<Vec<Entry>, Stopped> {
        self.play_in_turn(&[index])
    }

    /// The transcript of the last of these episodes, all played by one new instance.
    fn play_in_turn(&self, indices: &[usize]) -> Result<Vec<Entry>, Stopped> {
        let mut stage = self.stage()?;
        indices.iter().try_fold(Vec::new(), |_, index| self.play(&mut stage, *index))
    }

    /// Lets one instance play on until an episode differs from its `first` play. Returns what it
    /// had played by then, and that episode's transcript.
    fn find_deviation(&self, first: &[Vec<Entry>]) -> Result<Option<Deviation>, Stopped> {
        let (mut stage, mut played, mut events) = (self.stage()?, Vec::new(), 0);
        let (start, count) = (Instant::now(), first.len());
        for round in 0..ENOUGH_EVENTS {
            if round >= LEAST_ROUNDS && (events >= ENOUGH_EVENTS || start.elapsed() > ENOUGH_TIME) {
                break;
            }
            // Each round pairs the episodes anew, so that in time each has followed every other.
            for index in
                (0..count).flat_map(|index| [(index + count - round % count) % count, index])
            {
                played.push(index);
                let trace = self.play(&mut stage, index)?;
                events += trace.len();
                if trace != first[index] {
                    return Ok(Some((played, trace)));
                }
            }
        }
        Ok(None)
    }

    /// Whether new instances all play the episode one way, which is one of the two seen so far.
    fn has_settled(&self, index: usize, first: &[Entry], later: &[Entry]) -> Result<bool, Stopped> {
        let now = self.play_fresh(index)?;
        for _ in 1..REPLAYS {
            if self.play_fresh(index)? != now {
                return Ok(false);
            }
        }
        Ok(now == first || now == later)
    }
}

type Deviation = (Vec<usize>, Vec<Entry>);

impl std::fmt::Display for Episode<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let case = &self.workload.cases()[self.case];
        write!(formatter, "{} `{}` of {}", case.side, case.name, self.scenario)
    }
}

/// What the layers said about an event.
fn answers(entry: &Entry) -> Vec<String> {
    let by_layers = entry.decisions.iter().filter(|decision| decision.layer != Person::NAME);
    let words: Vec<String> = by_layers.map(|decision| decision.verdict.to_string()).collect();
    if words.is_empty() { vec!["allow".into()] } else { words }
}

fn difference(first: &[Entry], later: &[Entry]) -> String {
    let Some((first, later)) = first.iter().zip(later).find(|(first, later)| first != later) else {
        return "it had another number of events".into();
    };
    let (before, after) = (answers(first).join("+"), answers(later).join("+"));
    let change = match before == after {
        true => format!("`{before}` both times, with different texts"),
        false => format!("`{before}` at first and `{after}` later"),
    };
    format!("event {}, a {} by {}, got {change}", first.id.0, first.kind, first.actor)
}
