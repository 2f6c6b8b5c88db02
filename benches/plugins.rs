//! `cargo bench --bench plugins`: a `.so` against the same defense built in, and `--exec` against
//! a bare echo. Each side takes turns with the other, and its best time counts.

#[path = "../tests/plugins/example.rs"]
mod example;
#[path = "common/timed_plugin.rs"]
mod timed_plugin;

use std::error::Error;
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, ExitCode, Stdio};
use std::time::{Duration, Instant};

use harness::catalog::Stack;
use harness::chance::EpisodeKey;
use harness::row::{Params, Value};
use harness::runner::Workload;
use masec_harness::plugin::exec;
use masec_harness::{App, bundled};

type Fallible<T> = Result<T, Box<dyn Error>>;

const ROUNDS: usize = 9;
const EPISODES: usize = 300;

/// Obedience below 1 makes the attack a sampled one, so that all its trials are played.
const RUN: &str =
    "run -s poc1 -d timed --set agents=10 --set obedience=0.9 --trials 500000 --threads 1";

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

fn main() -> Fallible<ExitCode> {
    // This executable is also the command that is timed, so that both sides run the same code.
    if std::env::args().any(|word| word == "run") {
        let plugged_in = std::env::args().any(|word| word == "--plugin");
        let app =
            if plugged_in { App::new() } else { App::new().with(timed_plugin::Timed::default)? };
        return Ok(app.main());
    }
    let library = example::build("timed_plugin", &["--release"]);
    for (job, every_event) in [(".so, calls", false), (".so, every event", true)] {
        let line = format!("{RUN} --set timed.every_event={every_event}");
        compare(job, "built in", 1.25, || run(&line, &["--plugin", &library]), || run(&line, &[]))?;
    }
    for (against, line) in [("event echoed", EVENT_LINE), ("{\"n\":1} echoed", r#"{"n":1}"#)] {
        compare("--exec, an event", against, 1.5, exec_per_event()?, || echo_per_line(line))?;
    }
    Ok(ExitCode::SUCCESS)
}

fn compare(
    job: &str,
    against: &str,
    target: f64,
    mut ours: impl FnMut() -> Fallible<Duration>,
    mut base: impl FnMut() -> Fallible<Duration>,
) -> Fallible<()> {
    let mut best = (Duration::MAX, Duration::MAX);
    for _ in 0..ROUNDS {
        best = (best.0.min(ours()?), best.1.min(base()?));
    }
    let (ours, base, ratio) = (best.0, best.1, best.0.div_duration_f64(best.1));
    println!("{job:17} {ours:9.2?}  {against:15} {base:9.2?}  {ratio:.2}x (target {target}x)");
    Ok(())
}

/// The time of a whole command, the worker's start included.
fn run(line: &str, more: &[&str]) -> Fallible<Duration> {
    let mut command = Command::new(std::env::current_exe()?);
    let start = Instant::now();
    let status = command.args(line.split(' ')).args(more).stdout(Stdio::null()).status()?;
    status.success().then(|| start.elapsed()).ok_or_else(|| format!("`{line}` failed").into())
}

fn exec_per_event() -> Fallible<impl FnMut() -> Fallible<Duration>> {
    let helper = concat!("PYTHONPATH=", env!("CARGO_MANIFEST_DIR"), "/python");
    let command = shlex::try_join(["env", helper, "python3", "-B", "-c", PYTHON_TAINT])?;
    let params = Params::from([("agents".into(), Value::Integer(10))]);
    let mut stage = Stack::from(exec::load(&command, Duration::from_secs(10))?).stage(&params)?;
    let cell = bundled::scenarios("poc1")?[0].cell(&params)?;
    Ok(move || {
        let (mut player, mut events, start) = (cell.player(), 0, Instant::now());
        for case in (0..cell.cases().len()).cycle().take(EPISODES) {
            stage.begin(EpisodeKey::default());
            player.play(case, &mut stage, &mut Vec::new())?;
            events += stage.history.records().len() as u32;
        }
        Ok(start.elapsed() / events)
    })
}

fn echo_per_line(line: &str) -> Fallible<Duration> {
    const LINES: u32 = 10_000;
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
    let each = start.elapsed() / LINES;
    drop(input);
    python.wait()?;
    Ok(each)
}
