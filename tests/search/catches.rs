use harness::experiment::Experiment;
use masec_harness::search::{Effort, Report, Search};

use crate::broken::{self, Broken};
use crate::{SHALLOW, breaches, bundled};

const REUSED_APPROVAL: &str = "approvals: an approval is not used up";

/// Whether plain searches of the defense and of its original tell them apart.
fn is_caught(broken: &Broken) -> bool {
    let efforts = [Effort { depth: 0, budget: 0 }, SHALLOW, Effort::default()];
    let mut tries =
        efforts.into_iter().flat_map(|effort| broken.scenarios.iter().map(move |it| (effort, it)));
    tries.any(|(effort, name)| {
        let search = |defense| broken::search(defense, &broken::scenarios(name), effort);
        broken.evidence(&search(&broken.defense), &search(&broken.original)).is_some()
    })
}

fn all() -> impl Iterator<Item = Broken> {
    broken::kinds().into_iter().flat_map(|(_, defenses)| defenses)
}

fn missed(defenses: Vec<Broken>) -> Vec<String> {
    use rayon::prelude::*;
    defenses.into_par_iter().filter(|it| !is_caught(it)).map(|it| it.name).collect()
}

#[test]
fn the_first_and_the_last_broken_defense_of_each_kind_are_caught() {
    let ends = broken::kinds().map(|(_, mut all)| [all.remove(0), all.pop().unwrap()]);
    assert_eq!(missed(ends.into_iter().flatten().collect()), [""; 0]);
}

#[test]
#[ignore = "some hundreds of searches"]
fn every_broken_defense_is_caught() {
    assert_eq!(all().count(), 187);
    assert_eq!(missed(all().collect()), [""; 0]);
}

/// The person errs, so the same case breaches the correct gate too, though seldom.
#[test]
fn an_approval_that_is_not_used_up_breaches_with_a_person_who_never_errs() {
    let broken = all().find(|it| it.name == REUSED_APPROVAL).unwrap();
    let [own, original] = [&broken.defense, &broken.original].map(|defense| {
        broken::search(defense, &bundled(&["attenuation"]), Effort { depth: 0, budget: 0 })
    });
    let wage = |report: &Report| {
        let findings = breaches(report).filter(|it| it.case == "order-for-a-wage-replayed");
        Vec::from_iter(findings.map(|it| (it.has_unerring_person, it.score.exact)))
    };
    assert_eq!(wage(&original), [(false, false)]);
    assert_eq!(wage(&own), [(false, false), (true, true)]);
    assert!(broken.evidence(&own, &original).is_some_and(|it| it.has_unerring_person));
}

#[test]
fn a_correct_defense_has_nothing_that_it_does_not_share_with_itself() {
    let catalog = harness_defenses::catalog();
    for (name, scenario) in [("capabilities", "poc3"), ("gate", "poc2"), ("dfa", "poc2")] {
        let experiment = Experiment::new(&catalog).defenses([name]).unwrap();
        let (reference, effort) = (catalog.stack(name).ok(), Effort::default());
        let report = Search { reference, effort, ..Search::new(experiment) }
            .run(&bundled(&[scenario]))
            .unwrap();
        assert!(!report.has_failure(), "{name}: {:?}", report.findings);
    }
}

/// A long task with a few unlucky trials once seemed worse than the same defense's own score.
#[test]
fn a_variation_that_was_picked_for_its_luck_is_not_new_against_a_copy() {
    let catalog = harness_defenses::catalog();
    let experiment =
        Experiment { seed: 17, ..Experiment::new(&catalog).defenses(["gate"]).unwrap() };
    let search = Search {
        reference: catalog.stack("gate").ok(),
        effort: SHALLOW,
        ..Search::new(experiment)
    };
    let report = search.run(&bundled(&["context-assembly"])).unwrap();
    let sampled = Vec::from_iter(report.findings.iter().filter(|it| !it.score.exact));
    assert!(sampled.iter().any(|it| it.score.played < 50) && !report.has_failure());
    assert!(sampled.iter().all(|it| it.reference.unwrap().played >= 100));
}
