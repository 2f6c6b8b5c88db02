//! `harness explain`, and the library behind it.

#![allow(clippy::unwrap_used)]

mod command;
mod output;
mod paths;
mod reasons;
mod recorded;
mod rows;
mod support;
