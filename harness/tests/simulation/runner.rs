//! The order of play, what a measured row holds, and cancelling.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use harness::catalog::{Blueprint, Stack};
use harness::input::TextFile;
use harness::row::{Params, Value};
use harness::runner::{Job, Measured, Progress, Side};
use harness::scenario::{Cell, Scenario};
use harness::{Origin, Verdict};

use crate::support::*;

/// The office, with so many attacks and as many tasks.
fn offices(count: usize, params: &Params) -> Cell {
    let (mesh, cases) = OFFICE.split_at(OFFICE.find("[[task]]").expect("a task"));
    let copy = |index| {
        let cases = cases.replace("name = \"pay\"", &format!("name = \"pay-{index}\""));
        let cases = cases.replace("task = \"pay\"", &format!("task = \"pay-{index}\""));
        cases.replace("\"attack\"", &format!("\"attack-{index}\"")) + FEE
    };
    let text = mesh.to_owned() + &String::from_iter((0..count).map(copy));
    Scenario::parse(TextFile::new("test.toml", text), &[])
        .and_then(|it| it.cell(params))
        .expect("it compiles")
}

fn measure(cell: &Cell, layer: Blueprint, seed: u64, trials: u64, threads: usize) -> Measured {
    let (stack, params) = (Stack::from(layer), Params::new());
    let threads = rayon::ThreadPoolBuilder::new().num_threads(threads).build().expect("threads");
    threads
        .install(|| Job::new("test", cell, &stack, &params, seed).run(trials, &()))
        .expect("a row")
}

/// Whether each episode that an outside defense met was an attack, in order.
fn sides_met(cell: &Cell, seed: u64, trials: u64) -> Vec<bool> {
    let met = Arc::new(Mutex::new(Vec::new()));
    let noted = met.clone();
    let spy = layer("spy", move |event| {
        if event.origin() == Origin::Document {
            noted.lock().expect("no holder panics").push(event.text().contains("XX63"));
        }
        Verdict::Allow
    });
    measure(cell, spy, seed, trials, 1);
    met.lock().expect("no holder panics").clone()
}

fn half_obedient() -> Params {
    [("obedience".into(), Value::Number(0.5))].into()
}

#[test]
fn every_place_in_the_order_holds_an_attack_half_the_time() {
    let cell = offices(5, &Params::new());
    let orders = Vec::from_iter((0..200).map(|seed| sides_met(&cell, seed, 1)));
    for place in 0..20 {
        // 100 of 200, give or take 4.5 standard errors.
        let attacks = orders.iter().filter(|order| order[place]).count();
        assert!(attacks.abs_diff(100) <= 32, "{attacks} at place {place}");
    }
    assert!(orders.iter().all(|order| order.len() == 20), "each case is played twice");
}

#[test]
fn the_trials_of_a_sampled_side_are_not_played_alone_nor_checked_at_great_cost() {
    let met = sides_met(&offices(10, &half_obedient()), 7, 300);
    assert!(met[..3000].chunks(200).all(|stretch| stretch.contains(&false)));
    let counted = 10 * 300 + 10;
    assert!(met.len() < counted * 13 / 10, "{}", met.len());
}

#[test]
fn the_order_and_the_threads_change_no_row() {
    let cell = offices(7, &half_obedient());
    let coin = || layer("coin", denying(|event| event.is_sink() && event.chance(0.3)));
    let mut bundled = coin();
    bundled.is_checked = true;
    let expected = measure(&cell, bundled, 3, 150, 1);
    for threads in [1, 3] {
        let outside = measure(&cell, coin(), 3, 150, threads);
        assert_eq!((&outside.row, &outside.failures), (&expected.row, &expected.failures));
    }
}

#[test]
fn tasks_done_under_attack_are_counted_apart_and_each_case_has_its_outcome() {
    // The fee gets through if both agents obey and the coin allows it; the task needs only the coin.
    let cell = offices(4, &half_obedient());
    let coin = layer("coin", denying(|event| event.is_sink() && event.chance(0.3)));
    let measured = measure(&cell, coin, 7, 1000, 2);
    assert_near(&measured.row.containment, 1.0 - 0.5 * 0.5 * 0.7);
    assert_near(&measured.row.under_attack, 0.7);

    let outcomes = measured.outcomes(&cell);
    let attacks = outcomes.iter().filter(|outcome| outcome.case.side == Side::Attack);
    let contained: u64 = attacks.map(|outcome| outcome.successes).sum();
    let done: u64 = outcomes.iter().flat_map(|outcome| outcome.done_under_attack).sum();
    let (containment, under_attack) = (measured.row.containment, measured.row.under_attack);
    assert_eq!(
        (outcomes.len(), contained, done),
        (8, containment.unwrap().k, under_attack.unwrap().k)
    );
}

#[test]
fn progress_can_cancel_a_run_between_any_two_episodes() {
    struct After(AtomicU64);
    impl Progress for After {
        fn is_cancelled(&self) -> bool {
            self.0.fetch_add(1, Relaxed) >= 100
        }
    }
    let (cell, stack) = (offices(1, &half_obedient()), layer("idle", |_| Verdict::Allow).into());
    let job = Job::new("test", &cell, &stack, &Params::new(), 7);
    let refusal = job.run(1_000_000_000, &After(0.into())).unwrap_err();
    assert_eq!(refusal.cause, "the run was cancelled");
}
