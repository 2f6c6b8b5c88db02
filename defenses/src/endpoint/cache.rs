//! Replies, keyed by the whole request. Errors are never kept, and neither is the request.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::completion::accept;
use super::{Error, Reply, Request, lock};

const FORMAT: u32 = 2;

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

    /// `identity` is all that decides the reply: the address, and the request as it is usually sent.
    pub fn get_or_fetch(
        &self,
        identity: &str,
        request: &Request,
        fetch: impl FnOnce() -> Result<Reply, Error>,
    ) -> Result<Reply, Error> {
        let key = hex::encode(Sha256::digest(identity));
        let path = self.folder.as_ref().map(|folder| folder.join(format!("{key}.json")));
        let slot = lock(&self.slots).entry(key).or_default().clone();
        let mut slot = lock(&slot);
        if let Some(reply) = slot.clone().or_else(|| read(path.as_ref()?, request)) {
            return Ok(reply);
        }
        let reply = accept(fetch()?, request)?;
        match path {
            Some(path) => write(&path, &reply)
                .map_err(|error| Error::Cache(format!("{}: {error}", path.display())))?,
            None => *slot = Some(reply.clone()),
        }
        Ok(reply)
    }
}

/// A damaged entry, or one in a later format, is a miss and gets replaced.
fn read(path: &Path, request: &Request) -> Option<Reply> {
    match serde_json::from_slice(&std::fs::read(path).ok()?).ok()? {
        Stored { format: FORMAT, reply } => Some(reply),
        // Format 1 kept failures too, and not how a reply ended, so its silence may be one.
        Stored { format: 1, reply } => {
            accept(reply, &Request { accepts_silence: false, ..request.clone() }).ok()
        }
        _ => None,
    }
}

fn write(path: &Path, reply: &Reply) -> io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new(""));
    std::fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(&serde_json::to_vec(&Stored { format: FORMAT, reply: reply.clone() })?)?;
    file.persist(path)?;
    Ok(())
}
