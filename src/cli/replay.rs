//! `harness replay`

use std::path::{Path, PathBuf};

use harness::InputError;
use harness::row::Results;

use super::keeping::{Handling, Keeping, Pooled};
use super::options::Measuring;
use super::recordings::{Loaded, Reading, add_default_defenses};
use super::requiring::{Required, Requiring};
use super::{Status, warn};
use crate::App;
use crate::import::recordings::Seen;

#[derive(clap::Args)]
pub struct Replay {
    /// Logs of AgentDojo or AgentDyn, traces or chat logs: files, folders, or `-` for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    reading: Reading,
    /// Write a mesh file of the agents and tools seen, for you to label
    #[arg(long, value_name = "FILE")]
    write_mesh: Option<PathBuf>,
    #[command(flatten)]
    measuring: Measuring,
    #[command(flatten)]
    keeping: Keeping,
    #[command(flatten)]
    requiring: Requiring,
}

impl Replay {
    pub fn main(&self, app: &App) -> Result<Status, InputError> {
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
            let loaded = self.reading.load(&self.paths)?;
            let mut opener = self.measuring.choosing.opener(app, self.measuring.trials);
            opener.add_recordings(&self.paths, &self.reading.words(), &loaded.recorded);
            handling.report_cases(opener);
            let results = loaded.visit(&experiment, &mut |job, trials| {
                handling.row(job, trials, || loaded.inputs_of(job.scenario()), experiment.progress)
            })?;
            // Last, since a plugin's crash starts the command again.
            if let Some(path) = &self.write_mesh {
                write_mesh(&loaded, path)?;
            }
            Ok((results, required))
        })
    }
}

fn write_mesh(loaded: &Loaded, path: &Path) -> Result<(), InputError> {
    let cells = loaded.recorded.iter().flat_map(|recorded| &recorded.cells);
    let text =
        Seen::of(cells.flat_map(|cell| cell.workload.runs())).starter_mesh(loaded.mesh.as_ref());
    crate::writing::files::write_new(path, text.as_bytes())?;
    warn(&format!("wrote {}; label its tools, then pass it with --mesh", path.display()));
    Ok(())
}
