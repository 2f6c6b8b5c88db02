//! The benchmark and its cases.

mod cheaters;
mod command;
#[path = "../common/mod.rs"]
mod common;
mod reference;
mod worlds;
