//! The recorded runs that `replay`, `explain` and `fit` read.

use std::collections::BTreeMap;
use std::path::PathBuf;

use harness::InputError;
use harness::experiment::{Experiment, Visitor};
use harness::mesh::Mesh;
use harness::row::Results;

use crate::bundled;
use crate::import::recordings::{self, Cell, Labels, Recorded};

/// What is measured unless `--defense` says otherwise.
const DEFAULT_DEFENSES: [&str; 5] = ["none", "dfa", "taint", "targets", "recommended"];

/// The bundled mesh that labels AgentDojo's logs.
const AGENTDOJO: &str = "agentdojo";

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
    pub mesh: Option<Mesh>,
}

impl Recordings {
    /// Reads them, on the current thread pool.
    pub fn load(&self) -> Result<Loaded, InputError> {
        let file = bundled::mesh_file(self.mesh.as_deref().unwrap_or(AGENTDOJO))?;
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
    pub fn inputs_of(&self, scenario: &str) -> BTreeMap<String, String> {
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

/// Recordings name no defenses of their own.
pub(super) fn add_default_defenses(experiment: &mut Experiment) -> Result<(), InputError> {
    if experiment.with_defaults {
        let defaults = DEFAULT_DEFENSES.iter().map(|name| experiment.catalog.stack(name));
        experiment.stacks.splice(..0, defaults.collect::<Result<Vec<_>, _>>()?);
    }
    Ok(())
}
