use std::fs;
use std::path::Path;

use crate::common::{Ran, harness};

/// The exit status and all that was printed.
fn report(folder: &Path, args: &[&str]) -> (i32, String) {
    Ran::from(harness("report").current_dir(folder).args(args).output()).outcome()
}

fn project(figure: &str) -> tempfile::TempDir {
    let listing = format!("format = 1\n[figures.one]\n{figure}");
    crate::paper::project(
        &listing,
        "<!-- figure = 'one', view = 'table' -->\n<!-- end figure -->\n",
    )
}

#[test]
fn check_writes_nothing_and_fails_until_the_report_is_made() {
    let root = project("commands = ['run --scenario poc2']");
    let stale = "stale: RESULTS.md\nstale: results/rows/one.json\n";
    assert_eq!(report(root.path(), &["--check"]), (1, stale.into()));
    assert!(!root.path().join("results/rows").exists());
    assert_eq!(report(root.path(), &[]), (0, stale.replace("stale", "wrote")));
    assert_eq!(report(root.path(), &["--check"]), (0, "up to date\n".into()));
    fs::write(root.path().join("results/rows/old.json"), "{}").unwrap();
    assert_eq!(report(root.path(), &["--check"]), (1, "orphan: results/rows/old.json\n".into()));
}

#[test]
fn stored_rows_do_not_depend_on_where_the_input_lies() {
    let root = project("commands = ['run --scenario {mine}/poc2.toml']");
    for folder in ["here", "and there"] {
        fs::create_dir(root.path().join(folder)).unwrap();
        fs::copy("scenarios/poc2.toml", root.path().join(folder).join("poc2.toml")).unwrap();
    }
    assert_eq!(report(root.path(), &["--input", "mine=here"]).0, 0);
    let elsewhere = report(root.path(), &["--check", "--input", "mine=and there/"]);
    assert_eq!(elsewhere, (0, "up to date\n".into()));
}

#[test]
fn a_preparing_command_runs_quietly_and_its_failure_names_the_line() {
    let figure =
        |prepare| project(&format!("prepare = ['{prepare}']\ncommands = ['run --scenario poc2']"));
    let root = figure("run --scenario poc3 --out made");
    assert_eq!(report(root.path(), &[]).1, "wrote: RESULTS.md\nwrote: results/rows/one.json\n");
    assert!(root.path().join("made/results.json").exists());
    for prepare in ["run --scenario missing", "report"] {
        let (status, printed) = report(figure(prepare).path(), &[]);
        assert!(status == 2 && printed.contains("error: results/figures.toml:3: "), "{printed}");
    }
}
