//! The Markdown pages: their commands run, their links resolve, and their figures are the rows'.
#![allow(clippy::unwrap_used)]

mod commands;
mod figures;
mod page;
mod references;
mod script;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const HARNESS: &str = env!("CARGO_BIN_EXE_harness");
