//! `harness run`

use harness::InputError;

use harness::row::Results;

use super::Status;
use super::keeping::{Handling, Keeping, Pooled};
use super::options::{Measuring, Pooling, Scenarios};
use super::requiring::{Required, Requiring};
use crate::App;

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
    #[command(flatten)]
    requiring: Requiring,
    #[command(flatten)]
    live: super::live::Live,
}

impl Run {
    pub fn main(&self, app: &App) -> Result<Status, InputError> {
        let plugins = self.measuring.choosing.plugins.options();
        let mut handling = self.keeping.handling(&plugins, &self.live.options())?;
        let (results, pooled, required) = self.measure(app, &mut handling)?;
        Ok(required.status(self.keeping.conclude(handling, results, pooled)?))
    }

    pub fn results(&self, app: &App) -> Result<Results, InputError> {
        let (results, _, required) = self.measure(app, &mut Handling::Play)?;
        required.met_by(results)
    }

    fn measure(
        &self,
        app: &App,
        handling: &mut Handling,
    ) -> Result<(Results, Pooled, Required), InputError> {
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
            Ok((results, experiment.pooled(&scenarios)?, self.requiring.of(&experiment)))
        })
    }
}
