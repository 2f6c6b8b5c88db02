//! `harness replay`

mod defended;

use std::path::{Path, PathBuf};

use harness::InputError;
use harness::row::Results;

use super::keeping::{Handling, Keeping, Pooled};
use super::options::Measuring;
use super::recordings::{Loaded, Reading, add_default_defenses};
use super::requiring::{Required, Requiring};
use super::{Status, print, warn};
use crate::App;
use crate::import::recordings::{listing, starter_mesh};
use crate::output::html::Evidence;
use defended::Published;

#[derive(clap::Args)]
pub struct Replay {
    /// Logs of AgentDojo or AgentDyn, traces or chat logs: files, folders, or `-` for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    published: Published,
    /// Measure nothing, and list the agents, edges and calls of each run as it was read
    #[arg(long, value_name = "FORMAT", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "text", conflicts_with_all = ["out", "require", "format", "write_mesh", "defended"])]
    list: Option<Listing>,
    /// Write a mesh file of the agents and tools seen, with proposed labels for you to check
    #[arg(long, value_name = "FILE")]
    write_mesh: Option<PathBuf>,
    #[command(flatten)]
    measuring: Measuring,
    #[command(flatten)]
    keeping: Keeping,
    #[command(flatten)]
    requiring: Requiring,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Listing {
    Text,
    Json,
}

impl Replay {
    pub fn main(&self, app: &App) -> Result<Status, InputError> {
        if let Some(format) = self.list {
            let loaded =
                Reading { accept_unread: true, ..self.reading.clone() }.load(&self.paths)?;
            print(&match format {
                Listing::Text => listing::text(&loaded.recorded),
                Listing::Json => listing::json(&loaded.recorded),
            })?;
            return Ok(Status::Done);
        }
        let mut handling =
            self.keeping.handling(&self.measuring.choosing.plugins.options(), &[])?;
        let (results, required) = self.measure(app, &mut handling)?;
        Ok(required.status(self.keeping.conclude(handling, results, Pooled::new())?))
    }

    pub fn results(&self, app: &App) -> Result<Results, InputError> {
        let (results, required) = self.measure(app, &mut Handling::Play)?;
        required.met_by(results)
    }

    fn measure(
        &self,
        app: &App,
        handling: &mut Handling,
    ) -> Result<(Results, Required), InputError> {
        self.measuring.with_experiment(app, |mut experiment| {
            let required = self.requiring.of(&experiment);
            add_default_defenses(&mut experiment)?;
            let mut loaded = self.reading.load(&self.paths)?;
            let defended = self.published.load(&self.reading, &mut loaded)?;
            let mut opener = self.measuring.choosing.opener(app, self.measuring.trials);
            opener.add_recordings(&self.paths, &self.reading.words(), &loaded.recorded);
            handling.report_cases(opener);
            let mut results = loaded.visit(&experiment, &mut |job, trials| {
                handling.row(job, trials, || loaded.inputs_of(job.scenario()), experiment.progress)
            })?;
            if let Some(defended) = &defended {
                // These rows have no episodes for the report to show.
                let evidence = take_evidence(handling, Evidence::default());
                self.published.visit(
                    (&loaded, defended),
                    &experiment,
                    &mut results,
                    &mut |job, trials| {
                        handling.row(job, trials, || loaded.inputs.clone(), experiment.progress)
                    },
                )?;
                take_evidence(handling, evidence);
            }
            // Last, since a plugin's crash starts the command again.
            if let Some(path) = &self.write_mesh {
                write_mesh(&loaded, path)?;
            }
            Ok((results, required))
        })
    }
}

/// Takes the cases that `handling` keeps for its report, and leaves it `other`.
fn take_evidence(handling: &mut Handling, other: Evidence) -> Evidence {
    match handling {
        Handling::Keep(keeper) => std::mem::replace(&mut keeper.evidence, other),
        _ => other,
    }
}

fn write_mesh(loaded: &Loaded, path: &Path) -> Result<(), InputError> {
    let runs = Vec::from_iter(loaded.recorded.iter().flat_map(|one| &one.transcripts));
    let text = starter_mesh(&runs, loaded.mesh.as_ref());
    crate::writing::files::write_new(path, text.as_bytes())?;
    warn(&format!("wrote {}; check its labels, then pass it with --mesh", path.display()));
    Ok(())
}
