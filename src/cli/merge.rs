//! `harness merge`

use std::path::PathBuf;

use harness::InputError;

use super::Status;
use super::output::Output;
use crate::store;

#[derive(clap::Args)]
#[command(mut_arg("out", |it| it.help("Also write the joined run, with JSON, CSV, charts and an HTML report, to this folder")))]
pub struct Merge {
    /// The --out folder of each shard, in any order; or of each whole run
    #[arg(required = true, value_name = "DIR")]
    shards: Vec<PathBuf>,
    #[command(flatten)]
    output: Output,
}

impl Merge {
    pub fn main(&self) -> Result<Status, InputError> {
        let Output { out, overwrite, .. } = &self.output;
        let (index, folder) = store::merge(&self.shards, out.as_deref(), *overwrite)?;
        self.output.show_then(&index.results()?, || folder.map_or(Ok(()), |it| it.finish(&index)))
    }
}
