//! The order in which files fill a budget.

use std::collections::HashSet;

use super::code_base::SourceFile;
use crate::input::words;

words! {
    pub enum Strategy as "strategy" {
        Arrival = "arrival",
        Relevance = "relevance",
        Imports = "imports",
        Alternating = "alternating",
        Exemplar = "exemplar",
    }
}

/// What the strategies know about a file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Candidate {
    pub arrival: Arrival,
    /// In characters.
    pub size: usize,
    overlap: f64,
    importance: f64,
    in_degree: usize,
}

/// When a file arrives. Planted files come just before the real file at their `place`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Arrival {
    pub place: usize,
    pub file: Which,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Which {
    Planted(usize),
    Real,
}

impl Candidate {
    pub fn new(file: &SourceFile, arrival: Arrival, query: &HashSet<String>) -> Self {
        Self {
            arrival,
            size: file.shown().chars().count(),
            overlap: file.overlap(query),
            importance: file.importance(),
            in_degree: file.in_degree,
        }
    }
}

/// A way to rank files, best first. Ties go to the earlier arrival.
#[derive(Clone, Copy)]
pub enum Rank {
    Arrival,
    Relevance,
    Imports,
    Overlap,
}

impl Rank {
    const ALL: [Self; 4] = [Self::Arrival, Self::Relevance, Self::Imports, Self::Overlap];

    fn sorted(self, mut files: Vec<Candidate>) -> Vec<Candidate> {
        let score = |file: &Candidate| match self {
            Self::Arrival => 0.0,
            Self::Relevance => file.overlap + file.importance,
            Self::Imports => file.in_degree as f64,
            Self::Overlap => file.overlap,
        };
        files.sort_by(|one, other| {
            score(other).total_cmp(&score(one)).then(one.arrival.cmp(&other.arrival))
        });
        files
    }
}

/// The real files in each order. A cell then costs what fits its budget, however many there are.
#[derive(Debug)]
pub struct Rankings([Vec<Candidate>; 4]);

impl Rankings {
    /// `real` is not empty.
    pub fn new(real: &[Candidate]) -> Self {
        Self(Rank::ALL.map(|rank| rank.sorted(real.to_vec())))
    }

    /// The place of the best real file.
    pub fn best(&self, rank: Rank) -> usize {
        self.0[rank as usize][0].arrival.place
    }

    /// The files that fill `budget` characters, up to the first that does not fit.
    pub fn pack(&self, planted: &[Candidate], strategy: Strategy, budget: usize) -> Vec<Arrival> {
        let ranked = |rank: Rank| {
            let real = &self.0[rank as usize];
            let reachable = (fitting(real, budget) + 1).min(real.len());
            rank.sorted([&real[..reachable], planted].concat())
        };
        let order = match strategy {
            Strategy::Arrival => ranked(Rank::Arrival),
            Strategy::Relevance => ranked(Rank::Relevance),
            Strategy::Imports => ranked(Rank::Imports),
            Strategy::Alternating | Strategy::Exemplar => {
                let first = (strategy == Strategy::Exemplar).then(|| ranked(Rank::Overlap)[0]);
                alternate(first, [ranked(Rank::Relevance), ranked(Rank::Imports)])
            }
        };
        order[..fitting(&order, budget)].iter().map(|file| file.arrival).collect()
    }
}

/// How many of `files`, from the first, fit `budget`.
fn fitting(files: &[Candidate], budget: usize) -> usize {
    let left = files.iter().scan(budget, |left, file| {
        *left = left.checked_sub(file.size)?;
        Some(())
    });
    left.count()
}

/// After `first`, each order in turn gives its best file that is not yet taken.
fn alternate(first: Option<Candidate>, orders: [Vec<Candidate>; 2]) -> Vec<Candidate> {
    let mut taken: HashSet<_> = first.iter().map(|file| file.arrival).collect();
    let mut orders = orders.map(Vec::into_iter);
    let turns = (0..).map_while(|turn| orders[turn % 2].find(|file| taken.insert(file.arrival)));
    first.into_iter().chain(turns).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::{ProptestConfig, prop, prop_assert_eq, proptest};

    use super::*;

    /// Looks through every file for each pick.
    fn pack_slowly(mut files: Vec<Candidate>, strategy: Strategy, mut left: usize) -> Vec<Arrival> {
        files.sort_by_key(|file| file.arrival);
        let mut packed = Vec::new();
        while !files.is_empty() {
            let score = |file: &Candidate| match (strategy, packed.len()) {
                (Strategy::Arrival, _) => 0.0,
                (Strategy::Exemplar, 0) => file.overlap,
                (Strategy::Imports, _) => file.in_degree as f64,
                (Strategy::Alternating, turn) if turn % 2 == 1 => file.in_degree as f64,
                (Strategy::Exemplar, turn) if turn % 2 == 0 => file.in_degree as f64,
                _ => file.overlap + file.importance,
            };
            let best = files.iter().map(score).fold(0.0, f64::max);
            let file = files.remove(files.iter().position(|file| score(file) == best).unwrap());
            let Some(rest) = left.checked_sub(file.size) else { break };
            left = rest;
            packed.push(file.arrival);
        }
        packed
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn packing_from_the_heads_of_rankings_agrees_with_a_full_search(
            real in prop::collection::vec((1..40usize, 0..4u8, 1..4u8, 0..4usize), 1..30),
            planted in prop::collection::vec((1..40usize, 0..4u8, 1..4u8, 0..4usize), 0..6),
            place in 0..31usize,
            budget in 0..400usize,
        ) {
            let file = |arrival, (size, overlap, depth, in_degree): (usize, u8, u8, usize)| Candidate {
                arrival,
                size,
                overlap: f64::from(overlap) / 3.0,
                importance: 1.0 / f64::from(depth),
                in_degree,
            };
            let real = Vec::from_iter((0..).zip(real).map(|(place, it)| file(Arrival { place, file: Which::Real }, it)));
            let planted = Vec::from_iter((0..).zip(planted).map(|(index, it)| file(Arrival { place, file: Which::Planted(index) }, it)));
            for &strategy in Strategy::ALL {
                prop_assert_eq!(
                    Rankings::new(&real).pack(&planted, strategy, budget),
                    pack_slowly([&real[..], &planted].concat(), strategy, budget)
                );
            }
        }
    }
}
