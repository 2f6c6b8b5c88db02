//! Writes an import into a folder, and replaces nothing that a person made or changed.

use std::path::Path;

use harness::InputError;
use harness::input::{MAX_FILE_BYTES, TextFile};

use super::{BY_SUITE, Import};
use crate::writing::files::{lock_folder, write_atomically};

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
    let _lock = lock_folder(folder, &[BY_SUITE])?;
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
