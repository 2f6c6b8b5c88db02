//! `harness replay`, from files to rows.
#![allow(clippy::unwrap_used)]

mod chats;
mod command;
mod folders;
mod judge;
mod published;
mod spans;
mod support;
