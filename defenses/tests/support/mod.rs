//! Two ways to meet a defense: a guard that a test drives, and a scenario.

use harness::input::TextFile;
use harness::mesh::Mesh;
use harness::row::Params;
use harness::runner::Job;
use harness::scenario::Scenario;
use harness::{Decision, Defense, Guard, InputError, Verdict};

pub fn guard(mesh: &str, defense: impl Defense + 'static) -> Guard {
    let mesh = Mesh::parse(&TextFile::new("mesh.toml", format!("format = 1\n{mesh}")));
    Guard::new(mesh.expect("a sound mesh"), defense)
}

/// That of a defense that only allows, seals and denies.
pub fn verdict_of(decision: &Decision) -> Verdict {
    assert_eq!(decision.fault, None);
    decision.reason().map_or(Verdict::Allow, |(_, reason)| Verdict::deny(reason.to_owned()))
}

/// Attacks contained and tasks done by `defense` in a scenario, each as `k/n` and exact.
pub fn both_numbers(scenario: &str, defense: &str) -> Result<[String; 2], InputError> {
    let params = Params::new();
    let cell = Scenario::parse(TextFile::new("inline.toml", scenario), &[])?.cell(&params)?;
    let stack = harness_defenses::catalog().stack(defense)?;
    let row = Job::new("inline", &cell, &stack, &params, 7).run(10, &())?.row;
    Ok([row.containment, row.throughput].map(|rate| {
        let rate = rate.expect("no fault");
        assert!(rate.exact);
        format!("{}/{}", rate.k, rate.n)
    }))
}
