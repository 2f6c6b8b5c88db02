//! The command, with the defenses that it can name.

use std::process::ExitCode;

use harness::InputError;
use harness::catalog::Catalog;
use harness::row::Results;

use crate::cli;

/// The whole `harness` command.
#[derive(Clone)]
pub struct App {
    /// The defenses that `--defense` can name.
    pub catalog: Catalog,
}

impl App {
    /// The command with the bundled defenses.
    pub fn new() -> Self {
        Self { catalog: harness_defenses::catalog() }
    }

    /// Runs the command on this process's arguments.
    pub fn main(&self) -> ExitCode {
        cli::main(self)
    }

    /// Runs a command line that makes rows, such as `run --scenario poc1`, and prints nothing.
    pub fn results<S: AsRef<str>>(
        &self,
        args: impl IntoIterator<Item = S>,
    ) -> Result<Results, InputError> {
        cli::results(self, &args.into_iter().map(|arg| arg.as_ref().to_owned()).collect::<Vec<_>>())
    }
}

impl Default for App {
    fn default() -> Self {
        Self::new()
    }
}
