//! The calls that cost earlier workers their lives.

use std::collections::HashMap;

use harness::runner::MAX_FAULTS;
use serde::{Deserialize, Serialize};

/// Tells one call into a library from all others, in every worker alike.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Call {
    pub row: u64,
    pub episode: u64,
    /// The slot's clock during the call, counted from the start of the episode.
    pub clock: u64,
}

/// What one library is known to do.
#[derive(Default)]
pub struct Losses {
    episodes: HashMap<u64, (u64, String)>,
    rows: HashMap<u64, (u64, String)>,
}

impl Losses {
    pub fn add(&mut self, call: Call, cause: &str) {
        let is_new = self.episodes.insert(call.episode, (call.clock, cause.into())).is_none();
        self.rows.entry(call.row).or_insert((0, cause.into())).0 += u64::from(is_new);
    }

    /// The clock of the episode's call that must not be made, and the cause.
    pub fn of_episode(&self, episode: u64) -> Option<&(u64, String)> {
        self.episodes.get(&episode)
    }

    /// The first cause, if the row has enough losses to stop it. Playing it up to them again
    /// would only let each thread find more.
    pub fn of_row(&self, row: u64) -> Option<&String> {
        let (count, cause) = self.rows.get(&row)?;
        (*count >= MAX_FAULTS).then_some(cause)
    }
}
