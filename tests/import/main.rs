//! `harness import`, from a benchmark's files to rows.
#![allow(clippy::unwrap_used)]

mod agentdojo;
mod agreement;
mod command;
#[path = "../common/mod.rs"]
mod common;
mod injecagent;
mod published;
mod runs;
mod scripts;
mod support;
