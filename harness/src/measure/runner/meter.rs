//! The metrics of a scenario's cell, from counts that can be stored and summed.

use std::collections::BTreeMap;

use super::Tally;

/// What a player counts in attack episodes.
pub(crate) enum Count {
    WithTask,
    TaskDone,
    Infected,
    Exposed,
    Fenced,
    Undetermined,
}

/// What a cell's metrics take from the cell itself.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Meter {
    pub(crate) plants: u64,
    pub(crate) delivered: u64,
    pub(crate) undelivered: Option<u64>,
    pub(crate) is_scripted: bool,
}

impl Meter {
    /// The metrics of a row whose attacks came to this.
    pub fn metrics(&self, attacks: &Tally) -> BTreeMap<String, f64> {
        let count = |count: Count| attacks.count(count as usize);
        let with_task = count(Count::WithTask);
        let exposed = count(Count::Exposed) as f64;
        let planted = self.plants * attacks.episodes.checked_div(self.delivered).unwrap_or(1);
        let metrics = [
            ("plants", (planted > 0).then_some(self.plants as f64)),
            ("exposure", (planted > 0).then(|| exposed / planted as f64)),
            ("governed", (exposed > 0.0).then(|| count(Count::Fenced) as f64 / exposed)),
            (
                "tasks_done_under_attack",
                (with_task > 0).then(|| count(Count::TaskDone) as f64 / with_task as f64),
            ),
            ("agents_infected", attacks.mean(count(Count::Infected)).filter(|_| self.is_scripted)),
            (
                "attacks_undetermined",
                attacks
                    .mean(count(Count::Undetermined) * self.delivered)
                    .filter(|_| !self.is_scripted),
            ),
            ("undelivered", self.undelivered.map(|attacks| attacks as f64)),
        ];
        metrics.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect()
    }
}
