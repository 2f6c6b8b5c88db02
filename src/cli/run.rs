//! `harness run`

use harness::InputError;
use harness::row::Results;

use super::options::{Measuring, Output, Scenarios};
use crate::App;

#[derive(clap::Args)]
pub struct Run {
    #[command(flatten)]
    scenarios: Scenarios,
    #[command(flatten)]
    measuring: Measuring,
    #[command(flatten)]
    pub output: Output,
}

impl Run {
    pub fn results(&self, app: &App) -> Result<Results, InputError> {
        let scenarios = self.scenarios.load()?;
        self.measuring.with_experiment(app, |experiment| experiment.run(&scenarios))
    }
}
