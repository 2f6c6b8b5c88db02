//! `harness new`. The Rust template is built by `scripts/check-install.sh`.

use std::path::Path;

use crate::support::{Desk, Ran};

/// Runs `harness new`, then the steps that it prints.
fn follow_the_steps(language: &str) {
    let desk = Desk::new();
    let made = desk.harness(&format!("new 'a folder/my-gate' --lang {language}")).ends(0);
    let steps: Vec<_> = made.stdout.lines().filter(|line| line.starts_with("    ")).collect();
    let folder = Path::new(env!("CARGO_BIN_EXE_harness")).with_file_name("");
    let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap_or_default());
    let mut shell = desk.command("sh", "-ec");
    let ran = Ran::of(shell.arg(steps.join("\n")).env("PATH", path).env_remove("PYTHONPATH"));
    ran.ends(0).says("my-gate is repeatable").says("poc1");
}

#[test]
#[ignore = "needs make"]
fn the_steps_for_c_work() {
    follow_the_steps("c");
}

#[test]
#[ignore = "needs python3"]
fn the_steps_for_python_work() {
    follow_the_steps("python");
}

#[test]
fn a_bad_name_or_a_folder_that_exists_is_refused_and_nothing_is_written() {
    let desk = Desk::new();
    std::fs::create_dir(desk.path("mine")).unwrap();
    for (name, message) in [
        ("mine", "mine: exists already"),
        ("taint", "the name `taint` is taken"),
        ("a.b", "use 1 to 64 letters"),
        ("9lives", "start with a letter"),
    ] {
        desk.harness(&format!("new {name}")).ends(2).says(message);
    }
    assert_eq!(walkdir::WalkDir::new(desk.path("")).min_depth(1).into_iter().count(), 1);
}
