//! `harness replay`

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use harness::InputError;
use harness::experiment::{Experiment, Visitor};
use harness::input::{MAX_FILE_BYTES, TextFile};
use harness::mesh::Mesh;
use harness::row::Results;

use super::keeping::{Handling, Keeping, Pooled};
use super::options::Measuring;
use super::{Status, warn};
use crate::import::recordings::{self, Cell, Labels, Recorded, Seen};
use crate::{App, bundled, report};

/// What is measured unless `--defense` says otherwise.
const DEFAULT_DEFENSES: [&str; 5] = ["none", "dfa", "taint", "targets", "recommended"];

/// The bundled mesh that labels AgentDojo's logs.
const AGENTDOJO: &str = "agentdojo";

#[derive(clap::Args)]
pub struct Replay {
    #[command(flatten)]
    recordings: Recordings,
    /// Write a mesh file of the agents and tools seen, for you to label
    #[arg(long, value_name = "FILE")]
    write_mesh: Option<PathBuf>,
    #[command(flatten)]
    measuring: Measuring,
    #[command(flatten)]
    keeping: Keeping,
}

/// Which recorded runs to play.
#[derive(clap::Args)]
pub struct Recordings {
    /// AgentDojo logs, OpenTelemetry or OpenInference traces, or chat logs: files or folders
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// The labels of the tools [default: `agentdojo` for its logs, or else no labels]
    #[arg(long, value_name = "NAME|FILE")]
    pub mesh: Option<String>,
}

/// Recorded runs, ready to be played.
pub struct Loaded {
    /// One for each pipeline, or folder of traces.
    pub recorded: Vec<Recorded>,
    /// Their digests and the mesh's, for the manifest.
    pub inputs: BTreeMap<String, String>,
    /// The mesh that labelled any of them.
    mesh: Option<Mesh>,
}

impl Recordings {
    /// Reads them, on the current thread pool.
    pub fn load(&self) -> Result<Loaded, InputError> {
        let name = self.mesh.as_deref().unwrap_or(AGENTDOJO);
        let file =
            match bundled::meshes().iter().find(|(known, _)| known.eq_ignore_ascii_case(name)) {
                Some((name, text)) => TextFile::new(format!("meshes/{name}.toml"), *text),
                None => TextFile::read(Path::new(name), MAX_FILE_BYTES)?,
            };
        let (mesh, no_labels) = (Mesh::parse(&file)?, Mesh::default());
        let traces = if self.mesh.is_some() { &mesh } else { &no_labels };
        let recorded = recordings::load(&self.paths, Labels { agentdojo: &mesh, traces })?;

        let is_used = self.mesh.is_some() || recorded.iter().any(|one| one.is_agentdojo);
        let digests = recorded.iter().map(|one| (one.name.clone(), one.sha256.clone()));
        let inputs = digests.chain(is_used.then(|| (file.name.clone(), file.sha256()))).collect();
        Ok(Loaded { recorded, inputs, mesh: is_used.then_some(mesh) })
    }
}

impl Loaded {
    /// The inputs of the rows that have this `scenario`: its own files and the mesh.
    fn inputs_of(&self, scenario: &str) -> BTreeMap<String, String> {
        let mut inputs = self.inputs.clone();
        for other in self.recorded.iter().filter(|one| one.name != scenario) {
            inputs.remove(&other.name);
        }
        inputs
    }

    /// Hands `visitor` the job of each row.
    pub fn visit(
        &self,
        experiment: &Experiment,
        visitor: &mut Visitor,
    ) -> Result<Results, InputError> {
        let mut results = experiment.no_results();
        results.manifest.inputs = self.inputs.clone();
        for Recorded { name, notes, cells, .. } in &self.recorded {
            for Cell { params, workload } in cells {
                experiment.visit_workload(
                    name,
                    params,
                    notes.clone(),
                    workload,
                    &mut results,
                    visitor,
                )?;
            }
        }
        Ok(results)
    }
}

impl Replay {
    pub fn main(&self, app: &App) -> Result<Status, InputError> {
        let mut handling =
            self.keeping.handling(&self.measuring.choosing.plugins.options(), &[])?;
        let results = self.measure(app, &mut handling)?;
        Ok(self.keeping.conclude(handling, results, Pooled::new())?.0)
    }

    pub fn results(&self, app: &App) -> Result<Results, InputError> {
        self.measure(app, &mut Handling::Play)
    }

    fn measure(&self, app: &App, handling: &mut Handling) -> Result<Results, InputError> {
        self.measuring.with_experiment(app, |mut experiment| {
            add_default_defenses(&mut experiment)?;
            let loaded = self.recordings.load()?;
            let Recordings { paths, mesh } = &self.recordings;
            let mut opener = self.measuring.choosing.opener(app, self.measuring.trials);
            opener.add_recordings(paths, mesh.as_deref(), &loaded.recorded);
            handling.report_cases(opener);
            let results = loaded.visit(&experiment, &mut |job, trials| {
                handling.row(job, trials, || loaded.inputs_of(job.scenario()), experiment.progress)
            })?;
            // Last, since a plugin's crash starts the command again.
            if let Some(path) = &self.write_mesh {
                write_mesh(&loaded, path)?;
            }
            Ok(results)
        })
    }
}

/// Recordings name no defenses of their own.
pub(super) fn add_default_defenses(experiment: &mut Experiment) -> Result<(), InputError> {
    if experiment.with_defaults {
        let defaults = DEFAULT_DEFENSES.iter().map(|name| experiment.catalog.stack(name));
        experiment.stacks.splice(..0, defaults.collect::<Result<Vec<_>, _>>()?);
    }
    Ok(())
}

fn write_mesh(loaded: &Loaded, path: &Path) -> Result<(), InputError> {
    let cells = loaded.recorded.iter().flat_map(|recorded| &recorded.cells);
    let text =
        Seen::of(cells.flat_map(|cell| cell.workload.runs())).starter_mesh(loaded.mesh.as_ref());
    report::write_new(path, text.as_bytes())?;
    warn(&format!("wrote {}; label its tools, then pass it with --mesh", path.display()));
    Ok(())
}
