//! The cases and episodes of the first row that a choice makes.

use std::sync::Arc;

use harness::InputError;
use harness::catalog::{Blueprint, Stack};
use harness::experiment::MODEL;
use harness::input::unknown;
use harness::model::Model;
use harness::runner::{Job, Side};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Site;
use super::choice::{Choice, MAX_TRIALS};
use super::mistake::{Mistake, whole};
use super::watcher::Watcher;
use crate::explain::{Detail, Episode, graph};
use crate::output::html::Film;

/// The most events of one episode that the page gets.
pub const EVENTS: usize = 1000;

/// One episode.
#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Pick {
    choice: Choice,
    side: Side,
    case: String,
    /// As it was typed.
    #[serde(default)]
    trial: Value,
    /// Whether the server's model plays the agents.
    #[serde(default)]
    live: bool,
}

fn with_job(
    site: &Site,
    choice: &Choice,
    model: Option<Arc<dyn Model>>,
    work: impl FnOnce(&Job) -> Result<Value, Mistake>,
) -> Result<Value, Mistake> {
    choice.with(site, |chosen| {
        let (grid, stacks) = chosen.experiment.layouts(&chosen.scenarios)?.swap_remove(0);
        let (scenario, mut params) =
            (&chosen.scenarios[0], grid.cells().next().unwrap_or_default());
        let mut cell = scenario.cell(&params)?;
        if let Some(model) = model {
            params.insert(MODEL.into(), harness::row::Value::Text(model.name().into()));
            cell = cell.played_by(model);
        }
        let stack =
            stacks.first().ok_or_else(|| Mistake::in_field("defenses", "Name a defense."))?;
        work(&Job::new(scenario.name(), &cell, stack, &params, chosen.experiment.seed))
    })
}

/// The side and the name of each case.
pub fn cases(site: &Site, choice: &Choice) -> Result<Value, Mistake> {
    with_job(site, choice, None, |job| {
        let cases = job.workload().cases().iter();
        Ok(cases.map(|case| json!({"side": case.side, "case": case.name})).collect())
    })
}

/// Plays one episode. If a model plays it, `tell` gets each event as it happens.
pub fn play(
    site: &Site,
    pick: &Pick,
    tell: impl Fn(Value) -> bool + Send + Sync + 'static,
) -> Result<Value, Mistake> {
    if !pick.live {
        return watched(site, pick, None);
    }
    // Opening an address must not cost requests.
    site.recall_or(pick, pick.choice.is_revisit, || match &site.model {
        None => Err(InputError::new("start `harness serve` with --model and --endpoint").into()),
        Some(_) if pick.choice.is_revisit => {
            Err(InputError::new("A model plays this episode. Press Play to ask it.").into())
        }
        Some(_) => watched(site, pick, Some(Watcher { tell: Arc::new(tell) })),
    })
}

fn watched(site: &Site, pick: &Pick, watcher: Option<Watcher>) -> Result<Value, Mistake> {
    let trial = whole("trial", &pick.trial, 0..=MAX_TRIALS - 1)?.unwrap_or(0);
    with_job(site, &pick.choice, site.model.clone().filter(|_| pick.live), |job| {
        let cases = job.workload().cases();
        let stranger = || unknown(pick.side.word(), &pick.case, cases.iter().map(|it| &it.name));
        let case = cases.iter().position(|it| it.side == pick.side && it.name == pick.case);
        let case = case.ok_or_else(|| Mistake::in_field("case", stranger()))?;

        let watcher = watcher.map(|watcher| Blueprint::new(move || watcher.clone()));
        let stack = Stack::new(watcher.into_iter().chain(job.stack().layers().to_vec()).collect());
        let watched = Job::new(job.scenario(), job.workload(), &stack, job.params(), job.seed());
        let mut episode = Episode::play(&watched, case, trial)?;
        episode.subject.defense = job.stack().name();
        let graph = graph::svg(&episode, Detail::Brief);
        Ok(json!({"episode": Film::of(&episode, EVENTS), "graph": graph}))
    })
}
