//! What a request picks from the menu, and the experiment that it describes.

use std::collections::BTreeMap;

use harness::InputError;
use harness::catalog::{Catalog, Stack};
use harness::experiment::Experiment;
use harness::input::unknown;
use harness::row::{Params, Value};
use harness::scenario::Scenario;
use serde::{Deserialize, Serialize};

use super::Site;
use super::menu::{self, Field, Fields};
use super::mistake::{self, Mistake, whole};
use crate::bench;
use crate::explain::Opener;

pub const MAX_TRIALS: u64 = 100_000;
const MAX_STACKS: usize = 64;
const MAX_LAYERS: usize = 8;

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Choice {
    /// Makes `scenarios` the names of its families. With none, the whole leaderboard is played.
    bench: Option<Size>,
    #[serde(default)]
    scenarios: Vec<String>,
    /// With none, each scenario's own. On the leaderboard, they join the bundled ones.
    #[serde(default)]
    defenses: Vec<String>,
    #[serde(default)]
    set: BTreeMap<String, Vec<String>>,
    /// As they were typed.
    #[serde(default)]
    seed: serde_json::Value,
    #[serde(default)]
    trials: serde_json::Value,
    /// Whether the page only returns to an address, so that an earlier answer will do.
    #[serde(default, skip_serializing)]
    pub is_revisit: bool,
}

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
enum Size {
    Full,
    Quick,
}

/// A choice whose every part is on the menu.
pub struct Chosen<'c> {
    pub experiment: Experiment<'c>,
    pub scenarios: Vec<Scenario>,
    pub opener: Opener,
    /// The fields of each scenario.
    menus: Vec<Fields>,
    stacks: Vec<Stack>,
    /// The first values of the server's own `--set`.
    usual: Params,
}

impl Choice {
    /// Calls `work` with what it describes. If that fails for a value's sake, the field is named.
    pub fn with<T>(
        &self,
        site: &Site,
        work: impl FnOnce(&Chosen) -> Result<T, Mistake>,
    ) -> Result<T, Mistake> {
        let catalog = site.catalog();
        let mut chosen = self.without_settings(site, &catalog)?;
        for (name, values) in site.set.axes() {
            if !chosen.fields(site, name).is_empty() {
                chosen.experiment.set.set(name, values.to_vec())?;
            }
        }
        chosen.usual = chosen.experiment.set.cells().next().unwrap_or_default();
        let mut refused = None;
        for (name, given) in &self.set {
            let fields = chosen.fields(site, name);
            if fields.is_empty() {
                return Err(
                    InputError::new(format!("nothing that is chosen takes `{name}`")).into()
                );
            }
            // It goes to every scenario that has it, so each must allow it.
            let stranger = |field: &&Field| {
                Some((given.iter().find(|it| !field.allows(it))?, field.allowed()))
            };
            match fields.iter().find_map(stranger) {
                Some((value, allowed)) => refused = refused.or(Some((name, value, allowed))),
                None => chosen
                    .experiment
                    .set
                    .set(name, given.iter().map(|it| Value::parse(it)).collect())?,
            }
        }
        if let Some((name, value, allowed)) = refused {
            let cause = format!(
                "`{name}={value}`: the page takes {allowed}; give others to `harness serve --set`"
            );
            return Err(chosen.blame(site, name, value, cause));
        }
        work(&chosen).map_err(|it| self.refused_value(site, &chosen).unwrap_or(it))
    }

    /// The first value that fails where the usual one does not.
    fn refused_value(&self, site: &Site, chosen: &Chosen) -> Option<Mistake> {
        self.set.iter().find_map(|(name, values)| {
            let around = chosen.around(name)?;
            values.iter().find_map(|value| {
                let error = chosen.set_up(&around, name, Some(Value::parse(value))).err()?;
                Some(chosen.blame(site, name, value, error.cause))
            })
        })
    }

    fn without_settings<'c>(
        &self,
        site: &Site,
        catalog: &'c Catalog,
    ) -> Result<Chosen<'c>, Mistake> {
        let is_deep = |stack: &String| stack.split('+').count() > MAX_LAYERS;
        if self.defenses.len() > MAX_STACKS || self.defenses.iter().any(is_deep) {
            let cause = format!("Name {MAX_STACKS} defenses of {MAX_LAYERS} layers at most.");
            return Err(Mistake::in_field("defenses", cause));
        }
        let seed = whole("seed", &self.seed, 0..=u64::MAX)?.unwrap_or(site.seed);
        let trials = whole("trials", &self.trials, 1..=MAX_TRIALS)?;
        let is_board = self.bench.is_some() && self.scenarios.is_empty();
        let bundled = bench::DEFENSES.into_iter().filter(|_| is_board);
        let experiment = Experiment::new(catalog)
            .defenses(bundled.chain(self.defenses.iter().map(String::as_str)))
            .map_err(|error| Mistake::in_field("defenses", error))?;
        let with_defaults = experiment.stacks.is_empty();
        let mut experiment = Experiment { seed, trials, with_defaults, ..experiment };
        let mut opener = Opener { seed, trials, ..site.opener.clone() };

        let bench = self.bench.map(|size| site.bench(seed, size == Size::Quick)).transpose()?;
        let offered: Vec<&Scenario> = match &bench {
            Some(bench) => bench.scenarios.iter().collect(),
            None => site.scenarios.values().map(|(scenario, _)| scenario).collect(),
        };
        if !is_board && !(1..=offered.len()).contains(&self.scenarios.len()) {
            return Err(Mistake::in_field("scenarios", "Choose at least one scenario."));
        }
        let named = |name: &String| {
            let stranger = || unknown("scenario", name, offered.iter().map(|it| it.name()));
            let found = offered.iter().find(|it| it.name() == name).copied();
            found.ok_or_else(|| Mistake::in_field("scenarios", stranger()))
        };
        let named = self.scenarios.iter().map(named).collect::<Result<Vec<_>, _>>()?;
        let scenarios =
            Vec::from_iter(if is_board { &offered } else { &named }.iter().map(|&it| it.clone()));
        let mut menus = Vec::new();
        for scenario in &scenarios {
            let name = scenario.name();
            menus.push(match &bench {
                Some(bench) => {
                    opener.add_source(name, [("scenario", bench::full_name(&bench.suite, name))]);
                    menu::of_scenario(scenario, &site.set)?
                }
                None => site.scenarios[name].1.clone(),
            });
        }
        experiment.suite = bench.as_ref().filter(|_| is_board).map(|bench| bench.suite.clone());
        if is_board && !self.set.is_empty() {
            return Err(InputError::new(
                "the leaderboard takes settings from `harness serve --set` only",
            )
            .into());
        }
        let stacks = experiment.layouts(&scenarios)?.into_iter().flat_map(|it| it.1).collect();
        Ok(Chosen { experiment, scenarios, opener, menus, stacks, usual: Params::new() })
    }
}

impl Chosen<'_> {
    /// The field `name` of each chosen scenario that has it, or of a chosen defense.
    fn fields<'a>(&'a self, site: &'a Site, name: &str) -> Vec<&'a Field> {
        match menu::owner_of(name) {
            None => Vec::from_iter(self.menus.iter().filter_map(|fields| fields.get(name))),
            Some(_) if !self.stacks.iter().any(|stack| stack.depends_on(name)) => Vec::new(),
            Some(owner) => Vec::from_iter(site.settings.get(owner).and_then(|it| it.get(name))),
        }
    }

    /// Values that work while `name` has its usual one: the chosen ones if they do, since one
    /// range may depend on another value.
    fn around(&self, name: &str) -> Option<Params> {
        let mut chosen = self.experiment.set.cells().next().unwrap_or_default();
        chosen.remove(name);
        chosen.extend(self.usual.get(name).map(|value| (name.to_owned(), value.clone())));
        [chosen, self.usual.clone()].into_iter().find(|it| self.set_up(it, name, None).is_ok())
    }

    /// Sets up whatever takes `name`, with this value among the `others`.
    fn set_up(&self, others: &Params, name: &str, value: Option<Value>) -> Result<(), InputError> {
        let mut params = others.clone();
        params.extend(value.map(|value| (name.to_owned(), value)));
        if menu::owner_of(name).is_some() {
            let stack = self.stacks.iter().find(|stack| stack.depends_on(name));
            return stack.map_or(Ok(()), |stack| stack.stage(&params).map(drop));
        }
        let takers = self.scenarios.iter().zip(&self.menus).filter(|it| it.1.contains_key(name));
        for (scenario, fields) in takers {
            let mut cell = scenario.grid()?.cells().next().unwrap_or_default();
            cell.extend(params.clone().into_iter().filter(|(name, _)| fields.contains_key(name)));
            scenario.cell(&cell)?;
        }
        Ok(())
    }

    /// Says what `name` takes in place of `refused`. If that is no plain range, `cause` is said.
    fn blame(&self, site: &Site, name: &str, refused: &str, cause: String) -> Mistake {
        let fields = self.fields(site, name);
        let range = || {
            let largest = fields.iter().map(|it| it.largest).collect::<Option<Vec<_>>>()?;
            let largest = largest.into_iter().reduce(f64::min)?;
            let around = self.around(name)?;
            let starts = fields.iter().filter_map(|it| it.usual.first()?.parse().ok());
            let takes =
                |it: f64| self.set_up(&around, name, Some(Value::parse(&it.to_string()))).is_ok();
            let start = starts.reduce(f64::max)?.min(largest);
            mistake::range(start, largest, Value::parse(refused).as_f64(), takes)
        };
        Mistake::in_field(name, range().unwrap_or(cause))
    }
}
