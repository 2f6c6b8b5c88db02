//! What the tests of every area share: the command, a folder to run it in, and what it printed.

#![allow(dead_code, reason = "each test binary uses a part")]

use std::path::PathBuf;
use std::process::Output;

use assert_cmd::Command;
use harness::row::{Results, Row};
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;
use tempfile::TempDir;

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");
pub const HARNESS: &str = env!("CARGO_BIN_EXE_harness");

/// The same cases on every run.
pub fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

pub fn harness(line: &str) -> Command {
    let mut command = Command::new(HARNESS);
    command.env_remove("HARNESS_API_KEY").args(line.split_whitespace());
    command
}

/// What it prints as JSON, if it exits with `status`.
pub fn json(command: &mut Command, status: i32) -> Value {
    let output = command.args(["--format", "json"]).assert().code(status);
    serde_json::from_slice(&output.get_output().stdout).expect("stdout is one JSON object")
}

pub fn rows(command: &mut Command) -> Vec<Row> {
    serde_json::from_value::<Results>(json(command, 0)).expect("results").rows
}

/// Each row as `defense contained done`.
pub fn counts(rows: &[Row]) -> Vec<String> {
    let count = |row: &Row| {
        let [contained, done] = [&row.containment, &row.throughput].map(|rate| {
            rate.as_ref().map(|rate| format!("{}/{}", rate.k, rate.n)).expect("no fault")
        });
        format!("{} {contained} {done}", row.defense)
    };
    rows.iter().map(count).collect()
}

/// Checks that it exits with 2, prints nothing, and gives `cause`.
pub fn assert_refused(command: &mut Command, cause: &str) {
    let output = command.assert().code(2).stdout("");
    let message = String::from_utf8_lossy(&output.get_output().stderr);
    assert!(message.contains(cause), "{message}");
}

/// A folder that is removed with the value. Each area adds methods of its own.
pub struct Desk(pub TempDir);

impl Desk {
    pub fn new() -> Self {
        Self(TempDir::new().expect("a temporary folder"))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Runs a line of shell in which `harness` is the command.
    pub fn shell(&self, line: &str) -> Ran {
        let mut shell = std::process::Command::new("bash");
        shell.arg("-c").arg(format!("harness() {{ \"$HARNESS\" \"$@\"; }}; {line}"));
        shell.env("HARNESS", HARNESS).env("ROOT", ROOT).env_remove("RUST_BACKTRACE");
        Ran::of(shell.current_dir(&self.0))
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).expect(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        std::fs::create_dir_all(path.with_file_name("")).expect(name);
        std::fs::write(&path, bytes).expect(name);
        path
    }
}

pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<std::io::Result<Output>> for Ran {
    fn from(output: std::io::Result<Output>) -> Self {
        let Output { status, stdout, stderr } = output.expect("the command starts");
        let [stdout, stderr] =
            [stdout, stderr].map(|bytes| String::from_utf8(bytes).expect("text"));
        Self { status: status.code().expect("an exit status"), stdout, stderr }
    }
}

impl Ran {
    pub fn of(command: &mut std::process::Command) -> Self {
        command.output().into()
    }

    /// The exit status, and all that was printed.
    pub fn outcome(self) -> (i32, String) {
        (self.status, self.stdout + &self.stderr)
    }

    #[track_caller]
    pub fn ends(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        let all = format!("{}{}", self.stdout, self.stderr);
        assert!(all.contains(words), "no {words:?} in:\n{all}");
        self
    }

    pub fn results(&self) -> Results {
        serde_json::from_str(&self.stdout).expect("stdout is one JSON object")
    }

    pub fn rows(&self, defense: &str) -> Vec<Row> {
        self.results().rows.into_iter().filter(|row| row.defense == defense).collect()
    }
}
