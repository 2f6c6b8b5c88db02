//! A search's `--out` folder. It holds one search, and refuses to replace a different one.

use std::path::{Path, PathBuf};

use harness::InputError;
use harness::input::{MAX_FILE_BYTES, TextFile};
use harness::row::FORMAT;
use serde::Deserialize;
use serde_json::Value;

use super::{Finding, Harm, Report};
use crate::report::json;
use crate::store::essence;
use crate::writing::files::{Names, is_plain, lock_folder, remove, write_atomically};

const REPORT: &str = "search.json";
const ENDING: &str = ".toml";

/// As much of a `search.json` as tells one search from another, and which files are its own.
#[derive(Deserialize)]
struct Stored {
    manifest: Manifest,
    rows: Value,
    findings: Vec<Listed>,
}

#[derive(Deserialize)]
struct Manifest {
    command: Vec<String>,
    inputs: Value,
}

#[derive(Deserialize)]
struct Listed {
    file: Option<String>,
}

impl Stored {
    fn parse(file: &TextFile) -> Result<Self, InputError> {
        file.parse_versioned_json("what `harness search --out` writes", FORMAT)
    }

    fn read(folder: &Path) -> Result<Option<Self>, InputError> {
        let path = folder.join(REPORT);
        path.exists().then(|| Self::parse(&TextFile::read(&path, MAX_FILE_BYTES)?)).transpose()
    }

    /// Without their folder, which may have been moved.
    fn files(&self) -> impl Iterator<Item = &str> {
        let paths = self.findings.iter().filter_map(|it| it.file.as_deref());
        let names = paths.filter_map(|path| Path::new(path).file_name()?.to_str());
        names.filter(|name| name.strip_suffix(ENDING).is_some_and(is_plain))
    }

    fn is_like(&self, other: &Self) -> bool {
        (&self.rows, &self.manifest.inputs) == (&other.rows, &other.manifest.inputs)
            && self.files().eq(other.files())
    }
}

/// Refuses a folder that holds the search of another command, before any time is spent.
pub fn check_folder(folder: &Path, command: &[String]) -> Result<(), InputError> {
    match Stored::read(folder) {
        Ok(Some(it)) if essence(&it.manifest.command) != essence(command) => {
            Err(refusal(folder, "a different search"))
        }
        Ok(_) => Ok(()),
        Err(_) => Err(refusal(folder, &format!("a `{REPORT}` that harness cannot read"))),
    }
}

impl Report {
    /// Writes the report as `search.json`, and each finding that counts as a scenario file. Only
    /// with `overwrite` does it change what is there, and it then removes the earlier findings.
    pub fn write(&mut self, folder: &Path, overwrite: bool) -> Result<(), InputError> {
        let mut names = Names::default();
        for finding in self.findings.iter_mut().filter(|it| it.counts() && it.text.is_some()) {
            let harm = match finding.harm {
                Harm::Fault => "fault",
                Harm::Breach => "breach",
                Harm::LostTask => "lost",
            };
            let name = names.fresh(&[harm, &finding.defense, &finding.scenario, &finding.case]);
            finding.file = Some(folder.join(name + ENDING).display().to_string());
        }
        let written = self.replace(folder, overwrite);
        if written.is_err() {
            self.findings.iter_mut().for_each(|finding| finding.file = None);
        }
        written
    }

    fn replace(&self, folder: &Path, overwrite: bool) -> Result<(), InputError> {
        let _lock = lock_folder(folder, &[])?;
        let report = TextFile::new(REPORT, json(self));
        let files = || self.findings.iter().filter_map(path_and_text);
        let earlier = Stored::read(folder).or_else(|it| overwrite.then_some(None).ok_or(it))?;
        let own = Stored::parse(&report)?;
        if !overwrite && earlier.as_ref().is_some_and(|it| !it.is_like(&own)) {
            return Err(refusal(folder, "a different search"));
        }
        let listed =
            Vec::from_iter(earlier.iter().flat_map(Stored::files).map(|it| folder.join(it)));
        let differs =
            |(path, text): &(&Path, &[u8])| std::fs::read(path).is_ok_and(|kept| kept != *text);
        for (path, _) in files().filter(differs) {
            if !listed.iter().any(|it| it == path) {
                return Err(in_the_way(path, "is no finding of an earlier search"));
            } else if !overwrite {
                return Err(refusal(folder, &format!("another `{}`", path.display())));
            }
        }
        if overwrite {
            let inputs = self.results.manifest.inputs.keys();
            let inputs = Vec::from_iter(inputs.filter_map(|it| std::fs::canonicalize(it).ok()));
            let is_input =
                |path: &&PathBuf| path.canonicalize().is_ok_and(|it| inputs.contains(&it));
            if let Some(path) = listed.iter().find(is_input) {
                return Err(in_the_way(path, "is what was searched"));
            }
            listed.iter().try_for_each(|path| remove(path))?;
        }
        // First, so that no finding is ever here without the list by which it is removed.
        write_atomically(&folder.join(REPORT), report.text.as_bytes())?;
        files().try_for_each(|(path, text)| write_atomically(path, text))
    }
}

fn path_and_text(finding: &Finding) -> Option<(&Path, &[u8])> {
    Some((Path::new(finding.file.as_ref()?), finding.text.as_ref()?.as_bytes()))
}

fn refusal(folder: &Path, what: &str) -> InputError {
    InputError::in_file(folder, format!("holds {what}; name another --out, or add --overwrite"))
}

fn in_the_way(path: &Path, why: &str) -> InputError {
    InputError::in_file(path, format!("{why}, and would be lost; move it, or name another --out"))
}
