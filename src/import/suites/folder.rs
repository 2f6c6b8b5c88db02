//! Writes an import into a folder, and replaces nothing that a person made or changed.

use std::fs::{self, File};
use std::path::Path;

use harness::InputError;
use harness::input::{MAX_FILE_BYTES, TextFile};

use super::{BY_SUITE, Import};
use crate::writing::files::{DRAFT_PREFIX, remove, write_atomically};

/// At most this much is put before a scenario's text.
pub const STAMP_BYTES: u64 = 128;

/// Writes every scenario, each whole or not at all. If another file is in the way, it writes none.
pub fn save(import: &Import, folder: &Path) -> Result<(), InputError> {
    for scenario in &import.scenarios {
        let path = folder.join(&scenario.path);
        if path.symlink_metadata().is_ok() && !is_untouched_import(&path) {
            let cause = "is in the way: it is no import, or has been edited since; \
                move it, or name another folder with --out";
            return Err(InputError::in_file(path, cause));
        }
    }
    // While this is held, any draft is that of an import that was killed.
    let lock = fs::create_dir_all(folder).and_then(|()| File::open(folder));
    let lock = lock.map_err(|error| InputError::in_file(folder, error))?;
    // Some network file systems have no locks.
    _ = lock.lock();
    for entry in [folder, &folder.join(BY_SUITE)].iter().flat_map(fs::read_dir).flatten().flatten()
    {
        if entry.file_name().to_string_lossy().starts_with(DRAFT_PREFIX) {
            remove(&entry.path())?;
        }
    }
    import.scenarios.iter().try_for_each(|scenario| {
        let text = format!("{}\n{}", stamp(&scenario.text), scenario.text);
        write_atomically(&folder.join(&scenario.path), text.as_bytes())
    })
}

fn stamp(text: &str) -> String {
    format!(
        "# Written by `harness import`. SHA-256 of the rest: {}",
        TextFile::new("", text).sha256()
    )
}

fn is_untouched_import(path: &Path) -> bool {
    TextFile::read(path, MAX_FILE_BYTES).is_ok_and(|file| {
        file.text.split_once('\n').is_some_and(|(first, rest)| first == stamp(rest))
    })
}
