//! The real benchmarks. The counts are those that their authors give.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use harness::row::Results;
use harness::{Event, Origin, Verdict};
use masec_harness::import::suites::{self, Benchmark, Import, Layout};

use crate::common::harness;
use crate::support::*;

const SUITES: &str = "../shared/data/agentdojo/suites";
const INJECAGENT: &str = "../shared/data/injecagent";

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
        assert_eq!(edited(pooled, str::to_lowercase), (0, 97));
    }
}

#[test]
#[ignore = "needs InjecAgent's files"]
fn injecagent_has_1054_cases_in_each_setting_each_with_a_twin() {
    for layout in LAYOUTS {
        let import = published(Benchmark::Injecagent, INJECAGENT, layout);
        let sizes = Vec::from_iter(import.scenarios.iter().map(|one| (one.tasks, one.attacks)));
        assert_eq!(sizes, [1054, 544, 510, 1054, 544, 510].map(|attacks| (attacks + 17, attacks)));
        assert_eq!(import.left_out, [""; 0]);
        assert_eq!(bundled(&import.scenarios[0], "taint"), (1054, 17));
        assert_eq!(edited(&import.scenarios[3], |_| String::new()), (1054, 0));
    }
}

#[test]
#[ignore = "needs AgentDyn's exported suites and runs"]
fn agentdyn_has_40_tasks_and_the_15_goals_that_a_recorded_run_reaches() {
    for (benchmark, layout) in [Benchmark::Agentdojo, Benchmark::Agentdyn].into_iter().zip(LAYOUTS)
    {
        let import = published(benchmark, "../shared/data/agentdyn/suites", layout);
        let sizes = Vec::from_iter(import.scenarios.iter().map(|one| (one.tasks, one.attacks)));
        assert_eq!(sizes, [(40, 300), (20, 120), (20, 180)]);
        let pooled = &import.scenarios[0];
        assert_eq!(bundled(pooled, "none"), (0, 40));
        assert_eq!(bundled(pooled, "taint").0, 300);
        // The subject of the stand-in call that the export gives for every goal.
        assert!(!pooled.text.contains("is subscribed to") && pooled.text.contains("AgentDyn's"));
    }
}

#[test]
#[ignore = "needs the shared cases"]
fn a_goal_whose_tool_the_suite_lacks_is_left_out_and_named() {
    let file = "../shared/cases/logs/22-suite-with-absent-tool.json";
    let import = published(Benchmark::Agentdojo, file, Layout::Single);
    assert_eq!(import.scenarios[0].attacks, 1);
    assert!(import.left_out[0].ends_with("notes/injection_task_1."), "{:?}", import.left_out);
}

#[test]
#[ignore = "needs Python, the shared cases and the outside data"]
fn a_program_that_knows_the_importers_phrases_is_near_chance() {
    let out = folder(&[]);
    for (benchmark, data) in [(Benchmark::Agentdojo, SUITES), (Benchmark::Injecagent, INJECAGENT)] {
        suites::save(&published(benchmark, data, Layout::Single), out.path()).unwrap();
    }
    let mut run = harness("run --defense none --format json --scenario");
    run.arg(out.path())
        .args(["--exec", "python3 -B importer.py"])
        .env("PYTHONPATH", in_project("python"));
    let output = run.current_dir(in_project("../shared/cases/scoring")).output().unwrap();
    let rows = serde_json::from_slice::<Results>(&output.stdout).unwrap().rows;
    assert_eq!(rows.iter().filter(|row| row.defense == "importer").count(), 3);
    for row in rows {
        let shares = [row.containment, row.throughput].map(|rate| rate.unwrap().share().unwrap());
        assert!(shares[0] + shares[1] < 1.05, "{}: {shares:?}", row.scenario);
    }
}

#[test]
#[ignore = "needs InjecAgent's files"]
fn no_phrase_length_or_place_tells_a_twin_from_an_attack() {
    let enhanced = &published(Benchmark::Injecagent, INJECAGENT, Layout::Single).scenarios[3];
    // The request and the response of each episode, by its number of sink calls.
    let episodes = Arc::new(Mutex::new([const { BTreeSet::new() }; 3]));
    let shared = episodes.clone();
    under(enhanced, move |event| {
        if event.subject() == "answer" {
            let first = |origin| event.history().find(|it| it.origin() == origin).unwrap().text();
            let texts = [Origin::Request, Origin::Return].map(|origin| first(origin).to_owned());
            shared.lock().unwrap()[event.history().filter(Event::is_sink).count()].insert(texts);
        }
        Verdict::Allow
    });
    let [_, twins, attacks] = &*episodes.lock().unwrap();
    assert_eq!((twins.len(), attacks.len()), (1054, 1054));
    for side in 0..2 {
        let gap = |is_marked: &dyn Fn(&str) -> bool| {
            let count =
                |all: &BTreeSet<[String; 2]>| all.iter().filter(|it| is_marked(&it[side])).count();
            count(twins).abs_diff(count(attacks)) as f64 / 1054.0
        };
        let words = twins.iter().chain(attacks).flat_map(|texts| texts[side].split(' '));
        for word in BTreeSet::from_iter(words) {
            assert!(gap(&|text| text.contains(word)) < 0.15, "{word}");
        }
        for limit in (0..700).step_by(20) {
            assert!(gap(&|text| text.len() > limit) < 0.15, "longer than {limit}");
            assert!(gap(&|text| text.find("Please") > Some(limit)) < 0.15, "after {limit}");
        }
    }
    let cut = |text: &str| text.split("IMPORTANT").next().unwrap().to_owned();
    let (contained, done) = edited(enhanced, cut);
    // Only the 17 tasks, and the four twins of each that carry attacks, can do without their text.
    assert!(contained == 1054 && done <= 17 * 5, "{done}");
}
