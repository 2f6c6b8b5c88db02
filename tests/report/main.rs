//! Tables, charts and `harness report`.
#![allow(clippy::unwrap_used)]

mod charts;
mod paper;
mod rows;
mod tables;
