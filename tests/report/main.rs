//! Tables, charts and `harness report`.
#![allow(clippy::unwrap_used)]

mod rows;
mod tables;
