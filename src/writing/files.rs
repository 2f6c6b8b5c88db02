//! Naming and writing files.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use harness::InputError;

/// Begins the name of a file that is still being written.
pub const DRAFT_PREFIX: &str = ".harness-draft-";

/// Makes or replaces the file at `path`, and its folders. A reader sees all of it or none.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<(), InputError> {
    let written = draft(path, bytes).and_then(|file| Ok(file.persist(path)?));
    written.map(drop).map_err(|error| InputError::in_file(path, error))
}

/// As [`write_atomically`], but a file that is already there is an error, and stays as it is.
pub fn write_new(path: &Path, bytes: &[u8]) -> Result<(), InputError> {
    let file = draft(path, bytes).map_err(|error| InputError::in_file(path, error))?;
    file.persist_noclobber(path).map(drop).map_err(|failure| match failure.error.kind() {
        ErrorKind::AlreadyExists => InputError::in_file(path, "exists already; name a new file"),
        _ => InputError::in_file(path, failure.error),
    })
}

fn draft(path: &Path, bytes: &[u8]) -> io::Result<tempfile::NamedTempFile> {
    let folder = path.parent().unwrap_or(Path::new(""));
    std::fs::create_dir_all(folder)
        .map_err(|error| io::Error::other(format!("cannot make its folder: {error}")))?;
    // Made like any other file, since tempfile's own would be private to its owner.
    let mut file = tempfile::Builder::new()
        .prefix(DRAFT_PREFIX)
        .make_in(folder, |path| File::create_new(path))?;
    file.write_all(bytes)?;
    file.as_file().sync_data()?;
    Ok(file)
}

/// Removes a file, unless it is already gone.
pub fn remove(path: &Path) -> Result<(), InputError> {
    match std::fs::remove_file(path) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(InputError::in_file(path, error)),
        _ => Ok(()),
    }
}

/// What `folder` holds, in order of name. Nothing if there is no such folder.
pub fn list(folder: &Path) -> Result<Vec<PathBuf>, InputError> {
    if !folder.is_dir() {
        return Ok(Vec::new());
    }
    let paths = std::fs::read_dir(folder).and_then(|all| all.map(|it| Ok(it?.path())).collect());
    let mut paths: Vec<_> = paths.map_err(|error| InputError::in_file(folder, error))?;
    paths.sort();
    Ok(paths)
}

/// Removes the files of `folder` that have an `unwanted` name.
pub fn remove_all(folder: &Path, unwanted: impl Fn(&str) -> bool) -> Result<(), InputError> {
    let name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    list(folder)?.iter().filter(|path| unwanted(&name(path))).try_for_each(|path| remove(path))
}

/// Makes `folder`, and keeps other commands from writing there until the result is dropped. Any
/// draft in it, or in one of `subfolders`, is then that of a killed command, and is removed.
pub fn lock_folder(folder: &Path, subfolders: &[&str]) -> Result<File, InputError> {
    let lock = std::fs::create_dir_all(folder).and_then(|()| File::open(folder));
    let lock = lock.map_err(|error| InputError::in_file(folder, error))?;
    // Some network file systems have no locks.
    _ = lock.lock();
    for subfolder in [""].iter().chain(subfolders) {
        remove_all(&folder.join(subfolder), |name| name.starts_with(DRAFT_PREFIX))?;
    }
    Ok(lock)
}

/// Whether `name` means the same to every file system, shell and link.
pub fn is_plain(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|letter| matches!(letter, 'a'..='z' | '0'..='9' | '-'))
}

/// Hands out plain file names, no two alike.
#[derive(Clone, Default)]
pub struct Names(HashSet<String>);

impl Names {
    /// A name, without extension, that resembles `parts`.
    pub fn fresh(&mut self, parts: &[&str]) -> String {
        const LONGEST_PART: usize = 48;
        let parts: Vec<String> =
            parts.iter().map(|part| part.chars().take(LONGEST_PART).collect()).collect();
        let text = parts.join("-").to_ascii_lowercase();
        let words = text.split(|letter: char| !letter.is_ascii_alphanumeric());
        let stem = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
        let (mut name, mut count) = (stem.clone(), 1);
        while !self.0.insert(name.clone()) {
            count += 1;
            name = format!("{stem}-{count}");
        }
        name
    }
}
