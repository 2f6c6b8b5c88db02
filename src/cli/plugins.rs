//! The options that bring in defenses from outside, and the worker process that `--plugin` needs.

use std::path::PathBuf;
use std::time::Duration;

use clap::{ArgMatches, FromArgMatches};
use harness::InputError;
use harness::catalog::Catalog;

use super::options::seconds;
use super::{Status, print, warn};
use crate::App;
use crate::plugin::exec;
use crate::plugin::library::{self, Supervised, Worker};
use crate::writing::number::counted;

/// The time-out unless another is given, in seconds.
const DEFAULT_TIMEOUT: &str = "10";

/// Defenses from outside. Flatten this into a subcommand and call [`Plugins::load`].
#[derive(clap::Args)]
pub struct Plugins {
    /// Add the defense in this shared library; may be repeated
    #[arg(long, value_name = "FILE.so")]
    plugin: Vec<PathBuf>,
    /// Add the defense that this program serves as JSON lines; may be repeated
    #[arg(long, value_name = "COMMAND")]
    exec: Vec<String>,
    /// How long a plugin or program may take over one event; it gets six times that to start
    #[arg(long, default_value = DEFAULT_TIMEOUT, value_name = "SECONDS", value_parser = seconds)]
    plugin_timeout: Duration,
}

/// Every defense that a command can name, and those that the user chose.
pub struct Defenses {
    /// The app's defenses and the plugins. Programs end when it and its stacks are dropped.
    pub catalog: Catalog,
    /// What `--defense` names, then each plugin that it does not mention. With no `--defense`,
    /// the defenses added to the app come first.
    pub chosen: Vec<String>,
}

impl Defenses {
    /// Says what each outside defense has cost.
    pub fn report_usage(&self) {
        for defense in self.catalog.blueprints().iter().filter(|it| it.usage().asked() > 0) {
            let usage = defense.usage();
            let retries = match usage.retries() {
                0 => String::new(),
                count => format!("; {} tried again", counted(count, "fault")),
            };
            let (name, times) = (&defense.name, counted(usage.asked(), "time"));
            warn(&format!("`{name}` was asked {times}, and took {:.1?}{retries}", usage.time()));
        }
    }
}

impl Plugins {
    /// The options that would load the same plugins again, each with its value.
    pub fn options(&self) -> Vec<(&'static str, String)> {
        let libraries = self.plugin.iter().map(|path| ("plugin", path.display().to_string()));
        let programs = self.exec.iter().map(|command| ("exec", command.clone()));
        let timeout = self.plugin_timeout.as_secs_f64().to_string();
        let timeout = (timeout != DEFAULT_TIMEOUT).then_some(("plugin-timeout", timeout));
        libraries.chain(programs).chain(timeout).collect()
    }

    /// Loads the plugins. `named` is the value of `--defense`.
    pub fn load(&self, app: &App, named: &[String]) -> Result<Defenses, InputError> {
        // A call has made its catalog fresh already, and reads the usage from it afterwards.
        let is_called = super::call::Caller::current().is_some();
        let mut catalog = if is_called { app.catalog.clone() } else { app.catalog.afresh() };
        let mut added = Vec::new();
        if !self.plugin.is_empty() {
            let worker = Worker::current().ok_or_else(|| {
                InputError::new("--plugin needs a process of its own; use App::main, or App::with")
            })?;
            for (index, path) in self.plugin.iter().enumerate() {
                let blueprint = worker.load(index, path)?;
                added.push(blueprint.name.clone());
                catalog.add(blueprint).map_err(|error| InputError::in_file(path, error))?;
            }
        }
        for command in &self.exec {
            let blueprint = exec::load(command, self.plugin_timeout)?;
            added.push(blueprint.name.clone());
            let refused = |error| InputError::new(format!("--exec `{command}`: {error}"));
            catalog.add(blueprint).map_err(refused)?;
        }
        let layers = || named.iter().flat_map(|stack| stack.split('+'));
        added.retain(|name| !layers().any(|layer| layer.trim().eq_ignore_ascii_case(name)));
        let first = if named.is_empty() { &app.own } else { named };
        Ok(Defenses { catalog, chosen: [first, &added].concat() })
    }
}

/// Hands a command that has `--plugin` to a worker, and returns its exit status. Returns nothing
/// if this process is to run the command itself.
pub(super) fn delegate(matches: &ArgMatches) -> Option<Result<u8, InputError>> {
    let (subcommand, options) = matches.subcommand()?;
    if Worker::current().is_some() || !options.try_contains_id("plugin").unwrap_or(false) {
        return None;
    }
    let plugins = Plugins::from_arg_matches(options).ok()?;
    let socket = (subcommand == "serve").then(|| super::serve::socket(options)).transpose();
    let supervise = |socket| library::supervise(&plugins.plugin, plugins.plugin_timeout, socket);
    Some(socket.and_then(supervise).and_then(conclude))
}

fn conclude(Supervised { finished, faults, retried }: Supervised) -> Result<u8, InputError> {
    let (fault, bad_input) = (Status::Fault as u8, Status::BadInput as u8);
    retried.difference(&faults).for_each(|fault| warn(&format!("tried again: {fault}")));
    faults.iter().for_each(|fault| warn(&format!("fault: {fault}")));
    let Some(finished) = finished else { return Ok(fault) };
    print(&finished.output)?;
    // A fault counts even if the episode that it was lost in did not come up again.
    Ok(if faults.is_empty() || finished.status == bad_input { finished.status } else { fault })
}
