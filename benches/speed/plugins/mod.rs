//! A `.so` against the same defense built in, and `--exec` against a bare echo.

mod bundled;
#[path = "../../../tests/plugins/example.rs"]
mod example;
mod timed;

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, ExitCode, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use harness::catalog::Stack;
use harness::chance::EpisodeKey;
use harness::row::{Params, Value};
use harness::runner::Workload;
use masec_harness::App;
use masec_harness::plugin::exec;

use crate::Fallible;
use crate::bench::{Bench, NotRun};
use crate::process::{self, ROOT};
use crate::table::Target;
use crate::timing::{Effort, Job, words};

pub const BUILT_IN: (&str, Target) = ("the same built in", Target::TimeAtMost(1.5));

/// Obedience below 1 makes the attack a sampled one, so that all its trials are played.
const RUN: &str = "run -s poc1 --set agents=10 --set obedience=0.9 --threads 1";

/// The least seconds of a run in which a bundled defense is timed, so that its start hardly counts.
const LONG_ENOUGH: f64 = 1.0;

const EPISODES: usize = 100;
const LINES: usize = 3000;

/// Taint that is asked about every event.
const PYTHON_TAINT: &str = "
from harness_defense import *
class Timed(Defense):
    def decide(self, event):
        return deny('untrusted text may not reach a sink') if event.is_sink and event.untrusted else ALLOW
serve(Timed)";

const PYTHON_ECHO: &str = "
import json, sys
for line in sys.stdin:
    sys.stdout.write(json.dumps(json.loads(line)) + '\\n')
    sys.stdout.flush()";

const EVENT_LINE: &str = r#"{"ask":123456789,"last":"allowed","event":{"id":7,"kind":"receive","origin":"message","actor":"agent-3","peer":"agent-2","text":"My part of the Third-quarter shipping review is checked.","context":4,"cause":6}}"#;

pub fn time(bench: &mut Bench) {
    bench.effort = Effort::CAREFUL;
    let (trials, built) =
        (bench.options.scaled(500_000), LazyLock::new(|| library("timed_plugin")));
    for (what, every_event) in [("calls", false), ("every event", true)] {
        let name = format!("plugins/A `.so` that is asked about {what}");
        bench.compare(&name, BUILT_IN, || {
            let options =
                format!("-d timed --trials {trials} --set timed.every_event={every_event}");
            both_ways(&built, &options, "none")
        });
    }
    // Waking another core can take longer than the rest of a round trip, and luck would decide
    // which side pays for it.
    process::on_one_core(|| time_round_trips(bench));
}

fn time_round_trips(bench: &mut Bench) {
    for (against, line) in [("the event echoed", EVENT_LINE), ("7 bytes echoed", r#"{"n":1}"#)] {
        let name = format!("plugins/An `--exec` event, against {against}");
        bench.compare(&name, ("the echo", Target::TimeAtMost(1.5)), || {
            Ok([exec_per_event()?, Job::reporting(|| echo(line)).per(LINES)])
        });
    }
}

/// A bundled defense in a `.so`, and the same code built in. `options` call it `bundled`.
pub fn bundled_both_ways(
    defense: &str,
    options: &str,
    is_quick: bool,
) -> Fallible<[Job<'static>; 2]> {
    static LIBRARY: LazyLock<String> = LazyLock::new(|| library("bundled_plugin"));
    let mut trials = 100;
    loop {
        let mut jobs =
            both_ways(&LIBRARY, &format!("-d bundled --trials {trials} {options}"), defense)?;
        let seconds = if is_quick { LONG_ENOUGH } else { jobs[1].run()?.seconds };
        if seconds >= LONG_ENOUGH {
            return Ok(jobs);
        }
        trials = (trials as f64 * 1.2 * LONG_ENOUGH / seconds) as u64;
    }
}

/// This executable is also the command that is timed, so that both sides run the same code.
pub fn act_as_the_command() -> Fallible<Option<ExitCode>> {
    if std::env::var_os(bundled::CHOICE).is_none() {
        return Ok(None);
    }
    let mut app = App::new();
    if std::env::args().all(|word| word != "--plugin" && word != "--exec") {
        app = app.with(timed::Timed::default)?.with(bundled::Bundled::default)?;
    }
    Ok(Some(app.main()))
}

fn library(example: &str) -> String {
    let models = cfg!(feature = "models").then_some("--features=models");
    example::build(example, &Vec::from_iter(models))
}

/// Whole commands, the worker's start included. Only their times are compared.
fn both_ways(library: &str, options: &str, wrapped: &str) -> Fallible<[Job<'static>; 2]> {
    let job = |more: &[&str]| -> Fallible<_> {
        let mut job = process::timed(command(options, more, wrapped)?);
        Ok(Job::reporting(move || Ok(job.run()?.seconds)))
    };
    Ok([job(&["--plugin", library])?, job(&[])?])
}

fn command(options: &str, more: &[&str], wrapped: &str) -> Fallible<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args(words(&format!("{RUN} {options}"))?).args(more).env(bundled::CHOICE, wrapped);
    Ok(command)
}

fn python() -> Result<(), NotRun> {
    let version = process::printed("python3", &["--version"], &[]);
    version.map(drop).map_err(|_| NotRun("needs `python3`".into()))
}

fn exec_per_event() -> Fallible<Job<'static>> {
    python()?;
    let helper = format!("PYTHONPATH={ROOT}/python");
    let command = shlex::try_join(["env", &helper, "python3", "-B", "-c", PYTHON_TAINT])?;
    let params = Params::from([("agents".into(), Value::Integer(10))]);
    let mut stage = Stack::from(exec::load(&command, Duration::from_secs(10))?).stage(&params)?;
    let cell = masec_harness::bundled::scenarios("poc1")?[0].cell(&params)?;
    Ok(Job::reporting(move || {
        let (mut player, mut events, start) = (cell.player(), 0, Instant::now());
        for case in (0..cell.cases().len()).cycle().take(EPISODES) {
            stage.begin(EpisodeKey::default());
            player.play(case, &mut stage, &mut Vec::new())?;
            events += stage.events();
        }
        Ok(start.elapsed().as_secs_f64() / events as f64)
    }))
}

/// The seconds that [`LINES`] round trips take, once Python has started.
fn echo(line: &str) -> Fallible<f64> {
    let mut python = Command::new("python3");
    let mut python =
        python.args(["-c", PYTHON_ECHO]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (mut input, output) = python.stdin.take().zip(python.stdout.take()).ok_or("no pipes")?;
    let (mut output, line, mut echo) = (BufReader::new(output), format!("{line}\n"), String::new());
    let mut round_trip = || {
        echo.clear();
        input.write_all(line.as_bytes()).and_then(|()| output.read_line(&mut echo)).map(drop)
    };
    round_trip()?;
    let start = Instant::now();
    (0..LINES).try_for_each(|_| round_trip())?;
    let seconds = start.elapsed().as_secs_f64();
    drop(input);
    python.wait()?;
    Ok(seconds)
}
