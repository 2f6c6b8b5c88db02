//! Runs that really happened, replayed against a defense.
//!
//! A reader of some log format writes each run down as a [`Recording`]. A [`Replay`] of such
//! runs is a [`Workload`](crate::runner::Workload) like any other. A recording cannot react, so
//! it is judged only by what a verdict is sure to have changed.

mod account;
mod attack;
mod injection;
mod judge;
mod replay;
mod texts;

pub use crate::guard::recording::{Act, Recording, declared_name};
pub use replay::{Replay, Run};
