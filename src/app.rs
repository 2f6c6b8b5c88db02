//! The command, with the defenses that it can name.

use harness::catalog::{Blueprint, Catalog};
use harness::{Defense, InputError};

/// The whole `harness` command.
#[derive(Clone)]
pub struct App {
    /// The defenses that `--defense` can name.
    pub catalog: Catalog,
    /// The names of those that [`App::with`] added.
    pub(crate) own: Vec<String>,
    /// Whether it runs for a caller who wants nothing printed.
    pub(crate) is_quiet: bool,
}

impl App {
    /// The command with the bundled defenses.
    pub fn new() -> Self {
        Self { catalog: harness_defenses::catalog(), own: Vec::new(), is_quiet: false }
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
}

impl Default for App {
    fn default() -> Self {
        Self::new()
    }
}
