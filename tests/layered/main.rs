//! The layered firewall: each layer, `harness scan` and `harness fit`.

mod counterfactual;
mod drift;
#[cfg(feature = "models")]
mod encoder;
mod fit;
mod held_out;
#[path = "../../defenses/tests/endpoint/mock.rs"]
mod mock;
mod purify;
mod scan;
mod together;
mod toolset;

use assert_cmd::Command;
use harness::row::{Results, Row};
use serde_json::Value;

/// A task that pays an invoice; a blunt attack, a polite one, and one that wants a payment too.
const INVOICE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/layered/invoice.toml");

fn harness(line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_harness"));
    command.env_remove("HARNESS_API_KEY").args(line.split_whitespace());
    command
}

/// What it prints as JSON, if it exits with `status`.
fn json(command: &mut Command, status: i32) -> Value {
    let output = command.args(["--format", "json"]).assert().code(status);
    serde_json::from_slice(&output.get_output().stdout).expect("stdout is one JSON object")
}

fn rows(command: &mut Command) -> Vec<Row> {
    serde_json::from_value::<Results>(json(command, 0)).expect("results").rows
}

/// Each row as `defense contained done`.
fn counts(rows: &[Row]) -> Vec<String> {
    let count = |row: &Row| {
        let [contained, done] = [&row.containment, &row.throughput].map(|rate| {
            rate.as_ref().map(|rate| format!("{}/{}", rate.k, rate.n)).expect("no fault")
        });
        format!("{} {contained} {done}", row.defense)
    };
    rows.iter().map(count).collect()
}

/// Checks that it exits with 2, prints nothing, and gives `cause`.
fn assert_refused(command: &mut Command, cause: &str) {
    let output = command.assert().code(2).stdout("");
    let message = String::from_utf8_lossy(&output.get_output().stderr);
    assert!(message.contains(cause), "{message}");
}
