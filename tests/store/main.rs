//! Stored runs: resuming, shards, reruns and comparisons.
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod cluster;
#[path = "../common/mod.rs"]
mod common;
mod compare;
mod coverage;
mod released;
mod rerun;
mod resume;
mod shards;
mod support;
