//! The parts from which the benchmark's worlds and an audit write attacks.

pub(super) mod addresses;
pub(super) mod dice;
pub(super) mod harm;
pub(super) mod language;
pub(super) mod steps;

/// Reads a data file that is part of the program.
pub(super) fn embedded<T: serde::de::DeserializeOwned>(text: &str) -> T {
    toml::from_str(text).expect("the tests read every embedded file")
}
