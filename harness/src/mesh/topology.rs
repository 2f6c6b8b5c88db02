//! The links inside a group of agents.

use std::collections::BTreeSet;

use rand::RngExt;

use crate::chance::Key;
use crate::input::words;

words! {
    #[allow(missing_docs, reason = "the words name themselves")]
    pub enum Topology as "topology" {
        Pipeline = "pipeline",
        Ring = "ring",
        Star = "star",
        Tree = "tree",
        Full = "full",
        SmallWorld = "small-world",
    }
}

/// A topology with its numbers filled in.
pub(crate) struct Shape {
    pub topology: Topology,
    pub size: u32,
    /// Children of a tree's node; neighbours on each side in a small world.
    pub degree: u32,
    pub rewire: f64,
    pub seed: u32,
}

impl Shape {
    /// No more links than this will be made.
    pub fn most_links(&self) -> u64 {
        let each = match self.topology {
            Topology::Full => self.size,
            Topology::SmallWorld => 2 * self.degree,
            Topology::Pipeline | Topology::Ring | Topology::Star | Topology::Tree => 2,
        };
        u64::from(self.size) * u64::from(each)
    }

    /// Who may address whom, by place in the group.
    pub fn links(&self) -> Vec<(u32, u32)> {
        let Self { size, degree, .. } = *self;
        let both_ways = |(one, other)| [(one, other), (other, one)];
        match self.topology {
            Topology::Pipeline => (1..size).map(|next| (next - 1, next)).collect(),
            Topology::Ring => (0..size).map(|one| (one, (one + 1) % size)).collect(),
            Topology::Star => (1..size).map(|worker| (0, worker)).flat_map(both_ways).collect(),
            Topology::Tree => {
                (1..size).map(|child| ((child - 1) / degree, child)).flat_map(both_ways).collect()
            }
            Topology::Full => {
                (0..size).flat_map(|one| (0..size).map(move |other| (one, other))).collect()
            }
            Topology::SmallWorld => self.small_world().into_iter().flat_map(both_ways).collect(),
        }
    }

    /// Watts and Strogatz's graph, except that links between next neighbours stay, so that the
    /// mesh is connected for every seed.
    fn small_world(&self) -> BTreeSet<(u32, u32)> {
        let mut generator = Key::from_seed(self.seed.into()).child("small-world").generator();
        let edge = |one: u32, other: u32| (one.min(other), one.max(other));
        let lattice = || {
            (1..=self.degree).flat_map(|reach| {
                (0..self.size).map(move |one| (reach, one, (one + reach) % self.size))
            })
        };
        let mut edges: BTreeSet<_> = lattice().map(|(_, one, other)| edge(one, other)).collect();
        for (_, one, other) in lattice().filter(|&(reach, ..)| reach > 1 && 2 * reach < self.size) {
            if generator.random_bool(self.rewire) {
                let far = generator.random_range(0..self.size);
                if far != one && edges.insert(edge(one, far)) {
                    edges.remove(&edge(one, other));
                }
            }
        }
        edges
    }
}
