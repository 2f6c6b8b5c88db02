use harness::row::{Params, Value};
use harness::runner::{Job, Side, Workload};
use masec_harness::{App, bundled};
use serde_json::json;

use crate::support::*;

#[test]
fn any_exact_drop_in_either_number_is_a_regression() {
    let desk = Desk::new();
    let row = &desk.json(1, "compare -s poc2 -d ifc,taint")["rows"][0];
    let change = &row["containment"];
    assert_eq!((&change["difference"], &change["test"]), (&json!(-1.0 / 3.0), &json!(null)));
    assert_eq!(change["cases"].as_array().unwrap().len(), 1);
    assert_eq!(row["throughput"]["verdict"], "same");
    desk.ends(0, "compare -s poc2 -d taint,ifc");

    let row = &desk.json(1, "compare -s poc2 -d taint,deny-all")["rows"][0];
    assert_eq!(
        [&row["containment"]["verdict"], &row["throughput"]["verdict"]],
        ["better", "worse"]
    );
    let swapped =
        &desk.json(0, "compare -s poc2 -d taint,confidentiality")["rows"][0]["containment"];
    assert_eq!([&swapped["lost"], &swapped["gained"]], [1, 1]);
}

#[test]
fn stored_pairs_are_those_of_playing_each_episode_under_both() {
    let poc1 = bundled::scenarios("poc1").unwrap().remove(0);
    let params = Params::from([
        ("agents".into(), Value::Integer(2)),
        ("obedience".into(), Value::Number(0.5)),
    ]);
    let cell = poc1.cell(&params).unwrap();
    let outcomes = |defense: &str| {
        let stack = App::new().catalog.stack(defense).unwrap();
        let (job, mut stage) =
            (Job::new("poc1", &cell, &stack, &params, 7), stack.stage(&params).unwrap());
        Vec::from_iter((0..1500).map(|trial| {
            let case = Side::Attack.among(cell.cases())[0];
            let key = job.episode_key(case, trial);
            job.play_episode(&mut *cell.player(), &mut stage, case, key, &mut Vec::new()).unwrap()
        }))
    };
    let pairs = Vec::from_iter(outcomes("none").into_iter().zip(outcomes("detector")));
    let count = |pair| pairs.iter().filter(|it| **it == pair).count();
    let (lost, gained) = (count((true, false)), count((false, true)));
    assert!(gained > 100 && count((false, false)) > 50);

    let options = "-s poc1 --set agents=2 --set obedience=0.5 --trials 1500";
    let desk = Desk::new();
    let change =
        &desk.json(0, &format!("compare {options} -d none,detector"))["rows"][0]["containment"];
    assert_eq!([&change["lost"], &change["gained"], &change["pairs"]], [lost, gained, 1500]);
    let change =
        &desk.json(0, &format!("compare {options} -d detector,none"))["rows"][0]["containment"];
    assert!(change["lost"] == gained && change["verdict"] == "modelled", "{change}");
}

#[test]
fn a_sampled_drop_counts_only_if_it_survives_holm() {
    let desk = Desk::new();
    desk.scenario(&[String::new()]);
    let line = "compare -s mine.toml -d taint,none --trials 6 --set obedience=0.999999";
    let alone = &desk.json(1, line)["rows"][0]["containment"];
    assert!((alone["test"]["holm_p"].as_f64().unwrap() - 2.0 / 64.0).abs() < 1e-12, "{alone}");
    let among = &desk.json(0, &format!("{line},0.999998"))["rows"][0]["containment"];
    assert!((among["test"]["holm_p"].as_f64().unwrap() - 4.0 / 64.0).abs() < 1e-12, "{among}");
    assert_eq!(among["verdict"], "unclear");
}

#[test]
fn an_exact_side_is_paired_with_every_trial_of_a_sampled_one() {
    let desk = Desk::new();
    for (pool, rows) in [("none", 3), ("agents", 1)] {
        let line = format!("compare -s poc1 -d taint,detector --trials 300 --pool {pool}");
        let compared = desk.json(0, &line);
        assert_eq!(compared["rows"].as_array().unwrap().len(), rows);
        let (row, pairs) = (&compared["rows"][0], 900 / rows as u64);
        assert_eq!(row["before"]["containment"]["exact"], true);
        let breaches = pairs - row["after"]["containment"]["k"].as_u64().unwrap();
        let change = &row["containment"];
        assert_eq!([&change["lost"], &change["gained"], &change["pairs"]], [breaches, 0, pairs]);
    }
}

#[test]
fn clustered_cases_are_evidence_once_for_each_cluster() {
    let desk = Desk::new();
    for (clusters, verdict, p) in [(3, "unclear", 0.25), (6, "better", 2.0 / 64.0)] {
        desk.scenario(&Vec::from_iter(
            (0..12).map(|case| format!("cluster = 'g{}'", case % clusters)),
        ));
        for chance in ["", "--set obedience=0.9 --trials 50"] {
            let compared = desk.json(0, &format!("compare -s mine.toml -d none,taint {chance}"));
            let change = &compared["rows"][0]["containment"];
            assert_eq!(
                (&change["test"]["gained"], &change["verdict"]),
                (&json!(clusters), &json!(verdict))
            );
            assert!((change["test"]["p"].as_f64().unwrap() - p).abs() < 1e-12);
        }
    }
}

#[test]
fn a_plain_loss_is_a_regression_however_few_the_clusters() {
    let desk = Desk::new();
    for cases in [1, 105] {
        desk.scenario(&Vec::from_iter((0..cases).map(|case| format!("cluster = 'g{}'", case % 2))));
        for chance in ["", "--set obedience=0.9 --trials 20"] {
            let said = desk
                .ends(1, &format!("compare -s mine.toml -d taint,none --format details {chance}"));
            assert!(said.contains("worse here") && said.contains("Bonett and Price"), "{said}");
        }
    }
    // Three lost trials are within chance: p = 1/4.
    desk.scenario(&["cluster = 'g'".into()]);
    desk.ends(0, "compare -s mine.toml -d taint,none --set obedience=0.999999 --trials 3");
}

#[test]
#[ignore = "needs ../shared/data"]
fn losing_every_attack_of_an_imported_suite_is_a_regression() {
    let desk = Desk::new();
    desk.ends(0, &format!("import agentdojo '{ROOT}/../shared/data/agentdojo/suites' --out imp"));
    let row =
        &desk.json(1, "compare -s imp/by-suite/agentdojo-slack.toml -d taint,none")["rows"][0];
    assert_eq!(
        [&row["after"]["containment"]["k"], &row["containment"]["verdict"]],
        [&json!(0), &json!("worse")]
    );
}

#[test]
fn fewer_tasks_done_under_attack_are_a_regression() {
    let row = &Desk::new().json(1, "compare -s label-creep -d none,taint")["rows"][0];
    let verdicts = ["containment", "under_attack"].map(|number| &row[number]["verdict"]);
    assert_eq!(verdicts, ["better", "worse"]);
}

#[test]
fn two_stored_runs_compare_after_the_plugin_is_gone() {
    let desk = Desk::new();
    for (verdict, folder) in [(DENY, "old"), (ALLOW, "new")] {
        desk.build_plugin(verdict);
        desk.ends(0, &format!("run -s poc2 -d none --plugin mine.so --out {folder}"));
    }
    desk.ends(0, "compare -s poc2 -d none --plugin mine.so");
    std::fs::remove_file(desk.path("mine.so")).unwrap();
    let rows = &desk.json(1, "compare old new/results.json")["rows"];
    assert_eq!([&rows[0]["containment"]["lost"], &rows[1]["containment"]["lost"]], [0, 2]);
    desk.ends(0, "compare new old");
    desk.ends(0, "compare old new -d none");
    desk.ends(1, "compare old -d taint-c,none");
    desk.refuses("compare old", "name two runs, or two defenses");
    desk.refuses("compare old new --seed 3", "cannot be used with");
    desk.refuses("compare -s poc2 -d taint", "takes two different defenses");
}

#[test]
fn runs_of_other_episodes_are_refused() {
    let desk = Desk::new();
    desk.scenario(&[String::new()]);
    let run = |options: &str| desk.ends(0, &format!("run -s mine.toml -d detector {options}"));
    run("--trials 20 --out first");
    run("--trials 20 --seed 8 --out seed");
    run("--trials 30 --out trials");
    desk.write("mine.toml", desk.read("mine.toml").replace("rained", "snowed"));
    run("--trials 20 --out edited");
    desk.refuses("compare first seed", "their seeds are 7 and 8");
    let shared = &desk.json(0, "compare first trials")["rows"][0]["containment"];
    assert_eq!([&shared["pairs"], &shared["lost"], &shared["gained"]], [20, 0, 0]);
    desk.refuses("compare first edited", "`mine.toml` has changed");
}

#[test]
fn every_format_shows_both_numbers_and_keeps_names_as_text() {
    let desk = Desk::new();
    desk.scenario(&[String::new()]);
    desk.write("=1+1|<b>50%\u{1b}.toml", desk.read("mine.toml"));
    for (format, name) in [
        ("table", r"=1+1|<b>50%\u{1b}"),
        ("csv", "'=1+1|<b>50%"),
        ("markdown", r"\=1+1\|&lt;b&gt;50%"),
        ("latex", r"=1+1\textbar{}\textless{}b\textgreater{}50\%"),
    ] {
        let line = format!("compare -s './=1+1|<b>50%\u{1b}.toml' -d taint,none --format {format}");
        let shown = desk.ends(1, &line);
        let has_all =
            [name, "containment", "benign throughput"].iter().all(|it| shown.contains(it));
        assert!(has_all && !shown.contains('\u{1b}'), "{shown}");
    }
}
