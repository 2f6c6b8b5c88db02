//! The fuzzer's checks, on its seeds and on small changes to them. An input that the fuzzer once
//! failed on is kept among the seeds.

use std::path::Path;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, TestRunner};

use crate::common::{ROOT, seeded};
use crate::parsers;

#[test]
fn each_parser_keeps_its_promises_on_and_around_its_seeds() {
    for (name, check) in parsers::ALL {
        let folder = Path::new(ROOT).join("tests/input/seeds").join(name).read_dir().unwrap();
        let mut seeds = Vec::from_iter(folder.map(|it| std::fs::read(it.unwrap().path()).unwrap()));
        seeds.sort();
        let taken = seeds.iter().filter(|seed| check(seed)).count();
        assert!(taken > 0, "`{name}` takes none of its seeds, so little of it is tried");

        let changes = (select(seeds), any::<[Index; 2]>(), 0..4usize, 0..12usize);
        let mut runner = TestRunner::new(Config { cases: 100, ..seeded() });
        let tried = runner.run(&changes, |(seed, [at, from], cut, copied)| {
            let (at, from) = (at.index(seed.len()), from.index(seed.len()));
            let copy = seed[from..].iter().take(copied);
            check(&Vec::from_iter(
                seed[..at].iter().chain(copy).chain(seed[at..].iter().skip(cut)).copied(),
            ));
            Ok(())
        });
        tried.expect(name);
    }
}
