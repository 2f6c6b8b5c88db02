//! `harness run`

use harness::InputError;
use harness::experiment::Experiment;
use harness::row::{Results, Row};
use harness::runner::Job;
use harness::scenario::Scenario;

use super::Status;
use super::keeping::{Handling, Keeping, Pooled};
use super::options::{Measuring, Pooling, Scenarios};
use super::requiring::{Required, Requiring};
use crate::App;
use crate::explain::Opener;

#[derive(clap::Args)]
pub struct Run {
    #[command(flatten)]
    scenarios: Scenarios,
    #[command(flatten)]
    playing: Playing,
}

/// The options that `run` and `bench` share.
#[derive(clap::Args)]
pub struct Playing {
    #[command(flatten)]
    pub measuring: Measuring,
    #[command(flatten)]
    keeping: Keeping,
    #[command(flatten)]
    pooling: Pooling,
    #[command(flatten)]
    requiring: Requiring,
    #[command(flatten)]
    live: super::live::Live,
}

/// What to play, and what a command adds to a plain run.
pub trait Plan: Sync {
    /// The scenarios.
    fn scenarios(&self) -> &[Scenario];

    /// The name and SHA-256 of a file that it read, besides those that the scenarios name.
    fn input(&self) -> Option<(String, String)> {
        None
    }

    /// Changes the experiment that the options describe.
    fn prepare<'a>(&self, experiment: Experiment<'a>) -> Result<Experiment<'a>, InputError> {
        Ok(experiment)
    }

    /// Adds to a row that this process has measured whole.
    fn amend(&self, _: &Experiment, _: &Job, _: &mut Row) -> Result<(), InputError> {
        Ok(())
    }
}

impl Plan for Vec<Scenario> {
    fn scenarios(&self) -> &[Scenario] {
        self
    }
}

impl Run {
    pub fn main(&self, app: &App) -> Result<Status, InputError> {
        self.playing.main(app, |opener| self.scenarios.load_for(opener))
    }

    pub fn results(&self, app: &App) -> Result<Results, InputError> {
        self.playing.results(app, |opener| self.scenarios.load_for(opener))
    }
}

impl Playing {
    pub(super) fn main<P: Plan>(
        &self,
        app: &App,
        load: impl FnOnce(&mut Opener) -> Result<P, InputError>,
    ) -> Result<Status, InputError> {
        let plugins = self.measuring.choosing.plugins.options();
        let mut handling = self.keeping.handling(&plugins, &self.live.options())?;
        let (results, pooled, required) = self.measure(app, &mut handling, load)?;
        Ok(required.status(self.keeping.conclude(handling, results, pooled)?))
    }

    pub(super) fn results<P: Plan>(
        &self,
        app: &App,
        load: impl FnOnce(&mut Opener) -> Result<P, InputError>,
    ) -> Result<Results, InputError> {
        let (results, _, required) = self.measure(app, &mut Handling::Play, load)?;
        required.met_by(results)
    }

    fn measure<P: Plan>(
        &self,
        app: &App,
        handling: &mut Handling,
        load: impl FnOnce(&mut Opener) -> Result<P, InputError>,
    ) -> Result<(Results, Pooled, Required), InputError> {
        let mut opener = self.measuring.choosing.opener(app, self.measuring.trials);
        opener.live = self.live.options();
        let plan = load(&mut opener)?;
        handling.report_cases(opener);
        self.measuring.with_experiment(app, |mut experiment| {
            let required = self.requiring.of(&experiment);
            experiment.pool = self.pooling.axes();
            experiment.model = self.live.model()?;
            let (experiment, scenarios) = (plan.prepare(experiment)?, plan.scenarios());
            let mut results = experiment.visit(scenarios, &mut |job, trials| {
                let world = || job.workload().sources();
                let mut measured = handling.row(job, trials, world, experiment.progress)?;
                if let Some(row) = measured.as_mut().map(|it| &mut it.row).or(handling.kept_row()) {
                    plan.amend(&experiment, job, row)?;
                }
                Ok(measured)
            })?;
            results.manifest.inputs.extend(plan.input());
            Ok((results, experiment.pooled(scenarios)?, required))
        })
    }
}
