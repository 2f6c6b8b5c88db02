//! Running under a cap on memory, such as `ulimit -v` or a cluster's.
//!
//! Rust aborts when an allocation fails, and inputs that are each within their limit can multiply
//! past any cap. So under one, the command runs in a child, whose abort becomes a refusal.

use std::os::unix::process::{ExitStatusExt, parent_id};

use harness::InputError;
use rustix::process::{Resource, Signal, getrlimit};

use crate::program;

/// Holds the id of the process that watches, for all that it starts.
const WATCHER: &str = "HARNESS_WATCHER";
/// glibc reserves 64 MiB for each arena, and by default gives each thread its own.
const ARENAS: &str = "MALLOC_ARENA_MAX";
const BYTES_PER_ARENA: u64 = 512 << 20;
/// mimalloc reserves 1 GiB at a time, which can leave nothing for stacks, plugins and programs.
const RESERVE: (&str, &str) = ("MIMALLOC_ARENA_RESERVE", "32MiB");
/// A thread's stack takes 2 MiB, so all of them get a quarter of the cap.
const BYTES_PER_THREAD: u64 = 8 << 20;

fn cap() -> Option<u64> {
    [Resource::As, Resource::Data].into_iter().filter_map(|kind| getrlimit(kind).current).min()
}

/// How many threads to start, of those `wanted` or else all cores. 0 leaves it to rayon.
pub(super) fn threads(wanted: Option<u16>) -> usize {
    let wanted = wanted.map(usize::from);
    let Some(cap) = cap() else { return wanted.unwrap_or(0) };
    let cores = || std::thread::available_parallelism().map_or(1, usize::from);
    wanted.unwrap_or_else(cores).min((cap / BYTES_PER_THREAD).max(1) as usize)
}

/// Under a cap, hands the command to a child and returns its exit status. Returns nothing if this
/// process is to run the command itself.
pub(super) fn delegate() -> Option<Result<u8, InputError>> {
    let Ok(watcher) = std::env::var(WATCHER) else { return cap().map(watch) };
    if watcher == parent_id().to_string() {
        // Whoever ends the watcher means to end the command. Failing that, it still runs.
        #[cfg(target_os = "linux")]
        let _ = rustix::process::set_parent_process_death_signal(Some(Signal::KILL));
    }
    None
}

fn watch(cap: u64) -> Result<u8, InputError> {
    let failed = |error| InputError::new(format!("cannot start the command: {error}"));
    let mut child = program::again().map_err(failed)?;
    child.args(program::arguments()).env(WATCHER, std::process::id().to_string());
    let arenas = (cap / BYTES_PER_ARENA).max(1).to_string();
    let tuning = [(ARENAS, arenas.as_str()), RESERVE];
    child.envs(tuning.into_iter().filter(|(name, _)| std::env::var_os(name).is_none()));
    let status = child.status().map_err(failed)?;
    match status.signal() {
        Some(signal) if signal == Signal::ABORT.as_raw() => Err(InputError::new(format!(
            "stopped at the limit of {} MiB of memory that this process was given; \
             raise it, or use a smaller input or fewer --threads",
            cap >> 20
        ))),
        // As a shell reports it.
        Some(signal) => Ok(128 + signal as u8),
        None => Ok(status.code().unwrap_or_default() as u8),
    }
}
