//! `harness completions`

use clap::CommandFactory;
use harness::InputError;

use super::{Cli, Status, print};

#[derive(clap::Args)]
pub struct Completions {
    /// The shell that is to load the script
    #[arg(value_enum, ignore_case = true)]
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn main(&self) -> Result<Status, InputError> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "harness", &mut script);
        print(&String::from_utf8_lossy(&script)).map(|()| Status::Done)
    }
}
