//! Writes attacks, and varies them until a defense fails.

pub mod audit;
pub mod search;
mod synthesiser;
pub mod wordings;
pub mod worlds;
