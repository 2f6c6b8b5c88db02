//! The Markdown pages: their commands run, and their links resolve.
#![allow(clippy::unwrap_used)]

mod commands;
mod page;
mod references;
mod script;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const HARNESS: &str = env!("CARGO_BIN_EXE_harness");
