//! `harness new`

use std::path::PathBuf;

use harness::InputError;

use super::{Status, print};
use crate::App;
use crate::plugin::template::{self, Language};
use crate::writing::escape;

#[derive(clap::Args)]
pub struct New {
    /// The folder to make. Its last part names the defense
    name: PathBuf,
    /// The language of the defense
    #[arg(long, value_enum, default_value = "rust", ignore_case = true)]
    lang: Language,
}

impl New {
    pub fn main(&self, app: &App) -> Result<Status, InputError> {
        let steps = template::write(&self.name, self.lang, &app.catalog)?;
        let steps = steps.iter().map(|step| format!("    {}\n", escape::terminal(step)));
        let folder = escape::terminal(&self.name.to_string_lossy());
        print(&format!("Wrote {folder}. Next:\n\n{}", steps.collect::<String>()))?;
        Ok(Status::Done)
    }
}
