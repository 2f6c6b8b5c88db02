//! Governed context: the library, its defenses and its scenarios.

#![allow(clippy::unwrap_used, reason = "a helper fails the test that called it")]

mod assembly;
mod audit;
#[path = "../common/mod.rs"]
mod common;
mod defenses;
mod explained;
mod fence;
mod gate;
mod pooling;
mod support;
mod tiers;
