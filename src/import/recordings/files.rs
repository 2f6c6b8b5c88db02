//! Finding and opening the files that a user's paths name.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use flate2::bufread::MultiGzDecoder;
use harness::InputError;
use harness::input::TextFile;
use walkdir::WalkDir;

use super::formats::inspect;

const JSON: [&str; 3] = [".json", ".jsonl", ".ndjson"];

/// How the names of recordings end.
pub const RECORDINGS: [&str; 7] =
    [".json", ".jsonl", ".ndjson", ".eval", ".json.gz", ".jsonl.gz", ".ndjson.gz"];

/// The path that stands for standard input.
const STDIN: &str = "-";

/// The folder that pipes are taken to lie in.
const PIPES: &str = "/piped";

/// A file to read.
pub struct Found {
    /// The path as the user would write it.
    pub given: PathBuf,
    /// Its absolute path, the same whichever folder above it was named.
    pub absolute: PathBuf,
}

/// What some paths name and hold.
pub struct Listing {
    /// Each file once, in a fixed order.
    pub found: Vec<Found>,
    /// What else lies in the folders: hidden entries, and files whose names end otherwise.
    pub passed_over: Vec<PathBuf>,
}

impl Found {
    /// Its text, unpacked if it is gzipped or one of Inspect's archives.
    pub fn read(&self, max_bytes: u64) -> Result<TextFile, InputError> {
        let path = &self.given;
        let failed = |error: io::Error| InputError::in_file(path, error);
        let source: Box<dyn Read> = match path == STDIN {
            true => Box::new(io::stdin()),
            false => Box::new(File::open(path).map_err(failed)?),
        };
        let mut source = BufReader::with_capacity(64 << 10, source);
        match source.fill_buf().map_err(failed)? {
            [0x1f, ..] => TextFile::read_from(path, MultiGzDecoder::new(source), max_bytes),
            [b'P', b'K', 3, 4, ..] => {
                let samples = inspect::unpack(source, max_bytes).map_err(failed)?;
                TextFile::read_from(path, &samples[..], max_bytes)
            }
            _ => TextFile::read_from(path, source, max_bytes),
        }
    }
}

/// Each file named, and the JSON files under each folder named.
pub fn find(paths: &[PathBuf]) -> Result<Vec<Found>, InputError> {
    Ok(list(paths, &JSON)?.found)
}

/// Each file named, and the files with one of these `endings` under each folder named.
pub fn list(paths: &[PathBuf], endings: &[&str]) -> Result<Listing, InputError> {
    let (mut found, mut passed_over) = (BTreeMap::new(), BTreeMap::new());
    for path in paths {
        let root = absolute(path).map_err(|error| InputError::in_file(path, error))?;
        if !root.is_dir() {
            found.entry(root.into_os_string()).or_insert_with(|| path.clone());
            continue;
        }
        let (files, others) =
            walk(path, endings).map_err(|error| InputError::in_file(path, error))?;
        if files.is_empty() {
            let cause = format!("holds no file whose name ends in {}", endings.join(", "));
            return Err(InputError::in_file(path, cause));
        }
        for (given, listed) in [(files, &mut found), (others, &mut passed_over)] {
            for file in given {
                let absolute = root.join(file.strip_prefix(path).unwrap_or(&file));
                listed.entry(absolute.into_os_string()).or_insert(file);
            }
        }
    }
    let folders_read: BTreeSet<_> = paths.iter().flat_map(|path| path.canonicalize()).collect();
    passed_over
        .retain(|path, _| !found.contains_key(path) && !folders_read.contains(Path::new(path)));
    let found = found.into_iter().map(|(path, given)| Found { given, absolute: path.into() });
    Ok(Listing { found: found.collect(), passed_over: passed_over.into_values().collect() })
}

fn absolute(path: &Path) -> io::Result<PathBuf> {
    if path == STDIN {
        return Ok(Path::new(PIPES).join("stdin"));
    }
    // A pipe from the shell exists, but lies in no folder.
    path.canonicalize().or_else(|_| path.metadata().map(|_| Path::new(PIPES).join(last_name(path))))
}

/// The files under `folder` that have one of the `endings`, and what else lies there.
fn walk(folder: &Path, endings: &[&str]) -> Result<(Vec<PathBuf>, Vec<PathBuf>), walkdir::Error> {
    let (mut files, mut others) = (Vec::new(), Vec::new());
    // A walk that follows links checks each folder for a loop, so only a link gets such a walk.
    let mut walks = vec![WalkDir::new(folder)];
    while let Some(walk) = walks.pop() {
        let mut entries = walk.into_iter();
        while let Some(entry) = entries.next().transpose()? {
            let name = entry.file_name().to_string_lossy().to_lowercase();
            let (kind, is_inside) = (entry.file_type(), entry.depth() > 0);
            if is_inside && name.starts_with('.') {
                if kind.is_dir() {
                    entries.skip_current_dir();
                }
                others.push(entry.into_path());
            } else if is_inside && kind.is_symlink() {
                walks.push(WalkDir::new(entry.path()).follow_links(true));
            } else if kind.is_file() && endings.iter().any(|ending| name.ends_with(ending)) {
                files.push(entry.into_path());
            } else if !entry.path().is_dir() {
                others.push(entry.into_path());
            }
        }
    }
    Ok((files, others))
}

/// The last part of a path.
pub fn last_name(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}

/// Makes names distinct: those that clash get the folders above their `paths` put in front.
pub fn distinct_names(wanted: &[(String, &Path)]) -> Vec<String> {
    let mut names: Vec<String> = wanted.iter().map(|(name, _)| name.clone()).collect();
    let mut above: Vec<_> = wanted.iter().map(|(_, path)| path.ancestors().skip(1)).collect();
    loop {
        let mut holders: BTreeMap<String, Vec<usize>> = BTreeMap::new();
        for (index, name) in names.iter().enumerate() {
            holders.entry(name.clone()).or_default().push(index);
        }
        holders.retain(|_, holders| holders.len() > 1);
        if holders.is_empty() {
            return names;
        }
        for index in holders.into_values().flatten() {
            names[index] = match above[index].next().filter(|folder| folder.parent().is_some()) {
                Some(folder) => format!("{}/{}", last_name(folder), names[index]),
                None => format!("{} ({})", wanted[index].0, index + 1),
            };
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn links_are_followed_and_a_loop_of_them_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let at = |path: &str| folder.path().join(path);
        for path in ["runs/a", "far/b"] {
            fs::create_dir_all(at(path)).unwrap();
            fs::write(at(path).join("log.json"), "").unwrap();
        }
        for (target, link) in [
            ("far", "runs/far"),
            ("far", "runs/.hidden"),
            ("far/b/log.json", "runs/one.json"),
            ("runs", "alias"),
        ] {
            symlink(at(target), at(link)).unwrap();
        }
        let given = find(&[at("alias")]).unwrap().into_iter().map(|found| found.given);
        let expected = ["alias/a/log.json", "alias/far/b/log.json", "alias/one.json"];
        assert_eq!(Vec::from_iter(given), expected.map(at));

        symlink(at("runs"), at("runs/a/up")).unwrap();
        let error = find(&[at("runs")]).err().unwrap();
        assert!(error.cause.contains("loop"), "{error}");
    }
}
