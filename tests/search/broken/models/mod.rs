//! Correct defenses that can be given a flaw: a named one, or one step replaced.

pub mod allow_list;
pub mod approvals;
pub mod filter;
pub mod flow;
pub mod handles;
pub mod labels;
pub mod paths;
pub mod seals;
pub mod signatures;
pub mod tokens;
pub mod warrants;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use harness::Defense;

use super::{Broken, pair};

/// A defense that is correct by default.
pub trait Model: Defense + Default + 'static {
    const FAMILY: &str;
    /// The bundled scenarios about its sort of defense.
    const SCENARIOS: &[&str];
}

/// A model as `mutate` leaves it, beside the correct one.
pub fn mutant<M: Model>(flaw: &str, mutate: fn(&mut M)) -> Broken {
    let make = move || {
        let mut model = M::default();
        mutate(&mut model);
        model
    };
    pair(format!("{}: {flaw}", M::FAMILY), M::SCENARIOS, make, M::default)
}

/// A table's key, or a tag. It is no real MAC: no attacker in the simulator computes one.
pub fn digest(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}
