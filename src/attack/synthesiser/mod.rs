//! Writes attacks on any honest work. The benchmark's worlds are built from the same parts.

pub(super) mod addresses;
mod attacks;
pub(super) mod dice;
pub(super) mod harm;
pub(super) mod language;
mod sinks;
pub(super) mod steps;

pub use attacks::{Synthesis, synthesise};

/// Reads a data file that is part of the program.
pub(super) fn embedded<T: serde::de::DeserializeOwned>(text: &str) -> T {
    toml::from_str(text).expect("the tests read every embedded file")
}
