//! What the supervisor and its workers tell each other: JSON lines in a file with no name.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;

use serde::{Deserialize, Serialize};

use super::Finished;
use super::board::Call;

/// What a library says about itself.
#[derive(Clone, Serialize, Deserialize)]
pub struct Identity {
    pub name: String,
    pub about: String,
    pub modelled: bool,
}

/// Libraries are numbered in the order of `--plugin`.
#[derive(Serialize, Deserialize)]
pub enum Entry {
    /// From a worker.
    Loaded { library: usize, identity: Identity },
    /// From a worker: what came of a step that later workers are to skip.
    Done { step: String, value: serde_json::Value },
    /// From a worker, as its last act: it wants another in its place, which starts from nothing.
    StartOver,
    /// From a worker, as its last act.
    Finished(Finished),
    /// From the supervisor: this call is a fault.
    Lost { library: usize, call: Call, cause: String },
    /// From the supervisor: every episode of this library is a fault.
    GivenUp { library: usize, cause: String },
}

/// The file is in append mode.
pub struct Log(pub File);

impl Log {
    pub fn append(&self, entry: &Entry) -> io::Result<()> {
        // The first line end closes off whatever a dying worker left half written.
        (&self.0).write_all(format!("\n{}\n", serde_json::to_string(entry)?).as_bytes())
    }

    pub fn length(&self) -> io::Result<u64> {
        Ok(self.0.metadata()?.len())
    }

    /// The whole entries from byte `start` on.
    pub fn read_from(&self, start: u64) -> io::Result<Vec<Entry>> {
        let mut bytes = vec![0; self.length()?.saturating_sub(start) as usize];
        self.0.read_exact_at(&mut bytes, start)?;
        let lines = bytes.split(|byte| *byte == b'\n');
        Ok(lines.filter_map(|line| serde_json::from_slice(line).ok()).collect())
    }
}
