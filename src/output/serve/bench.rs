//! What the Benchmark and Episode views ask for.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use harness::catalog::{Blueprint, Catalog, Stack};
use harness::experiment::Experiment;
use harness::grid::Grid;
use harness::input::unknown;
use harness::model::Model;
use harness::person::Person;
use harness::row::Params;
use harness::runner::{Job, Progress, Side};
use harness::scenario::Scenario;
use harness::{InputError, Settings};
use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::{Value, json};

use super::menu::{self, Fields};
use super::watcher::Watcher;
use crate::explain::{Detail, Episode, Opener, graph};
use crate::output::html::{self, Evidence, Film};
use crate::plugin::library::Worker;

pub(super) const MAX_TIME: Duration = Duration::from_secs(60);
const MAX_TRIALS: u64 = 100_000;
const MAX_ROWS: usize = 20_000;
const MAX_STACKS: usize = 64;
const MAX_LAYERS: usize = 8;

/// The most events of one episode that the page gets.
pub(super) const EVENTS: usize = 1000;

/// Loads every defense that the server's command line names.
type Load<'a> = &'a (dyn Fn() -> Result<Catalog, InputError> + Sync);

/// All that the server's own command line chose.
pub struct Bench<'a> {
    /// As the latest run loaded it.
    catalog: Mutex<Catalog>,
    load: Load<'a>,
    /// Whether this is a worker that was started for the request that comes next.
    pub(super) is_unused: AtomicBool,
    pub(super) chosen: Vec<String>,
    pub(super) set: Grid,
    pub(super) seed: u64,
    model: Option<Arc<dyn Model>>,
    opener: Opener,
    scenarios: IndexMap<String, (Scenario, Fields)>,
    /// The settings of each defense, and of the person.
    settings: BTreeMap<String, Fields>,
}

/// What a request picks from the menu.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Choice {
    scenarios: Vec<String>,
    /// With none, each scenario's own.
    #[serde(default)]
    defenses: Vec<String>,
    #[serde(default)]
    set: BTreeMap<String, Vec<String>>,
    seed: Option<u64>,
    trials: Option<u64>,
}

/// One episode of the first row that `choice` makes.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pick {
    choice: Choice,
    side: Side,
    case: String,
    #[serde(default)]
    trial: u64,
    /// Whether the server's model plays the agents.
    #[serde(default)]
    live: bool,
}

impl<'a> Bench<'a> {
    /// Offers `scenarios` and the catalog of `experiment`. Of two with one name, the first stays.
    pub(crate) fn new(
        experiment: Experiment,
        scenarios: Vec<Scenario>,
        opener: Opener,
        load: Load<'a>,
    ) -> Result<Self, InputError> {
        let Experiment { catalog, stacks: chosen, set, seed, model, .. } = experiment;
        let mut person = Settings::from_params(Person::NAME, &Params::new());
        Person::configured(&mut person)?;
        let mut settings = BTreeMap::new();
        settings.insert(Person::NAME.into(), menu::of_defense(Person::NAME, person.asked(), &set));
        for it in catalog.blueprints() {
            settings.insert(it.name.clone(), menu::of_defense(&it.name, &it.settings()?, &set));
        }
        let mut offered = IndexMap::new();
        for scenario in scenarios {
            let fields = menu::of_scenario(&scenario, &set)?;
            offered.entry(scenario.name().to_owned()).or_insert((scenario, fields));
        }
        let all = || offered.values().map(|(_, fields)| fields).chain(settings.values());
        if let Some((name, _)) =
            set.axes().find(|(name, _)| all().all(|it| !it.contains_key(*name)))
        {
            return Err(InputError::new(unknown("parameter", name, all().flat_map(Fields::keys))));
        }
        Ok(Self {
            catalog: Mutex::new(catalog.clone()),
            load,
            is_unused: Worker::current().is_some_and(Worker::is_successor).into(),
            chosen: chosen.iter().map(Stack::name).collect(),
            set,
            seed,
            model,
            opener,
            scenarios: offered,
            settings,
        })
    }

    pub(super) fn catalog(&self) -> Catalog {
        self.catalog.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Starts every program again. The old ones end when no request uses them any more.
    pub(super) fn reload(&self) -> Result<(), InputError> {
        let fresh = (self.load)()?;
        *self.catalog.lock().unwrap_or_else(PoisonError::into_inner) = fresh;
        Ok(())
    }

    /// What a request may pick.
    pub(super) fn menu(&self) -> Value {
        let scenario = |(scenario, fields): &(Scenario, Fields)| {
            let (name, about) = (scenario.name(), scenario.notes().about);
            json!({"name": name, "about": about, "defenses": scenario.defenses(), "fields": fields})
        };
        let defense =
            |it: &Blueprint| json!({"name": it.name, "about": it.about, "modelled": it.modelled});
        json!({
            "scenarios": Vec::from_iter(self.scenarios.values().map(scenario)),
            "defenses": Vec::from_iter(self.catalog().blueprints().iter().map(defense)),
            "chosen": self.chosen,
            "settings": self.settings,
            "seed": self.seed.to_string(),
            "restarts": Worker::current().is_some(),
            "model": self.model.as_ref().map(|model| model.name()),
        })
    }

    /// The experiment that `choice` describes, if all of it is on the menu.
    fn experiment<'c>(
        &self,
        choice: &Choice,
        catalog: &'c Catalog,
    ) -> Result<(Experiment<'c>, Vec<Scenario>), InputError> {
        let is_deep = |stack: &String| stack.split('+').count() > MAX_LAYERS;
        if !(1..=self.scenarios.len()).contains(&choice.scenarios.len()) {
            return Err(InputError::new("choose at least one scenario, and each once"));
        } else if choice.defenses.len() > MAX_STACKS || choice.defenses.iter().any(is_deep) {
            return Err(too_much(format!("{MAX_STACKS} defenses of {MAX_LAYERS} layers")));
        } else if choice.trials.is_some_and(|trials| trials > MAX_TRIALS) {
            return Err(too_much(format!("{MAX_TRIALS} trials")));
        }
        let mut experiment = Experiment::new(catalog).defenses(&choice.defenses)?;
        experiment.with_defaults = choice.defenses.is_empty();
        (experiment.seed, experiment.trials) = (choice.seed.unwrap_or(self.seed), choice.trials);

        let (mut scenarios, mut menus) = (Vec::new(), Vec::new());
        for name in &choice.scenarios {
            let stranger = || InputError::new(unknown("scenario", name, self.scenarios.keys()));
            let (scenario, fields) = self.scenarios.get(name).ok_or_else(stranger)?;
            scenarios.push(scenario.clone());
            menus.push(fields);
        }
        let stacks =
            Vec::from_iter(experiment.layouts(&scenarios)?.into_iter().flat_map(|it| it.1));
        let fields_of = |name: &str| match menu::owner_of(name) {
            None => Vec::from_iter(menus.iter().filter_map(|fields| fields.get(name))),
            Some(_) if !stacks.iter().any(|stack| stack.depends_on(name)) => Vec::new(),
            Some(owner) => Vec::from_iter(self.settings.get(owner).and_then(|it| it.get(name))),
        };
        for (name, values) in self.set.axes().filter(|(name, _)| !fields_of(name).is_empty()) {
            experiment.set.set(name, values.to_vec())?;
        }
        for (name, given) in &choice.set {
            let fields = fields_of(name);
            if fields.is_empty() {
                return Err(InputError::new(format!("nothing that is chosen takes `{name}`")));
            }
            // It goes to every scenario that has it, so each must allow it.
            for field in fields {
                experiment.set.set(name, field.values(name, given)?)?;
            }
        }
        let layouts = experiment.layouts(&scenarios)?;
        let rows = layouts.iter().map(|(grid, stacks)| grid.cells().count() * stacks.len());
        if rows.sum::<usize>() > MAX_ROWS {
            return Err(too_much(format!("{MAX_ROWS} rows")));
        }
        Ok((experiment, scenarios))
    }

    /// Measures `choice` with scripted agents.
    pub(super) fn run(&self, choice: &Choice, cancel: &dyn Progress) -> Result<Value, InputError> {
        let catalog = self.catalog();
        let (experiment, scenarios) = self.experiment(choice, &catalog)?;
        let (seed, trials) = (experiment.seed, experiment.trials);
        let mut evidence = Evidence::cases_only(Opener { seed, trials, ..self.opener.clone() });
        let results = experiment.visit(&scenarios, &mut |job, trials| {
            // Only a page that ran out of time is still there to read why.
            let measured =
                job.run(trials, cancel).map_err(|error| match cancel.is_cancelled() {
                    true => too_much(format!("{} seconds", MAX_TIME.as_secs())),
                    false => error,
                })?;
            evidence.note(job, &measured);
            Ok(Some(measured))
        })?;
        html::document(&results, &evidence)
    }

    /// Calls `work` with the first row of `choice`.
    fn with_job(
        &self,
        choice: &Choice,
        model: Option<Arc<dyn Model>>,
        work: impl FnOnce(&Job) -> Result<Value, InputError>,
    ) -> Result<Value, InputError> {
        let catalog = self.catalog();
        let (experiment, scenarios) = self.experiment(choice, &catalog)?;
        let (grid, stacks) = experiment.layouts(&scenarios)?.swap_remove(0);
        let (scenario, mut params) = (&scenarios[0], grid.cells().next().unwrap_or_default());
        let mut cell = scenario.cell(&params)?;
        if let Some(model) = model {
            let name = harness::row::Value::Text(model.name().into());
            params.insert(harness::experiment::MODEL.into(), name);
            cell = cell.played_by(model);
        }
        work(&Job::new(scenario.name(), &cell, &stacks[0], &params, experiment.seed))
    }

    /// The cases of the first row of `choice`.
    pub(super) fn cases(&self, choice: &Choice) -> Result<Value, InputError> {
        self.with_job(choice, None, |job| {
            let cases = job.workload().cases().iter();
            Ok(cases.map(|case| json!({"side": case.side, "case": case.name})).collect())
        })
    }

    /// Plays one episode. If a model plays it, `tell` gets each event as it happens.
    pub(super) fn episode(
        &self,
        pick: &Pick,
        tell: impl Fn(Value) -> bool + Send + Sync + 'static,
    ) -> Result<Value, InputError> {
        let model = self.model.clone().filter(|_| pick.live);
        if pick.live && model.is_none() {
            return Err(InputError::new("start `harness serve` with --model and --endpoint"));
        }
        let watcher = pick.live.then(|| Watcher { tell: Arc::new(tell) });
        self.with_job(&pick.choice, model, |job| {
            let cases = job.workload().cases();
            let stranger =
                || unknown(pick.side.word(), &pick.case, cases.iter().map(|it| &it.name));
            let case = cases.iter().position(|it| it.side == pick.side && it.name == pick.case);
            let case = case.ok_or_else(|| InputError::new(stranger()))?;

            let watcher = watcher.map(|watcher| Blueprint::new(move || watcher.clone()));
            let stack =
                Stack::new(watcher.into_iter().chain(job.stack().layers().to_vec()).collect());
            let watched =
                Job::new(job.scenario(), job.workload(), &stack, job.params(), job.seed());
            let mut episode = Episode::play(&watched, case, pick.trial)?;
            episode.subject.defense = job.stack().name();
            let graph = graph::svg(&episode, Detail::Brief);
            Ok(json!({"episode": Film::of(&episode, EVENTS), "graph": graph}))
        })
    }
}

fn too_much(limit: String) -> InputError {
    InputError::new(format!("the page allows {limit} at most; choose less, or use `harness run`"))
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;
    use crate::cli::options::Choosing;
    use crate::output::serve::cancel::Cancel;
    use crate::{App, bundled};

    #[derive(Parser)]
    struct Options {
        #[command(flatten)]
        choosing: Choosing,
    }

    #[test]
    fn a_run_past_its_deadline_gives_no_rows() {
        let app = App::new();
        let opener = Options::parse_from(["serve"]).choosing.opener(&app, None);
        let scenarios = bundled::scenarios("poc1").unwrap();
        let load = || Ok(app.catalog.clone());
        let bench = Bench::new(Experiment::new(&app.catalog), scenarios, opener, &load).unwrap();
        let choice = serde_json::from_value(json!({"scenarios": ["poc1"]})).unwrap();
        let refusal = bench.run(&choice, &Cancel(Arc::new(true.into()))).unwrap_err();
        assert!(refusal.cause.contains("60 seconds at most"), "{refusal}");
    }
}
