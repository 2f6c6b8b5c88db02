//! `harness run`

use harness::InputError;
use harness::catalog::Stack;
use harness::row::Results;

use super::options::{Measuring, Output, Pooling, Scenarios};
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
    output: Output,
    #[command(flatten)]
    pooling: Pooling,
    /// Exit with 1 unless each row of the defenses that you named reaches both floors, at the
    /// lower end of its interval: 'containment>=0.99,throughput>=0.9'
    #[arg(long, value_name = "FLOORS")]
    require: Option<Requirement>,
    #[command(flatten)]
    live: super::live::Live,
}

impl Run {
    pub fn main(&self, app: &App) -> Result<Status, InputError> {
        let (results, shortfalls) = self.measure(app)?;
        let status = self.output.show(results)?;
        shortfalls.iter().for_each(|shortfall| warn(&format!("not met: {shortfall}")));
        Ok(if status == Status::Done && !shortfalls.is_empty() { Status::Failure } else { status })
    }

    /// The results. With no exit status to carry it, a requirement that is not met is an error.
    pub fn results(&self, app: &App) -> Result<Results, InputError> {
        match self.measure(app)? {
            (results, shortfalls) if shortfalls.is_empty() => Ok(results),
            (_, shortfalls) => Err(InputError::new(format!("not met: {}", shortfalls.join("; ")))),
        }
    }

    fn measure(&self, app: &App) -> Result<(Results, Vec<String>), InputError> {
        let scenarios = self.scenarios.load()?;
        self.measuring.with_experiment(app, |mut experiment| {
            experiment.pool = self.pooling.axes();
            experiment.model = self.live.model()?;
            let results = experiment.run(&scenarios)?;
            let named: Vec<_> = experiment.stacks.iter().map(Stack::name).collect();
            let shortfalls = self.require.map(|floors| floors.judge(&results.rows, &named));
            Ok((results, shortfalls.unwrap_or_default()))
        })
    }
}
