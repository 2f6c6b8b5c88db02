//! `harness search`

use std::path::PathBuf;

use harness::InputError;
use harness::row::Results;

use super::options::{Measuring, Scenarios};
use super::{Status, output, print};
use crate::App;
use crate::report::{self, Format};
use crate::search::{self, Effort, Report};

/// Past these, a search of one case takes hours, or its record of what was tried fills memory.
const MAX_DEPTH: i64 = 4;
const MAX_BUDGET: u64 = 10_000_000;

#[derive(clap::Args)]
pub struct Search {
    #[command(flatten)]
    scenarios: Scenarios,
    #[command(flatten)]
    measuring: Measuring,
    /// Report only the breaches and lost tasks that this defense does not have too
    #[arg(long, value_name = "DEFENSE")]
    reference: Option<String>,
    /// Try every variation of up to this many moves
    #[arg(long, value_name = "N", default_value_t = Effort::default().depth as u8,
        value_parser = clap::value_parser!(u8).range(0..=MAX_DEPTH))]
    depth: u8,
    /// Then try this many longer variations of each attack
    #[arg(long, value_name = "N", default_value_t = Effort::default().budget,
        value_parser = clap::value_parser!(u64).range(0..=MAX_BUDGET))]
    budget: u64,
    /// How to print the results
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
    /// Write the findings to this folder, as scenario files that `run` and `explain` reproduce
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Replace a different search in that folder, and remove its findings
    #[arg(long, requires = "out")]
    overwrite: bool,
}

impl Search {
    pub fn main(&self, app: &App) -> Result<Status, InputError> {
        let command = output::command_line();
        if let Some(folder) = self.out.as_ref().filter(|_| !self.overwrite) {
            search::check_folder(folder, &command)?;
        }
        let mut report = self.report(app)?;
        report.results.manifest.command = command;
        // A folder that cannot be written does not lose the results.
        let written = self.out.as_ref().map(|folder| report.write(folder, self.overwrite));
        print(&report::render(&report, self.format))?;
        written.transpose()?;
        let rows = report.results.rows.iter();
        let faults = rows.filter_map(|row| Some((&row.scenario, row.fault.as_ref()?)));
        Ok(match output::status_of_faults(faults) {
            Status::Done if report.has_failure() => Status::Failure,
            status => status,
        })
    }

    pub fn results(&self, app: &App) -> Result<Results, InputError> {
        self.report(app).map(|report| report.results)
    }

    fn report(&self, app: &App) -> Result<Report, InputError> {
        let (seed, wordings) = (self.measuring.choosing.seed, self.scenarios.material.wordings()?);
        let (scenarios, _) = self.scenarios.read(seed, &wordings, &mut Default::default())?;
        self.measuring.with_experiment(app, |mut experiment| {
            let reference = self.reference.as_ref().map(|name| experiment.catalog.stack(name));
            let reference = reference.transpose()?;
            // A plugin that was loaded to be the reference is not searched itself.
            if let Some(reference) = reference.as_ref().filter(|_| experiment.stacks.len() > 1) {
                experiment.stacks.retain(|stack| stack.name() != reference.name());
            }
            // A scenario's default defenses are searched only if the user brings none.
            experiment.with_defaults = experiment.stacks.is_empty();
            let effort = Effort { depth: self.depth.into(), budget: self.budget };
            search::Search { experiment, reference, effort, wordings }.run(&scenarios)
        })
    }
}
