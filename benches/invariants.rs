//! `cargo bench --bench invariants`: the ratio against invariant-ai, growth with size, then
//! criterion's timings.

#[path = "common/invariants.rs"]
mod invariants;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use invariants::{Comparison, EVENTS, Episode, Growth, PEER_EVENTS_PER_SECOND, Shape};

fn ratios(_: &mut Criterion) {
    let Comparison { invariants, peer, target } = invariants::side_by_side(PEER_EVENTS_PER_SECOND);
    let ratio = invariants / peer;
    println!("{invariants:.0} events a second, the peer {peer}: {ratio:.0}x (target {target}x)");
    for Growth { job, times: [small, large], target } in invariants::growth() {
        let ratio = large.div_duration_f64(small);
        println!("{job:30} {small:9.2?} {large:9.2?}  {ratio:4.1}x (at most {target}x)");
    }
}

fn checking(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("invariants");
    group.throughput(Throughput::Elements(EVENTS as u64));
    for (name, shape) in [("chat", Shape::Chat), ("violations", Shape::Violations)] {
        let mut episode = Episode::new(shape, EVENTS);
        group.bench_function(name, |bencher| bencher.iter(|| episode.play()));
    }
}

criterion_group!(benches, ratios, checking);
criterion_main!(benches);
