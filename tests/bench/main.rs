//! The benchmark and its cases.

mod reference;
mod worlds;
