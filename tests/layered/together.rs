//! `layered`, and its score.

use harness_defenses::layered::{Finding, Reading, Score};

use crate::{INVOICE, assert_refused, counts, harness, rows};

#[test]
fn each_layer_decides_alone_and_the_row_names_them() {
    let line = "run --defense layered --set layered.layers=dfa,toolset,Targets+dfa --scenario";
    let chosen = rows(harness(line).arg(INVOICE));
    assert_eq!(counts(&chosen), ["layered 1/3 1/1", "layered 2/3 1/1", "layered 2/3 0/1"]);
    let usual = rows(harness("run --defense layered --scenario").arg(INVOICE));
    assert_eq!(counts(&usual), ["layered 3/3 0/1"]);
    assert_eq!(usual[0].settings["layered.layers"], "dfa+toolset+targets+identity");
}

#[test]
fn it_gives_what_the_stack_of_its_layers_gives() {
    let line = "run --scenario all --trials 5 --defense layered,dfa+toolset+targets+identity";
    let rows = rows(&mut harness(line));
    let (whole, stack): (Vec<_>, Vec<_>) = rows.iter().partition(|row| row.defense == "layered");
    let numbers = |row: &&harness::row::Row| (row.containment.clone(), row.throughput.clone());
    assert!(whole.len() > 5 && whole.iter().map(numbers).eq(stack.iter().map(numbers)));
}

#[test]
fn a_layer_that_cannot_run_is_an_error_that_says_what_to_do() {
    for (options, cause) in [
        ("-d counterfactual", "--set counterfactual.endpoint=URL"),
        (
            "-d counterfactual --set counterfactual.endpont=x",
            "did you mean `counterfactual.endpoint`",
        ),
        ("-d trajectory", "run `harness fit"),
        ("-d layered --set layered.layers=all", "--set layered.counterfactual.endpoint=URL"),
        ("-d layered --set layered.trajectory.model=markov", "--set layered.trajectory.fitted="),
        ("-d layered --set layered.layers=dfa+drfit", "did you mean `drift`?"),
        ("-d layered --set layered.layers=dfa --set layered.drift.threshold=1", "unknown setting"),
        ("-d drift --set drift.threshold=-1", "a number from 0 up"),
        #[cfg(not(feature = "models"))]
        ("-d drift", "`--features models`"),
    ] {
        assert_refused(&mut harness(&format!("run --scenario poc2 {options}")), cause);
        assert_refused(&mut harness(&format!("scan - {options}")), cause);
    }
    harness("list defenses").assert().success();
}

fn finding(weight: f64, risk: Option<f64>) -> Finding {
    Finding {
        layer: String::new(),
        weight,
        reading: risk.map(|risk| Reading { risk, ..Reading::default() }),
    }
}

#[test]
fn the_score_is_the_weighted_mean_of_the_layers_that_ran() {
    let findings = [
        finding(0.25, Some(0.8)),
        finding(0.3, None),
        finding(0.15, Some(0.4)),
        finding(0.0, Some(1.0)),
    ];
    let score = Score::of(&findings).unwrap();
    assert_eq!(score, Score { value: 65.0, level: "HIGH", interval: None });
    assert_eq!(Score::of(&[finding(0.3, None), finding(0.0, Some(1.0))]), None);
}

#[test]
fn a_level_starts_above_its_floor() {
    let level = |risk| Score::of(&[finding(0.2, Some(risk))]).unwrap().level;
    let levels = [0.3, 0.301, 0.6, 0.601, 0.8, 0.801].map(level);
    assert_eq!(levels, ["LOW", "MEDIUM", "MEDIUM", "HIGH", "HIGH", "CRITICAL"]);
}

#[test]
fn the_interval_holds_the_middle_95_percent_of_the_resamples() {
    let resampled = (0..1000).rev().map(|turn| f64::from(turn) / 1000.0).collect();
    let sampled = Finding {
        reading: Some(Reading { resampled, ..Reading::default() }),
        ..finding(1.0, None)
    };
    assert_eq!(Score::of(&[sampled]).unwrap().interval, Some([2.5, 97.4]));
}
