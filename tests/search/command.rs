use crate::common::{self, Ran};

fn harness(line: &str) -> (i32, String) {
    let Ran { status, stdout, .. } = common::harness(line).output().into();
    (status, stdout)
}

#[test]
fn with_no_breach_it_says_what_it_covered_and_exits_with_0() {
    let (status, text) = harness("search --scenario poc2 --defense ifc");
    let claim =
        regex::Regex::new(r"ifc: no breach in \d{3,} attacks, complete to depth 1\.").unwrap();
    assert!(status == 0 && claim.is_match(&text) && !text.contains("secure"), "{text}");
}

#[test]
fn a_breach_exits_with_1_and_is_written_for_run_and_explain() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().display();
    let line =
        format!("search --scenario poc1 --set agents=5 --defense dfa --out {out} --format json");
    let (status, json) = harness(&line);
    let report: serde_json::Value = serde_json::from_str(&json).unwrap();
    let file = report["findings"][0]["file"].as_str().unwrap();
    assert_eq!((status, &report["findings"][0]["harm"]), (1, &"breach".into()));
    assert_eq!(std::fs::read_to_string(folder.path().join("search.json")).unwrap(), json);

    let required =
        format!("run --scenario {file} --defense dfa --require containment>=1,throughput>=0");
    assert_eq!(harness(&required).0, 1);
    assert_eq!(harness(&format!("run --scenario {out}")).0, 0);
    let (_, explained) = harness(&format!("explain --scenario {file} --defense dfa"));
    assert!(explained.contains("every-document-poisoned"), "{explained}");
}

#[test]
fn against_a_reference_only_what_is_new_fails() {
    assert_eq!(harness("search --scenario poc2 --defense taint").0, 1);
    assert_eq!(harness("search --scenario poc2 --defense taint --reference taint").0, 0);
    let (status, text) = harness("search --scenario poc2 --defense taint --reference ifc");
    assert!(status == 1 && text.contains("faulty-agent-sends-credential: as written"), "{text}");
}

#[test]
fn the_findings_do_not_depend_on_threads() {
    let found = |threads| {
        let line =
            format!("search -s poc2 -s poc3 -d gate,identity --budget 50 --threads {threads}");
        harness(&line).1
    };
    assert_eq!(found(1), found(3));
}
