//! `harness run` and `harness list`, as a user calls them.

mod call;
mod command;
#[path = "../common/mod.rs"]
mod common;
mod layout;
mod proofs;

use assert_cmd::Command;
use common::harness;
use harness::row::{Results, Row};

fn results_of(command: &mut Command) -> Results {
    serde_json::from_value(common::json(command, 0)).expect("results")
}

fn rows(line: &str) -> Vec<Row> {
    results_of(&mut harness(line)).rows
}

/// Each row as `defense contained done`. All its numbers must be exact.
fn counts(rows: &[Row]) -> Vec<String> {
    let mut rates = rows.iter().flat_map(|row| [&row.containment, &row.throughput]).flatten();
    assert!(rates.all(|rate| rate.exact), "{rows:?}");
    common::counts(rows)
}
