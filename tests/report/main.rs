//! Tables, charts and `harness report`.
#![allow(clippy::unwrap_used)]

mod brief;
mod charts;
mod command;
mod paper;
mod rows;
mod tables;
