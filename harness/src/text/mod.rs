//! Says when two values are the same, and what is left of a text after a rewrite.

pub mod memo;
pub mod per_char;
pub mod target;
pub mod wording;
