//! Reads recorded runs: AgentDojo's logs, and users' own traces and chat logs.
//!
//! Every format is read into a [`Transcript`], and a mesh's labels make that a recording. [`load`]
//! only reads. What it returns is run like any other workload.

mod agentdojo;
mod chat;
mod conversations;
mod decisions;
pub mod defended;
pub(super) mod files;
mod formats;
pub(super) mod json;
pub mod listing;
mod mark;
mod notes;
mod pipelines;
mod record;
mod seen;
mod spans;
mod starter;
mod traces;
mod transcript;

pub use formats::tools;
pub(crate) use json::without_nulls;
pub use mark::Mark;
pub use starter::starter_mesh;
pub(crate) use traces::shortened;
pub use transcript::{Action, Gaps, Step, Tool, Transcript};

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use harness::InputError;
use harness::input::TextFile;
use harness::mesh::Mesh;
use harness::recording::{Replay, Run};
use harness::row::{Notes, Params};
use rayon::prelude::*;

use agentdojo::{Log, Logged};
use files::Found;
use formats::{Contents, foreign};
use notes::Totals;
use seen::Seen;

/// The largest log or trace file, in bytes.
pub const MAX_FILE_BYTES: u64 = 1 << 30;

/// How to read recordings.
#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    /// The labels of the tools. Without it a benchmark's logs get their bundled mesh, and traces
    /// get no labels.
    pub mesh: Option<&'a Mesh>,
    /// The schemas and descriptions of tools, where the mesh has none.
    pub tools: &'a [Arc<Tool>],
    /// Whether each suite of a benchmark's logs gets a cell of its own.
    pub by_suite: bool,
    /// Whether a run counts although a call of it was dropped or cannot be read.
    pub accept_unread: bool,
}

/// What some paths held.
pub struct Loaded {
    /// In order of name.
    pub recorded: Vec<Recorded>,
    /// The entries of the folders that were not read.
    pub passed_over: Vec<PathBuf>,
}

/// The runs of one AgentDojo pipeline, or of one folder of traces.
pub struct Recorded {
    /// What its rows give as their scenario. No two that are loaded together share one.
    pub name: String,
    /// What a reader of those rows must know.
    pub notes: Notes,
    /// A digest of its files' contents, wherever they lie and whatever they are called.
    pub sha256: String,
    /// One for each attack type, and on request for each suite.
    pub cells: Vec<Cell>,
    /// The runs that count, before any label.
    pub transcripts: Vec<Transcript>,
    /// Those that failed, crashed or cannot be judged.
    pub left_out: Vec<Transcript>,
    /// The bundled meshes that labelled it, by name.
    pub bundled_meshes: BTreeSet<&'static str>,
    /// A path that ends in `name`, for telling it from another of that name.
    place: PathBuf,
}

/// The attacks of one type, and all the honest runs.
pub struct Cell {
    /// `attack`, where the logs name a type, and on request `suite`.
    pub params: Params,
    /// The runs that count.
    pub workload: Replay,
    /// The name of each of a benchmark's cases in the cell, whether it counts or not.
    pub all_cases: Vec<String>,
}

/// A file that was read.
struct Source {
    name: String,
    sha256: String,
}

enum Parsed {
    Log(Box<Logged>),
    Traces(Contents),
}

/// Reads the files and folders in `paths`. A file counts once however often it is named.
pub fn load(paths: &[PathBuf], options: Options) -> Result<Loaded, InputError> {
    let files::Listing { found, passed_over } = files::list(paths, &files::RECORDINGS)?;
    // Collected before any error is raised, so that it is the same one on any number of threads.
    let parsed: Vec<_> = found.par_iter().map(|file| parse(file, options)).collect();
    let (mut logs, mut traces) = (Vec::new(), Vec::new());
    for (parsed, file) in parsed.into_iter().zip(found) {
        match parsed? {
            (source, Parsed::Log(log)) => logs.push((source, *log)),
            (source, Parsed::Traces(contents)) => traces.push((file.absolute, source, contents)),
        }
    }
    let mut all = pipelines::gather(logs, options)?;
    all.extend(traces::gather(traces, options)?);

    let wanted: Vec<_> = all.iter().map(|one| (one.name.clone(), one.place.as_path())).collect();
    let names = files::distinct_names(&wanted);
    all.iter_mut().zip(names).for_each(|(one, name)| one.name = name);
    all.sort_by(|one, other| one.name.cmp(&other.name));
    Ok(Loaded { recorded: all, passed_over })
}

fn parse(found: &Found, options: Options) -> Result<(Source, Parsed), InputError> {
    let by_name = |error| match foreign::file(&found.given) {
        Some(cause) => InputError::in_file(&found.given, cause),
        None => error,
    };
    let file = found.read(MAX_FILE_BYTES).map_err(by_name)?;
    let parsed = match serde_json::from_str::<Log>(&file.text) {
        Ok(log) => Parsed::Log(log.into_logged(&found.absolute, options).into()),
        Err(error) if agentdojo::was_meant(&file.text) => {
            return Err(file.json_error(&file.text, &error));
        }
        Err(_) => Parsed::Traces(Contents::parse(&file).map_err(by_name)?),
    };
    Ok((Source { sha256: file.sha256(), name: file.name }, parsed))
}

/// The SHA-256 of the files' own, sorted, one on each line.
fn digest<'a>(sources: impl Iterator<Item = &'a Source>) -> String {
    let mut lines: Vec<String> = sources.map(|source| format!("{}\n", source.sha256)).collect();
    lines.sort_unstable();
    TextFile::new("", lines.concat()).sha256()
}

impl Cell {
    fn new(params: Params, runs: Vec<Arc<Run>>, totals: &Totals, unlabelled: usize) -> Self {
        let mut metrics = totals.metrics();
        metrics.extend((unlabelled > 0).then(|| ("tools_unlabelled".into(), unlabelled as f64)));
        Self { params, workload: Replay::new(runs, metrics), all_cases: Vec::new() }
    }
}
