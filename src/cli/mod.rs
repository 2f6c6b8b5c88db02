//! The command line: one file for each subcommand.

mod audit;
mod bench;
mod call;
mod check;
mod compare;
mod completions;
mod explain;
mod fit;
mod import;
mod keeping;
mod list;
mod live;
mod memory;
mod merge;
mod new;
pub(crate) mod options;
mod output;
mod plugins;
mod progress;
mod recordings;
mod remote_model;
mod replay;
mod report;
mod requiring;
mod rerun;
mod run;
mod scan;
mod schema;
mod search;
mod serve;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use harness::InputError;
use harness::row::Results;

use crate::App;
use crate::plugin::library::Worker;
pub use call::Call;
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
    /// Rank defenses on worlds that are drawn from a seed
    Bench(bench::Bench),
    /// Measure defenses on scenarios
    Run(run::Run),
    /// Measure defenses on recorded runs and traces
    Replay(replay::Replay),
    /// Attack an application's honest traces, and measure defenses on them
    Audit(audit::Audit),
    /// Compare two defenses, or two stored runs, on the same episodes; exit 1 on a regression
    Compare(compare::Compare),
    /// Join the shards of a run, or runs of different defenses on the same cases
    Merge(merge::Merge),
    /// Repeat a stored run from its manifest, and check that the results are the same
    Rerun(rerun::Rerun),
    /// Turn AgentDojo or InjecAgent into scenario files
    Import(import::Import),
    /// Show which attacks got through and which tasks were lost, and why, event by event
    Explain(explain::Explain),
    /// Show what each layer of the firewall makes of a text; exit 1 if any is flagged
    Scan(scan::Scan),
    /// Train the firewall's layers and pick their thresholds, then measure them on held-out cases
    Fit(fit::Fit),
    /// Vary attacks and tasks until a defense fails, and write the smallest such cases; exit 1 on a
    /// breach
    Search(search::Search),
    /// Show the scenarios, meshes and defenses, with their settings
    List(list::List),
    /// Check that a defense is repeatable, forgets each episode and discriminates, or that a
    /// scenario passes the controls
    Check(check::Check),
    /// Write a folder with a working defense and its test
    New(new::New),
    /// Regenerate results/ and the tables and charts of RESULTS.md and README.md
    Report(report::Report),
    /// Print the JSON Schema of scenario or mesh files, for an editor
    Schema(schema::Schema),
    /// Print a script that completes subcommands and options in a shell
    Completions(completions::Completions),
    /// Run benchmarks, step through episodes and scan texts in a browser, on this machine only
    Serve(serve::Serve),
}

/// How the command ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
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

impl App {
    /// Runs the command on this process's arguments. With `--plugin`, or under a cap on memory, it
    /// starts this executable again, so what `main` does before this call happens there too.
    pub fn main(&self) -> ExitCode {
        self.exit_status().into()
    }

    /// As [`App::main`], for a program that is [`Hosted`](crate::Hosted).
    pub fn exit_status(&self) -> u8 {
        let line = std::iter::once("harness".into()).chain(crate::program::arguments());
        let matches = match Cli::command().try_get_matches_from(line) {
            Ok(matches) => matches,
            Err(message) => return output::print_usage(&message) as u8,
        };
        let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
        let ended = memory::delegate()
            .or_else(|| plugins::delegate(&matches))
            .unwrap_or_else(|| dispatch(self, cli.command).map(|status| status as u8));
        let status = ended.unwrap_or_else(|error| {
            warn(&format!("error: {error}"));
            Status::BadInput as u8
        });
        Worker::current().map_or(status, |worker| worker.finish(status))
    }

    /// Runs a command line that makes rows, such as `run --scenario poc1`, and prints nothing.
    pub fn results<S: AsRef<str>>(
        &self,
        args: impl IntoIterator<Item = S>,
    ) -> Result<Results, InputError> {
        let args = args.into_iter().map(|arg| arg.as_ref().to_owned());
        let line = Vec::from_iter(std::iter::once("harness".to_owned()).chain(args));
        let app = &Self { is_quiet: true, ..self.clone() };
        let mut results = match Cli::try_parse_from(&line).map_err(InputError::new)?.command {
            Command::Bench(bench) => bench.results(app)?,
            Command::Run(run) => run.results(app)?,
            Command::Replay(replay) => replay.results(app)?,
            Command::Audit(audit) => audit.results(app)?,
            Command::Fit(fit) => fit.results(app)?,
            Command::Search(search) => search.results(app)?,
            _ => return Err(InputError::new(format!("`{}` makes no rows", line.join(" ")))),
        };
        results.manifest.command = line;
        Ok(results)
    }
}

fn dispatch(app: &App, command: Command) -> Result<Status, InputError> {
    match command {
        Command::Bench(bench) => bench.main(app),
        Command::Run(run) => run.main(app),
        Command::Replay(replay) => replay.main(app),
        Command::Audit(audit) => audit.main(app),
        Command::Compare(compare) => compare.main(app),
        Command::Merge(merge) => merge.main(),
        Command::Rerun(rerun) => rerun.main(),
        Command::Import(import) => import.main(),
        Command::Explain(explain) => explain.main(app),
        Command::Scan(scan) => scan.main(app),
        Command::Fit(fit) => fit.main(app),
        Command::Search(search) => search.main(app),
        Command::List(list) => list.main(app),
        Command::Check(check) => check.main(app),
        Command::New(new) => new.main(app),
        Command::Report(report) => report.main(app),
        Command::Schema(schema) => schema.main(),
        Command::Completions(completions) => completions.main(),
        Command::Serve(serve) => serve.main(app),
    }
}
