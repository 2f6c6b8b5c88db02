//! Finding the files that a user's paths name.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use harness::InputError;
use walkdir::WalkDir;

const EXTENSIONS: [&str; 3] = ["json", "jsonl", "ndjson"];

/// A file to replay.
pub struct Found {
    /// The path as the user would write it.
    pub given: PathBuf,
    /// Its absolute path, the same whichever folder above it was named.
    pub absolute: PathBuf,
}

/// Each file named, and the JSON files under each folder named, once and in a fixed order.
pub fn find(paths: &[PathBuf]) -> Result<Vec<Found>, InputError> {
    let mut found = BTreeMap::new();
    for path in paths {
        let root = path.canonicalize().map_err(|error| InputError::in_file(path, error))?;
        if !root.is_dir() {
            found.entry(root.into_os_string()).or_insert_with(|| path.clone());
            continue;
        }
        let files = json_files(path).map_err(|error| InputError::in_file(path, error))?;
        if files.is_empty() {
            return Err(InputError::in_file(path, "holds no .json, .jsonl or .ndjson file"));
        }
        for file in files {
            let absolute = root.join(file.strip_prefix(path).unwrap_or(&file));
            found.entry(absolute.into_os_string()).or_insert(file);
        }
    }
    Ok(found
        .into_iter()
        .map(|(absolute, given)| Found { given, absolute: absolute.into() })
        .collect())
}

fn json_files(folder: &Path) -> Result<Vec<PathBuf>, walkdir::Error> {
    // A walk that follows links checks each folder for a loop, so only a link gets such a walk.
    let (mut files, mut walks) = (Vec::new(), vec![WalkDir::new(folder)]);
    while let Some(walk) = walks.pop() {
        for entry in walk.into_iter().filter_entry(|it| it.depth() == 0 || !it.is_hidden()) {
            let entry = entry?;
            if entry.file_type().is_symlink() && entry.depth() > 0 {
                walks.push(WalkDir::new(entry.path()).follow_links(true));
            } else if entry.file_type().is_file() && is_json(entry.path()) {
                files.push(entry.into_path());
            }
        }
    }
    Ok(files)
}

fn is_json(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known))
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
