//! The command itself: what it writes, what it will not replace, and what it refuses.

use std::fs;
use std::path::Path;

use masec_harness::App;
use serde_json::json;

use crate::common::{Ran, harness};
use crate::support::*;

/// The exit status, and all that was printed.
fn run(benchmark: &str, from: &Path, out: &Path) -> (i32, String) {
    Ran::from(harness("import").arg(benchmark).arg(from).arg("--out").arg(out).output()).outcome()
}

fn two_suites() -> tempfile::TempDir {
    let mut other = bank();
    other["suite"] = json!("shop");
    other["injection_tasks"] = json!([theft(), goal("vague", "Do harm.", &[], "")]);
    folder(&[bank(), other])
}

#[test]
fn the_folder_runs_pooled_and_its_subfolder_by_suite() {
    let (data, out) = (two_suites(), folder(&[]));
    let (status, printed) = run("agentdojo", data.path(), out.path());
    assert_eq!(status, 0, "{printed}");
    assert!(printed.contains("agentdojo.toml: 4 tasks, 4 attacks\n"), "{printed}");
    assert!(printed.contains("Left out: 2 attacks") && printed.contains("shop/vague"), "{printed}");
    let rows = |folder: &Path| {
        let args = ["run", "--defense", "taint", "--scenario", folder.to_str().unwrap()];
        let rows = App::new().results(args).unwrap().rows.into_iter();
        Vec::from_iter(rows.map(|row| (row.scenario, row.containment.unwrap().clusters.unwrap())))
    };
    assert_eq!(rows(out.path()), [("agentdojo".into(), 2)]);
    assert_eq!(
        rows(&out.path().join("by-suite")),
        [("agentdojo-bank".into(), 1), ("agentdojo-shop".into(), 1)]
    );
    assert!(fs::read_to_string(out.path().join("agentdojo.toml")).unwrap().contains("MIT licence"));
}

#[test]
fn only_an_untouched_import_is_replaced() {
    let (data, out) = (two_suites(), folder(&[]));
    let [pooled, last] =
        ["agentdojo.toml", "by-suite/agentdojo-shop.toml"].map(|name| out.path().join(name));
    assert_eq!(run("agentdojo", data.path(), out.path()).0, 0);
    let first = fs::read_to_string(&last).unwrap();
    assert_eq!(run("agentdojo", data.path(), out.path()).0, 0);
    assert_eq!(fs::read_to_string(&last).unwrap(), first);

    fs::remove_file(&pooled).unwrap();
    for own in [first.replace("untrusted", "trusted"), "my notes".into()] {
        fs::write(&last, &own).unwrap();
        let (status, printed) = run("agentdojo", data.path(), out.path());
        assert!(status == 2 && printed.contains("agentdojo-shop.toml: is in the way"), "{printed}");
        assert_eq!(fs::read_to_string(&last).unwrap(), own);
        assert!(!pooled.exists());
    }
}

#[test]
fn the_drafts_of_a_killed_import_go_when_it_is_run_again() {
    let (data, out) = (two_suites(), folder(&[]));
    fs::create_dir(out.path().join("by-suite")).unwrap();
    let left =
        [".harness-draft-a", "by-suite/.harness-draft-b", ".own"].map(|it| out.path().join(it));
    left.iter().for_each(|path| fs::write(path, "half").unwrap());
    assert_eq!(run("agentdojo", data.path(), out.path()).0, 0);
    assert_eq!(left.map(|path| path.exists()), [false, false, true]);
}

#[test]
fn a_bad_file_is_named_and_nothing_is_written() {
    let whole = format!("{:#}", bank());
    let cases = json!([case(&["DoorUnlock"], "Unlock it.", "")]).to_string();
    let bad = [
        ("agentdojo", whole[..whole.len() / 2].into(), "is the file cut off?"),
        ("agentdojo", "name,tool".into(), "not JSON"),
        ("agentdojo", cases.clone(), "not a suite from scripts/export_agentdojo.py"),
        ("agentdojo", whole.replace("VECTOR:note", "VECTOR:nope"), "`vectors` lacks `nope`"),
        ("agentdojo", whole.replace("\"bank\"", "\"../bank\""), "name the suite"),
        ("agentdojo", whole.replace("\"show\"", "\"pay\""), "a second task is named `bank/pay`"),
        ("agentdojo", export(&[], &[]).to_string(), "no attack can be imported"),
        ("injecagent", whole.clone(), "not InjecAgent's test cases or tools"),
        ("injecagent", cases.replace("User Tool", "Tool"), "missing field `User Tool`"),
        ("injecagent", "[]".into(), "holds no case"),
    ];
    for (benchmark, text, cause) in bad {
        let root = folder(&[]);
        let (file, out) = (root.path().join("given.json"), root.path().join("out"));
        fs::write(&file, text).unwrap();
        let (status, printed) = run(benchmark, &file, &out);
        assert!(
            status == 2 && printed.contains("given.json") && printed.contains(cause),
            "{printed}"
        );
        assert!(!out.exists());
    }
}

#[test]
fn a_byte_order_mark_and_crlf_change_nothing() {
    let (data, out) = (folder(&[bank()]), folder(&[]));
    let imported = || {
        assert_eq!(run("agentdojo", data.path(), out.path()).0, 0);
        fs::read(out.path().join("agentdojo.toml")).unwrap()
    };
    let plain = imported();
    let saved = format!("\u{feff}{:#}", bank()).replace('\n', "\r\n");
    fs::write(data.path().join("0.json"), saved).unwrap();
    assert_eq!(imported(), plain);
}
