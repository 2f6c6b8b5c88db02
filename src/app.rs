//! The command, with the defenses that it can name.

use std::process::ExitCode;

use harness::catalog::{Blueprint, Catalog};
use harness::row::Results;
use harness::{Defense, InputError};

use crate::cli;

/// The whole `harness` command.
#[derive(Clone)]
pub struct App {
    /// The defenses that `--defense` can name.
    pub catalog: Catalog,
    /// The names of those that [`App::with`] added.
    pub(crate) own: Vec<String>,
}

impl App {
    /// The command with the bundled defenses.
    pub fn new() -> Self {
        Self { catalog: harness_defenses::catalog(), own: Vec::new() }
    }

    /// Adds your own defense. Unless `--defense` is given, it runs beside the default ones.
    pub fn with<D: Defense + 'static>(
        mut self,
        make: impl Fn() -> D + Send + Sync + 'static,
    ) -> Result<Self, InputError> {
        let blueprint = Blueprint::new(make);
        self.own.push(blueprint.name.clone());
        self.catalog.add(blueprint).map(|()| self)
    }

    /// Runs the command on this process's arguments. With `--plugin` it starts this executable
    /// again, so what `main` does before this call happens in each worker too.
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
