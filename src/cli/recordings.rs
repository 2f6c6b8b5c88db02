//! The recorded runs that `replay`, `explain` and `fit` read.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use harness::InputError;
use harness::experiment::{Experiment, Visitor};
use harness::input::TextFile;
use harness::mesh::Mesh;
use harness::row::Results;
use harness::runner::Workload;

use super::warn;
use crate::bundled;
use crate::import::recordings::{self, Cell, Options, Recorded};

/// What is measured unless `--defense` says otherwise.
const DEFAULT_DEFENSES: [&str; 5] = ["none", "dfa", "taint", "targets", "recommended"];

/// How many of the files that were passed over are named.
const FILES_NAMED: usize = 50;

/// How to read recordings.
#[derive(Clone, clap::Args)]
pub struct Reading {
    /// The labels of the recordings' tools [default: `agentdojo` or `agentdyn` for their logs]
    #[arg(long, value_name = "NAME|FILE", requires = "paths")]
    pub mesh: Option<String>,
    /// A JSON list of the tools' schemas and descriptions, as a model's API or an MCP server gives it
    #[arg(long, value_name = "FILE", requires = "paths")]
    pub tools: Vec<PathBuf>,
    /// Give each suite of AgentDojo's or AgentDyn's logs its own rows
    #[arg(long, requires = "paths")]
    pub by_suite: bool,
    /// Go on although some calls were dropped or cannot be read. No defense is shown those
    #[arg(long, requires = "paths")]
    pub accept_unread: bool,
}

/// Recorded runs, ready to be played.
pub struct Loaded {
    /// One for each pipeline, or folder of traces.
    pub recorded: Vec<Recorded>,
    /// Their digests and the mesh's, for the manifest.
    pub inputs: BTreeMap<String, String>,
    /// The mesh that labelled any of them.
    pub mesh: Option<Mesh>,
    /// Those of `--tools`.
    pub tools: Vec<std::sync::Arc<recordings::Tool>>,
}

impl Reading {
    /// Reads `paths`, on the current thread pool, and names what it passed over.
    pub fn load(&self, paths: &[PathBuf]) -> Result<Loaded, InputError> {
        let mut files = Vec::from_iter(self.mesh.as_deref().map(bundled::mesh_file).transpose()?);
        let given = files.first().map(Mesh::parse).transpose()?;
        let listings =
            self.tools.iter().map(|path| TextFile::read(path, recordings::MAX_FILE_BYTES));
        let listings = listings.collect::<Result<Vec<_>, _>>()?;
        let tools = listings.iter().map(recordings::tools).collect::<Result<Vec<_>, _>>()?.concat();
        let options = Options {
            tools: &tools,
            mesh: given.as_ref(),
            by_suite: self.by_suite,
            accept_unread: self.accept_unread,
        };
        let recordings::Loaded { recorded, passed_over } = recordings::load(paths, options)?;
        name_passed_over(&passed_over);

        for name in BTreeSet::from_iter(recorded.iter().flat_map(|one| &one.bundled_meshes)) {
            files.push(bundled::mesh_file(name)?);
        }
        let digests = recorded.iter().map(|one| (one.name.clone(), one.sha256.clone()));
        let inputs = digests
            .chain(files.iter().chain(&listings).map(|it| (it.name.clone(), it.sha256())))
            .collect();
        Ok(Loaded { recorded, inputs, tools, mesh: files.first().map(Mesh::parse).transpose()? })
    }

    /// These options, as on a command line.
    pub fn words(&self) -> Vec<String> {
        let mesh = self.mesh.iter().flat_map(|mesh| match mesh.starts_with('-') {
            true => vec![format!("--mesh={mesh}")],
            false => vec!["--mesh".into(), mesh.clone()],
        });
        let flags = [("--by-suite", self.by_suite), ("--accept-unread", self.accept_unread)];
        let tools = self.tools.iter().map(|path| format!("--tools={}", path.display()));
        mesh.chain(tools)
            .chain(flags.iter().filter(|(_, is_set)| *is_set).map(|(flag, _)| (*flag).into()))
            .collect()
    }
}

fn name_passed_over(paths: &[PathBuf]) {
    for path in paths.iter().take(FILES_NAMED) {
        warn(&format!("passed over {}; to read it, name it", path.display()));
    }
    if paths.len() > FILES_NAMED {
        warn(&format!("passed over {} more files", paths.len() - FILES_NAMED));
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
        let cells = self.recorded.iter().flat_map(|recorded| &recorded.cells);
        let workloads = Vec::from_iter(cells.map(|cell| &cell.workload as &dyn Workload));
        let run_size = Some(experiment.size_of(&workloads));
        let experiment = Experiment { run_size, ..experiment.clone() };
        for Recorded { name, notes, cells, .. } in &self.recorded {
            for Cell { params, workload, .. } in cells {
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
