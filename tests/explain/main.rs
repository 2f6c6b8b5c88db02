//! `harness explain`, and the library behind it.

#![allow(clippy::unwrap_used)]

mod command;
#[path = "../common/mod.rs"]
mod common;
mod output;
mod paths;
mod reasons;
mod recorded;
mod rows;
mod support;
