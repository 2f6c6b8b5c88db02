//! The published leaderboard, which the page opens on without playing anything.

use harness::InputError;
use harness::leaderboard::ALL;
use harness::row::Results;
use serde_json::Value;

use crate::output::html;

/// `harness report --check` holds these rows to what the code gives.
const ROWS: &str = include_str!("../../results/rows/bench.json");

/// The rows of the generated worlds. The outside workloads need data that the server lacks.
pub fn published() -> Result<Value, InputError> {
    let mut results: Results = serde_json::from_str(ROWS).map_err(InputError::new)?;
    let suites = results.manifest.suite.iter();
    let families =
        Vec::from_iter(suites.flat_map(|it| [&it.ranked, &it.unranked]).flatten().cloned());
    results.rows.retain(|row| row.scenario == ALL || families.contains(&row.scenario));
    results.scenarios.retain(|name, _| families.contains(name));
    results.manifest.inputs.retain(|name, _| name.starts_with("bench/"));
    let seed = results.manifest.seed.to_string();
    results.manifest.command = ["harness", "bench", "--seed", &seed].map(Into::into).into();
    html::summary(&results)
}
