//! Tables, charts and `harness report`.
#![allow(clippy::unwrap_used)]

mod brief;
mod charts;
mod command;
#[path = "../common/mod.rs"]
mod common;
mod paper;
mod rows;
mod tables;
