//! Options that mean the same in every subcommand that has them.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use harness::InputError;
use harness::experiment::{DEFAULT_SEED, Experiment};
use harness::runner::{MAX_TRIALS, Progress};
use harness::scenario::Scenario;

use super::call::Caller;
use super::plugins::Plugins;
use super::progress::Bar;
use crate::bench::{Bench, full_name};
use crate::explain::Opener;
use crate::wordings::Wordings;
use crate::{App, bundled};

/// The most threads that `--threads` takes.
const MAX_THREADS: i64 = 1024;

/// The longest time-out, in seconds: a day.
const MAX_TIMEOUT: f64 = 86_400.0;

/// Reads a time-out.
pub(super) fn seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().filter(|seconds| (0.001..=MAX_TIMEOUT).contains(seconds));
    let refusal = || format!("give a number of seconds from 0.001 to {MAX_TIMEOUT}");
    seconds.map(Duration::from_secs_f64).ok_or_else(refusal)
}

/// Which scenarios to play.
#[derive(clap::Args)]
pub struct Scenarios {
    /// Bundled scenarios, `all` of them, `bench` or `bench/FAMILY`, files or folders, with commas
    /// between; may be repeated. `harness list` names the bundled ones
    #[arg(long, short, required = true, value_name = "NAME|FILE|DIR")]
    pub scenario: Vec<String>,
    #[command(flatten)]
    pub material: Material,
}

/// What the benchmark is made from, besides the seed.
#[derive(Clone, Default, clap::Args)]
pub struct Material {
    /// Your own wordings of attacks, for generated worlds and for a search: one on each line,
    /// holding {order} or {target}
    #[arg(long, value_name = "FILE")]
    wordings: Option<PathBuf>,
    /// Add AgentDojo, AgentDyn and InjecAgent to the benchmark, from the folder that
    /// scripts/fetch_data.py fills
    #[arg(long, value_name = "DIR")]
    pub data: Option<PathBuf>,
}

impl Material {
    /// Reads the user's wordings.
    pub fn wordings(&self) -> Result<Wordings, InputError> {
        self.wordings.as_deref().map(Wordings::read).transpose().map(Option::unwrap_or_default)
    }

    /// Tells `opener` how to name each scenario of `bench`.
    pub(crate) fn name_parts(&self, bench: &Bench, opener: &mut Opener) {
        let given = [("wordings", &self.wordings), ("data", &self.data)].into_iter();
        let given =
            given.filter_map(|(name, path)| Some((name, path.as_ref()?.display().to_string())));
        for name in bench.scenarios.iter().map(Scenario::name) {
            let own = [("scenario", full_name(&bench.suite, name))];
            opener.add_source(name, own.into_iter().chain(given.clone()));
        }
    }
}

impl Scenarios {
    /// Those of a command that has no [`Material`].
    pub fn named(scenario: &[String]) -> Self {
        Self { scenario: scenario.into(), material: Material::default() }
    }

    /// Reads them, or draws them from `seed`.
    pub fn load(&self, seed: u64) -> Result<Vec<Scenario>, InputError> {
        self.read(seed, &self.material.wordings()?, &mut Opener::default()).map(|(all, _)| all)
    }

    /// As [`Scenarios::load`], and tells `opener` how each is named.
    pub(crate) fn load_for(&self, opener: &mut Opener) -> Result<Vec<Scenario>, InputError> {
        let Material { wordings, data } = &self.material;
        match self.read(opener.seed, &self.material.wordings()?, opener)? {
            (_, false) if wordings.is_some() || data.is_some() => {
                Err(InputError::new("--wordings and --data need --scenario bench, or a part of it"))
            }
            (all, _) => Ok(all),
        }
    }

    /// Also says whether any is a part of the benchmark.
    pub(crate) fn read(
        &self,
        seed: u64,
        wordings: &Wordings,
        opener: &mut Opener,
    ) -> Result<(Vec<Scenario>, bool), InputError> {
        let (mut all, mut has_bench) = (Vec::new(), false);
        for given in each_scenario(&self.scenario) {
            if let Some(bench) = Bench::named(given, seed, wordings, self.material.data.as_deref())?
            {
                self.material.name_parts(&bench, opener);
                all.extend(bench.scenarios);
                has_bench = true;
            } else {
                let scenarios = bundled::scenarios(given)?;
                opener.add_scenarios(given, &scenarios);
                all.extend(scenarios);
            }
        }
        Ok((all, has_bench))
    }
}

/// What the values of `--scenario` name. A comma parts two names, unless it is part of a path.
pub(super) fn each_scenario(values: &[String]) -> impl DoubleEndedIterator<Item = &str> {
    values.iter().flat_map(|value| match std::path::Path::new(value).exists() {
        true => vec![value.as_str()],
        false => value.split(',').map(str::trim).collect(),
    })
}

/// Which defenses to play, with what settings and seed.
#[derive(clap::Args)]
pub struct Choosing {
    /// The defenses, in place of the default ones; `a+b` stacks two
    #[arg(long, short, value_delimiter = ',', value_name = "a,b,c+d")]
    pub defense: Vec<String>,
    #[command(flatten)]
    pub plugins: Plugins,
    /// Pin an axis or a setting (agents=10, detector.detection=0.9); a list makes it an axis
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
    /// The seed of every random stream
    #[arg(long, default_value_t = DEFAULT_SEED, value_name = "N")]
    pub seed: u64,
}

impl Choosing {
    /// Writes `explain` commands with these options. It knows no scenario yet.
    pub(crate) fn opener(&self, app: &App, trials: Option<u64>) -> Opener {
        Opener {
            sources: Default::default(),
            is_recorded: false,
            plugins: self.plugins.options(),
            live: Vec::new(),
            built_in: app.catalog.blueprints().iter().map(|it| it.name.clone()).collect(),
            seed: self.seed,
            trials,
        }
    }

    /// Calls `work` with the experiment that the options describe. Its `stacks` are the defenses
    /// that the user chose.
    pub fn with_experiment<T>(
        &self,
        app: &App,
        work: impl FnOnce(Experiment) -> Result<T, InputError>,
    ) -> Result<T, InputError> {
        let defenses = self.plugins.load(app, &self.defense)?;
        let chosen = Experiment::new(&defenses.catalog).defenses(&defenses.chosen)?;
        let experiment =
            Experiment { seed: self.seed, with_defaults: self.defense.is_empty(), ..chosen };
        let done = work(self.set.iter().try_fold(experiment, |experiment, it| experiment.set(it))?);
        if !app.is_quiet {
            defenses.report_usage();
        }
        done
    }
}

/// Which defenses to measure, and how.
#[derive(clap::Args)]
pub struct Measuring {
    #[command(flatten)]
    pub choosing: Choosing,
    /// How often to play each case that involves chance [default: the scenario's, or 1000; 3 with a
    /// live model]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=MAX_TRIALS))]
    pub trials: Option<u64>,
    /// How many threads to use; results do not depend on it [default: all cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=MAX_THREADS))]
    pub threads: Option<u16>,
}

impl Measuring {
    /// Calls `work` with the experiment that the options describe, on the chosen threads.
    pub fn with_experiment<T: Send>(
        &self,
        app: &App,
        work: impl FnOnce(Experiment) -> Result<T, InputError> + Send,
    ) -> Result<T, InputError> {
        let threads =
            rayon::ThreadPoolBuilder::new().num_threads(super::memory::threads(self.threads));
        let threads = threads.build().map_err(InputError::new)?;
        self.choosing.with_experiment(app, |experiment| {
            let caller = Caller::current();
            let progress: Arc<dyn Progress + Send> =
                caller.as_ref().map_or_else(|| Arc::new(Bar::new()) as _, |it| it.progress.clone());
            let (trials, progress) = (self.trials, progress.as_ref());
            let experiment = Experiment { trials, progress, ..experiment };
            threads.install(|| Caller::serve(caller, || work(experiment)))
        })
    }
}

/// Which rows to sum.
#[derive(clap::Args)]
pub struct Pooling {
    /// Sum the counts over these axes, in place of those that the scenario names; `none` shows
    /// every cell
    #[arg(long, value_delimiter = ',', value_name = "AXES|none")]
    pool: Option<Vec<String>>,
}

impl Pooling {
    /// The value for [`Experiment::pool`].
    pub fn axes(&self) -> Option<Vec<String>> {
        Some(
            self.pool
                .as_ref()?
                .iter()
                .filter(|axis| !axis.eq_ignore_ascii_case("none"))
                .cloned()
                .collect(),
        )
    }
}

pub use super::output::Output;
