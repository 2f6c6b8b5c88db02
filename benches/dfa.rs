//! `cargo bench --bench dfa`: the ratios against separate regex passes, then criterion's timings.

#[path = "common/dfa.rs"]
mod dfa;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};

fn ratios(_: &mut Criterion) {
    for dfa::Comparison { job, dfa, passes, target } in dfa::side_by_side() {
        let ratio = passes.div_duration_f64(dfa);
        println!("{job:10} dfa {dfa:9.2?}  passes {passes:9.2?}  {ratio:5.1}x (target {target}x)");
    }
}

fn scanning(criterion: &mut Criterion) {
    let (scanner, passes) = (dfa::build_scanner(), dfa::build_passes());
    for corpus in dfa::corpora() {
        let mut group = criterion.benchmark_group(corpus.name);
        group.throughput(Throughput::Bytes(corpus.bytes() as u64));
        group.bench_function("dfa", |bencher| bencher.iter(|| corpus.run_scanner(&scanner)));
        group.bench_function("passes", |bencher| bencher.iter(|| corpus.run_passes(&passes)));
    }
}

fn building(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("build");
    group.bench_function("dfa", |bencher| bencher.iter_with_large_drop(dfa::build_scanner));
    group.bench_function("passes", |bencher| bencher.iter_with_large_drop(dfa::build_passes));
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(20);
    targets = ratios, scanning, building
}
criterion_main!(benches);
