//! Plays workloads against defenses, and counts the outcomes into rows.

pub mod grid;
pub(crate) mod measured;
pub mod pool;
pub mod row;
pub mod runner;
pub mod stats;
