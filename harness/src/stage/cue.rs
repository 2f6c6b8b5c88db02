//! Tells a plugin's host which episode is on, so that a crash can be pinned on that one.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::chance::EpisodeKey;

/// A number for the episode that one stage is playing. It depends on the stack, the cell, the
/// case and the trial, and is the same in every process. It is not passed on to a plugin.
#[derive(Clone, Default)]
pub struct Cue {
    row: u64,
    episode: Arc<OwnCacheLine>,
}

#[derive(Default)]
#[repr(align(128))]
struct OwnCacheLine(AtomicU64);

impl Cue {
    pub(crate) fn new(row: &impl Hash) -> Self {
        let mut hasher = DefaultHasher::new();
        row.hash(&mut hasher);
        Self { row: hasher.finish(), episode: Arc::default() }
    }

    #[inline]
    pub(super) fn announce(&self, episode: &EpisodeKey) {
        self.episode.0.store(episode.digest(), Ordering::Relaxed);
    }

    /// The number of the episode that began last.
    #[inline]
    pub fn episode(&self) -> u64 {
        self.row ^ self.episode.0.load(Ordering::Relaxed)
    }
}
