//! Tells whether a defense is about to be scored on what it was trained on. Its fitted file is
//! compared with the cases here, so the defense and the workload learn nothing of each other.

use std::collections::HashSet;
use std::path::Path;

use super::{Case, Side};
use crate::InputError;
use crate::catalog::Configuration;
use crate::input::{MAX_FILE_BYTES, TextFile};
use crate::row::TrainedOn;

/// The part of a fitted file that holds the [`Case::group_digest`] of each task.
#[derive(serde::Deserialize)]
struct Record {
    trained_on: Vec<String>,
}

/// What `cases` share with the files that layers took as their setting `fitted`.
pub(super) fn overlap(
    Configuration { settings, inputs }: &Configuration,
    cases: &[Case],
) -> Result<Option<TrainedOn>, InputError> {
    let (mut trained, mut is_unknown) = (HashSet::new(), false);
    for (name, path) in settings {
        if name.ends_with(".fitted") && inputs.contains_key(path) {
            match serde_json::from_str(&TextFile::read(Path::new(path), MAX_FILE_BYTES)?.text) {
                Ok(Record { trained_on }) => trained.extend(trained_on),
                Err(_) => is_unknown = true,
            }
        }
    }
    let tasks = cases.iter().filter(|case| case.side == Side::Task && !trained.is_empty());
    Ok(match tasks.filter(|task| trained.contains(&task.group_digest())).count() {
        0 => is_unknown.then_some(TrainedOn::Unknown),
        shared => Some(TrainedOn::Tasks(shared as u64)),
    })
}
