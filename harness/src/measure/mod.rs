//! Plays workloads against defenses, and counts the outcomes into rows.

pub mod grid;
pub mod leaderboard;
pub mod pool;
pub mod row;
pub mod runner;
pub mod stats;
