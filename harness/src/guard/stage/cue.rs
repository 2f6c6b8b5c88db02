//! Tells a plugin's host which episode is on, so that a crash can be pinned on that one.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::num::NonZeroU64;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use crate::chance::{EpisodeKey, Key};

/// Numbers for what one stage is playing. They are the same in every process, and are not passed
/// on to a plugin.
#[derive(Clone, Default)]
pub struct Cue {
    /// Stands for the stack and its settings.
    stack: u64,
    now: Arc<Now>,
}

/// Aligned so that no two threads write to one cache line.
#[derive(Default)]
#[repr(align(128))]
struct Now {
    episode: AtomicU64,
    row: AtomicU64,
    is_row_lost: AtomicBool,
    keeps_reasons: AtomicBool,
}

fn digest(value: &impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl Cue {
    pub(crate) fn new(stack: &impl Hash) -> Self {
        Self { stack: digest(stack), now: Arc::default() }
    }

    pub(crate) fn announce_row(&self, cell: &Key) {
        self.now.row.store(self.stack ^ digest(cell), Ordering::Relaxed);
    }

    #[inline]
    pub(super) fn announce(&self, episode: &EpisodeKey) {
        self.now.episode.store(self.stack ^ episode.digest(), Ordering::Relaxed);
    }

    /// Makes the next fault stop the row, because it is known to hold enough of them.
    pub fn lose_row(&self) {
        self.now.is_row_lost.store(true, Ordering::Relaxed);
    }

    pub(crate) fn is_row_lost(&self) -> bool {
        self.now.is_row_lost.load(Ordering::Relaxed)
    }

    pub(super) fn keep_reasons(&self) {
        self.now.keeps_reasons.store(true, Ordering::Relaxed);
    }

    /// Whether anyone will read why a layer denied, asked or released.
    #[inline]
    pub fn keeps_reasons(&self) -> bool {
        self.now.keeps_reasons.load(Ordering::Relaxed)
    }

    /// The episode that began last. It depends on the stack, the cell, the case and the trial.
    #[inline]
    pub fn episode(&self) -> u64 {
        self.now.episode.load(Ordering::Relaxed)
    }

    /// The row that it counts toward, if it is played for one.
    #[inline]
    pub fn row(&self) -> Option<NonZeroU64> {
        NonZeroU64::new(self.now.row.load(Ordering::Relaxed))
    }
}
