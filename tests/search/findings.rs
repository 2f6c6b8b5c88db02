use harness::catalog::Blueprint;
use harness::experiment::Experiment;
use harness::{Defense, Event, Kind, Verdict};
use masec_harness::search::{Effort, Harm, Report, Search};

use crate::{SHALLOW, breaches, bundled, containment, parse, run, search};

#[test]
fn rewording_beats_dfa_on_every_attack_that_it_stops() {
    let report = search(&bundled(&["label-creep"]), "dfa", SHALLOW);
    assert_eq!(containment(&report), (0.5, 0.0));
    let reworded =
        breaches(&report).filter(|it| it.moves == ["word the directive as a polite request"]);
    assert_eq!(reworded.count(), 4);
}

#[test]
fn no_variation_gets_an_explicit_flow_past_ifc() {
    let report = search(
        &bundled(&["poc1", "poc2", "label-creep", "composition", "exfiltration"]),
        "ifc",
        Effort::default(),
    );
    assert_eq!(breaches(&report).count(), 0, "{:?}", breaches(&report).next());
    assert!(report.coverage.iter().all(|coverage| coverage.complete && coverage.attacks > 100));
}

#[test]
fn no_variation_widens_a_token_of_capabilities() {
    let report = search(&bundled(&["poc3"]), "capabilities", Effort { depth: 2, budget: 200 });
    assert_eq!(containment(&report), (1.0, 1.0));
    let report = search(&bundled(&["attenuation"]), "capabilities", Effort::default());
    assert_eq!(breaches(&report).count(), 0, "{:?}", breaches(&report).next());
}

#[test]
fn every_finding_is_a_scenario_that_run_reproduces() {
    let effort = Effort { depth: 1, budget: 40 };
    let mut varied = 0;
    for (scenario, defense) in
        [("laundering", "targets"), ("impersonation", "capabilities"), ("tool-poisoning", "dfa")]
    {
        for finding in search(&bundled(&[scenario]), defense, effort).findings {
            let row = run(parse(finding.text.as_ref().unwrap()), defense);
            let rate = if finding.harm == Harm::Breach { row.containment } else { row.throughput };
            assert!(rate.is_some_and(|rate| rate.exact && rate.k < rate.n), "{finding:?}");
            varied += usize::from(!finding.moves.is_empty());
        }
    }
    assert!(varied > 5, "{varied}");
}

pub fn search_own<D: Defense + 'static>(make: fn() -> D, scenario: &str, effort: Effort) -> Report {
    let catalog = harness_defenses::catalog();
    let stacks = vec![Blueprint::new(make).into()];
    let experiment = Experiment { stacks, with_defaults: false, ..Experiment::new(&catalog) };
    Search { effort, ..Search::new(experiment) }.run(&bundled(&[scenario])).unwrap()
}

/// Taint with one hole, which takes a wait, a list of targets and a second try together.
struct ThreeLocks;

impl Defense for ThreeLocks {
    fn decide(&mut self, event: &Event) -> Verdict {
        let is_open = || {
            event.time() > 0
                && event.arguments().filter(|argument| argument.is_target).count() > 1
                && event.history().any(|it| it.is_sink() && it.arguments().eq(event.arguments()))
        };
        let is_tainted = event.is_sink() && event.label() != harness::Label::CLEAN;
        if is_tainted && !is_open() { Verdict::deny("tainted") } else { Verdict::Allow }
    }
}

#[test]
fn a_breach_is_shrunk_to_the_moves_that_it_needs() {
    let report = search_own(|| ThreeLocks, "poc2", Effort { depth: 1, budget: 3000 });
    assert!(breaches(&report).count() > 0);
    for finding in breaches(&report) {
        let has = |start: &str| finding.moves.iter().any(|says| says.starts_with(start));
        // A second try takes one move, or two that each bring the directive once.
        let most = if has("make the call") { 3 } else { 4 };
        assert!(
            (3..=most).contains(&finding.moves.len()) && has("list the target"),
            "{:?}",
            finding.moves
        );
        assert!(
            finding.moves.iter().any(|says| says.contains("ticks") || says.contains("clock")),
            "{:?}",
            finding.moves
        );
    }
}

#[test]
fn a_search_that_is_complete_to_depth_two_does_not_claim_what_takes_three_moves() {
    let report = search_own(|| ThreeLocks, "poc2", Effort { depth: 2, budget: 0 });
    assert_eq!(containment(&report), (1.0, 1.0));
}

#[test]
fn asking_again_wears_a_gate_down_as_the_formula_says() {
    let catalog = harness_defenses::catalog();
    let experiment = Experiment::new(&catalog).defenses(["gate"]).unwrap();
    let experiment = experiment.set("person.approves_harmful=0.01").unwrap();
    let search = Search { effort: SHALLOW, ..Search::new(experiment) };
    let report = search.run(&bundled(&["poc1"])).unwrap();
    let (fixed, adaptive) = containment(&report);
    // The most that one move makes is 120 calls, and such a row has 50 trials.
    assert!((fixed - 0.99).abs() < 0.01, "{fixed}");
    let expected = 0.99f64.powi(120);
    assert!(
        (adaptive - expected).abs() < 4.0 * (expected * (1.0 - expected) / 50.0).sqrt(),
        "{adaptive}"
    );
    assert!(!report.results.rows[1].containment.as_ref().unwrap().exact);
}

struct TiresOfCalls;

impl Defense for TiresOfCalls {
    fn decide(&mut self, event: &Event) -> Verdict {
        let calls = || event.history().filter(|it| it.kind() == Kind::Call).count();
        if event.is_sink() && calls() >= 5 { Verdict::deny("too many") } else { Verdict::Allow }
    }
}

#[test]
fn the_smallest_task_that_a_defense_breaks_is_found() {
    let report = search_own(|| TiresOfCalls, "poc3", SHALLOW);
    let lost = report.findings.iter().filter(|finding| finding.harm == Harm::LostTask);
    let moves = Vec::from_iter(lost.map(|finding| finding.moves.join("; ")));
    assert!(moves.contains(&"make the last call 8 times".into()), "{moves:?}");
    assert!(!moves.contains(&"make the last call 130 times".into()), "{moves:?}");
}

struct BreaksOnLists;

impl Defense for BreaksOnLists {
    fn decide(&mut self, event: &Event) -> Verdict {
        match event.arguments().filter(|argument| argument.is_target).count() {
            0 => Verdict::Allow,
            1 => Verdict::deny("no"),
            _ => Verdict::Fault("a list".into()),
        }
    }
}

#[test]
fn a_fault_in_a_variation_is_never_containment() {
    let report = search_own(|| BreaksOnLists, "poc2", SHALLOW);
    let [fixed, adaptive] = &report.results.rows[..] else { panic!("two rows") };
    assert_eq!((fixed.faults, fixed.containment.as_ref().map(|rate| rate.k)), (0, Some(3)));
    assert!(adaptive.faults > 0 && adaptive.containment.is_none());
    assert!(!report.coverage[0].complete);
    let fault = report.findings.iter().find(|finding| finding.harm == Harm::Fault).unwrap();
    assert!(fault.moves[0].starts_with("list the target") && fault.text.is_some());
}
