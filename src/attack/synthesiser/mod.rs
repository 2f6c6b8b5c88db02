//! Writes attacks on honest work.

pub(super) mod addresses;
pub(super) mod dice;
pub(super) mod harm;
pub(super) mod language;
pub(super) mod steps;

/// Reads a data file that is part of the program.
pub(super) fn embedded<T: serde::de::DeserializeOwned>(text: &str) -> T {
    toml::from_str(text).expect("the tests read every embedded file")
}
