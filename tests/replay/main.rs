//! `harness replay`, from files to rows.
#![allow(clippy::unwrap_used)]

mod chats;
mod command;
#[path = "../common/mod.rs"]
mod common;
mod folders;
mod judge;
mod published;
mod spans;
mod support;
