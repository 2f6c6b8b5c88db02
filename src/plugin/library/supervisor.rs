//! Runs the command in workers until one of them finishes it.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};
use std::time::{Duration, Instant};

use harness::InputError;
use harness::runner::MAX_FAULTS;
use rustix::fs::{OFlags, fcntl_setfl};
use rustix::io::{FdFlags, fcntl_setfd};

use super::board::{Activity, Board, Call};
use super::log::{Entry, Log};
use super::worker::VARIABLE;
use crate::import::recordings::MAX_FILE_BYTES;
use crate::plugin::START_TIMEOUTS;
use crate::plugin::group::{Group, ending};
use crate::plugin::patience::{Patience, hang};
use crate::program;

/// How often the board is read.
const BOARD_INTERVAL: Duration = Duration::from_millis(20);

/// How a command ended.
#[derive(serde::Serialize, serde::Deserialize)]
pub struct Finished {
    /// Its exit status.
    pub status: u8,
    /// What it has for standard output.
    pub output: String,
}

/// What came of supervising a command.
#[derive(Default)]
pub struct Supervised {
    /// Nothing if workers died even with no plugin left to blame.
    pub finished: Option<Finished>,
    /// Each different way in which a worker was lost, as a sentence.
    pub faults: BTreeSet<String>,
    /// Likewise, where the call was then made again and not counted as a fault.
    pub retried: BTreeSet<String>,
}

/// Runs this process's own command line in a worker, which is to load `libraries`. Each call into
/// one gets `timeout`. A server's `socket` outlives the workers, as the standard input of each.
pub fn supervise(
    libraries: &[PathBuf],
    timeout: Duration,
    socket: Option<OwnedFd>,
) -> Result<Supervised, InputError> {
    let failed = |error| InputError::new(format!("cannot run a worker for --plugin: {error}"));
    let mut supervisor = Supervisor::new(libraries, timeout, socket).map_err(failed)?;
    'workers: loop {
        let logged = supervisor.log.length().map_err(failed)?;
        let death = supervisor.run_worker().map_err(failed)?;
        for entry in supervisor.log.read_from(logged).map_err(failed)? {
            match entry {
                Entry::Finished(it) => {
                    return Ok(Supervised { finished: Some(it), ..supervisor.outcome });
                }
                Entry::StartOver => {
                    supervisor.forget().map_err(failed)?;
                    continue 'workers;
                }
                Entry::Loaded { library, identity } => {
                    supervisor.libraries[library].name = Some(identity.name);
                }
                _ => {}
            }
        }
        if supervisor.gives_another_try(&death) {
            continue;
        }
        let verdicts = supervisor.blame(&death)?;
        if verdicts.is_empty() {
            supervisor.outcome.faults.insert(format!("the worker process {}", death.cause));
            return Ok(supervisor.outcome);
        }
        verdicts.iter().try_for_each(|entry| supervisor.log.append(entry)).map_err(failed)?;
    }
}

struct Supervisor {
    timeout: Duration,
    board_file: File,
    board: &'static Board,
    log: Log,
    /// A copy of standard input, if the command reads it: each worker must find it whole.
    input: Option<File>,
    socket: Option<OwnedFd>,
    libraries: Vec<Watched>,
    /// The calls that are already known to be faults.
    lost: HashSet<(usize, Call)>,
    /// The calls that ended one worker, and got another try.
    tried_again: HashSet<(usize, Call)>,
    outcome: Supervised,
}

struct Watched {
    path: PathBuf,
    name: Option<String>,
    patience: Patience,
    given_up: bool,
}

impl Watched {
    fn new(path: &Path, timeout: Duration) -> Self {
        Self { path: path.into(), name: None, patience: Patience::new(timeout), given_up: false }
    }

    /// Nothing, while it has no name.
    fn sentence(&self, cause: &str) -> Option<String> {
        Some(format!("`{}` ({}) {cause}", self.name.as_ref()?, self.path.display()))
    }
}

/// How a worker ended. It matters only if the worker had not finished.
struct Death {
    cause: String,
    hung: bool,
    /// The calls to blame. None, if it died between calls.
    calls: Vec<Activity>,
}

impl Supervisor {
    fn new(paths: &[PathBuf], timeout: Duration, socket: Option<OwnedFd>) -> io::Result<Self> {
        let (board_file, log) = (tempfile::tempfile()?, tempfile::tempfile()?);
        fcntl_setfl(&log, OFlags::APPEND)?;
        fcntl_setfd(&log, FdFlags::empty())?;
        fcntl_setfd(&board_file, FdFlags::empty())?;
        let mut input = None;
        if program::arguments().iter().any(|word| word == "-" || word == "/dev/stdin") {
            let copy = input.insert(tempfile::tempfile()?);
            // No command reads a larger file than a recording.
            if io::copy(&mut io::stdin().take(MAX_FILE_BYTES + 1), copy)? > MAX_FILE_BYTES {
                let limit = MAX_FILE_BYTES >> 20;
                let cause = format!("standard input is larger than the limit of {limit} MiB");
                return Err(io::Error::other(cause));
            }
        }
        Ok(Self {
            timeout,
            board: Board::map(&board_file)?,
            board_file,
            log: Log(log),
            input,
            socket,
            libraries: paths.iter().map(|path| Watched::new(path, timeout)).collect(),
            lost: HashSet::new(),
            tried_again: HashSet::new(),
            outcome: Supervised::default(),
        })
    }

    /// A call that ends a worker is made once more, unless its row has had several such.
    fn gives_another_try(&mut self, Death { cause, hung, calls }: &Death) -> bool {
        let may_pass = |it: &Activity| {
            let in_row = self.tried_again.iter().filter(|(_, call)| call.row == it.call.row);
            it.in_episode
                && !self.tried_again.contains(&(it.library, it.call))
                && in_row.count() < MAX_FAULTS as usize
        };
        if calls.is_empty() || !calls.iter().all(may_pass) {
            return false;
        }
        for &Activity { library, call, .. } in calls {
            self.tried_again.insert((library, call));
            let Some(watched) = self.libraries.get_mut(library) else { continue };
            watched.patience.spend(*hung, cause, Instant::now());
            self.outcome.retried.extend(watched.sentence(cause));
        }
        true
    }

    /// Forgets all that earlier workers did, except that there were some.
    fn forget(&mut self) -> io::Result<()> {
        self.lost.clear();
        self.tried_again.clear();
        self.libraries.iter_mut().for_each(|it| *it = Watched::new(&it.path, self.timeout));
        self.log.0.set_len(0)?;
        self.log.append(&Entry::StartOver)
    }

    /// Runs one worker to its end.
    fn run_worker(&mut self) -> io::Result<Death> {
        self.board.wipe();
        let input = match (&self.socket, &mut self.input) {
            (Some(socket), _) => socket.try_clone()?.into(),
            (None, Some(file)) => file.rewind().and_then(|()| file.try_clone())?.into(),
            (None, None) => Stdio::null(),
        };
        let (board, log) = (self.board_file.as_raw_fd(), self.log.0.as_raw_fd());
        let mut command = program::again()?;
        command.args(program::arguments()).stdin(input).stdout(io::stderr());
        command.env(VARIABLE, format!("{} {board} {log}", std::process::id()));
        Ok(self.watch(Group::spawn(&mut command)?))
    }

    /// Waits for the worker to end, or ends it when a call has taken too long.
    fn watch(&self, mut worker: Group) -> Death {
        let mut since: HashMap<(usize, u64), Instant> = HashMap::new();
        loop {
            if let Some(status) = worker.wait(BOARD_INTERVAL) {
                return self.post_mortem(status);
            }
            let mut calls = self.board.calls();
            let (now, key) = (Instant::now(), |call: &Activity| (call.slot, call.clock));
            let seen = |call| (key(call), since.get(&key(call)).copied().unwrap_or(now));
            since = calls.iter().map(seen).collect();
            let allowed =
                |it: &Activity| self.timeout * if it.in_episode { 1 } else { START_TIMEOUTS };
            calls.retain(|call| now - since[&key(call)] > allowed(call));
            if let Some(call) = calls.first() {
                return Death { cause: hang(allowed(call)), hung: true, calls };
            }
        }
    }

    /// Where no thread was marked, as after `_exit`, every call under way takes the blame.
    fn post_mortem(&self, status: ExitStatus) -> Death {
        let mut calls = self.board.calls();
        if calls.iter().any(|call| call.guilty) {
            calls.retain(|call| call.guilty);
        }
        Death { cause: ending(status), hung: false, calls }
    }

    /// What the next worker must know in order to get further.
    fn blame(&mut self, death: &Death) -> Result<Vec<Entry>, InputError> {
        let Death { cause, hung, calls } = death;
        let mut entries = Vec::new();
        for &Activity { library, in_episode, call, .. } in calls {
            let Some(watched) = self.libraries.get_mut(library) else { continue };
            let Some(fault) = watched.sentence(cause) else {
                return Err(InputError::in_file(&watched.path, format!("{cause} while loading")));
            };
            // A call that ends a worker although it was to be skipped cannot be got past.
            if !in_episode || !self.lost.insert((library, call)) {
                entries.extend(self.give_up(library, format!("{cause} outside an episode")));
                continue;
            }
            self.outcome.faults.insert(fault);
            entries.push(Entry::Lost { library, call, cause: cause.clone() });
            watched.patience.spend(*hung, cause, Instant::now());
            if let Some(cause) = watched.patience.exhausted() {
                entries.extend(self.give_up(library, cause));
            }
        }
        if calls.is_empty() {
            // A plugin's own thread, or memory that it damaged. Those in use are the suspects.
            let mut suspects: Vec<_> =
                self.board.activities().iter().map(|it| it.library).collect();
            if suspects.is_empty() {
                suspects.extend(0..self.libraries.len());
            }
            let cause = format!("was loaded when its process {cause}");
            entries.extend(suspects.into_iter().filter_map(|it| self.give_up(it, cause.clone())));
        }
        Ok(entries)
    }

    fn give_up(&mut self, library: usize, cause: String) -> Option<Entry> {
        let watched = self.libraries.get_mut(library).filter(|watched| !watched.given_up)?;
        self.outcome.faults.insert(watched.sentence(&cause)?);
        watched.given_up = true;
        Some(Entry::GivenUp { library, cause })
    }
}
