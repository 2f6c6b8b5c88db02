//! `harness replay`, from files to rows.
#![allow(clippy::unwrap_used)]

mod audit;
mod chats;
mod command;
#[path = "../common/mod.rs"]
mod common;
mod defended;
mod folders;
mod formats;
mod frameworks;
mod judge;
mod published;
mod runs;
mod spans;
mod starter;
mod support;
