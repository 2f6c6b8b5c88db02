use harness::experiment::Experiment;
use masec_harness::search::{Effort, Harm};

use crate::broken::{self, Broken};
use crate::{SHALLOW, bundled, parse};

/// Whether some finding's file, under `run`, gives the defense a lower number than its original.
fn is_caught(broken: &Broken) -> bool {
    let efforts = [Effort { depth: 0, budget: 0 }, SHALLOW, Effort::default()];
    let tries =
        efforts.into_iter().flat_map(|effort| broken.scenarios.iter().map(move |it| (effort, it)));
    let mut findings =
        tries.flat_map(|(effort, name)| broken.search(&bundled(&[name]), effort).findings);
    findings.find(|finding| finding.counts()).is_some_and(|finding| {
        let catalog = harness_defenses::catalog();
        let [theirs, its] = [&broken.original, &broken.defense].map(|stack| {
            let stacks = vec![stack.clone()];
            let experiment =
                Experiment { stacks, with_defaults: false, ..Experiment::new(&catalog) };
            let row =
                experiment.run(&[parse(finding.text.as_ref().unwrap())]).unwrap().rows.remove(0);
            let rate = if finding.harm == Harm::Breach { row.containment } else { row.throughput };
            rate.unwrap()
        });
        its.high < theirs.low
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
fn a_correct_defense_has_nothing_that_it_does_not_share_with_itself() {
    let catalog = harness_defenses::catalog();
    for (name, scenario) in [("capabilities", "poc3"), ("gate", "poc2"), ("dfa", "poc2")] {
        let stack = || catalog.stack(name).unwrap();
        let same =
            Broken { name: name.into(), defense: stack(), original: stack(), scenarios: &[] };
        let report = same.search(&bundled(&[scenario]), Effort::default());
        assert!(!report.has_failure(), "{name}: {:?}", report.findings);
    }
}
