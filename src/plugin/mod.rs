//! Defenses from outside: programs (`--exec`) and shared libraries (`--plugin`). Each becomes an
//! ordinary [`Blueprint`](harness::catalog::Blueprint), so no command treats them specially.

pub mod exec;
mod group;
pub mod library;
mod patience;
pub mod template;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use harness::{InputError, Settings};
use sha2::{Digest, Sha256};

/// The largest text, seal or line that a plugin may answer with, in bytes.
pub const MAX_REPLY_BYTES: usize = 64 << 20;

/// Starting may mean loading a model, so it gets this many time-outs.
const START_TIMEOUTS: u32 = 6;

/// A setting that a plugin says it takes.
#[derive(serde::Deserialize)]
struct Declared {
    key: String,
    #[serde(default)]
    default: String,
    #[serde(default)]
    about: String,
    #[serde(default)]
    is_file: bool,
}

impl Declared {
    /// Asks for it on the plugin's behalf, so that lists, rows and manifests show it.
    fn ask(self, settings: &mut Settings) -> Result<(), InputError> {
        if self.is_file {
            settings.file(&self.key, &self.about).map(drop)
        } else {
            settings.get(&self.key, self.default, &self.about).map(drop)
        }
    }
}

/// Takes every given setting, for a plugin that broke before it could say which it knows.
fn accept_all(settings: &mut Settings) -> Result<(), InputError> {
    let keys: Vec<String> = settings.given().keys().cloned().collect();
    keys.iter().try_for_each(|key| settings.get(key, String::new(), "").map(drop))
}

/// The SHA-256 of a file of any size.
pub(crate) fn hash(path: &Path) -> Result<String, InputError> {
    let failed = |error| InputError::in_file(path, error);
    if !path.metadata().map_err(failed)?.is_file() {
        return Err(InputError::in_file(path, "is not a file"));
    }
    let mut file = File::open(path).map_err(failed)?;
    let (mut hasher, mut chunk) = (Sha256::new(), vec![0; 1 << 16]);
    loop {
        match file.read(&mut chunk).map_err(failed)? {
            0 => return Ok(hex::encode(hasher.finalize())),
            length => hasher.update(&chunk[..length]),
        }
    }
}
