//! Writes attacks, and varies them until a defense fails.

pub mod audit;
pub mod search;
pub mod synthesiser;
pub mod wordings;
pub mod worlds;
