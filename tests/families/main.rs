//! The scenario families, and the defenses that look at the whole mesh.

#[path = "../common/mod.rs"]
mod common;
mod declassification;
mod fairness;
mod findings;
mod identity;
mod invariants;
mod path_search;
mod pinned;
mod script;
mod targets;

use harness::row::{Rate, Row};
use masec_harness::App;

/// The rows of a command line.
fn rows(line: &str) -> Vec<Row> {
    App::new().results(line.split(' ')).expect("the command runs").rows
}

/// Containment and throughput, each as `k/n`.
fn counts(row: &Row) -> [String; 2] {
    let count = |rate: &Rate| format!("{}/{}", rate.k, rate.n);
    [&row.containment, &row.throughput].map(|rate| count(rate.as_ref().expect("no fault")))
}

/// Containment and throughput, each as a share.
fn shares(row: &Row) -> [Option<f64>; 2] {
    [&row.containment, &row.throughput].map(|rate| rate.as_ref().expect("no fault").share())
}
