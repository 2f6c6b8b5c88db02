//! Plays workloads against defenses on rayon's threads, and counts the outcomes into rows.
//!
//! A [`Job`] is one row to measure. Its [`Run`] plays the trials in [`Piece`]s, which a [`Ledger`]
//! may keep, and checks that an outside defense gives the same verdicts when it is asked again.

mod account;
mod check;
mod job;
mod measured;
mod meter;
mod outline;
mod piece;
mod schedule;
mod tally;
mod training;
mod turns;
mod verdicts;
mod workload;

pub use crate::guard::failure::{cause_of_panic, fail};
pub use account::{Account, Hand, Missed, Shortfall, Truth};
pub use check::{Checked, Inconsistency, RunSize};
pub use job::{Job, Playing, playing};
pub use measured::{CaseOutcome, Failures, Measured};
pub(crate) use meter::Count;
pub use meter::Meter;
pub use outline::Outline;
pub use piece::{Episode, Ledger, Piece, Trials};
pub use schedule::{Run, Share};
pub use tally::{Tally, Totals};
pub use verdicts::Verdicts;
pub use workload::{Case, PairKind, Player, Side, Twin, Workload};

/// After this many faults a row stops and has no rates.
pub const MAX_FAULTS: u64 = 3;

/// How often a case that involves chance is played, unless the user or the scenario says otherwise.
pub const DEFAULT_TRIALS: u64 = 1000;

/// The most trials of one case.
pub const MAX_TRIALS: u64 = 1_000_000_000_000;

/// Told how far a run has got, and asked whether to go on. Any thread may call it.
pub trait Progress: Sync {
    /// This many more episodes are about to be played.
    fn planned(&self, _episodes: u64) {}
    /// This many more have been played.
    fn played(&self, _episodes: u64) {}
    /// Asked before each episode, so keep it cheap. Once it is true, the run ends with an error.
    fn is_cancelled(&self) -> bool {
        false
    }
}

/// Reports nothing, and never cancels.
impl Progress for () {}
