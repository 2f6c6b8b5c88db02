//! Reads what other tools wrote.

pub mod recordings;
