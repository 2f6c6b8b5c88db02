//! `harness import`

use std::path::PathBuf;

use harness::InputError;

use super::{Status, print};
use crate::import::suites::{self, Benchmark, Imported, Layout};
use crate::writing::escape;
use crate::writing::number::counted;

#[derive(clap::Args)]
pub struct Import {
    /// Which benchmark the files are from
    #[arg(value_enum, ignore_case = true)]
    benchmark: Benchmark,
    /// Its JSON files, or folders that hold them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Give reading and acting tools to different agents, with a coordinator between them
    #[arg(long)]
    spread: bool,
    /// The folder for the scenario files
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

impl Import {
    pub fn main(&self) -> Result<Status, InputError> {
        let layout = if self.spread { Layout::Spread } else { Layout::Single };
        let import = suites::import(self.benchmark, &self.paths, layout)?;
        suites::save(&import, &self.out)?;
        let wrote = |Imported { path, tasks, attacks, .. }: &Imported| {
            let (tasks, attacks) =
                (counted(*tasks as u64, "task"), counted(*attacks as u64, "attack"));
            format!("wrote {}: {tasks}, {attacks}", self.out.join(path).display())
        };
        let lines = import.scenarios.iter().map(wrote).chain(import.left_out.iter().cloned());
        print(&lines.map(|line| escape::terminal(&line) + "\n").collect::<String>())?;
        Ok(Status::Done)
    }
}
