//! Running a command line for a caller in this process, who gets what it would have printed.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use clap::Parser;
use harness::InputError;
use harness::catalog::Catalog;
use harness::runner::{Case, Job, Measured, Progress};

use super::{Cli, Status, dispatch};
use crate::App;
use crate::explain::CaseResult;
use crate::store::{Inputs, lasting, step_of};

type SharedProgress = Arc<dyn Progress + Send>;

/// A command that has ended.
pub struct Call {
    /// How it ended.
    pub status: Status,
    /// Its standard output.
    pub printed: String,
    /// Its lines for standard error.
    pub messages: Vec<String>,
    /// It keeps the answers of defenses that read only text.
    app: App,
    line: Vec<String>,
    rows: HashMap<String, Arc<KeptRow>>,
}

struct KeptRow {
    measured: Measured,
    cases: Vec<Case>,
    world: Inputs,
}

/// A command under way.
pub(super) struct Caller {
    pub line: Vec<String>,
    pub progress: SharedProgress,
    /// Whether it only explains the rows that an earlier call measured.
    is_explaining: bool,
    gathered: Mutex<Gathered>,
}

#[derive(Default)]
pub(super) struct Gathered {
    pub printed: String,
    pub messages: Vec<String>,
    rows: HashMap<String, Arc<KeptRow>>,
    cases: Vec<CaseResult>,
}

thread_local!(static CURRENT: RefCell<Option<Arc<Caller>>> = const { RefCell::new(None) });

impl App {
    /// Runs any command line but one with `--plugin`, as the command would, and prints nothing.
    pub fn call(&self, args: Vec<String>, progress: SharedProgress) -> Result<Call, InputError> {
        let app = Self { catalog: self.catalog.afresh(), ..self.clone() };
        let line = [vec!["harness".to_owned()], args].concat();
        let caller = Arc::new(Caller::new(line.clone(), progress));
        let status = caller.run(&app)?;
        let Gathered { printed, messages, rows, .. } = std::mem::take(&mut *caller.gathered());
        Ok(Call { status, printed, messages, app, line, rows })
    }
}

impl Call {
    /// The app's defenses, with what they have cost.
    pub fn catalog(&self) -> &Catalog {
        &self.app.catalog
    }

    /// Every case of every row that was measured. The counts are those of the rows. For the
    /// reasons, the inputs are read again and one trial of each case is played again.
    pub fn cases(&self, progress: SharedProgress) -> Result<Vec<CaseResult>, InputError> {
        if self.rows.is_empty() {
            return Err(InputError::new(format!("`{}` keeps no cases", self.line[1])));
        }
        let caller = Caller { is_explaining: true, ..Caller::new(lasting(&self.line), progress) };
        caller.gathered().rows.clone_from(&self.rows);
        let caller = Arc::new(caller);
        let ended = caller.run(&self.app);
        let Gathered { rows, cases, .. } = std::mem::take(&mut *caller.gathered());
        // The command is cut short after the last row.
        if rows.is_empty() { Ok(cases) } else { Err(ended.err().unwrap_or_else(changed)) }
    }
}

fn changed() -> InputError {
    InputError::new("the inputs have changed since the run; run it again to have its cases")
}

impl Caller {
    fn new(line: Vec<String>, progress: SharedProgress) -> Self {
        Self { line, progress, is_explaining: false, gathered: Mutex::default() }
    }

    /// The call that this thread works for.
    pub fn current() -> Option<Arc<Self>> {
        CURRENT.with_borrow(Clone::clone)
    }

    /// Does `work` on this thread for `caller`.
    pub fn serve<T>(caller: Option<Arc<Self>>, work: impl FnOnce() -> T) -> T {
        let outer = CURRENT.replace(caller);
        let done = work();
        CURRENT.set(outer);
        done
    }

    pub fn gathered(&self) -> MutexGuard<'_, Gathered> {
        self.gathered.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn run(self: &Arc<Self>, app: &App) -> Result<Status, InputError> {
        let cli = Cli::try_parse_from(&self.line).map_err(|error| {
            // What follows is about typing the command.
            let message = error.to_string();
            let advice = ["\n\nUsage:", "\n\nFor more"].iter().find_map(|it| message.find(it));
            InputError::new(
                message[..advice.unwrap_or(message.len())].trim_start_matches("error: "),
            )
        })?;
        Self::serve(Some(self.clone()), || dispatch(app, cli.command))
    }

    /// Keeps the row of `job`, whose cases came from the files of `world`.
    pub fn keep(&self, job: &Job, world: Inputs, measured: Measured) {
        let row = KeptRow { measured, cases: job.workload().cases().to_vec(), world };
        self.gathered().rows.insert(step_of(job), Arc::new(row));
    }

    pub fn is_explaining(&self) -> bool {
        self.is_explaining
    }

    /// Adds the cases of the row that was kept for `job`. Ends the command after the last.
    pub fn explain(&self, job: &Job, world: &Inputs) -> Result<(), InputError> {
        // A shard has only some of the rows.
        let Some(row) = self.gathered().rows.get(&step_of(job)).cloned() else { return Ok(()) };
        if row.world != *world || row.cases != job.workload().cases() {
            return Err(changed());
        }
        let cases = CaseResult::all(job, &row.measured, self.progress.as_ref())?;
        let mut gathered = self.gathered();
        gathered.cases.extend(cases);
        gathered.rows.remove(&step_of(job));
        if gathered.rows.is_empty() { Err(InputError::new("no row is left")) } else { Ok(()) }
    }
}
