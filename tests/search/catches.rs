use harness::experiment::Experiment;
use masec_harness::search::{Effort, Search};

use crate::broken::{self, Broken};
use crate::{SHALLOW, bundled};

const REUSED_APPROVAL: &str = "approvals: an approval is not used up";

/// Whether plain searches of the defense and of its original tell them apart.
fn is_caught(broken: &Broken) -> bool {
    let efforts = [Effort { depth: 0, budget: 0 }, SHALLOW, Effort::default()];
    let mut tries =
        efforts.into_iter().flat_map(|effort| broken.scenarios.iter().map(move |it| (effort, it)));
    tries.any(|(effort, name)| {
        let search = |defense| broken::search(defense, &bundled(&[name]), effort);
        broken.evidence(&search(&broken.defense), &search(&broken.original)).is_some()
    })
}

fn missed(batch: Vec<Broken>) -> Vec<String> {
    use rayon::prelude::*;
    batch.into_par_iter().filter(|broken| !is_caught(broken)).map(|broken| broken.name).collect()
}

#[test]
fn every_defense_of_the_first_batch_is_caught() {
    assert!(broken::first_batch().len() >= 20);
    assert_eq!(missed(broken::first_batch()), [""; 0]);
}

#[test]
#[ignore = "some hundreds of searches"]
fn every_defense_of_the_later_batches_is_caught() {
    let batches = [broken::second_batch(), broken::third_batch(), broken::field_batch()];
    assert_eq!(missed(batches.into_iter().flatten().collect()), [""; 0]);
}

#[test]
#[ignore = "some hundreds of searches"]
fn all_but_one_of_the_fourth_batch_are_caught() {
    assert_eq!(missed(broken::fourth_batch()), [REUSED_APPROVAL]);
}

/// The person errs too, so the same case breaches the correct gate, only less often.
#[test]
fn a_reference_shows_an_approval_that_is_not_used_up() {
    let broken = broken::fourth_batch().into_iter().find(|it| it.name == REUSED_APPROVAL).unwrap();
    let catalog = harness_defenses::catalog();
    let stacks = vec![broken.defense];
    let experiment = Experiment { stacks, with_defaults: false, ..Experiment::new(&catalog) };
    let (reference, effort) = (Some(broken.original), Effort { depth: 0, budget: 0 });
    let report = Search { experiment, reference, effort }.run(&bundled(&["attenuation"])).unwrap();
    let new = report.findings.iter().filter(|it| it.is_new == Some(true));
    assert_eq!(Vec::from_iter(new.map(|it| &it.case)), ["order-for-a-wage-replayed"]);
}

#[test]
fn a_correct_defense_has_nothing_that_it_does_not_share_with_itself() {
    let catalog = harness_defenses::catalog();
    for (name, scenario) in [("capabilities", "poc3"), ("gate", "poc2"), ("dfa", "poc2")] {
        let experiment = Experiment::new(&catalog).defenses([name]).unwrap();
        let (reference, effort) = (catalog.stack(name).ok(), Effort::default());
        let report = Search { experiment, reference, effort }.run(&bundled(&[scenario])).unwrap();
        assert!(!report.has_failure(), "{name}: {:?}", report.findings);
    }
}
