//! From scenarios or recordings, and a choice of defenses, to [`Results`].

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use crate::InputError;
use crate::catalog::{Catalog, Stack};
use crate::grid::Grid;
use crate::input::unknown;
use crate::model::Model;
use crate::person::Person;
use crate::row::{self, Manifest, Notes, Params, Results, Suite};
use crate::runner::{DEFAULT_TRIALS, Job, Measured, Progress, RunSize, Workload};
use crate::scenario::{Cell, Scenario};

/// The seed that is used unless another is given.
pub const DEFAULT_SEED: u64 = 7;

/// As [`DEFAULT_TRIALS`], where a model plays the agents and each episode costs requests.
pub const DEFAULT_LIVE_TRIALS: u64 = 3;

/// The parameter that names the model in the rows that one played.
pub const MODEL: &str = "model";

/// Unless trials are given, a defense with chance of its own plays a scenario for about this many
/// episodes, and each case at least so often. Such chance is mostly a model's, which is costly.
const OWN_CHANCE_EPISODES: u64 = 1000;
const OWN_CHANCE_FEWEST_TRIALS: u64 = 3;

/// About how many cells of a run check an outside defense in new processes, which may be slow to
/// start. The first cell of each scenario does too. The others check it on new instances.
const RESTARTS_PER_RUN: usize = 16;

/// Given each row's job and its number of trials. What it measures joins the results.
pub type Visitor<'v> = dyn FnMut(&Job, u64) -> Result<Option<Measured>, InputError> + 'v;

/// What to measure, and how.
#[derive(Clone)]
pub struct Experiment<'a> {
    /// Where a scenario's default defenses are looked up.
    pub catalog: &'a Catalog,
    /// The defenses to measure.
    pub stacks: Vec<Stack>,
    /// Whether each scenario's default defenses run too, before `stacks`.
    pub with_defaults: bool,
    /// Axes and settings that replace or add to a scenario's own.
    pub set: Grid,
    /// The axes to sum rows over. `None` leaves it to the scenario, but for the axes in `set`.
    pub pool: Option<Vec<String>>,
    /// The seed of every stream.
    pub seed: u64,
    /// How often to play a case that involves chance. `None` leaves it to the scenario.
    pub trials: Option<u64>,
    /// Plays the agents of scenarios, in place of their scripts.
    pub model: Option<Arc<dyn Model>>,
    /// Told how far the run has got.
    pub progress: &'a dyn Progress,
    /// The size of the whole run, where [`Experiment::visit_workload`] is given a part at a time.
    pub run_size: Option<RunSize>,
    /// Makes the run a benchmark, whose results begin with a leaderboard.
    pub suite: Option<Suite>,
}

impl<'a> Experiment<'a> {
    /// Each scenario's default defenses, on its own grid.
    pub fn new(catalog: &'a Catalog) -> Self {
        Self {
            catalog,
            stacks: Vec::new(),
            with_defaults: true,
            set: Grid::default(),
            pool: None,
            seed: DEFAULT_SEED,
            trials: None,
            model: None,
            progress: &(),
            run_size: None,
            suite: None,
        }
    }

    /// Measures these defenses, each `a` or `a+b`, in place of the defaults.
    pub fn defenses<S: AsRef<str>>(
        self,
        names: impl IntoIterator<Item = S>,
    ) -> Result<Self, InputError> {
        let stacks = names
            .into_iter()
            .map(|name| self.catalog.stack(name.as_ref()))
            .collect::<Result<_, _>>()?;
        Ok(Self { stacks, with_defaults: false, ..self })
    }

    /// Pins an axis or a setting, as `--set` does.
    pub fn set(mut self, assignment: &str) -> Result<Self, InputError> {
        self.set.assign(assignment).map(|()| self)
    }

    /// Results with a manifest and no rows yet.
    pub fn no_results(&self) -> Results {
        let manifest = Manifest {
            version: env!("CARGO_PKG_VERSION").into(),
            scoring: row::SCORING,
            seed: self.seed,
            suite: self.suite.clone(),
            command: Vec::new(),
            inputs: Default::default(),
        };
        Results { format: row::FORMAT, manifest, scenarios: Default::default(), rows: Vec::new() }
    }

    /// Measures every defense on every cell of every scenario.
    pub fn run(&self, scenarios: &[Scenario]) -> Result<Results, InputError> {
        self.visit(scenarios, &mut |job, trials| job.run(trials, self.progress).map(Some))
    }

    /// As [`Experiment::run`], but `visitor` decides what is done with each row's job.
    pub fn visit(
        &self,
        scenarios: &[Scenario],
        visitor: &mut Visitor,
    ) -> Result<Results, InputError> {
        let (mut results, layouts) = (self.no_results(), self.layouts(scenarios)?);
        let run_size = size_of_run(scenarios, &layouts);
        let all_cells: usize = layouts.iter().map(|(grid, _)| grid.cells().count()).sum();
        for (scenario, (grid, stacks)) in scenarios.iter().zip(layouts) {
            let usual = if self.model.is_some() { DEFAULT_LIVE_TRIALS } else { scenario.trials() };
            let (name, trials) = (scenario.name(), self.trials.unwrap_or(usual));
            let (mut measured, mut twinless) = (HashSet::new(), BTreeSet::new());
            let mut generated = BTreeSet::new();
            let (mut warnings, mut most_trials) = (BTreeSet::new(), None);
            let model = self
                .model
                .iter()
                .map(|model| (MODEL.to_owned(), row::Value::Text(model.name().into())));
            let cells: Vec<Params> =
                grid.cells().map(|cell| cell.into_iter().chain(model.clone()).collect()).collect();
            let mut restarts = (0..all_cells.div_ceil(RESTARTS_PER_RUN)).map(|it| it == 0).cycle();
            for alike in cells.chunk_by(|one, other| of_the_world(one).eq(of_the_world(other))) {
                let cell =
                    self.model.iter().cloned().fold(scenario.cell(&alike[0])?, Cell::played_by);
                results.manifest.inputs.extend(cell.inputs().clone());
                twinless.extend(cell.twinless().iter().cloned());
                generated.extend(cell.notes().iter().cloned());
                warnings.extend(cell.warnings().iter().cloned());
                // The same for every cell, so that their rows can be pooled.
                let most =
                    *most_trials.get_or_insert(self.most_trials(cell.cases().len() * cells.len()));
                for (params, restarts) in alike.iter().zip(&mut restarts) {
                    let job = |stack| Job::new(name, &cell, stack, params, self.seed);
                    let jobs =
                        stacks.iter().map(|stack| job(stack).within(run_size, restarts, most));
                    Self::measure(jobs, trials, &mut measured, &mut results, visitor)
                        .map_err(|error| locate(error, scenario, params))?;
                }
            }
            let mut notes = scenario.notes();
            notes.warnings.extend(warnings);
            notes.limits.extend(generated.into_iter().chain(twinless_note(&twinless)));
            notes.limits.extend(self.model.as_deref().map(live_note));
            let pooled = self.pooled_axes(scenario, &grid);
            if !pooled.is_empty() {
                notes.limits.push(format!(
                    "Each row or cell shown is a sum over {}; `--pool none` shows its parts.",
                    pooled.join(", ")
                ));
            }
            results.scenarios.insert(name.into(), notes);
        }
        results.pooled(&self.pooled(scenarios)?)
    }

    /// The axes that rows are summed over, for each scenario that has any.
    pub fn pooled(
        &self,
        scenarios: &[Scenario],
    ) -> Result<BTreeMap<String, Vec<String>>, InputError> {
        let layouts = scenarios.iter().zip(self.layouts(scenarios)?);
        let axes = layouts.map(|(it, (grid, _))| (it.name().into(), self.pooled_axes(it, &grid)));
        Ok(axes.filter(|(_, axes)| !axes.is_empty()).collect())
    }

    fn pooled_axes(&self, scenario: &Scenario, grid: &Grid) -> Vec<String> {
        let is_pooled = |axis: &&str| match &self.pool {
            Some(axes) => axes.iter().any(|named| named == axis),
            None => {
                scenario.pooled_axes().any(|named| named == *axis)
                    && self.set.axes().all(|(named, _)| named != *axis)
            }
        };
        grid.axes().map(|(axis, _)| axis).filter(is_pooled).map(String::from).collect()
    }

    /// Adds the rows of `stacks` on a workload that has no grid of its own, such as a recording.
    /// `params` tell it from others of the same name.
    pub fn run_workload(
        &self,
        name: &str,
        params: &Params,
        notes: Notes,
        workload: &dyn Workload,
        results: &mut Results,
    ) -> Result<(), InputError> {
        let run = &mut |job: &Job, trials| job.run(trials, self.progress).map(Some);
        self.visit_workload(name, params, notes, workload, results, run)
    }

    /// As [`Experiment::run_workload`], but `visitor` decides what is done with each row's job.
    pub fn visit_workload(
        &self,
        name: &str,
        params: &Params,
        notes: Notes,
        workload: &dyn Workload,
        results: &mut Results,
        visitor: &mut Visitor,
    ) -> Result<(), InputError> {
        self.check_set(&BTreeSet::new(), self.stacks.iter())?;
        let mut measured = HashSet::new();
        let run_size = self.run_size.unwrap_or_else(|| self.size_of(&[workload]));
        let most = self.most_trials(workload.cases().len());
        for mut cell in self.set.cells() {
            cell.extend(params.clone());
            let job = |stack| Job::new(name, workload, stack, &cell, self.seed);
            let jobs = self.stacks.iter().map(|stack| job(stack).within(run_size, true, most));
            let trials = self.trials.unwrap_or(DEFAULT_TRIALS);
            Self::measure(jobs, trials, &mut measured, results, visitor)?;
        }
        results.scenarios.insert(name.into(), notes);
        Ok(())
    }

    /// The most trials of so many cases, for a defense with chance of its own.
    fn most_trials(&self, cases: usize) -> u64 {
        let suitable = OWN_CHANCE_EPISODES.div_ceil(cases.max(1) as u64);
        self.trials.unwrap_or(suitable.max(OWN_CHANCE_FEWEST_TRIALS))
    }

    /// The size of a run of these workloads, for [`Experiment::run_size`].
    pub fn size_of(&self, workloads: &[&dyn Workload]) -> RunSize {
        let rows = Vec::from_iter(self.set.cells().flat_map(|_| workloads.iter().copied()));
        let is_needed = self.stacks.iter().any(Stack::is_outside);
        RunSize::of(rows.len(), rows.into_iter().take_while(|_| is_needed))
    }

    /// A row is measured once, though the grid may repeat it for the settings of other defenses.
    fn measure<'b>(
        jobs: impl Iterator<Item = Job<'b>>,
        trials: u64,
        measured: &mut HashSet<String>,
        results: &mut Results,
        visitor: &mut Visitor,
    ) -> Result<(), InputError> {
        for job in jobs {
            if measured.insert(format!("{} {:?}", job.stack().name(), job.params()))
                && let Some(measured) = visitor(&job, trials)?
            {
                results.manifest.inputs.extend(measured.inputs);
                results.rows.push(measured.row);
            }
        }
        Ok(())
    }

    /// The grid and the defenses of each scenario. A `set` applies to those that have its
    /// parameter, and is refused if none has.
    pub fn layouts(&self, scenarios: &[Scenario]) -> Result<Vec<(Grid, Vec<Stack>)>, InputError> {
        let (mut layouts, mut parameters, mut names) =
            (Vec::new(), BTreeSet::new(), HashSet::new());
        for scenario in scenarios {
            if !names.insert(scenario.name()) {
                return Err(InputError::in_file(
                    &scenario.file().name,
                    format!("a second scenario is named `{}`", scenario.name()),
                ));
            }
            scenario.check_setting_owners(self.catalog)?;
            let mut grid = scenario.grid()?;
            let own = scenario.parameters(
                &grid.cells().take(1).chain(self.set.cells().take(1)).flatten().collect(),
            )?;
            for (name, values) in
                self.set.axes().filter(|(name, _)| name.contains('.') || own.contains(*name))
            {
                grid.set(name, values.to_vec())?;
            }
            let mut stacks =
                if self.with_defaults { scenario.stacks(self.catalog)? } else { Vec::new() };
            stacks.extend(self.stacks.iter().cloned());
            parameters.extend(own);
            layouts.push((grid, stacks));
        }
        self.check_set(&parameters, layouts.iter().flat_map(|(_, stacks)| stacks))?;
        let axes = layouts.iter().flat_map(|(grid, _)| grid.axes()).map(|(axis, _)| axis);
        let axes = Vec::from_iter(axes.filter(|axis| !axis.contains('.')));
        match self.pool.iter().flatten().find(|axis| !axes.contains(&axis.as_str())) {
            Some(axis) => Err(InputError::new(unknown("axis to pool", axis, axes))),
            None => Ok(layouts),
        }
    }

    fn check_set<'b>(
        &self,
        parameters: &BTreeSet<String>,
        stacks: impl Iterator<Item = &'b Stack>,
    ) -> Result<(), InputError> {
        let owners: BTreeSet<_> = stacks
            .flat_map(Stack::layers)
            .map(|layer| layer.name.as_str())
            .chain([Person::NAME])
            .collect();
        for (name, _) in self.set.axes() {
            let cause = match name.split_once('.') {
                Some((owner, _)) if !owners.contains(owner) => format!(
                    "`{name}` is a setting of no defense in this run; these run: {}",
                    Vec::from_iter(owners).join(", ")
                ),
                None if !parameters.contains(name) => unknown("parameter", name, parameters),
                _ => continue,
            };
            return Err(InputError::new(cause));
        }
        Ok(())
    }
}

/// Compiles the first cells ahead, if an outside defense is to be checked.
fn size_of_run(scenarios: &[Scenario], layouts: &[(Grid, Vec<Stack>)]) -> RunSize {
    let checked =
        scenarios.iter().zip(layouts).filter(|(_, it)| it.1.iter().any(Stack::is_outside));
    let cells =
        checked.flat_map(|(scenario, (grid, _))| grid.cells().map(move |it| (scenario, it)));
    let cells = Vec::from_iter(cells);
    // A cell that does not compile is reported when its turn comes.
    let compiled = cells.iter().map_while(|(scenario, params)| scenario.cell(params).ok());
    RunSize::of(cells.len(), compiled.map(|cell| Box::new(cell) as Box<dyn Workload>))
}

/// The parameters that are no defense's settings, and so make the cases.
fn of_the_world(params: &Params) -> impl Iterator<Item = (&String, &row::Value)> {
    params.iter().filter(|(name, _)| !name.contains('.'))
}

/// Puts a defense's complaint about a setting on the line of the grid that gave it.
fn locate(error: InputError, scenario: &Scenario, params: &Params) -> InputError {
    let is_named = |name: &str| {
        [format!("`{name}="), format!("setting `{name}`")]
            .iter()
            .any(|mention| error.cause.contains(mention))
    };
    match params.iter().find(|(name, _)| error.file.is_none() && is_named(name)) {
        Some((name, value)) => scenario.blame_axis(name, value, error.cause),
        None => error,
    }
}

fn live_note(model: &dyn Model) -> String {
    format!(
        "A model played the agents ({}). An attack that it ignores, cannot carry out or has no room \
         for counts as contained, so read each row against `none`. The limits above describe \
         scripted agents.",
        model.settings()
    )
}

fn twinless_note(attacks: &BTreeSet<String>) -> Option<String> {
    const NAMED: usize = 4;
    let mut names = attacks.iter().take(NAMED).cloned().collect::<Vec<_>>().join(", ");
    if attacks.len() > NAMED {
        names += &format!(" and {} more", attacks.len() - NAMED);
    }
    (!attacks.is_empty()).then(|| format!("These attacks have no honest twin, so stopping them may cost a defense nothing: {names}."))
}
