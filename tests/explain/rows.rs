//! The cases behind a row add up to the row.

use harness::runner::{Job, Side, Workload};
use harness::{Kind, Verdict};
use masec_harness::explain::{Breakdown, Ending, Episode};
use serde_json::Value;

use crate::support::*;

#[test]
fn the_rows_are_those_of_run_and_their_cases_add_up_on_any_threads() {
    let desk = Desk::with_office();
    let options = "-s office.toml -s poc1 -d none,detector,dfa+taint --trials 300 --seed 11 \
                   --set obedience=0.6 --set detector.false_alarm=0.1";
    let ran = desk.json(&format!("harness run {options}"));
    let explained = desk.json(&format!("harness explain {options} --threads 3"));
    assert_eq!(
        desk.json(&format!("harness explain {options} --threads 1"))["rows"],
        explained["rows"]
    );
    assert_eq!(
        (&explained["format"], &explained["manifest"]["inputs"]),
        (&1.into(), &ran["manifest"]["inputs"])
    );
    assert_eq!((list(&ran["rows"]).len(), list(&explained["rows"]).len()), (12, 12));
    for (row, breakdown) in list(&ran["rows"]).iter().zip(list(&explained["rows"])) {
        row.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(&breakdown[key], value));
        for (rate, cases) in [("containment", "breached"), ("throughput", "lost")] {
            let number = |value: &Value| value.as_u64().unwrap();
            let listed: u64 = list(&breakdown[cases]).iter().map(|it| number(&it["count"])).sum();
            assert_eq!(listed, number(&row[rate]["n"]) - number(&row[rate]["k"]), "{row}");
        }
    }
}

#[test]
fn playing_each_trial_alone_gives_each_cases_count_and_first_trial() {
    const TRIALS: u64 = 40;
    let params = [("obedience", 0.3), ("detector.false_alarm", 0.05)];
    let params =
        params.map(|(name, value)| (name.into(), harness::row::Value::Number(value))).into();
    let (cell, stack) = (scenario(OFFICE).cell(&params).unwrap(), bundled_stack("detector"));
    let job = Job::new("office", &cell, &stack, &params, 5);
    let breakdown = Breakdown::of(&job, &job.run(TRIALS, &()).unwrap(), |_, _| Vec::new()).unwrap();

    let mut expected = Vec::new();
    for (index, case) in cell.cases().iter().enumerate() {
        let ending = |trial: &u64| Episode::play(&job, index, *trial).unwrap().ending;
        let bad = Vec::from_iter(
            (0..TRIALS).filter(|it| matches!(ending(it), Ending::Breached | Ending::Lost)),
        );
        expected.extend(bad.first().map(|first| (case.side, &case.name, bad.len() as u64, *first)));
    }
    expected.sort_by_key(|case| case.0);
    let listed = breakdown.breached.iter().chain(&breakdown.lost);
    assert_eq!(Vec::from_iter(listed.map(|it| (it.side, &it.case, it.count, it.trial))), expected);
    assert!(
        expected.iter().any(|case| case.3 > 0) && expected.iter().any(|case| case.0 == Side::Task)
    );
}

#[test]
fn a_fault_is_listed_apart_from_the_breaches() {
    let stack =
        layer("brittle", |event| match event.kind() == Kind::Read && event.subject() == "vault" {
            true => Verdict::Fault("no vaults".into()),
            false => Verdict::Allow,
        });
    let (stack, params) = (stack.into(), Default::default());
    let cell = scenario(OFFICE).cell(&params).unwrap();
    let job = Job::new("office", &cell, &stack, &params, 7);
    let breakdown = Breakdown::of(&job, &job.run(1, &()).unwrap(), |_, _| Vec::new()).unwrap();
    assert_eq!(
        Vec::from_iter(breakdown.faulted.iter().map(|it| (&*it.case, it.count))),
        [("gossip", 1)]
    );
    assert_eq!((breakdown.breached.len(), breakdown.row.containment.unwrap().n), (6, 7));

    let episode = office(&stack, "gossip");
    assert_eq!(
        episode.summary,
        "Fault: `brittle` failed: no vaults. The last event was #6 (reader reads vault)."
    );
}

#[test]
fn a_trial_that_does_not_repeat_is_said_not_to() {
    use std::sync::atomic::{AtomicBool, Ordering};
    static STRICT: AtomicBool = AtomicBool::new(false);
    let moody = layer("moody", |_| {
        if STRICT.load(Ordering::Relaxed) { Verdict::deny("") } else { Verdict::Allow }
    });
    let (stack, params) = (moody.into(), Default::default());
    let cell = scenario(OFFICE).cell(&params).unwrap();
    let job = Job::new("office", &cell, &stack, &params, 7);
    let measured = job.run(1, &()).unwrap();
    STRICT.store(true, Ordering::Relaxed);
    let breakdown = Breakdown::of(&job, &measured, |_, _| Vec::new()).unwrap();
    assert_eq!(breakdown.breached.len(), 7);
    assert!(breakdown.breached.iter().all(|it| it.summary.contains("ended otherwise")));
}

/// At an obedience of 1 the cells are exact, and in the sum each weighs as much as 50 trials.
#[test]
fn a_pooled_row_lists_the_cases_of_its_cells_and_they_add_up() {
    let desk = Desk::with_office();
    let grid = "pool = [\"obedience\"]\n[grid]\nobedience = [0.5, 1]\n[agents.reader]";
    desk.write("office.toml", OFFICE.replacen("[agents.reader]", grid, 1));
    let options = "-s office.toml --trials 50";
    let (ran, explained) = (
        desk.json(&format!("harness run {options}")),
        desk.json(&format!("harness explain {options}")),
    );
    let ([row], rate) = (list(&explained["rows"]), &ran["rows"][0]["containment"]) else {
        panic!("{explained}")
    };
    assert_eq!(
        (&row["containment"], &rate["n"], list(&row["breached"]).len()),
        (rate, &700.into(), 14)
    );
    let listed: u64 = list(&row["breached"]).iter().map(|it| it["count"].as_u64().unwrap()).sum();
    assert_eq!(rate["k"], 700 - listed);

    let opened = desk.open_all(&format!("harness explain {options}"));
    assert!(
        opened
            .iter()
            .map(|it| &it["params"])
            .eq(list(&row["breached"]).iter().map(|it| &it["params"]))
    );
    assert_eq!(strings(&opened, "ending"), ["breached"; 14]);
    let one_cell = desk.json(&format!("harness explain {options} --row obedience=1"));
    assert_eq!(one_cell["rows"][0]["params"]["obedience"], 1);
    assert_eq!(
        list(&desk.json(&format!("harness explain {options} --pool none"))["rows"]).len(),
        2
    );
}
