//! Stored runs: what `--out` keeps besides the results, so that a run can be resumed, merged from
//! shards and compared with another. `docs/long-runs.md` describes the files.

mod command;
pub mod compare;
mod folder;
mod format_1;
mod index;
mod join;
mod keeper;
mod log;
mod merge;
mod shard;

pub use command::{changed_inputs, essence, lasting, mentions};
pub use folder::{Folder, write_results};
pub use index::{Entry, Index, RESULTS, Stored, read_versioned};
pub use keeper::{Context, Keeper, step_of};
pub use log::{Header, Reader};
pub use merge::merge;
pub use shard::Shard;

/// The version of `run.json` and `unfinished.json`. Logs have their own.
pub const FORMAT: u32 = 1;

/// The SHA-256 of each input, by name.
pub type Inputs = std::collections::BTreeMap<String, String>;
