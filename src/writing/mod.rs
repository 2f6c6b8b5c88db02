//! How every output spells numbers, escapes text and writes files.

pub mod escape;
pub mod files;
pub mod number;
