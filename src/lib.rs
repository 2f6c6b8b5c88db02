//! The `harness` command.

pub mod report;
