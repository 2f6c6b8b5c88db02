//! Jobs that are processes: the command, and other people's programs.

use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rustix::thread::{CpuSet, sched_getaffinity, sched_getcpu, sched_setaffinity};

use crate::Fallible;
use crate::timing::{Cost, Job, words};

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The folder that a timed command may write. It is removed before each run.
const OUT: &str = "out";

/// The peak memory of a run of fewer seconds may fall between two readings.
const WATCHABLE: f64 = 0.02;

/// `harness` with the arguments in `line`, on one thread unless they say otherwise.
pub fn harness(line: &str) -> Fallible<Command> {
    let mut command = crate::support::harness();
    command.args(words(line)?).env("RAYON_NUM_THREADS", "1");
    Ok(command)
}

/// The whole of a command line, from its start to its exit.
pub fn command(line: &str) -> Fallible<Job<'static>> {
    harness(line).map(timed)
}

/// Runs a command line for the files that it writes.
pub fn prepare(line: &str) -> Fallible {
    command(line)?.run().map(drop)
}

/// Only the first run is watched for its memory, so that watching slows no other.
pub fn timed(mut command: Command) -> Job<'static> {
    let mut is_first = true;
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
    Job::reporting(move || {
        if std::fs::exists(OUT)? {
            std::fs::remove_dir_all(OUT)?;
        }
        let (start, has_ended) = (Instant::now(), &AtomicBool::new(false));
        let child = command.spawn()?;
        let (id, is_watched) = (child.id(), std::mem::take(&mut is_first));
        let (output, cost) = std::thread::scope(|scope| {
            let watcher = is_watched.then(|| scope.spawn(move || peak_memory(id, has_ended)));
            let (output, seconds) = (child.wait_with_output(), start.elapsed().as_secs_f64());
            has_ended.store(true, Ordering::Relaxed);
            let memory = watcher.and_then(|it| it.join().ok()?).filter(|_| seconds >= WATCHABLE);
            (output, Cost { seconds, memory })
        });
        let output = output?;
        // Status 1 is a finding, such as a breach or a regression.
        match output.status.code() {
            Some(0 | 1) => Ok(cost),
            _ => {
                Err(format!("{}: {}", output.status, String::from_utf8_lossy(&output.stderr))
                    .into())
            }
        }
    })
}

fn peak_memory(id: u32, has_ended: &AtomicBool) -> Option<u64> {
    let mut peak = None;
    while !has_ended.load(Ordering::Relaxed) {
        std::thread::sleep(Duration::from_millis(1));
        peak = peak.max(high_water_mark(&id.to_string()));
    }
    peak
}

/// Linux's `VmHWM`, of a process or the largest that it started. What `wait4` reports would
/// include the peak of this process, its parent.
fn high_water_mark(id: &str) -> Option<u64> {
    let read =
        |file: &str| std::fs::read_to_string(format!("/proc/{id}/{file}")).unwrap_or_default();
    let (status, children) = (read("status"), read(&format!("task/{id}/children")));
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    let own = line.split_whitespace().next()?.parse::<u64>().ok()? << 10;
    children.split_whitespace().filter_map(high_water_mark).chain([own]).max()
}

/// What `program` prints, with `arguments` added to its own.
pub fn printed(program: &str, arguments: &[&str], input: &[u8]) -> Fallible<String> {
    let words = words(program)?;
    let (program, own) = words.split_first().ok_or("the command is empty")?;
    let mut command = assert_cmd::Command::new(program);
    let output = command.args(own).args(arguments).current_dir(ROOT).write_stdin(input).ok()?;
    Ok(String::from_utf8(output.stdout)?)
}

/// The seconds that one thing takes a program which prints how many it does in a second.
pub fn seconds_for_one(program: &str, arguments: &[&str]) -> Fallible<f64> {
    Ok(printed(program, arguments, &[])?.trim().parse::<f64>()?.recip())
}

/// Does `work` with this thread, and the processes that it starts, kept to one core.
pub fn on_one_core(work: impl FnOnce()) {
    let (all, mut one) = (sched_getaffinity(None).expect("a thread has cores"), CpuSet::new());
    one.set(sched_getcpu());
    sched_setaffinity(None, &one).expect("it runs on that core");
    work();
    sched_setaffinity(None, &all).expect("it had those cores");
}
