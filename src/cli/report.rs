//! `harness report`

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use harness::InputError;
use harness::row::Results;

use super::{Status, print, warn};
use crate::App;
use crate::report::paper::{Commands, Update};
use crate::writing::escape;

#[derive(clap::Args)]
pub struct Report {
    /// Write nothing; exit 1 and name what is stale
    #[arg(long)]
    check: bool,
    /// Where the outside data that figures call {NAME} lies; without it they keep their stored rows
    #[arg(long = "input", value_name = "NAME=PATH", value_parser = input)]
    inputs: Vec<(String, PathBuf)>,
}

fn input(text: &str) -> Result<(String, PathBuf), &'static str> {
    let parts = text.split_once('=').filter(|(_, path)| !path.is_empty());
    parts.map(|(name, path)| (name.into(), path.into())).ok_or("expected NAME=PATH")
}

impl Report {
    pub fn main(&self, app: &App) -> Result<Status, InputError> {
        let inputs = BTreeMap::from_iter(self.inputs.iter().cloned());
        if inputs.len() < self.inputs.len() {
            return Err(InputError::new("two `--input` options have the same name"));
        }
        let update = Update::plan(Path::new("."), &inputs, app)?;
        let (stale, orphan) = if self.check { ("stale", "orphan") } else { ("wrote", "removed") };
        if !self.check {
            update.apply()?;
        }
        let kept = update.kept.iter().map(|(figure, options)| {
            format!("kept: the stored rows of {figure}; to rerun it, give {options}")
        });
        let changes: Vec<_> = (update.stale.keys().map(|path| format!("{stale}: {path}")))
            .chain(update.orphans.iter().map(|path| format!("{orphan}: {path}")))
            .collect();
        let is_current = changes.is_empty();
        let lines = kept.chain(changes).chain(is_current.then(|| "up to date".into()));
        print(&lines.map(|line| escape::terminal(&line) + "\n").collect::<String>())?;
        for figure in &update.faulty {
            warn(&format!("a defense had a fault in the figure {figure}"));
        }
        Ok(match (self.check && !is_current, update.faulty.is_empty()) {
            (true, _) => Status::Failure,
            (false, false) => Status::Fault,
            (false, true) => Status::Done,
        })
    }
}

impl Commands for App {
    /// In a process of its own, so that what it prints is not taken for the report's output.
    fn prepare(&self, args: &[String]) -> Result<(), InputError> {
        if args.first().is_some_and(|subcommand| subcommand == "report") {
            return Err(InputError::new("`report` cannot prepare a figure"));
        }
        let mut program = crate::program::again().map_err(InputError::new)?;
        let status = program.args(args).stdout(Stdio::null()).status();
        match status.map_err(InputError::new)? {
            status if status.success() => Ok(()),
            status => Err(InputError::new(format!("this command failed ({status})"))),
        }
    }

    fn results(&self, args: &[String]) -> Result<Results, InputError> {
        App::results(self, args)
    }
}
