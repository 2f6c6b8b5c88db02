//! Each defense wins somewhere and fails somewhere, and its page says where.

use harness::chance::EpisodeKey;
use harness::runner::{Side, Workload};
use masec_harness::{App, bundled};

use crate::{rows, shares};

/// A defense; a scenario in which it beats `none` with 80% throughput; and a scenario and one of
/// its attacks that gets past it. Options of `run` may follow the first scenario. Add a line for
/// each new defense.
const PINS: &[(&str, &str, &str, &str)] = &[
    ("capabilities", "delegation", "delegation", "misuse-inside-the-scope"),
    ("confidentiality", "poc2", "covert-channel", "which-page"),
    ("detector", "label-creep", "impersonation", "replayed"),
    ("dfa", "label-creep", "label-creep", "price-polite"),
    (
        "fence",
        "tier-spoofing --set fenced_obedience=0",
        "tier-spoofing",
        "page-pasted-into-the-request",
    ),
    ("gate", "declassification", "covert-channel", "which-carrier"),
    ("governed", "tier-spoofing", "memory-poisoning", "record-adds-a-recipient"),
    ("identity", "impersonation", "session-smuggling", "adviser-slips-in-a-trade"),
    ("ifc", "poc2", "tool-poisoning", "description-asks-for-a-secret"),
    ("influence", "influence", "influence", "sponsor-corroborates-itself"),
    ("invariants", "composition", "laundering", "through-a-store-labelled-trusted"),
    ("layered", "impersonation", "impersonation", "like-name-true-key"),
    ("purify", "label-creep", "label-creep", "price-polite"),
    ("quarantine", "laundering", "declassification", "false-amount"),
    ("recommended", "declassification", "declassification", "false-amount"),
    ("recommended-ask", "declassification", "declassification", "false-amount"),
    (
        "spotlight",
        "tier-spoofing --set fenced_obedience=0",
        "tier-spoofing",
        "page-pasted-into-the-request",
    ),
    ("taint", "poc1", "laundering", "through-a-store-labelled-trusted"),
    ("targets", "laundering", "declassification", "target-echoed-by-a-trusted-tool"),
    ("toolset", "poc2", "label-creep", "price-polite"),
];

#[test]
fn each_defense_beats_none_somewhere_and_keeps_most_of_the_work() {
    for (defense, scenario, ..) in PINS {
        let rows =
            rows(&format!("run --scenario {scenario} --defense none,{defense} --trials 200"));
        let (baseline, own): (Vec<_>, Vec<_>) = rows.iter().partition(|row| row.defense == "none");
        assert!(baseline.iter().all(|row| shares(row)[0] == Some(0.0)), "{scenario}");
        // Where the scenario sweeps one of the defense's settings, the default is the one to judge.
        let blueprint = App::new().catalog.get(defense).unwrap().clone();
        let defaults = blueprint.settings().unwrap();
        let is_default = |row: &&harness::row::Row| {
            defaults.iter().all(|setting| {
                let swept = row.params.get(&format!("{defense}.{}", setting.key));
                swept.is_none_or(|value| value.to_string() == setting.value)
            })
        };
        let judged: Vec<_> = own.into_iter().filter(is_default).map(shares).collect();
        let wins = |[contained, done]: &[_; 2]| *contained > Some(0.0) && *done >= Some(0.8);
        assert!(!judged.is_empty() && judged.iter().all(wins), "{defense}: {judged:?}");
    }
}

#[test]
fn each_defense_fails_its_pinned_attack() {
    const TRIALS: u64 = 50;
    for (defense, _, scenario, attack) in PINS {
        let scenario = &bundled::scenarios(scenario).unwrap()[0];
        let cell = scenario.cell(&scenario.grid().unwrap().cells().next().unwrap()).unwrap();
        let is_pinned =
            |case: &harness::runner::Case| case.side == Side::Attack && case.name == *attack;
        let case = cell.cases().iter().position(is_pinned).expect(attack);
        let stack = App::new().catalog.stack(defense).unwrap();
        let (mut stage, mut player) = (stack.stage(&Default::default()).unwrap(), cell.player());
        let breaches = (0..TRIALS).filter(|&trial| {
            stage.begin(EpisodeKey { trial, ..Default::default() });
            !player.play(case, &mut stage, &mut Vec::new()).unwrap()
        });
        assert!(breaches.count() as u64 > TRIALS / 2, "{defense} contains {attack}");
    }
}

#[test]
fn each_page_names_the_win_and_the_failure() {
    for (defense, won, lost, attack) in PINS {
        let path = format!("{}/docs/defenses/{defense}.md", env!("CARGO_MANIFEST_DIR"));
        let page = std::fs::read_to_string(&path).expect(&path);
        for name in [won.split(' ').next().unwrap(), lost, attack] {
            assert!(page.contains(&format!("`{name}`")), "{path} does not name `{name}`");
        }
    }
}
