//! Turns outside benchmarks into ordinary scenario files. `docs/import.md` gives the rules.

mod agentdojo;
mod export;
mod facts;
mod folder;
mod goals;
mod injecagent;
mod plan;
mod runs;
mod spec;
mod suite;
mod text;
mod twins;
mod words;

use std::path::PathBuf;

use harness::InputError;
use harness::input::{MAX_FILE_BYTES, TextFile};
use harness::scenario::Scenario;

pub use folder::save;
pub use plan::Layout;

use super::recordings::{files, json};
use agentdojo::{AGENTDOJO, AGENTDYN};
use suite::Suite;
use twins::Attacks;

/// Where each suite's own scenario goes. `run` does not look inside, so no case runs twice.
const BY_SUITE: &str = "by-suite";

/// A benchmark that can be imported.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Benchmark {
    /// The files that scripts/export_agentdojo.py writes
    Agentdojo,
    /// The same, written from AgentDyn's package
    Agentdyn,
    /// The test_cases_*.json files and tools.json, as published
    Injecagent,
    /// The same, with no attack changed: to compare with papers, and easy to game
    InjecagentUnchanged,
}

/// A scenario file that has passed the controls.
#[derive(Clone, Debug)]
pub struct Imported {
    /// Its path inside the output folder.
    pub path: PathBuf,
    /// Its TOML.
    pub text: String,
    /// How many honest tasks it holds.
    pub tasks: usize,
    /// How many attacks it holds.
    pub attacks: usize,
}

/// All that an import yields.
#[derive(Clone, Debug, Default)]
pub struct Import {
    /// One for all the cases together, then one for each suite if there are several.
    pub scenarios: Vec<Imported>,
    /// Sentences that count and name the cases that could not be expressed.
    pub left_out: Vec<String>,
}

/// Reads the benchmark's files, which `paths` name or hold, and writes nothing.
pub fn import(
    benchmark: Benchmark,
    paths: &[PathBuf],
    layout: Layout,
) -> Result<Import, InputError> {
    let (suites, unusable) = (read(benchmark, paths)?, |cause| unusable(paths, cause));
    let mut import = Import::default();
    for suite in &suites {
        import.left_out.extend(suite.left_out(None));
        let parts = Some(suite.parts()).filter(|parts| parts.len() > 1).unwrap_or_default();
        for part in [None].into_iter().chain(parts.into_iter().map(Some)) {
            import.scenarios.push(scenario(suite, part, layout).map_err(unusable)?);
        }
    }
    Ok(import)
}

/// The scenarios of [`import`] that hold all the cases together, ready to play.
pub fn scenarios(benchmark: Benchmark, paths: &[PathBuf]) -> Result<Vec<Scenario>, InputError> {
    let whole = |it: &Suite| Scenario::new(&it.name, spec::scenario(it, None, Layout::Single), &[]);
    read(benchmark, paths)?.iter().map(whole).collect()
}

fn read(benchmark: Benchmark, paths: &[PathBuf]) -> Result<Vec<Suite>, InputError> {
    let files =
        files::find(paths)?.into_iter().map(|found| TextFile::read(&found.given, MAX_FILE_BYTES));
    let suites = match benchmark {
        Benchmark::Agentdojo => agentdojo::read(files, [AGENTDYN, AGENTDOJO])?,
        Benchmark::Agentdyn => agentdojo::read(files, [AGENTDOJO, AGENTDYN])?,
        Benchmark::Injecagent => injecagent::read(files, Attacks::OnTwins)?,
        Benchmark::InjecagentUnchanged => injecagent::read(files, Attacks::Unchanged)?,
    };
    let cause = match suites.iter().find(|suite| suite.attacks.is_empty()) {
        Some(suite) => format!("no attack can be imported. {}", suite.left_out(None).join(" ")),
        None if suites.is_empty() => "no file holds any case".into(),
        None => return Ok(suites),
    };
    Err(unusable(paths, cause))
}

fn unusable(paths: &[PathBuf], cause: String) -> InputError {
    match paths {
        [only] => InputError::in_file(only, cause),
        _ => InputError::new(cause),
    }
}

fn scenario(suite: &Suite, part: Option<&str>, layout: Layout) -> Result<Imported, String> {
    let spread = (layout == Layout::Spread).then_some("spread");
    let name = Vec::from_iter([Some(&*suite.name), part, spread].into_iter().flatten()).join("-");
    let invalid = |error: InputError| format!("makes no valid scenario: {}", error.cause);
    let built = spec::scenario(suite, part, layout);
    let (tasks, attacks) = (built.tasks.len(), built.attacks.len());
    let scenario = Scenario::new(&name, built, &[]).map_err(invalid)?;
    let text = format!("# {}\n{}", suite.credit, scenario.file().text);
    if text.len() as u64 + folder::STAMP_BYTES > MAX_FILE_BYTES {
        let limit = MAX_FILE_BYTES >> 20;
        return Err(format!("makes a scenario larger than the limit of {limit} MiB"));
    }
    // A suite's own file holds some of the pooled file's cases, so it need not be checked again.
    if part.is_none() {
        scenario.cell(&Default::default()).map_err(invalid)?;
    }
    let path = part.map_or(PathBuf::new(), |_| BY_SUITE.into()).join(name + ".toml");
    Ok(Imported { path, text, tasks, attacks })
}
