//! Every subcommand, as a user runs it: on a small input, and on large ones.

use crate::Fallible;
use crate::bench::Bench;
use crate::inputs::*;
use crate::process::{self, command, prepare, printed};
use crate::support::Server;
use crate::timing::{Effort, Job};

/// A command line in which `IN` is the input's path, the small input or nothing, and the large ones.
type Timed = (&'static str, Option<Small>, &'static [Input]);

/// An input at a size that a user would write by hand.
type Small = (&'static str, Input, usize);

const FEW_CASES: Option<Small> = Some(("10 cases", CASES, 10));

/// `search` and `fit` do a hundred times as much for a case as `run` does.
const FEWER_CASES: Input = CASES.smaller("1,000 cases", 1000);

const TIMED: &[Timed] = &[
    ("list", None, &[]),
    ("completions bash", None, &[]),
    ("new out", None, &[]),
    ("schema scenario", None, &[]),
    ("bench", None, &[]),
    ("run -s all", None, &[]),
    ("run -s IN -d taint", FEW_CASES, &[AGENTS, DOCUMENT, NON_LATIN, CASES, ROWS]),
    ("run -s IN -d dfa", None, &[PASSED_ON.smaller("1 MB passed along 100 agents", 100)]),
    ("run -s IN -d taint --out out", FEW_CASES, &[PASSED_ON, CASES, ROWS]),
    ("run -s context-assembly -d none --set folder=IN", None, &[CODE_BASE]),
    ("replay IN -d taint", Some(("7 logs", LOGS, 7)), &[LOGS, TRACES, ONE_TRACE]),
    ("audit IN -d taint", None, &[TRACES]),
    ("compare -s IN -d none,taint", FEW_CASES, &[CASES]),
    ("compare IN.kept -d none,taint", FEW_CASES, &[CASES]),
    ("merge IN.1 IN.2 --out out", FEW_CASES, &[CASES]),
    ("rerun IN.kept", FEW_CASES, &[CASES]),
    ("import injecagent IN --out out", Some(("10 cases", SUITE, 10)), &[SUITE]),
    ("explain -s IN -d taint", FEW_CASES, &[PASSED_ON, CASES]),
    ("explain -s IN -d taint --case divert-0000", FEW_CASES, &[PASSED_ON, NON_LATIN]),
    ("explain IN -d taint", None, &[TRACES]),
    ("scan IN", Some(("200 bytes", PROSE_FILE, 200)), &[PROSE_FILE, NON_LATIN_FILE]),
    ("scan IN --lines", None, &[LINES]),
    ("fit -s IN", Some(("20 cases", CASES, 20)), &[FEWER_CASES]),
    ("search -s IN -d taint", FEW_CASES, &[AGENTS, DOCUMENT, FEWER_CASES]),
    ("check -s IN -d taint", FEW_CASES, &[AGENTS, DOCUMENT, CASES]),
    ("report --check", Some(("one figure", PAPER, 1)), &[PAPER]),
    ("serve -s IN", FEW_CASES, &[CASES]),
];

pub fn time(bench: &mut Bench) {
    bench.effort = Effort::SURVEY;
    for (line, small, large) in TIMED {
        let name = |input| format!("commands/`{line}`: {input}");
        if let Some((label, input, size)) = small {
            bench.time(&name(label), || job(line, &input.written(*size)?));
        } else if large.is_empty() {
            bench.time(&format!("commands/`{line}`"), || command(line));
        }
        for input in *large {
            bench.growth(&name(&input.label), input, |path| job(line, path));
        }
    }
    for subcommand in subcommands().expect("harness prints its help") {
        if TIMED.iter().all(|(line, ..)| line.split(' ').next() != Some(&subcommand)) {
            bench.time(&format!("commands/`{subcommand}`"), || {
                Err("it has no line in benches/speed/commands.rs".into())
            });
        }
    }
}

fn job(line: &str, path: &str) -> Fallible<Job<'static>> {
    let run = format!("run -s {path} -d none,taint --overwrite --out {path}");
    if line.contains("IN.kept") {
        prepare(&format!("{run}.kept"))?;
    } else if line.contains("IN.1") {
        (1..=2).try_for_each(|shard| prepare(&format!("{run}.{shard} --shard {shard}/2")))?;
    }
    let mut command = process::harness(&line.replace("IN", path))?;
    if line.starts_with("report") {
        command.current_dir(path);
    } else if line.starts_with("serve") {
        // It never ends, so this is the time until it listens.
        command.args(["--port", "0"]);
        return Ok(Job::call(move || Ok(Server::spawn(&mut command, "http://127.0.0.1:"))));
    }
    Ok(process::timed(command))
}

/// Those that clap lists, but for its own `help`.
fn subcommands() -> Fallible<Vec<String>> {
    let help = printed(&shlex::try_quote(env!("CARGO_BIN_EXE_harness"))?, &["--help"], &[])?;
    let (_, list) = help.split_once("Commands:\n").ok_or("it lists no commands")?;
    let lines = list.lines().map_while(|line| line.strip_prefix("  "));
    let names = lines.filter_map(|line| line.split(' ').next());
    Ok(names.filter(|name| !["", "help"].contains(name)).map(Into::into).collect())
}
