//! Reads a user's own source folder. Nothing in it is written or run.

use std::path::Path;

use sha2::{Digest, Sha256};

use super::code_base::{SourceFile, split_path};
use crate::InputError;
use crate::input::TextFile;

const MAX_ENTRIES: usize = 500_000;
const MAX_TOTAL_BYTES: u64 = 512 << 20;
/// A larger file is generated or bundled, and is skipped.
const MAX_FILE_BYTES: u64 = 1 << 20;

const ENDINGS: &str = "py pyi js jsx mjs cjs ts tsx mts cts vue svelte rs go java kt scala swift \
                       c h cc cpp hpp cs rb php";

pub struct Folder {
    /// In order of path.
    pub files: Vec<SourceFile>,
    /// How many source files were too large or not text.
    pub skipped: usize,
    /// Of the paths and texts of `files`.
    pub sha256: String,
}

/// Only the ignore files inside `root` count, so that the result depends on nothing outside it.
pub fn read(root: &Path) -> Result<Folder, InputError> {
    let refuse = |cause: String| InputError::in_file(root, cause);
    if !root.metadata().map_err(|error| refuse(error.to_string()))?.is_dir() {
        return Err(refuse("not a folder".into()));
    }
    let mut walk = ignore::WalkBuilder::new(root);
    walk.parents(false).git_global(false).git_exclude(false).require_git(false);
    let (mut paths, mut bytes, mut skipped) = (Vec::new(), 0, 0);
    for (count, entry) in walk.follow_links(false).build().enumerate() {
        let entry = entry.map_err(|error| refuse(error.to_string()))?;
        let parts = entry.path().strip_prefix(root).unwrap_or(entry.path()).iter();
        let name = Vec::from_iter(parts.map(|part| part.to_string_lossy())).join("/");
        let is_source = ENDINGS.split(' ').any(|it| it.eq_ignore_ascii_case(split_path(&name).2));
        if is_source && entry.file_type().is_some_and(|kind| kind.is_file()) {
            match entry.metadata().map_err(|error| refuse(error.to_string()))?.len() {
                size if size > MAX_FILE_BYTES => skipped += 1,
                size => {
                    bytes += size;
                    paths.push((name, entry.into_path()));
                }
            }
        }
        if count >= MAX_ENTRIES || bytes > MAX_TOTAL_BYTES {
            return Err(refuse(format!(
                "larger than the limit of {MAX_ENTRIES} entries and {} MiB of source; \
                 name a folder inside it, or add an `.ignore` file",
                MAX_TOTAL_BYTES >> 20
            )));
        }
    }
    paths.sort_unstable();

    let (mut files, mut digest) = (Vec::new(), Sha256::new());
    for (name, path) in paths {
        // A file that cannot be opened is an error. One that opens and is not text is skipped.
        std::fs::File::open(&path).map_err(|error| InputError::in_file(&path, error))?;
        match TextFile::read(&path, MAX_FILE_BYTES) {
            Ok(file) if !file.text.contains('\0') => {
                let text = file.text.replace("\r\n", "\n");
                [&name, "\0", &text, "\0"].into_iter().for_each(|part| digest.update(part));
                files.push(SourceFile::new(name, text));
            }
            _ => skipped += 1,
        }
    }
    if files.is_empty() {
        return Err(refuse(format!(
            "the folder holds no text file that ends in one of: {ENDINGS}"
        )));
    }
    Ok(Folder { files, skipped, sha256: hex::encode(digest.finalize()) })
}
