//! Options that mean the same in every subcommand that has them.

use std::sync::Arc;
use std::time::Duration;

use harness::InputError;
use harness::experiment::{DEFAULT_SEED, Experiment};
use harness::runner::{MAX_TRIALS, Progress};
use harness::scenario::Scenario;

use super::call::Caller;
use super::plugins::Plugins;
use super::progress::Bar;
use crate::explain::Opener;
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
    /// Bundled scenarios, `all` of them, files or folders, with commas between; may be repeated.
    /// `harness list` names the bundled ones
    #[arg(long, short, required = true, value_name = "NAME|FILE|DIR")]
    pub scenario: Vec<String>,
}

impl Scenarios {
    /// Reads them.
    pub fn load(&self) -> Result<Vec<Scenario>, InputError> {
        self.load_each(|_, _| ())
    }

    /// As [`Scenarios::load`], and tells `found` what each value of the option stands for.
    pub fn load_each(
        &self,
        mut found: impl FnMut(&str, &[Scenario]),
    ) -> Result<Vec<Scenario>, InputError> {
        let mut all = Vec::new();
        for given in each_scenario(&self.scenario) {
            let scenarios = bundled::scenarios(given)?;
            found(given, &scenarios);
            all.extend(scenarios);
        }
        Ok(all)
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
