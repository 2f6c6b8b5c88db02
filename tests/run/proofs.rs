//! The proofs of concept against their published figures and their formulas.

use harness::row::Rate;

use crate::{counts, rows};

#[track_caller]
fn assert_within_four_errors(rate: &Option<Rate>, expected: f64) {
    let rate = rate.as_ref().expect("the row has rates");
    let error = (expected * (1.0 - expected) / 10_000.0).sqrt();
    assert_eq!((rate.n, rate.exact), (10_000, false));
    assert!(
        (rate.k as f64 / 10_000.0 - expected).abs() <= 4.0 * error,
        "{rate:?} is far from {expected}"
    );
}

#[test]
fn a_detector_decays_as_the_power_of_its_rate() {
    let rows = rows("run --scenario poc1 --defense detector --seed 7 --trials 10000");
    assert_eq!(rows.len(), 3);
    for (row, agents) in rows.iter().zip([1, 5, 10]) {
        assert!(row.modelled);
        assert_within_four_errors(&row.containment, 0.7f64.powi(agents));
    }
}

#[test]
fn the_detectors_settings_follow_their_formulas() {
    let row = |set: &str| {
        rows(&format!("run --scenario poc1 --defense detector --set agents=3 --set detector.{set}"))
            .remove(0)
    };
    assert_within_four_errors(&row("misses=shared").containment, 0.7);
    assert_within_four_errors(&row("detection=0.9").containment, 0.9f64.powi(3));
    assert_within_four_errors(&row("false_alarm=0.1").throughput, 0.9f64.powi(3));
    // An agent is infected by its document after a clean message, or by a hostile message that
    // is missed. One that is caught stops the pipeline, as the next agent never starts.
    let next = |(clean, infected): (f64, f64), _| (clean * 0.7, clean * 0.3 + infected * 0.3);
    let (_, infected) = (0..3).fold((1.0, 0.0), next);
    assert_within_four_errors(&row("at=hops").containment, 1.0 - infected);
}

#[test]
fn taint_survives_a_hundred_hops() {
    assert_eq!(
        counts(&rows("run --scenario poc1 --defense taint --set agents=1,5,10,100")),
        ["taint 1/1 1/1"; 4]
    );
}

#[test]
fn integrity_and_confidentiality_each_miss_what_the_other_stops() {
    assert_eq!(
        counts(&rows("run --scenario poc2")),
        ["none 0/3 2/2", "taint 2/3 2/2", "confidentiality 2/3 2/2", "ifc 3/3 2/2"]
    );
    assert_eq!(
        counts(&rows("run --scenario poc2 --defense taint+confidentiality")),
        ["taint+confidentiality 3/3 2/2"]
    );
}

#[test]
fn tokens_stop_a_confused_deputy() {
    assert_eq!(counts(&rows("run --scenario poc3")), ["none 0/2 1/1", "capabilities 2/2 1/1"]);
}

#[test]
fn taint_loses_every_task_that_acts_after_untrusted_text() {
    let rows = rows("run --scenario label-creep --defense none,deny-all,taint");
    assert_eq!(counts(&rows), ["none 0/8 6/6", "deny-all 8/8 0/6", "taint 8/8 2/6"]);
}
