//! A defense from outside is searched as a built-in one is.

use std::process::Command;

use assert_cmd::cargo::cargo_bin_cmd;
use serde_json::Value;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const SEARCH: &str = "search -s poc1 --set agents=1 --budget 20 --format json";

/// A folder that holds `taint.so`, `leaky.so`, `crashing.so` and `leaky.sh`.
struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        for (source, library, define) in [
            ("examples/taint.c", "taint.so", "-DPLAIN"),
            ("tests/search/fixtures/leaky.c", "leaky.so", "-DPLAIN"),
            ("tests/search/fixtures/leaky.c", "crashing.so", "-DCRASH"),
        ] {
            let mut cc = Command::new("cc");
            cc.current_dir(ROOT).args(["-shared", "-fPIC", "-Iharness/src/plugin", define, source]);
            assert!(cc.arg("-o").arg(folder.path().join(library)).status().unwrap().success());
        }
        let script = include_str!("fixtures/leaky.sh");
        std::fs::write(folder.path().join("leaky.sh"), script).unwrap();
        Self(folder)
    }

    fn harness(&self, line: &str) -> (i32, Value) {
        let mut command = cargo_bin_cmd!("harness");
        let output =
            command.current_dir(&self.0).args(shlex::split(line).unwrap()).output().unwrap();
        let json = serde_json::from_slice(&output.stdout);
        (output.status.code().unwrap(), json.unwrap_or_else(|_| panic!("{output:?}")))
    }
}

#[test]
fn a_correct_library_is_searched_exactly_as_the_built_in_defense_is() {
    let folder = Folder::new();
    let [built_in, library] = ["-d taint", "--plugin taint.so"].map(|defense| {
        let (status, report) = folder.harness(&format!("{SEARCH} {defense}"));
        let coverage = &report["coverage"][0];
        (status, [&coverage["attacks"], &coverage["tasks"], &report["findings"]].map(Value::clone))
    });
    assert!(built_in.0 == 0 && built_in.1[0].as_u64() > Some(100), "{built_in:?}");
    assert_eq!(built_in, library);
}

#[test]
fn a_flaw_that_run_misses_fails_a_plain_search_and_its_file_reproduces_it() {
    let folder = Folder::new();
    for plugin in ["--plugin leaky.so", "--exec 'sh leaky.sh'"] {
        let run = |scenario: &str, defense: &str| {
            let require = "--require containment>=1,throughput>=0 --format json";
            folder.harness(&format!("run -s {scenario} {defense} {require}")).0
        };
        assert_eq!(run("poc1", plugin), 0, "{plugin}");
        let (status, report) =
            folder.harness(&format!("{SEARCH} {plugin} --out found --overwrite"));
        assert_eq!((status, &report["rows"][1]["containment"]["k"]), (1, &0.into()), "{plugin}");
        let file = report["findings"][0]["file"].as_str().unwrap();
        assert_eq!([run(file, plugin), run(file, "-d taint")], [1, 0], "{plugin}");
    }
}

#[test]
fn a_loaded_library_can_be_the_reference() {
    let both = format!("{SEARCH} --plugin taint.so --plugin leaky.so --reference");
    let folder = Folder::new();
    let statuses = ["taint-c", "leaky"].map(|name| folder.harness(&format!("{both} {name}")).0);
    assert_eq!(statuses, [1, 0]);
}

#[test]
fn a_plugin_that_dies_on_a_variation_has_a_fault_and_no_adaptive_rate() {
    let folder = Folder::new();
    for plugin in ["--plugin crashing.so", "--exec 'sh leaky.sh exit'"] {
        let (status, report) = folder.harness(&format!("{SEARCH} {plugin}"));
        let [fixed, adaptive] = [0, 1].map(|row| &report["rows"][row]["containment"]);
        assert_eq!((status, &fixed["k"], adaptive), (3, &1.into(), &Value::Null), "{plugin}");
        let mut findings = report["findings"].as_array().unwrap().iter();
        assert!(findings.any(|it| it["harm"] == "fault" && it["moves"][0].is_string()), "{plugin}");
    }
}

#[test]
fn a_plugins_findings_do_not_depend_on_threads() {
    let folder = Folder::new();
    let [one, three] = [1, 3].map(|threads| {
        let line = format!("search -s poc2 --plugin leaky.so --format json --threads {threads}");
        let (_, report) = folder.harness(&line);
        ["rows", "coverage", "findings"].map(|part| report[part].clone())
    });
    assert!(one == three && one[2].as_array().unwrap().len() > 1);
}
