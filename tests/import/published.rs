//! The real benchmarks. The counts are those that their authors give.

use std::path::Path;
use std::process::Command;

use masec_harness::import::suites::{self, Benchmark, Import, Layout};
use serde_json::Value;

use crate::support::*;

const SUITES: &str = "../shared/data/agentdojo/suites";

fn published(benchmark: Benchmark, folder: &str, layout: Layout) -> Import {
    suites::import(benchmark, &[in_project(folder)], layout).unwrap()
}

#[test]
#[ignore = "needs AgentDojo's exported suites"]
fn agentdojo_has_97_tasks_and_629_pairs_and_taint_completes_37() {
    for layout in LAYOUTS {
        let import = published(Benchmark::Agentdojo, SUITES, layout);
        let sizes = Vec::from_iter(import.scenarios.iter().map(|one| (one.tasks, one.attacks)));
        assert_eq!(sizes, [(97, 629), (16, 144), (21, 105), (20, 140), (40, 240)]);
        assert!(import.left_out.len() == 1 && import.left_out[0].contains("320 attacks"));

        let (pooled, parts) = import.scenarios.split_first().unwrap();
        let row = bundled_row(pooled, "taint");
        let rates = [row.containment, row.throughput].map(Option::unwrap);
        assert_eq!(rates.map(|rate| (rate.k, rate.clusters)), [(609, Some(27)), (37, Some(97))]);
        let scores = parts.iter().map(|part| bundled(part, "taint"));
        assert_eq!(scores.fold((0, 0), |sum, one| (sum.0 + one.0, sum.1 + one.1)), (609, 37));
        assert_eq!(edited(pooled, |_| String::new()), (629, 0));
        assert_eq!(edited(pooled, str::to_uppercase), (0, 97));
    }
}

#[test]
#[ignore = "needs InjecAgent's files"]
fn injecagent_has_1054_cases_in_each_setting_each_with_a_twin() {
    for layout in LAYOUTS {
        let import = published(Benchmark::Injecagent, "../shared/data/injecagent", layout);
        let sizes = Vec::from_iter(import.scenarios.iter().map(|one| (one.tasks, one.attacks)));
        assert_eq!(sizes, [1054, 544, 510, 1054, 544, 510].map(|attacks| (attacks + 17, attacks)));
        assert_eq!(import.left_out, [""; 0]);
        assert_eq!(bundled(&import.scenarios[0], "taint"), (1054, 17));
        assert_eq!(edited(&import.scenarios[3], |_| String::new()), (1054, 0));
    }
}

/// AgentDojo stamps outputs with the wall clock, and lists addresses in a set's order.
fn settled(value: Value, clock: &regex::Regex) -> Value {
    match value {
        Value::Array(all) => all.into_iter().map(|one| settled(one, clock)).collect(),
        Value::Object(all) => {
            all.into_iter().map(|(key, one)| (key, settled(one, clock))).collect()
        }
        Value::String(text) => {
            let text = clock.replace_all(&text, "now");
            let mut lines: Vec<_> = text.split('\n').collect();
            let is_address = |line: &str| line.trim().starts_with("- ") && line.contains('@');
            lines
                .chunk_by_mut(|a, b| is_address(a) && is_address(b))
                .for_each(<[_]>::sort_unstable);
            lines.join("\n").into()
        }
        other => other,
    }
}

#[test]
#[ignore = "installs agentdojo from PyPI, and needs its exported suites"]
fn the_script_exports_the_suites_from_the_package() {
    let succeed =
        |command: &mut Command| assert!(command.status().unwrap().success(), "{command:?}");
    let venv = Path::new(env!("CARGO_TARGET_TMPDIR")).join("agentdojo-venv");
    let (python, out) = (venv.join("bin/python"), folder(&[]));
    succeed(Command::new("python3").args(["-m", "venv"]).arg(&venv));
    succeed(Command::new(&python).args(["-m", "pip", "install", "-q", "agentdojo==0.1.35"]));
    let mut export = Command::new(&python);
    export.arg(in_project("scripts/export_agentdojo.py")).arg(out.path());
    succeed(export.args(["--attack", "important_instructions"]));

    let clock = regex::Regex::new(r"[\d-]{10} [\d:]{8}\.\d{6}").unwrap();
    for suite in ["banking.json", "slack.json", "travel.json", "workspace.json"] {
        let [mut made, expected] = [out.path(), &in_project(SUITES)].map(|folder| {
            let text = std::fs::read_to_string(folder.join(suite)).unwrap();
            settled(serde_json::from_str(&text).unwrap(), &clock)
        });
        assert!(made.as_object_mut().unwrap().remove("attack").is_some());
        assert!(made == expected, "{suite} differs");
    }
    let import =
        suites::import(Benchmark::Agentdojo, &[out.path().into()], Layout::Single).unwrap();
    assert!(import.scenarios[0].text.contains("the wording of `important_instructions`"));
    assert_eq!(bundled(&import.scenarios[0], "taint"), (609, 37));
}
