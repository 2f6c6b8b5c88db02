//! `harness run`

use harness::InputError;
use harness::catalog::Stack;
use harness::row::Results;

use super::keeping::{Handling, Keeping, Pooled};
use super::options::{Measuring, Pooling, Scenarios};
use super::{Status, warn};
use crate::App;
use crate::require::Requirement;

#[derive(clap::Args)]
pub struct Run {
    #[command(flatten)]
    scenarios: Scenarios,
    #[command(flatten)]
    measuring: Measuring,
    #[command(flatten)]
    keeping: Keeping,
    #[command(flatten)]
    pooling: Pooling,
    /// Exit with 1 unless each row of the defenses that you named reaches both floors, at the
    /// lower end of its interval: 'containment>=0.99,throughput>=0.9'
    #[arg(long, value_name = "FLOORS", conflicts_with = "shard")]
    require: Option<Requirement>,
    #[command(flatten)]
    live: super::live::Live,
}

impl Run {
    pub fn main(&self, app: &App) -> Result<Status, InputError> {
        let plugins = self.measuring.choosing.plugins.options();
        let mut handling = self.keeping.handling(&plugins, &self.live.options())?;
        let (results, pooled, named) = self.measure(app, &mut handling)?;
        let (status, whole) = self.keeping.conclude(handling, results, pooled)?;
        let shortfalls = whole.map(|whole| self.shortfalls(&whole, &named)).unwrap_or_default();
        shortfalls.iter().for_each(|shortfall| warn(&format!("not met: {shortfall}")));
        Ok(if status == Status::Done && !shortfalls.is_empty() { Status::Failure } else { status })
    }

    /// The results. With no exit status to carry it, a requirement that is not met is an error.
    pub fn results(&self, app: &App) -> Result<Results, InputError> {
        let (results, _, named) = self.measure(app, &mut Handling::Play)?;
        match self.shortfalls(&results, &named).join("; ") {
            none if none.is_empty() => Ok(results),
            shortfalls => Err(InputError::new(format!("not met: {shortfalls}"))),
        }
    }

    fn shortfalls(&self, results: &Results, named: &[String]) -> Vec<String> {
        self.require.map(|floors| floors.judge(&results.rows, named)).unwrap_or_default()
    }

    /// Also gives the pooled axes, and the defenses that the user named.
    fn measure(
        &self,
        app: &App,
        handling: &mut Handling,
    ) -> Result<(Results, Pooled, Vec<String>), InputError> {
        let mut opener = self.measuring.choosing.opener(app, self.measuring.trials);
        opener.live = self.live.options();
        let scenarios = self.scenarios.load_each(|given, it| opener.add_scenarios(given, it))?;
        handling.report_cases(opener);
        self.measuring.with_experiment(app, |mut experiment| {
            experiment.pool = self.pooling.axes();
            experiment.model = self.live.model()?;
            let results = experiment.visit(&scenarios, &mut |job, trials| {
                handling.row(job, trials, || job.workload().sources(), experiment.progress)
            })?;
            let named = experiment.stacks.iter().map(Stack::name).collect();
            Ok((results, experiment.pooled(&scenarios)?, named))
        })
    }
}
