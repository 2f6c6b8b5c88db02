//! The options of the commands whose work can be kept, resumed and split.

use std::collections::BTreeMap;

use harness::InputError;
use harness::row::{Results, Row};
use harness::runner::{Job, Measured, Progress};

use super::call::Caller;
use super::output::{Output, command_line, status_of_faults};
use super::{Status, print, warn};
use crate::explain::Opener;
use crate::output::html::Evidence;
use crate::plugin::library::once;
use crate::report::{self, Format};
use crate::store::{Context, Inputs, Keeper, Shard, step_of};

/// The axes that each scenario's rows are summed over.
pub type Pooled = BTreeMap<String, Vec<String>>;

#[derive(clap::Args)]
pub struct Keeping {
    #[command(flatten)]
    pub output: Output,
    /// Play only this part of the run, counted from 1; `harness merge` joins the parts
    #[arg(long, value_name = "I/N", requires = "out")]
    shard: Option<Shard>,
    /// Play nothing, and print the manifest with the hash of each input
    #[arg(long, conflicts_with = "out")]
    manifest_only: bool,
}

/// What is done with each row.
pub enum Handling {
    Play,
    Keep(Box<Keeper>),
    /// Only note the files that its defense reads.
    List(Inputs),
}

impl Handling {
    /// Lets the HTML report hold cases and episodes, each with the command that `opener` writes.
    pub(crate) fn report_cases(&mut self, opener: Opener) {
        if let Self::Keep(keeper) = self {
            keeper.evidence = Evidence::with_episodes(opener);
        }
    }

    /// The row that was kept last, unless other shards play some or all of it.
    pub fn kept_row(&mut self) -> Option<&mut Row> {
        let Self::Keep(keeper) = self else { return None };
        keeper.last_row()
    }

    /// A visitor's work. `world` gives the files that made the row's cases.
    pub fn row(
        &mut self,
        job: &Job,
        trials: u64,
        world: impl Fn() -> Inputs,
        progress: &dyn Progress,
    ) -> Result<Option<Measured>, InputError> {
        // A keeper holds its rows itself.
        Ok(self.measure(job, trials, world, progress)?.filter(|_| matches!(self, Self::Play)))
    }

    /// As [`Handling::row`], and gives what was measured even if it is kept.
    pub fn measure(
        &mut self,
        job: &Job,
        trials: u64,
        world: impl Fn() -> Inputs,
        progress: &dyn Progress,
    ) -> Result<Option<Measured>, InputError> {
        let caller = Caller::current();
        if let Some(caller) = caller.as_ref().filter(|caller| caller.is_explaining()) {
            return caller.explain(job, &world()).map(|()| None);
        }
        let measured = match self {
            Self::Play => Some(once(&step_of(job), || job.run(trials, progress))?),
            Self::Keep(keeper) => keeper.measure(job, trials, world(), progress)?,
            Self::List(inputs) => {
                inputs.extend(job.start(trials, progress)?.inputs);
                None
            }
        };
        if let Some((caller, measured)) = caller.zip(measured.as_ref()) {
            caller.keep(job, world(), measured.clone());
        }
        Ok(measured)
    }
}

impl Keeping {
    /// What the options ask for, given those of the plugins and the live model.
    pub fn handling(
        &self,
        plugins: &[(&str, String)],
        live: &[(&str, String)],
    ) -> Result<Handling, InputError> {
        Ok(match self.output.out.clone() {
            Some(out) => {
                let (context, overwrite) = (Context::new(plugins, live)?, self.output.overwrite);
                let keeper = Keeper::new(out, command_line(), self.shard, overwrite, context);
                Handling::Keep(keeper.into())
            }
            None if self.manifest_only => Handling::List(Inputs::new()),
            None => Handling::Play,
        })
    }

    /// Prints and writes what came of `handling`. Returns the results too if they are whole.
    pub fn conclude(
        &self,
        handling: Handling,
        mut results: Results,
        pooled: Pooled,
    ) -> Result<(Status, Option<Results>), InputError> {
        results.manifest.command = command_line();
        let mut keeper = match handling {
            Handling::Play => {
                return Ok((self.output.show_then(&results, || Ok(()))?, Some(results)));
            }
            Handling::List(inputs) => {
                results.manifest.inputs.extend(inputs);
                return print(&report::render(&results, Format::Json))
                    .map(|()| (Status::Done, None));
            }
            Handling::Keep(keeper) => keeper,
        };
        keeper.reuse_note().iter().for_each(|note| warn(note));
        let faults = std::mem::take(&mut keeper.faults);
        let (index, folder) = keeper.close(results, pooled)?;
        let Some(shard) = self.shard else {
            let results = index.results()?;
            return Ok((self.output.show_then(&results, || folder.finish(&index))?, Some(results)));
        };
        folder.finish(&index)?;
        warn(&format!("shard {shard} is done; `harness merge` joins the shards into results"));
        Ok((status_of_faults(faults.iter().map(|(scenario, fault)| (scenario, fault))), None))
    }
}
