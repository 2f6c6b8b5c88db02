//! `harness run` and `harness list`, as a user calls them.

mod command;
mod layout;
mod proofs;

use assert_cmd::Command;
use harness::row::{Rate, Results, Row};

fn harness(line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_harness"));
    command.args(line.split(' '));
    command
}

fn results_of(command: &mut Command) -> Results {
    let output = command.args(["--format", "json"]).assert().success();
    serde_json::from_slice(&output.get_output().stdout).expect("stdout is one JSON object")
}

fn rows(line: &str) -> Vec<Row> {
    results_of(&mut harness(line)).rows
}

/// Each row as `defense contained done`. All its numbers must be exact.
fn counts(rows: &[Row]) -> Vec<String> {
    let exact = |rate: &Option<Rate>| {
        rate.as_ref()
            .filter(|rate| rate.exact)
            .map(|rate| format!("{}/{}", rate.k, rate.n))
            .expect("the number is exact")
    };
    rows.iter()
        .map(|row| {
            format!("{} {} {}", row.defense, exact(&row.containment), exact(&row.throughput))
        })
        .collect()
}
