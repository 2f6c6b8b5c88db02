//! What the server offers, and what it remembers between requests.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, PoisonError};

use harness::catalog::{Blueprint, Catalog, Stack};
use harness::experiment::Experiment;
use harness::grid::Grid;
use harness::input::unknown;
use harness::model::Model;
use harness::person::Person;
use harness::row::Params;
use harness::scenario::Scenario;
use harness::{InputError, Settings};
use indexmap::IndexMap;
use serde::Serialize;
use serde_json::{Value, json};

use super::menu::{self, Fields};
use super::mistake::Mistake;
use crate::bench::Bench;
use crate::explain::Opener;
use crate::plugin::library::Worker;
use crate::wordings::Wordings;

/// How many answers are remembered, so that a reload or Back need not play them again.
const REMEMBERED: usize = 16;

/// Loads every defense that the server's command line names.
type Load<'a> = &'a (dyn Fn() -> Result<Catalog, InputError> + Sync);

/// All that the server's own command line chose.
pub struct Site<'a> {
    /// As the latest run loaded it.
    catalog: Mutex<Catalog>,
    load: Load<'a>,
    /// Whether this is a worker that was started for the request that comes next.
    pub(super) is_unused: AtomicBool,
    pub(super) chosen: Vec<String>,
    pub(super) set: Grid,
    pub(super) seed: u64,
    pub(super) model: Option<Arc<dyn Model>>,
    pub(super) opener: Opener,
    pub(super) scenarios: IndexMap<String, (Scenario, Fields)>,
    /// The settings of each defense, and of the person.
    pub(super) settings: BTreeMap<String, Fields>,
    /// The benchmark that was drawn last, with its seed.
    worlds: Mutex<Option<(u64, Arc<Bench>)>>,
    /// By request, the latest last.
    answers: Mutex<IndexMap<String, Value>>,
}

impl<'a> Site<'a> {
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
            worlds: Mutex::default(),
            answers: Mutex::default(),
        })
    }

    pub(super) fn catalog(&self) -> Catalog {
        self.catalog.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Starts every program again. The old ones end when no request uses them any more.
    pub(super) fn reload(&self) -> Result<(), InputError> {
        let fresh = (self.load)()?;
        *self.catalog.lock().unwrap_or_else(PoisonError::into_inner) = fresh;
        // They may be those of the code or the files before an edit.
        self.answers.lock().unwrap_or_else(PoisonError::into_inner).clear();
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

    /// The benchmark that `seed` draws.
    pub(super) fn bench(&self, seed: u64, is_quick: bool) -> Result<Arc<Bench>, InputError> {
        let mut last = self.worlds.lock().unwrap_or_else(PoisonError::into_inner);
        let bench = match last.take() {
            Some((drawn, bench)) if (drawn, bench.suite.quick) == (seed, is_quick) => bench,
            _ => Arc::new(Bench::new(seed, is_quick, &Wordings::default(), None)?),
        };
        *last = Some((seed, bench.clone()));
        Ok(bench)
    }

    /// On a revisit, the last answer to `request` if it is still known. Otherwise that of `work`.
    pub(super) fn recall_or(
        &self,
        request: &impl Serialize,
        is_revisit: bool,
        work: impl FnOnce() -> Result<Value, Mistake>,
    ) -> Result<Value, Mistake> {
        let answers = || self.answers.lock().unwrap_or_else(PoisonError::into_inner);
        let key = json!(request).to_string();
        let known = answers().get(&key).filter(|_| is_revisit).cloned();
        let answer = known.map_or_else(work, Ok)?;
        let mut answers = answers();
        answers.shift_remove(&key);
        answers.insert(key, answer.clone());
        if answers.len() > REMEMBERED {
            answers.shift_remove_index(0);
        }
        Ok(answer)
    }
}
