//! A defense that is a program speaking JSON lines. `docs/exec.md` has the protocol.

mod inbox;
mod message;
mod pipe;
mod process;
mod remote;

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use harness::InputError;
use harness::catalog::Blueprint;

use super::patience::Patience;
use super::{START_TIMEOUTS, hash};
pub use inbox::Inbox;
pub use message::{Answer, Configured, Introduction, Question, Shown};
use message::{PROTOCOL, SetUp};
use pipe::Pipe;
use process::{Deadline, Loss, Process};
pub use remote::{Link, Remote};

/// Starts `command` and asks who it is. The command is split into words as a shell would, and is
/// run without one. It gets `timeout` for each answer.
pub fn load(command: &str, timeout: Duration) -> Result<Blueprint, InputError> {
    let refuse = |cause: &str| InputError::new(format!("--exec `{command}` {cause}"));
    let words = shlex::split(command).ok_or_else(|| refuse("has an unclosed quote"))?;
    if words.is_empty() {
        return Err(refuse("names no program"));
    }
    let (process, mut introduction) = start(&words, timeout).map_err(|loss| refuse(&loss.cause))?;
    let pool = Pool { idle: vec![process], restarts: 0, patience: Patience::new(timeout) };
    let program = Arc::new(Program { words, timeout, pool: Mutex::new(pool) });
    let own_files = program.words.iter().filter(|word| Path::new(word).is_file()).cloned();
    introduction.files.extend(own_files);
    let restarted = program.clone();
    let blueprint = linked(introduction, move || Pipe::new(program.clone()))?;
    Ok(blueprint.with_restart(move || restarted.restart()))
}

/// The defense that introduced itself so. Each instance gets a new `link`.
pub fn linked<L: Link + 'static>(
    introduction: Introduction,
    link: impl Fn() -> L + Send + Sync + 'static,
) -> Result<Blueprint, InputError> {
    let hashed = introduction.files.iter().map(|name| Ok((name.clone(), hash(Path::new(name))?)));
    let inputs = hashed.collect::<Result<_, InputError>>()?;
    let introduction = Arc::new(introduction);
    let mut blueprint = Blueprint::new(move || Remote::new(introduction.clone(), link()));
    blueprint.inputs = inputs;
    Ok(blueprint)
}

/// A command and its processes. Each instance borrows one, so there are as many as threads.
struct Program {
    words: Vec<String>,
    timeout: Duration,
    pool: Mutex<Pool>,
}

struct Pool {
    idle: Vec<Process>,
    /// How often all processes were replaced. One that was borrowed before is not taken back.
    restarts: u64,
    patience: Patience,
}

impl Program {
    fn pool(&self) -> MutexGuard<'_, Pool> {
        self.pool.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// An idle process or a new one, or else the cause of a fault.
    fn borrow(&self) -> Result<Process, String> {
        let idle = {
            let mut pool = self.pool();
            pool.patience.exhausted().map_or_else(|| Ok(pool.idle.pop()), Err)?
        };
        let started = || start(&self.words, self.timeout).map(|(process, _)| process);
        idle.map_or_else(started, Ok).map_err(|loss| self.count(loss))
    }

    fn give_back(&self, process: Process, restarts: u64) {
        let mut pool = self.pool();
        if pool.restarts == restarts {
            pool.idle.push(process);
        } else {
            drop(pool);
            end(vec![process]);
        }
    }

    fn restart(&self) {
        let mut pool = self.pool();
        pool.restarts += 1;
        end(std::mem::take(&mut pool.idle));
    }

    /// Counts a lost process, and returns the cause.
    fn count(&self, loss: Loss) -> String {
        self.pool().patience.spend(loss.hung, &loss.cause, Instant::now());
        loss.cause
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        end(std::mem::take(&mut self.idle));
    }
}

fn end(mut processes: Vec<Process>) {
    processes.iter_mut().for_each(Process::dismiss);
    processes.into_iter().for_each(Process::finish);
}

fn start(words: &[String], timeout: Duration) -> Result<(Process, Introduction), Loss> {
    let mut process = Process::spawn(&words[0], &words[1..])
        .map_err(|error| Loss::new(format!("could not be started: {error}")))?;
    let introduction: Introduction = process
        .ask(&SetUp::Hello { protocol: PROTOCOL }, Deadline::after(timeout * START_TIMEOUTS))
        .map_err(|loss| Loss { cause: format!("did not start: it {}", loss.cause), ..loss })?;
    let cause = match (&introduction.error, introduction.protocol) {
        (None, Some(PROTOCOL)) => return Ok((process, introduction)),
        (Some(error), _) => format!("did not start: {error}"),
        (None, Some(other)) => format!("speaks protocol {other}, and this harness {PROTOCOL}"),
        (None, None) => format!("did not answer `hello` with `\"protocol\": {PROTOCOL}`"),
    };
    Err(Loss::new(cause))
}
