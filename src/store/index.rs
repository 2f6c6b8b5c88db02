//! `run.json`: the list of a finished run's rows, with the key of each.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use harness::InputError;
use harness::input::TextFile;
use harness::row::{self, Manifest, Notes, Results, Row};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{FORMAT, Shard};

pub(super) const INDEX: &str = "run.json";

/// The result file in a run's folder.
pub const RESULTS: &str = "results.json";

const MAX_BYTES: u64 = 1 << 30;

/// A finished run or shard.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Index {
    /// [`FORMAT`].
    pub format: u32,
    /// Which part it is, unless it is the whole.
    pub shard: Option<Shard>,
    /// The SHA-256 of the harness executable.
    pub executable: String,
    /// That of the whole run.
    pub manifest: Manifest,
    /// The notes on each scenario.
    pub scenarios: BTreeMap<String, Notes>,
    /// The axes that each scenario's rows are summed over.
    pub pooled: BTreeMap<String, Vec<String>>,
    /// Every row of the whole run, before pooling.
    pub rows: Vec<Entry>,
}

/// One row of an [`Index`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// The digest of its [`Header`](super::Header), which names its log.
    pub key: String,
    /// The row, unless other shards played some or all of it.
    pub row: Option<Row>,
    /// The command that lists the row's cases, for a merged report.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub listing: Option<Vec<String>>,
}

impl Index {
    /// The results of a whole run.
    pub fn results(&self) -> Result<Results, InputError> {
        let rows = self.rows.iter().filter_map(|entry| entry.row.clone()).collect();
        let (manifest, scenarios) = (self.manifest.clone(), self.scenarios.clone());
        Results { format: row::FORMAT, manifest, scenarios, rows }.pooled(&self.pooled)
    }

    /// Why its numbers cannot stand beside those of `other`, if the scoring rules differ.
    pub(super) fn other_scoring(&self, other: &Self) -> Option<String> {
        let (own, other) = (self.manifest.scoring, other.manifest.scoring);
        (own != other).then(|| {
            format!(
                "they were scored under versions {own} and {other} of the rules; repeat the older"
            )
        })
    }

    pub(super) fn has_the_rows_of(&self, other: &Self) -> bool {
        self.pooled == other.pooled && self.keys().eq(other.keys())
    }

    pub(super) fn keys(&self) -> impl Iterator<Item = &String> {
        self.rows.iter().map(|entry| &entry.key)
    }
}

/// A finished run or shard, and where it lies.
pub struct Stored {
    /// Its `--out` folder.
    pub folder: PathBuf,
    /// What that holds.
    pub index: Index,
}

impl Stored {
    /// Reads an `--out` folder, named as such or by its result file.
    pub fn read(path: &Path) -> Result<Self, InputError> {
        let metadata = path.metadata().map_err(|error| InputError::in_file(path, error))?;
        let is_results = metadata.is_file() && path.ends_with(RESULTS);
        let folder = path.parent().filter(|_| is_results).unwrap_or(path).to_owned();
        let file = folder.join(INDEX);
        if !file.exists() {
            let cause = "holds no finished run; name the --out folder of one, or repeat its \
                         command to finish it";
            return Err(InputError::in_file(path, cause));
        }
        let index: Index = read_versioned(&file, FORMAT)?;
        if !index.keys().all(|key| is_key(key)) {
            return Err(InputError::in_file(file, "has a key that is not a SHA-256"));
        }
        Ok(Self { folder, index })
    }
}

pub(super) fn is_key(text: &str) -> bool {
    text.len() == 64 && text.bytes().all(|digit| digit.is_ascii_hexdigit())
}

/// Reads a JSON file that carries `"format": version`. Another version is named as such,
/// whatever else has changed in it.
pub fn read_versioned<T: DeserializeOwned>(path: &Path, version: u32) -> Result<T, InputError> {
    TextFile::read(path, MAX_BYTES)?
        .parse_versioned_json("what `harness run --out` writes", version)
}
