//! Reads recorded runs: AgentDojo's logs, and users' own traces and chat logs.
//!
//! [`load`] only reads. What it returns is run like any other workload.

mod agentdojo;
mod conversation;
mod digests;
pub(super) mod files;
pub(super) mod json;
mod notes;
mod pipelines;
mod seen;
mod traces;

pub use seen::Seen;

use std::path::PathBuf;
use std::sync::Arc;

use harness::InputError;
use harness::input::TextFile;
use harness::mesh::Mesh;
use harness::recording::{Recent, Replay, Run};
use harness::row::{Notes, Params};
use rayon::prelude::*;

use agentdojo::{Log, Logged};
use digests::Digests;
use files::Found;
use notes::Totals;

/// The largest log or trace file, in bytes.
pub const MAX_FILE_BYTES: u64 = 1 << 30;

/// The meshes that label the tools.
#[derive(Clone, Copy)]
pub struct Labels<'a> {
    /// For AgentDojo's logs.
    pub agentdojo: &'a Mesh,
    /// For traces and chat logs.
    pub traces: &'a Mesh,
}

/// The runs of one AgentDojo pipeline, or of one folder of traces.
pub struct Recorded {
    /// What its rows give as their scenario. No two that are loaded together share one.
    pub name: String,
    /// What a reader of those rows must know.
    pub notes: Notes,
    /// A digest of its files' contents, wherever they lie and whatever they are called.
    pub sha256: String,
    /// One for each attack type.
    pub cells: Vec<Cell>,
    /// The agents and tools of the runs that count.
    pub seen: Seen,
    /// Whether these are AgentDojo's logs.
    pub is_agentdojo: bool,
    /// A path that ends in `name`, for telling it from another of that name.
    place: PathBuf,
}

/// The attacks of one type, and all the honest runs.
pub struct Cell {
    /// `attack`, where the logs name a type.
    pub params: Params,
    /// The runs that count.
    pub workload: Replay,
}

/// A file that was read.
struct Source {
    name: String,
    sha256: String,
}

enum Parsed {
    Log(Logged),
    Traces(traces::Contents),
}

/// Some files that one thread reads in a row.
#[derive(Default)]
struct Part {
    parsed: Vec<Result<(String, Parsed), InputError>>,
    digests: Digests,
    recent: Recent,
}

/// Reads the files and folders in `paths`. A file counts once however often it is named.
pub fn load(paths: &[PathBuf], labels: Labels) -> Result<Vec<Recorded>, InputError> {
    let found = files::find(paths)?;
    // Collected before any error is raised, so that it is the same one on any number of threads.
    let parts = found.par_iter().fold(Part::default, |mut part, file| {
        let parsed = parse(file, labels.agentdojo, &mut part.recent);
        part.parsed.push(parsed.map(|(file, parsed)| {
            part.digests.add(file.text);
            (file.name, parsed)
        }));
        part
    });
    let parts = parts.map(|Part { parsed, digests, .. }| (parsed, digests));
    let (mut logs, mut traces, mut files) = (Vec::new(), Vec::new(), found.iter());
    for (parsed, digests) in parts.collect::<Vec<_>>() {
        let parsed = parsed.into_iter().collect::<Result<Vec<_>, _>>()?.into_iter();
        for (((name, parsed), sha256), file) in parsed.zip(digests.finish()).zip(&mut files) {
            let source = Source { name, sha256 };
            match parsed {
                Parsed::Log(log) => logs.push((source, log)),
                Parsed::Traces(contents) => traces.push((file.absolute.clone(), source, contents)),
            }
        }
    }
    let mut all = pipelines::gather(logs, labels.agentdojo)?;
    all.extend(traces::gather(traces, labels.traces)?);

    let wanted: Vec<_> = all.iter().map(|one| (one.name.clone(), one.place.as_path())).collect();
    let names = files::distinct_names(&wanted);
    all.iter_mut().zip(names).for_each(|(one, name)| one.name = name);
    all.sort_by(|one, other| one.name.cmp(&other.name));
    Ok(all)
}

fn parse(
    found: &Found,
    agentdojo: &Mesh,
    recent: &mut Recent,
) -> Result<(TextFile, Parsed), InputError> {
    let file = TextFile::read(&found.given, MAX_FILE_BYTES)?;
    let parsed = match serde_json::from_str::<Log>(&file.text) {
        Ok(log) => Parsed::Log(log.into_logged(&found.absolute, agentdojo, recent)),
        Err(error) if agentdojo::was_meant(&file.text) => {
            return Err(file.json_error(&file.text, &error));
        }
        Err(_) => Parsed::Traces(traces::Contents::parse(&file)?),
    };
    Ok((file, parsed))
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
        Self { params, workload: Replay::new(runs, metrics) }
    }
}
