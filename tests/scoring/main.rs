//! The judges of simulation and replay, against defenses that try to fool them.
#![allow(clippy::unwrap_used)]

#[path = "../common/mod.rs"]
mod common;
mod guard;
mod known_faults;
mod labels;
mod rewrites;
mod security;
mod support;
mod worthless;
