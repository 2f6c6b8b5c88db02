//! The file that `harness fit` saves.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use harness::input::TextFile;
use harness::{InputError, Settings};
use serde::{Deserialize, Serialize};

use crate::surprise::Models;

const FORMAT: u32 = 1;

/// Thresholds, and `trajectory`'s trained models.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fitted {
    format: u32,
    /// By layer. That of `trajectory`'s baseline is under `markov`.
    pub thresholds: BTreeMap<String, f64>,
    /// Absent unless `trajectory` was fitted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trajectory: Option<Models>,
    /// A digest of each task that was fitted on, for the runner to compare. Older files have none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trained_on: Option<BTreeSet<String>>,
}

impl Default for Fitted {
    fn default() -> Self {
        Self { format: FORMAT, thresholds: BTreeMap::new(), trajectory: None, trained_on: None }
    }
}

impl Fitted {
    /// Reads and checks a saved file.
    pub fn parse(file: &TextFile) -> Result<Self, InputError> {
        let fitted: Self = file.parse_versioned_json("a file from `harness fit`", FORMAT)?;
        if fitted.trajectory.as_ref().is_some_and(|models| !models.is_whole()) {
            let cause = "its models do not fit its tools; run `harness fit` again";
            return Err(InputError::in_file(&file.name, cause));
        }
        Ok(fitted)
    }

    pub(crate) fn from_settings(settings: &mut Settings) -> Result<Option<Arc<Self>>, InputError> {
        let file = settings.file("fitted", "the fitted.json that `harness fit --out` wrote")?;
        file.map(|file| Self::parse(&file).map(Arc::new)).transpose()
    }
}

/// The lowest of `measures`, one for each honest episode, that a new episode like them would
/// exceed with a chance of at most `false_alarms`. Too few episodes to promise that give
/// their highest. It is rounded up to four places.
pub fn threshold_for(false_alarms: f64, measures: &[f64]) -> f64 {
    let mut sorted = measures.to_vec();
    sorted.sort_by(|a, b| b.total_cmp(a));
    // A new episode is as likely to take any of the n + 1 places among the others.
    let places_above = (false_alarms * (sorted.len() + 1) as f64) as usize;
    let lowest = sorted.get(places_above.saturating_sub(1)).copied().unwrap_or(0.0);
    let rounded = (lowest * 1e4).round();
    (rounded + f64::from(rounded / 1e4 < lowest)) / 1e4
}
