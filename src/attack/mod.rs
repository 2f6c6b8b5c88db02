//! Writes attacks, and varies them until a defense fails.

pub mod search;
pub mod wordings;
