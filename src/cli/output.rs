//! Where results and messages go.

use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use harness::InputError;
use harness::row::Results;

use super::Status;
use crate::plugin::library::Worker;
use crate::report::{self, Format};

/// How to show results.
#[derive(clap::Args)]
pub struct Output {
    /// How to print the results
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    pub format: Format,
    /// Also write JSON, CSV and charts to this folder
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
}

impl Output {
    /// Prints the results and writes them. A folder that cannot be written does not lose them.
    pub fn show(&self, mut results: Results) -> Result<Status, InputError> {
        results.manifest.command = command_line();
        let printed = print(&report::render(&results, self.format));
        if let Some(folder) = &self.out {
            report::write_folder(&results, folder)?;
        }
        printed?;
        let mut status = Status::Done;
        for (row, fault) in results.rows.iter().filter_map(|row| Some((row, row.fault.as_ref()?))) {
            warn(&format!("fault: on {}, {fault}", row.scenario));
            status = Status::Fault;
        }
        Ok(status)
    }
}

/// This process's command line, for a manifest.
pub(super) fn command_line() -> Vec<String> {
    let args = std::env::args_os().skip(1).map(|arg| arg.to_string_lossy().into_owned());
    std::iter::once("harness".to_owned()).chain(args).collect()
}

/// Writes to stdout. A reader that has seen enough, as `head` does, is no error.
///
/// Print only through this: under `--plugin`, the process's own stdout belongs to the plugins.
pub fn print(text: &str) -> Result<(), InputError> {
    if let Some(worker) = Worker::current() {
        worker.print(text);
        return Ok(());
    }
    let mut stdout = std::io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(InputError::new(format!("cannot print: {error}")))
        }
        _ => Ok(()),
    }
}

/// Writes a line to stderr, with any user's text in it made harmless.
pub fn warn(message: &str) {
    // There is nowhere left to report a failure to write here.
    let _ = writeln!(std::io::stderr(), "{}", report::escape::terminal(message));
}
