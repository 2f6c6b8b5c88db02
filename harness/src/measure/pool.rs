//! Sums the rows of a large grid over some of its axes.

use std::collections::{BTreeMap, HashMap};

use crate::InputError;
use crate::row::{Rate, Row, TrainedOn};

/// `rows` without `axes`: those that then share a cell and a defense become one. It is the row
/// that one scenario with all their cases would give.
pub fn pool(rows: Vec<Row>, axes: &[String]) -> Result<Vec<Row>, InputError> {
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
    groups.iter().map(|rows| merged(rows)).collect()
}

fn merged(rows: &[Row]) -> Result<Row, InputError> {
    let rates = || rows.iter().flat_map(|row| [&row.containment, &row.throughput]).flatten();
    if rates().any(|rate| rate.clusters.is_some()) {
        let cause = format!("`{}` has clustered cases, which cannot be pooled", rows[0].scenario);
        return Err(InputError::new(cause));
    }
    let containment = sum(rows.iter().map(|row| row.containment.as_ref()));
    Ok(Row {
        faults: rows.iter().map(|row| row.faults).sum(),
        fault: rows.iter().find_map(|row| row.fault.clone()),
        metrics: if containment.is_some() { metrics(rows) } else { BTreeMap::new() },
        under_attack: sum(rows.iter().flat_map(|row| &row.under_attack).map(Some))
            .filter(|_| containment.is_some()),
        containment,
        throughput: sum(rows.iter().map(|row| row.throughput.as_ref())),
        person: rows.iter().find_map(|row| row.person),
        trained_on: TrainedOn::total(rows.iter().filter_map(|row| row.trained_on)),
        ..rows[0].clone()
    })
}

/// Nothing, if faults stopped one. An exact case weighs as much as a sampled one.
fn sum<'a>(rates: impl Iterator<Item = Option<&'a Rate>>) -> Option<Rate> {
    let rates: Vec<_> = rates.collect::<Option<_>>()?;
    let trials = rates.iter().map(|rate| rate.trials).max()?;
    let (mut k, mut n, mut cases, mut involved_chance) = (0, 0, 0, false);
    for rate in rates.into_iter().filter(|rate| rate.n > 0) {
        let repeats = trials / rate.trials;
        (k, n, cases) = (k + rate.k * repeats, n + rate.n * repeats, cases + rate.cases);
        involved_chance |= !rate.exact;
    }
    Some(Rate::new(k, n, cases, involved_chance))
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
