//! Replies, keyed by the whole request. Errors are never kept, and neither is the request.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Error, Reply, lock};

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Stored {
    format: u32,
    reply: Reply,
}

/// Locked while its request is in flight, so that threads that ask the same share one reply.
type Slot = Arc<Mutex<Option<Reply>>>;

pub(super) struct Cache {
    folder: Option<PathBuf>,
    slots: Mutex<HashMap<String, Slot>>,
}

impl Cache {
    pub fn new(folder: Option<PathBuf>) -> Self {
        Self { folder, slots: Mutex::default() }
    }

    pub fn get_or_fetch(
        &self,
        url: &str,
        body: &str,
        fetch: impl FnOnce() -> Result<Reply, Error>,
    ) -> Result<Reply, Error> {
        let key = hex::encode(Sha256::digest(format!("{url}\n{body}")));
        let path = self.folder.as_ref().map(|folder| folder.join(format!("{key}.json")));
        let slot = lock(&self.slots).entry(key).or_default().clone();
        let mut slot = lock(&slot);
        if let Some(reply) = slot.clone().or_else(|| read(path.as_ref()?)) {
            return Ok(reply);
        }
        let reply = fetch()?;
        match path {
            Some(path) => write(&path, &reply)
                .map_err(|error| Error::Cache(format!("{}: {error}", path.display())))?,
            None => *slot = Some(reply.clone()),
        }
        Ok(reply)
    }
}

/// A damaged entry, or one in another format, is a miss and gets replaced.
fn read(path: &Path) -> Option<Reply> {
    let stored: Stored = serde_json::from_slice(&std::fs::read(path).ok()?).ok()?;
    (stored.format == FORMAT).then_some(stored.reply)
}

fn write(path: &Path, reply: &Reply) -> io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new(""));
    std::fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(&serde_json::to_vec(&Stored { format: FORMAT, reply: reply.clone() })?)?;
    file.persist(path)?;
    Ok(())
}
