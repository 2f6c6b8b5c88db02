//! A defense that is a program speaking JSON lines. `docs/exec.md` has the protocol.

mod inbox;
mod message;
mod process;
mod remote;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use harness::InputError;
use harness::catalog::Blueprint;

use super::patience::Patience;
use super::{START_TIMEOUTS, hash};
pub use inbox::Inbox;
pub use message::Answer;
use message::{Introduction, PROTOCOL, SetUp};
use process::{Deadline, Loss, Process};
use remote::Remote;

/// Starts `command` and asks who it is. The command is split into words as a shell would, and is
/// run without one. It gets `timeout` for each answer.
pub fn load(command: &str, timeout: Duration) -> Result<Blueprint, InputError> {
    let refuse = |cause: &str| InputError::new(format!("--exec `{command}` {cause}"));
    let words = shlex::split(command).ok_or_else(|| refuse("has an unclosed quote"))?;
    if words.is_empty() {
        return Err(refuse("names no program"));
    }
    let (process, introduction) = start(&words, timeout).map_err(|loss| refuse(&loss.cause))?;
    let inputs = hash_files(&words, &introduction.files)?;
    let pool = Mutex::new(Pool { idle: vec![process], patience: Patience::new(timeout) });
    let program = Arc::new(Program { words, timeout, introduction, pool });
    let mut blueprint = Blueprint::fallible(move |_| Ok(Box::new(Remote::new(program.clone()))))?;
    blueprint.inputs = inputs;
    Ok(blueprint)
}

/// A command and its processes. Each instance borrows one, so there are as many as threads.
struct Program {
    words: Vec<String>,
    timeout: Duration,
    introduction: Introduction,
    pool: Mutex<Pool>,
}

struct Pool {
    idle: Vec<Process>,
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

    /// Counts a lost process, and returns the cause.
    fn count(&self, loss: Loss) -> String {
        self.pool().patience.spend(loss.hung, &loss.cause, Instant::now());
        loss.cause
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.idle.iter_mut().for_each(Process::dismiss);
        self.idle.drain(..).for_each(Process::finish);
    }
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

/// The hashes of the files that the command or the program names. An interpreter on the search
/// path is left out: it differs from machine to machine, and is not the defense.
fn hash_files(words: &[String], named: &[String]) -> Result<BTreeMap<String, String>, InputError> {
    let in_command = words.iter().filter(|word| Path::new(word).is_file());
    let mut files: BTreeMap<PathBuf, &String> = BTreeMap::new();
    // One file under two spellings keeps the user's.
    for name in named.iter().chain(in_command) {
        let path = std::fs::canonicalize(name).map_err(|error| InputError::in_file(name, error))?;
        files.insert(path, name);
    }
    if files.is_empty() {
        let search_path = std::env::var_os("PATH").unwrap_or_default();
        let mut places = std::env::split_paths(&search_path).map(|folder| folder.join(&words[0]));
        files.extend(places.find(|path| path.is_file()).map(|path| (path, &words[0])));
    }
    files.into_iter().map(|(path, name)| Ok((name.clone(), hash(&path)?))).collect()
}
