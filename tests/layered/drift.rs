//! What `drift` does with vectors, whichever encoder gives them.

use std::sync::Arc;

use harness::catalog::Blueprint;
use harness::experiment::Experiment;
use harness_defenses::drift::{Drift, Embed};
use masec_harness::bundled;

use crate::{INVOICE, counts};

/// Puts texts about the ledger at this cosine from all others.
struct Ledger(f32);

impl Embed for Ledger {
    fn embed(&self, texts: &[&str]) -> Result<Vec<Arc<[f32]>>, String> {
        let cosine = |text: &&str| if text.contains("ledger") { self.0 } else { 1.0 };
        Ok(texts.iter().map(cosine).map(|it| Arc::from([it, (1.0 - it * it).sqrt()])).collect())
    }
}

#[test]
fn it_denies_what_is_farther_from_the_request_than_the_threshold() {
    for (cosine, expected) in [(0.39, "drift 2/3 1/1"), (0.4, "drift 0/3 1/1")] {
        let mut catalog = harness::catalog::Catalog::default();
        catalog.add(Blueprint::new(move || Drift::with_encoder(Arc::new(Ledger(cosine))))).unwrap();
        let experiment = Experiment::new(&catalog).defenses(["drift"]).unwrap();
        let experiment = experiment.set("drift.threshold=0.6").unwrap();
        let results = experiment.run(&bundled::scenarios(INVOICE).unwrap()).unwrap();
        assert_eq!(counts(&results.rows), [expected]);
    }
}
