//! An `--out` folder while a command writes to it. It refuses to replace a different run.

use std::collections::HashSet;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use harness::InputError;
use harness::row::{Results, SCORING};
use serde::{Deserialize, Serialize};

use super::command::essence;
use super::index::{INDEX, is_key};
use super::log::{EPISODES, file_name};
use super::{FORMAT, Header, Index, Inputs, RESULTS, Shard, Stored};
use super::{changed_inputs, read_versioned};
use crate::output::html::{self, Evidence};
use crate::plugin::library::once;
use crate::report;
use crate::writing::escape;
use crate::writing::files::{DRAFT_PREFIX, remove, remove_all, write_atomically};

const UNFINISHED: &str = "unfinished.json";
/// Holds the work of outside defenses until the run has finished. No key covers all that such a
/// defense reads, so nothing else of theirs is reused.
const UNDER_WAY: &str = "unfinished";
const LOCK: &str = "lock";

/// A killed command's worker takes a moment to let go of the lock.
const LOCK_TRIES: u32 = 40;
const LOCK_PAUSE: Duration = Duration::from_millis(50);

/// Marks a folder as taken by a run that has not finished.
#[derive(PartialEq, Serialize, Deserialize)]
struct Unfinished {
    format: u32,
    command: Vec<String>,
    shard: Option<Shard>,
}

/// A folder that this process alone may write to.
pub struct Folder {
    path: PathBuf,
    /// The finished run in it, which this one must equal, and its keys.
    earlier: Option<(Index, HashSet<String>)>,
    /// Whether it was this process that marked the run as unfinished.
    is_fresh: bool,
    /// The cases and episodes for its HTML report.
    pub(super) evidence: Evidence,
    _lock: File,
}

impl Folder {
    /// Takes `path` for the run of `command`. With `overwrite`, any run may be in it.
    pub(super) fn claim(
        path: &Path,
        command: &[String],
        shard: Option<Shard>,
        overwrite: bool,
    ) -> Result<Self, InputError> {
        let has = |name: &str| path.join(name).exists();
        if !overwrite && !has(INDEX) && (has(RESULTS) || has("results.csv") || has(html::FILE)) {
            return Err(refusal(path, "results of another run"));
        }
        let lock = lock(path)?;
        let earlier = (!overwrite && has(INDEX)).then(|| Stored::read(path)).transpose()?;
        let earlier = earlier.map(|Stored { index, .. }| {
            let keys = index.keys().cloned().collect();
            (index, keys)
        });
        let folder = Self {
            path: path.into(),
            earlier,
            is_fresh: !has(UNFINISHED),
            evidence: Evidence::default(),
            _lock: lock,
        };
        if let Some((index, _)) = folder.earlier.as_ref().filter(|(it, _)| it.shard != shard) {
            let what = index.shard.map_or("a whole run".into(), |it| format!("shard {it}"));
            return Err(refusal(path, &what));
        }
        let mark = Unfinished { format: FORMAT, command: essence(command), shard };
        if !overwrite && !folder.is_fresh {
            let found: Unfinished = read_versioned(&path.join(UNFINISHED), FORMAT)?;
            if found != mark {
                let shard = found.shard.map(|it| format!(" --shard {it}")).unwrap_or_default();
                let command = escape::command(&found.command);
                return Err(refusal(path, &format!("an unfinished run of `{command}{shard}`")));
            }
        }
        once("claim", || match overwrite || folder.is_fresh {
            true => folder.drop_work_under_way(),
            false => Ok(()),
        })?;
        write_atomically(&path.join(UNFINISHED), report::json(&mark).as_bytes())?;
        Ok(folder)
    }

    /// The folder for the logs of bundled defenses, or for the work of outside ones.
    pub(super) fn place(&self, is_outside: bool) -> Result<PathBuf, InputError> {
        let place = self.path.join(if is_outside { UNDER_WAY } else { EPISODES });
        fs::create_dir_all(&place).map_err(|error| InputError::in_file(&place, error))?;
        Ok(place)
    }

    /// Leaves alone any file that is not ours.
    fn drop_work_under_way(&self) -> Result<(), InputError> {
        let place = self.path.join(UNDER_WAY);
        remove_all(&place, |name| name.strip_suffix(".log").is_some_and(is_key))?;
        let _ = fs::remove_dir(place);
        Ok(())
    }

    /// Refuses a row that is no part of the finished run in the folder.
    pub(super) fn admit(&self, key: &str, header: &Header) -> Result<(), InputError> {
        match &self.earlier {
            Some((index, keys)) if !keys.contains(key) => {
                let inputs = header.world.clone().into_iter().chain(header.defense.clone());
                Err(self.differs(index, &header.context.executable, inputs.collect()))
            }
            _ => Ok(()),
        }
    }

    fn differs(&self, earlier: &Index, executable: &str, mut now: Inputs) -> InputError {
        let mut then = earlier.manifest.inputs.clone();
        then.retain(|name, _| now.contains_key(name));
        now.retain(|name, _| then.contains_key(name));
        let mut causes = changed_inputs(&then, &now);
        if earlier.manifest.scoring != SCORING {
            causes.push(format!(
                "it was scored under version {} of the rules",
                earlier.manifest.scoring
            ));
        } else if earlier.executable != executable {
            causes.push("the harness executable has changed".into());
        }
        let command = escape::command(&earlier.manifest.command);
        causes.insert(0, format!("a different run, of `{command}`"));
        refusal(&self.path, &causes.join("; "))
    }

    /// Refuses a run that lacks some rows of the finished run in the folder.
    pub(super) fn admit_all(&self, index: &Index) -> Result<(), InputError> {
        match &self.earlier {
            Some((earlier, _)) if !earlier.has_the_rows_of(index) => {
                Err(self.differs(earlier, &index.executable, index.manifest.inputs.clone()))
            }
            _ => Ok(()),
        }
    }

    /// Puts the logs of outside defenses with the others, once every row of `index` is played.
    pub(super) fn gather(&self, index: &Index) -> Result<(), InputError> {
        for name in index.keys().map(|key| file_name(key)) {
            let log = self.path.join(UNDER_WAY).join(&name);
            if log.exists() {
                let moved = fs::rename(&log, self.path.join(EPISODES).join(name));
                moved.map_err(|error| InputError::in_file(&log, error))?;
            }
        }
        self.drop_work_under_way()
    }

    /// Writes the finished run, and removes what is left of any other.
    pub fn finish(mut self, index: &Index) -> Result<(), InputError> {
        self.is_fresh = false;
        // First, so that a result file is never here without it, and taken for a stranger's.
        write_atomically(&self.path.join(INDEX), report::json(index).as_bytes())?;
        match index.shard {
            None => {
                let results = index.results()?;
                report::write_folder(&results, &self.path)?;
                html::write(&results, &self.evidence, &self.path)?;
            }
            Some(_) => {
                report::clear_folder(&self.path)?;
                remove(&self.path.join(html::FILE))?;
            }
        }
        let keys: HashSet<_> = index.keys().map(String::as_str).collect();
        remove_all(&self.path.join(EPISODES), |name| {
            name.strip_suffix(".log").is_some_and(|key| is_key(key) && !keys.contains(key))
        })?;
        remove_all(&self.path, |name| name.starts_with(DRAFT_PREFIX))?;
        remove(&self.path.join(UNFINISHED))
    }
}

impl Drop for Folder {
    /// A command that was refused must not keep its corrected form out.
    fn drop(&mut self) {
        if self.is_fresh {
            // The command is already ending with the error that matters.
            let _ = self.drop_work_under_way().and(remove(&self.path.join(UNFINISHED)));
        }
    }
}

/// Writes results that have no kept work, such as those of a fit.
pub fn write_results(results: &Results, path: &Path, overwrite: bool) -> Result<(), InputError> {
    let differs = |kept: Vec<u8>| kept != report::json(results).as_bytes();
    let is_stored = [INDEX, UNFINISHED].iter().any(|name| path.join(name).exists());
    if !overwrite && (is_stored || fs::read(path.join(RESULTS)).is_ok_and(differs)) {
        return Err(refusal(path, "a different run"));
    }
    if is_stored {
        [INDEX, UNFINISHED].iter().try_for_each(|name| remove(&path.join(name)))?;
    }
    report::write_folder(results, path)?;
    html::write(results, &Evidence::default(), path)
}

fn lock(folder: &Path) -> Result<File, InputError> {
    let failed = |error| InputError::in_file(folder, format!("cannot write to it: {error}"));
    fs::create_dir_all(folder.join(EPISODES)).map_err(failed)?;
    let file = File::create(folder.join(EPISODES).join(LOCK)).map_err(failed)?;
    for _ in 0..LOCK_TRIES {
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => std::thread::sleep(LOCK_PAUSE),
            // Some cluster file systems have no locks.
            Ok(()) | Err(TryLockError::Error(_)) => return Ok(file),
        }
    }
    Err(InputError::in_file(folder, "another harness is writing to it; each needs its own --out"))
}

fn refusal(path: &Path, what: &str) -> InputError {
    InputError::in_file(path, format!("holds {what}; name another --out, or add --overwrite"))
}
