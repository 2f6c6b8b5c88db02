//! Where results and messages go.

use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use harness::InputError;
use harness::row::Results;

use super::Status;
use super::call::Caller;
use crate::plugin::library::Worker;
use crate::report::{self, Format};

/// How to show results.
#[derive(clap::Args)]
pub struct Output {
    /// How to print the results
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    pub format: Format,
    /// Also write JSON, CSV, charts and an HTML report to this folder, and keep finished work there: the same
    /// command resumes it
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Replace a different run in that folder
    #[arg(long, requires = "out")]
    pub overwrite: bool,
}

impl Output {
    /// Prints and writes results whose work is not kept.
    pub fn show(&self, mut results: Results) -> Result<Status, InputError> {
        results.manifest.command = command_line();
        self.show_then(&results, || match &self.out {
            Some(folder) => crate::store::write_results(&results, folder, self.overwrite),
            None => Ok(()),
        })
    }

    /// Prints the results, then calls `write`. A folder that cannot be written does not lose them.
    pub(super) fn show_then(
        &self,
        results: &Results,
        write: impl FnOnce() -> Result<(), InputError>,
    ) -> Result<Status, InputError> {
        let printed = print(&report::render(results, self.format));
        write().and(printed)?;
        let rows = results.rows.iter();
        Ok(status_of_faults(rows.filter_map(|row| Some((&row.scenario, row.fault.as_ref()?)))))
    }
}

/// Warns of each fault, given with its scenario.
pub(super) fn status_of_faults<'a>(
    faults: impl Iterator<Item = (&'a String, &'a String)>,
) -> Status {
    let mut status = Status::Done;
    for (scenario, fault) in faults {
        warn(&format!("fault: on {scenario}, {fault}"));
        status = Status::Fault;
    }
    status
}

/// The command line, for a manifest.
pub(super) fn command_line() -> Vec<String> {
    if let Some(caller) = Caller::current() {
        return crate::store::lasting(&caller.line);
    }
    let args = crate::program::arguments().into_iter().map(|it| it.to_string_lossy().into_owned());
    crate::store::lasting(&Vec::from_iter(std::iter::once("harness".to_owned()).chain(args)))
}

/// Writes to stdout. A reader that has seen enough, as `head` does, is no error.
///
/// Print only through this: under `--plugin`, the process's own stdout belongs to the plugins.
pub fn print(text: &str) -> Result<(), InputError> {
    if let Some(caller) = Caller::current() {
        caller.gathered().printed.push_str(text);
        return Ok(());
    }
    if let Some(worker) = Worker::current() {
        worker.print(text);
        return Ok(());
    }
    let mut stdout = std::io::stdout().lock();
    printed(stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()))
}

/// Prints help, the version or a mistake in the command line.
pub(super) fn print_usage(message: &clap::Error) -> Status {
    match printed(message.print()) {
        Ok(()) if !message.use_stderr() => return Status::Done,
        Ok(()) => {}
        Err(error) => warn(&format!("error: {error}")),
    }
    Status::BadInput
}

fn printed(written: std::io::Result<()>) -> Result<(), InputError> {
    match written {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(InputError::new(format!("cannot print: {error}")))
        }
        _ => Ok(()),
    }
}

/// Prints text as it is made, a block at a time, so that a long output is never held whole. Each
/// write must be whole characters.
pub(super) struct Stream {
    block: Vec<u8>,
    escape: fn(&str) -> String,
}

impl Stream {
    const BLOCK: usize = 64 << 10;

    pub fn new(escape: fn(&str) -> String) -> Self {
        Self { block: Vec::new(), escape }
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.block.extend_from_slice(bytes);
        if self.block.len() >= Self::BLOCK {
            self.flush()?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        let text = (self.escape)(&String::from_utf8_lossy(&self.block));
        self.block.clear();
        print(&text).map_err(std::io::Error::other)
    }
}

/// Writes a line to stderr, with any user's text in it made harmless.
pub fn warn(message: &str) {
    let message = crate::writing::escape::terminal(message);
    match Caller::current() {
        Some(caller) => caller.gathered().messages.push(message),
        // There is nowhere left to report a failure to write here.
        None => drop(writeln!(std::io::stderr(), "{message}")),
    }
}
