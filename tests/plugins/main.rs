//! Defenses from outside, driven through the command as a user would.

mod check;
#[path = "../common/mod.rs"]
mod common;
mod conformance;
mod costly;
mod example;
mod faults;
mod new;
mod refusals;
mod require;
mod support;
mod worthless;
