//! Which shard plays what.

use std::str::FromStr;

use harness::runner::DEFAULT_TRIALS;
use harness::runner::Share;
use serde::{Deserialize, Serialize};

use super::Header;

const MAX_SHARDS: usize = 10_000;

/// One of the parts of a run, written `2/8` and counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    pub(super) number: usize,
    pub(super) of: usize,
}

impl Shard {
    /// The shard, counted from 0, that has the row at `place` or else its first piece. The deal
    /// moves on with each round, or one shard could get every row of the slowest defense.
    pub(super) fn first_for(self, place: usize) -> usize {
        (place + place / self.of) % self.of
    }

    /// What this shard plays of the row at `place`.
    pub(super) fn share(self, place: usize, header: &Header) -> Option<Share> {
        let first = (self.number - 1 + self.of - self.first_for(place)) % self.of;
        if is_split(header) {
            Some(Share { first, step: self.of })
        } else {
            (first == 0).then_some(Share::WHOLE)
        }
    }
}

/// Every shard of a split row must play its first trial, which is all the work of an exact row. So
/// only rows with many trials are split.
pub(super) fn is_split(header: &Header) -> bool {
    header.trials > DEFAULT_TRIALS && header.meter.is_some()
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let shard = text.split_once('/').and_then(|(number, of)| {
            Some(Self { number: number.trim().parse().ok()?, of: of.trim().parse().ok()? })
        });
        shard.filter(|it| (1..=it.of).contains(&it.number) && it.of <= MAX_SHARDS).ok_or_else(
            || format!("a shard is i/n, with i from 1 to n and n at most {MAX_SHARDS}, as in 2/8"),
        )
    }
}

impl std::fmt::Display for Shard {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}/{}", self.number, self.of)
    }
}

impl TryFrom<String> for Shard {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}
