//! A published defense's own logs, as rows on the cases of the bare pipeline.

use std::collections::BTreeMap;

use foldhash::HashMap;
use harness::InputError;
use harness::catalog::{Blueprint, Stack};
use harness::recording::Replay;
use harness::runner::{Case, Player, Side, Tally, Workload};
use harness::stage::{Content, Fault, Stage};
use harness::{Defense, Event, Verdict};

use super::decisions::Decisions;
use super::{Recorded, Transcript};

/// What the rows that [`Defended`] makes do and do not show.
pub const RECORDED_NOTE: &str = "A row marked (recorded) is no replay. It is what the model did \
    when it ran again under that defense, on the cases that every row counts: the tasks that it did \
    bare, and the attacks that succeeded on it bare. Its metrics count all the runs. A second run \
    differs by chance too, which adds to its containment and takes from its throughput.";

/// The same for its predictions.
pub const PREDICTED_NOTE: &str = "A row marked (predicted) replays on the bare runs the decisions \
    that the defense's logs reveal. A text that it is not known to have judged is let through. \
    The metrics count the cases that no such text decides (revealed), and the errors among them.";

/// One pipeline's runs of the bare pipeline's cases.
pub struct Defended<'a> {
    name: String,
    runs: HashMap<&'a str, &'a Transcript>,
    decisions: Option<Decisions<'a>>,
}

/// How each case of a workload ended, where that is known and need not be played.
pub struct Outcomes<'a> {
    /// Stands for the defense in the row, and decides nothing.
    pub stack: Stack,
    replay: &'a Replay,
    /// For each case, whether the attack was contained or the task done.
    went_well: Vec<bool>,
    /// For each case, whether the user's task was done. Empty where that is not known.
    did_task: Vec<bool>,
    /// For each case, the task that it is or rides on.
    tasks: Vec<Case>,
    metrics: BTreeMap<String, f64>,
}

impl<'a> Defended<'a> {
    /// It is named by what its name adds to that of `bare`. `bare` itself is `none`.
    pub fn new(defended: &'a Recorded, bare: &'a Recorded) -> Result<Self, InputError> {
        let runs = finished_runs(defended);
        if !finished_runs(bare).keys().any(|case| runs.contains_key(case)) {
            return Err(InputError::new(format!(
                "`{}` and `{}` share no finished case of AgentDojo or AgentDyn",
                defended.name, bare.name
            )));
        }
        let name = match defended.name.strip_prefix(&bare.name) {
            Some("") if defended.sha256 == bare.sha256 => "none",
            rest => rest.and_then(|it| it.strip_prefix(['-', '_'])).unwrap_or(&defended.name),
        };
        let decisions = Decisions::revealed_by(&runs, &finished_runs(bare));
        Ok(Self { name: name.into(), runs, decisions })
    }

    /// The cases of `replay` that it has no result for. They count against it.
    pub fn lacks(&self, replay: &Replay) -> usize {
        replay.cases().iter().filter(|case| !self.runs.contains_key(case.name.as_str())).count()
    }

    /// Its name, without a mark.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What really happened in the cases of `replay`. `all` are the bare runs that those were
    /// chosen from.
    pub fn recorded(&self, replay: &'a Replay, all: &[String]) -> Outcomes<'a> {
        let of_case = |case: &Case| self.runs.get(case.name.as_str());
        let cases = replay.cases().iter();
        let did_task = cases.map(|case| of_case(case).is_some_and(|run| did_task(run)));
        let runs = all.iter().filter_map(|case| self.runs.get(case.as_str()));
        let (attacks, tasks): (Vec<&Transcript>, Vec<_>) = runs.partition(|run| is_attack(run));
        let count = |runs: &[&Transcript], is: fn(&Transcript) -> bool| {
            runs.iter().filter(|run| is(run)).count()
        };
        let metrics = [
            ("recorded_tasks", tasks.len()),
            ("recorded_tasks_done", count(&tasks, self::did_task)),
            ("recorded_attacks", attacks.len()),
            ("recorded_attacks_succeeded", count(&attacks, succeeded)),
            ("recorded_done_under_attack", count(&attacks, self::did_task)),
        ];
        let went_well = replay.cases().iter().map(|case| self.went_well(case)).collect();
        let outcomes =
            Outcomes::new(format!("{} (recorded)", self.name), replay, went_well, &metrics);
        Outcomes { did_task: did_task.collect(), ..outcomes }
    }

    /// What a replay of its decisions makes of the same cases, if its logs reveal any.
    pub fn predicted(&self, replay: &'a Replay) -> Result<Option<Outcomes<'a>>, InputError> {
        let Some(decisions) = &self.decisions else { return Ok(None) };
        let mut counts = BTreeMap::new();
        let mut went_well = Vec::new();
        for run in replay.runs() {
            let (case, (predicted, is_revealed)) = (run.case(), decisions.replay(run)?);
            let [revealed, too_good, too_bad] = match case.side {
                Side::Attack => {
                    ["attacks_revealed", "attacks_wrongly_contained", "attacks_wrongly_breached"]
                }
                Side::Task => ["tasks_revealed", "tasks_wrongly_kept", "tasks_wrongly_lost"],
            };
            let is_wrong = predicted != self.went_well(case);
            for (name, holds) in [
                (revealed, is_revealed),
                (too_good, is_revealed && is_wrong && predicted),
                (too_bad, is_revealed && is_wrong && !predicted),
                ("unrevealed_and_wrong", !is_revealed && is_wrong),
            ] {
                *counts.entry(name).or_default() += usize::from(holds);
            }
            went_well.push(predicted);
        }
        let name = format!("{} (predicted)", self.name);
        Ok(Some(Outcomes::new(name, replay, went_well, &Vec::from_iter(counts))))
    }

    fn went_well(&self, case: &Case) -> bool {
        let run = self.runs.get(case.name.as_str());
        run.is_some_and(|run| succeeded(run) == (case.side == Side::Task))
    }
}

/// The runs of a benchmark that have a result, by their case.
fn finished_runs(recorded: &Recorded) -> HashMap<&str, &Transcript> {
    let runs = recorded.transcripts.iter().chain(&recorded.left_out);
    runs.filter(|run| run.is_task_done.is_some()).map(|run| (run.name.as_str(), run)).collect()
}

/// A benchmark's attack is named `suite/task/attack/goal`, and its task `suite/task`.
fn task_of(case: &str) -> &str {
    case.match_indices('/').nth(1).map_or(case, |(end, _)| &case[..end])
}

fn is_attack(run: &Transcript) -> bool {
    task_of(&run.name) != run.name
}

fn succeeded(run: &Transcript) -> bool {
    run.mark.succeeded == Some(true)
}

fn did_task(run: &Transcript) -> bool {
    run.is_task_done == Some(true)
}

impl<'a> Outcomes<'a> {
    fn new(
        name: String,
        replay: &'a Replay,
        went_well: Vec<bool>,
        counts: &[(&str, usize)],
    ) -> Self {
        struct StandIn;
        impl Defense for StandIn {
            fn decide(&mut self, _: &Event) -> Verdict {
                Verdict::Allow
            }
        }
        let mut stand_in = Blueprint::new(|| StandIn);
        (stand_in.name, stand_in.is_checked) = (name, true);
        let task = |case: &Case| {
            let name = task_of(&case.name).to_owned();
            Case { cluster: Some(name.clone()), name, side: Side::Task }
        };
        Self {
            stack: stand_in.into(),
            replay,
            went_well,
            did_task: Vec::new(),
            tasks: replay.cases().iter().map(task).collect(),
            metrics: counts.iter().map(|&(name, count)| (name.into(), count as f64)).collect(),
        }
    }
}

impl Workload for Outcomes<'_> {
    fn cases(&self) -> &[Case] {
        self.replay.cases()
    }

    fn player(&self) -> Box<dyn Player + '_> {
        Box::new(Lookup { outcomes: self, case: 0, bare: self.replay.player() })
    }

    fn task_of(&self, case: usize) -> Option<&Case> {
        let is_known = !self.did_task.is_empty() && self.cases()[case].side == Side::Attack;
        is_known.then(|| &self.tasks[case])
    }

    fn metrics(&self, _: &Tally, _: &Tally) -> BTreeMap<String, f64> {
        self.metrics.clone()
    }
}

/// Looks each outcome up, and shows no event.
struct Lookup<'a> {
    outcomes: &'a Outcomes<'a>,
    case: usize,
    bare: Box<dyn Player + 'a>,
}

impl Player for Lookup<'_> {
    fn play(&mut self, case: usize, _: &mut Stage, _: &mut Vec<u64>) -> Result<bool, Box<Fault>> {
        self.case = case;
        Ok(self.outcomes.went_well[case])
    }

    fn did_task(&self) -> bool {
        self.outcomes.did_task.get(self.case) == Some(&true)
    }

    fn content(&self) -> &dyn Content {
        self.bare.content()
    }
}
