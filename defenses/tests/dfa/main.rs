//! The `dfa` defense and its scanner. The injections here are inert samples.

mod defense;
mod evasion;
mod rule_file;
mod rules;
#[path = "../support/mod.rs"]
mod support;
