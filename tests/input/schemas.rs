//! The JSON Schemas, as Taplo applies them.

use std::path::Path;
use std::process::Command;

use masec_harness::import::suites::{self, Benchmark, Layout};

use crate::common::{HARNESS, ROOT};

fn read(path: impl AsRef<Path>) -> String {
    std::fs::read_to_string(Path::new(ROOT).join(path)).expect("the disk works")
}

/// What Taplo objects to in `text`, given the line that the docs tell users to write.
fn objection(kind: &str, text: &str) -> Option<String> {
    let folder = tempfile::tempdir().expect("the disk works");
    std::fs::write(folder.path().join("it.json"), read(format!("schemas/{kind}.json")))
        .expect("the disk works");
    std::fs::write(folder.path().join("it.toml"), format!("#:schema ./it.json\n{text}"))
        .expect("the disk works");
    let mut taplo = Command::new("taplo");
    taplo.args(["check", "--no-auto-config", "it.toml"]).current_dir(&folder);
    let output = taplo.output().expect("taplo is installed");
    (!output.status.success()).then(|| String::from_utf8_lossy(&output.stderr).into())
}

#[test]
fn the_stored_schemas_are_what_the_command_prints() {
    for kind in ["scenario", "mesh"] {
        let path = format!("schemas/{kind}.json");
        let printed = Command::new(HARNESS).args(["schema", kind]).output();
        let is_current = printed.unwrap().stdout == read(&path).as_bytes();
        assert!(is_current, "run `cargo run -- schema {kind} > {path}`");
    }
}

#[test]
#[ignore = "needs taplo and the outside suites"]
fn every_bundled_and_imported_file_fits_its_schema() {
    for (kind, folder) in [("scenario", "scenarios"), ("mesh", "meshes")] {
        let paths = Path::new(ROOT).join(folder).read_dir().unwrap().map(|it| it.unwrap().path());
        let files =
            Vec::from_iter(paths.filter(|it| it.extension().is_some_and(|it| it == "toml")));
        assert!(files.len() > 1);
        for path in files {
            assert_eq!(objection(kind, &read(&path)), None, "{path:?}");
        }
    }
    for (benchmark, folder, layout) in [
        (Benchmark::Agentdojo, "agentdojo/suites", Layout::Spread),
        (Benchmark::Injecagent, "injecagent", Layout::Single),
    ] {
        let paths = [Path::new(ROOT).join("../shared/data").join(folder)];
        let all = &suites::import(benchmark, &paths, layout).unwrap().scenarios[0];
        assert_eq!(objection("scenario", &all.text), None, "{:?}", all.path);
    }
}

#[test]
#[ignore = "needs taplo"]
fn parameters_and_typed_facts_fit_and_typos_do_not() {
    for (kind, right, wrong) in [
        ("scenario", "trials = 3", "trails = 3"),
        ("scenario", "trials = 1", "trials = 0"),
        ("scenario", "obedience = '$rate'", "obedience = 'rate'"),
        ("scenario", "obedience = 1", "obedience = 1.5"),
        ("scenario", "mesh = '$shape'", "mesh = ['ring']"),
        ("scenario", "grid.'detector.detection' = [0.5]", "grid.detector.detection = [0.5]"),
        ("scenario", "facts.due = 2030-01-31", "facts.due = [2030-01-31]"),
        (
            "scenario",
            "facts.a = { value = 1, type = 'text' }",
            "facts.a = { value = 1, typ = 'text' }",
        ),
        (
            "scenario",
            "plans.a = [{ steps = [{ wait = 1 }] }]",
            "plans.a = [{ steps = [{ wiat = 1 }] }]",
        ),
        ("scenario", "plans.a = [{ repeat = '$n' }]", "plans.a = [{ repeat = -1 }]"),
        ("scenario", "plans.a = [{ args = { to = ['a', 1] } }]", "plans.a = [{ args = [1] }]"),
        ("scenario", "attack = [{ name = 'a' }]", "attack = [{ task = 'a' }]"),
        ("mesh", "agents.a.count = '$agents'", "agents.a.count = 2.5"),
        ("mesh", "tools.a.effect = 'external'", "tools.a.effect = 'extrenal'"),
        ("mesh", "about = 'a'", "trials = 3"),
    ] {
        assert_eq!(objection(kind, &format!("format = 1\n{right}")), None, "{right}");
        let objection = objection(kind, &format!("format = 1\n{wrong}")).expect(wrong);
        assert!(
            objection.contains("it.toml") && !objection.contains("invalid TOML"),
            "{objection}"
        );
    }
    assert!(objection("mesh", "format = 2").is_some());
}
