//! The process in which libraries are loaded.

use std::collections::HashMap;
use std::fs::File;
use std::io;
use std::os::fd::FromRawFd;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use harness::InputError;
use harness::catalog::Blueprint;
use rustix::io::{FdFlags, fcntl_setfd};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::board::{Board, Call};
use super::log::{Entry, Identity, Log};
use super::native::{Abandoned, Library, Native};
use super::{Finished, loader};
use crate::plugin::hash;

/// Holds the supervisor's process id and the descriptors of the board and the log.
pub(super) const VARIABLE: &str = "HARNESS_WORKER";

static WORKER: OnceLock<Option<Worker>> = OnceLock::new();

/// This process, when a supervisor started it.
pub struct Worker {
    board: &'static Board,
    log: Log,
    /// What earlier workers and the supervisor logged.
    past: Vec<Entry>,
    /// The steps that earlier workers finished.
    done: HashMap<String, serde_json::Value>,
    output: Mutex<String>,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn unlogged(error: io::Error) -> InputError {
    InputError::new(format!("cannot write a temporary file: {error}"))
}

impl Worker {
    /// The worker, if this process is one.
    pub fn current() -> Option<&'static Self> {
        let attach = || {
            let numbers = std::env::var(VARIABLE).ok()?;
            let numbers: Vec<i32> = numbers.split(' ').filter_map(|it| it.parse().ok()).collect();
            let [supervisor, board, log] = numbers[..] else { return None };
            // A worker's own children inherit the variable, and are no workers.
            (supervisor as u32 == std::os::unix::process::parent_id()).then(|| {
                // SAFETY: the supervisor left these two open for us, and this runs once.
                let [board, log] = [board, log].map(|number| unsafe { File::from_raw_fd(number) });
                Self::attach(&board, Log(log)).expect("the supervisor's files are usable")
            })
        };
        WORKER.get_or_init(attach).as_ref()
    }

    fn attach(board: &File, log: Log) -> io::Result<Self> {
        fcntl_setfd(&log.0, FdFlags::CLOEXEC)?;
        let (mut past, mut done) = (Vec::new(), HashMap::new());
        for entry in log.read_from(0)? {
            match entry {
                Entry::Done { step, value } => drop(done.insert(step, value)),
                entry => past.push(entry),
            }
        }
        name_the_thread_that_ends_us();
        Ok(Self { board: Board::map(board)?, log, past, done, output: Mutex::default() })
    }

    /// Whether another worker came before this one.
    pub fn is_successor(&self) -> bool {
        !self.past.is_empty()
    }

    /// Loads the library at `path`, which is the `index`th of `--plugin`.
    pub fn load(&self, index: usize, path: &Path) -> Result<Blueprint, InputError> {
        let inputs = [(path.display().to_string(), hash(path)?)].into();
        let mut losses = HashMap::<u64, Vec<(Call, String)>>::new();
        let (mut known, mut given_up) = (None, None);
        for entry in &self.past {
            match entry {
                Entry::Lost { library, call, cause } if *library == index => {
                    let row = losses.entry(call.row).or_default();
                    match row.iter_mut().find(|(earlier, _)| earlier.episode == call.episode) {
                        Some(loss) => *loss = (*call, cause.clone()),
                        None => row.push((*call, cause.clone())),
                    }
                }
                Entry::Loaded { library, identity } if *library == index => known = Some(identity),
                Entry::GivenUp { library, cause } if *library == index => given_up = Some(cause),
                _ => {}
            }
        }
        let mut blueprint = if let Some((identity, cause)) = known.zip(given_up) {
            let abandoned = Abandoned { identity: identity.clone(), cause: cause.clone() };
            Blueprint::new(move || abandoned.clone())
        } else {
            let (table, identity) = loader::load(path, self.board, index)
                .map_err(|cause| InputError::in_file(path, cause))?;
            let loaded = |identity| self.log.append(&Entry::Loaded { library: index, identity });
            // Once it has a name, a crash is a fault in its rows and no longer bad input.
            loaded(identity.clone()).map_err(unlogged)?;
            let library = Library { index, table, identity, losses, board: self.board };
            let library: &'static Library = Box::leak(Box::new(library));
            let blueprint = Blueprint::fallible(move || Native::create(library))?;
            loaded(Identity { modelled: blueprint.modelled, ..library.identity.clone() })
                .map_err(unlogged)?;
            blueprint
        };
        blueprint.inputs = inputs;
        Ok(blueprint)
    }

    /// Keeps text for the supervisor to print. Our own standard output belongs to the plugins.
    pub fn print(&self, text: &str) {
        locked(&self.output).push_str(text);
    }

    /// Reports the command's end and exits, without running the plugins' exit handlers.
    pub fn finish(&self, status: u8) -> ! {
        let output = std::mem::take(&mut *locked(&self.output));
        self.end_with(&Entry::Finished(Finished { status, output }))
    }

    /// Exits, and has a new worker load the libraries afresh, with no fault held against them.
    pub fn start_over(&self) -> ! {
        self.end_with(&Entry::StartOver)
    }

    fn end_with(&self, entry: &Entry) -> ! {
        let logged = self.log.append(entry);
        // SAFETY: null asks to flush every C stream, and `_exit` has no conditions.
        unsafe {
            libc::fflush(std::ptr::null_mut());
            libc::_exit(i32::from(logged.is_err()))
        }
    }
}

/// Does `work`, unless this process is a worker and an earlier one finished the same `step`.
pub fn once<T: Serialize + DeserializeOwned>(
    step: &str,
    work: impl FnOnce() -> Result<T, InputError>,
) -> Result<T, InputError> {
    let Some(worker) = Worker::current() else { return work() };
    if let Some(value) = worker.done.get(step) {
        return T::deserialize(value).map_err(InputError::new);
    }
    let done = work()?;
    let value = serde_json::to_value(&done).map_err(InputError::new)?;
    worker.log.append(&Entry::Done { step: step.into(), value }).map_err(unlogged)?;
    Ok(done)
}

/// Several threads may be inside plugins when one of them crashes or calls `exit`. These handlers
/// run on that thread, and mark it on the board.
fn name_the_thread_that_ends_us() {
    extern "C" fn accuse() {
        if let Some(Some(worker)) = WORKER.get() {
            worker.board.accuse_this_thread();
        }
    }
    extern "C" fn on_signal(signal: libc::c_int) {
        accuse();
        // SAFETY: `raise` is async-signal-safe, and the default action is back in force.
        unsafe { libc::raise(signal) };
    }
    use libc::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP};
    // SAFETY: zeros are a valid `sigaction`, and the handlers touch only atomics.
    unsafe {
        libc::atexit(accuse);
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = on_signal as extern "C" fn(_) as usize;
        action.sa_flags = libc::SA_ONSTACK | libc::SA_RESETHAND;
        for signal in [SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP] {
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
    }
}
