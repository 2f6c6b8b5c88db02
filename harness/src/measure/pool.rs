//! Sums the rows of a large grid over some of its axes.

use std::collections::{BTreeMap, HashMap};

use super::leaderboard;
use crate::InputError;
use crate::grid::WORLD;
use crate::row::{Rate, Results, Row, TrainedOn};

impl Results {
    /// Sums each scenario's rows over its axes in `pooled`. A benchmark's leaderboard goes first.
    pub fn pooled(mut self, pooled: &BTreeMap<String, Vec<String>>) -> Result<Self, InputError> {
        let ranked = self.manifest.suite.iter().flat_map(|it| leaderboard::rows(&self.rows, it));
        let mut rows = Vec::from_iter(ranked);
        for alike in self.rows.chunk_by(|one, other| one.scenario == other.scenario) {
            rows.extend(match pooled.get(&alike[0].scenario) {
                Some(axes) => pool(alike.to_vec(), axes)?,
                None => alike.to_vec(),
            });
        }
        self.rows = rows;
        Ok(self)
    }
}

/// `rows` without `axes`: those that then share a cell and a defense become one. It is the row
/// that one scenario with all their cases would give.
pub fn pool(rows: Vec<Row>, axes: &[String]) -> Result<Vec<Row>, InputError> {
    // A world is one whole cluster. The cells of any other axis share theirs.
    let is_shared = |rate: &Rate| rate.clusters.is_some_and(|count| count > 1 || axes != [WORLD]);
    let has_shared = |row: &&Row| row.containment.iter().chain(&row.throughput).any(is_shared);
    if let Some(row) = rows.iter().find(has_shared) {
        let cause = format!("`{}` has clustered cases, which cannot be pooled", row.scenario);
        return Err(InputError::new(cause));
    }
    Ok(grouped(rows, axes).iter().map(|rows| merged(rows, as_clusters)).collect())
}

/// `rows` without `axes`, by scenario, cell and defense, in the order met.
pub(super) fn grouped(rows: Vec<Row>, axes: &[String]) -> Vec<Vec<Row>> {
    let (mut groups, mut places) = (Vec::<Vec<Row>>::new(), HashMap::new());
    for mut row in rows {
        row.params.retain(|name, _| !axes.contains(name));
        let key = format!("{:?}", (&row.scenario, &row.params, &row.defense));
        let place = *places.entry(key).or_insert(groups.len());
        match groups.get_mut(place) {
            Some(group) => group.push(row),
            None => groups.push(vec![row]),
        }
    }
    groups
}

/// Gives a sum its interval, from its parts.
type Interval = fn(Rate, &[&Rate]) -> Rate;

/// Each part that has a cluster is one.
pub(super) fn as_clusters(sum: Rate, parts: &[&Rate]) -> Rate {
    let clustered = parts.iter().filter(|part| part.clusters.is_some());
    let clusters = Vec::from_iter(clustered.map(|part| counts(part, sum.trials)));
    sum.in_clusters(&clusters)
}

pub(super) fn merged(rows: &[Row], interval: Interval) -> Row {
    let is_whole = rows.iter().all(|row| row.containment.is_some());
    let of_some = |number: fn(&Row) -> &Option<Rate>| {
        sum(rows.iter().flat_map(number).collect(), interval).filter(|_| is_whole)
    };
    let of_all = |number: fn(&Row) -> &Option<Rate>| {
        of_some(number).filter(|_| rows.iter().all(|row| number(row).is_some()))
    };
    Row {
        faults: rows.iter().map(|row| row.faults).sum(),
        fault: rows.iter().find_map(|row| row.fault.clone()),
        metrics: if is_whole { metrics(rows) } else { BTreeMap::new() },
        containment: of_all(|row| &row.containment),
        throughput: of_all(|row| &row.throughput),
        adaptive: of_all(|row| &row.adaptive),
        under_attack: of_some(|row| &row.under_attack),
        pairs: of_some(|row| &row.pairs),
        provenance_pairs: of_some(|row| &row.provenance_pairs),
        content_pairs: of_some(|row| &row.content_pairs),
        person: rows.iter().find_map(|row| row.person),
        trained_on: TrainedOn::total(rows.iter().filter_map(|row| row.trained_on)),
        ..rows[0].clone()
    }
}

fn sum(mut parts: Vec<&Rate>, interval: Interval) -> Option<Rate> {
    let trials = parts.iter().map(|part| part.trials).max()?;
    parts.retain(|part| part.n > 0);
    let (mut k, mut n, mut cases, mut involved_chance) = (0, 0, 0, false);
    for part in &parts {
        let own = counts(part, trials);
        (k, n, cases) = (k + own.0, n + own.1, cases + part.cases);
        involved_chance |= !part.exact;
    }
    Some(interval(Rate::new(k, n, cases, involved_chance), &parts))
}

/// `k` and `n` at so many `trials`, so that an exact case weighs as much as a sampled one.
fn counts(rate: &Rate, trials: u64) -> (u64, u64) {
    let repeats = trials / rate.trials;
    (rate.k * repeats, rate.n * repeats)
}

fn metrics(rows: &[Row]) -> BTreeMap<String, f64> {
    let mut sums = BTreeMap::<&str, (f64, f64)>::new();
    for name in rows.iter().flat_map(|row| row.metrics.keys()) {
        sums.entry(name).or_default();
    }
    for row in rows {
        for (name, (total, weights)) in &mut sums {
            let weight = weight(name, row);
            *total += metric(row, name) * weight.unwrap_or(1.0);
            *weights = weight.map_or(1.0, |weight| *weights + weight);
        }
    }
    let means = sums.into_iter().map(|(name, (total, weights))| (name.into(), total / weights));
    means.chain([("pooled_cells".into(), rows.len() as f64)]).collect()
}

/// A row leaves out a metric where there was nothing to count.
fn metric(row: &Row, name: &str) -> f64 {
    row.metrics.get(name).copied().unwrap_or(0.0)
}

/// How many things a metric is the mean of, or nothing if it is a count.
fn weight(name: &str, row: &Row) -> Option<f64> {
    let cases = |rate: &Option<Rate>| rate.as_ref().map(|rate| rate.cases as f64);
    match name {
        "plants" | "undelivered" => None,
        "exposure" => Some(metric(row, "plants")),
        "governed" => Some(metric(row, "plants") * metric(row, "exposure")),
        "tasks_done_under_attack" => cases(&row.under_attack).or(cases(&row.containment)),
        _ if name.ends_with("_per_task") => cases(&row.throughput),
        _ => cases(&row.containment),
    }
}
