//! Reads what other tools wrote.

pub mod recordings;
pub mod suites;
