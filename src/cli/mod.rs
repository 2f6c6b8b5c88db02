//! The command line: one file for each subcommand.

mod import;
mod list;
pub mod options;
mod output;
mod progress;
pub mod replay;
mod report;
mod run;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use harness::InputError;
use harness::row::Results;

use crate::App;
pub use output::{print, warn};

/// A test bench for defenses of multi-agent systems: attacks contained and honest work done, side
/// by side.
#[derive(Parser)]
#[command(name = "harness", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Measure defenses on scenarios
    Run(run::Run),
    /// Measure defenses on recorded runs and traces
    Replay(replay::Replay),
    /// Turn AgentDojo or InjecAgent into scenario files
    Import(import::Import),
    /// Show the scenarios, meshes and defenses, with their settings
    List(list::List),
    /// Regenerate results/ and the tables and charts of RESULTS.md and README.md
    Report(report::Report),
}

/// How the command ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// It did its job.
    Done = 0,
    /// A requirement, check or search found a failure.
    Failure = 1,
    /// The input was bad.
    BadInput = 2,
    /// A defense had a fault.
    Fault = 3,
}

pub(crate) fn main(app: &App) -> ExitCode {
    let ended = match Cli::parse().command {
        Command::Run(run) => run.results(app).and_then(|results| run.output.show(results)),
        Command::Replay(replay) => {
            replay.results(app).and_then(|results| replay.output.show(results))
        }
        Command::Import(import) => import.main(),
        Command::List(list) => list.main(app),
        Command::Report(report) => report.main(app),
    };
    let status = ended.unwrap_or_else(|error| {
        warn(&format!("error: {error}"));
        Status::BadInput
    });
    ExitCode::from(status as u8)
}

/// Runs a command line that makes rows, given without the program's name, and prints nothing.
pub fn results(app: &App, args: &[String]) -> Result<Results, InputError> {
    let line: Vec<_> = std::iter::once("harness".to_owned()).chain(args.iter().cloned()).collect();
    let mut results = match Cli::try_parse_from(&line).map_err(InputError::new)?.command {
        Command::Run(run) => run.results(app)?,
        Command::Replay(replay) => replay.results(app)?,
        _ => return Err(InputError::new(format!("`{}` makes no rows", line.join(" ")))),
    };
    results.manifest.command = line;
    Ok(results)
}
