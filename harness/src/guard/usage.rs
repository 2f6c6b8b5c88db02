//! How often an outside defense was asked, and how long it took.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crate::{Defense, Event, Kind, Verdict};

/// After an answer this quick, reading the clock would cost as much as asking. Then one answer is
/// timed for so many.
const QUICK: Duration = Duration::from_micros(1);
const ONE_IN: u64 = 64;

/// What all instances of one defense have cost. It depends on threads, shards and the machine, so
/// it is no part of a row.
#[derive(Debug, Default)]
pub struct Usage {
    asked: AtomicU64,
    nanoseconds: AtomicU64,
    retries: AtomicU64,
}

impl Usage {
    /// How often it was asked to decide, checks included.
    pub fn asked(&self) -> u64 {
        self.asked.load(Relaxed)
    }

    /// How long it took to decide, summed over threads.
    pub fn time(&self) -> Duration {
        Duration::from_nanos(self.nanoseconds.load(Relaxed))
    }

    /// How often an episode was tried again after a fault of its own.
    pub fn retries(&self) -> u64 {
        self.retries.load(Relaxed)
    }

    pub(crate) fn note_retry(&self) {
        self.retries.fetch_add(1, Relaxed);
    }
}

/// A configured defense that adds to a [`Usage`].
pub(super) struct Metered {
    defense: Box<dyn Defense>,
    usage: Arc<Usage>,
    /// The questions since the last that was timed, and how many there are to be.
    asked: u64,
    stride: u64,
}

impl Metered {
    pub fn new(defense: Box<dyn Defense>, usage: Arc<Usage>) -> Self {
        Self { defense, usage, asked: 0, stride: 1 }
    }
}

impl Defense for Metered {
    fn decide(&mut self, event: &Event) -> Verdict {
        self.asked += 1;
        if self.asked < self.stride {
            return self.defense.decide(event);
        }
        self.usage.asked.fetch_add(std::mem::take(&mut self.asked), Relaxed);
        let start = Instant::now();
        let verdict = self.defense.decide(event);
        let taken = start.elapsed();
        self.usage.nanoseconds.fetch_add(taken.as_nanos() as u64 * self.stride, Relaxed);
        self.stride = if taken < QUICK { ONE_IN } else { 1 };
        verdict
    }

    fn took_effect(&mut self, event: &Event) {
        self.defense.took_effect(event);
    }

    fn watches(&self, kind: Kind) -> bool {
        self.defense.watches(kind)
    }

    fn reset(&mut self) {
        self.defense.reset();
    }

    fn name(&self) -> String {
        self.defense.name()
    }

    fn is_modelled(&self) -> bool {
        self.defense.is_modelled()
    }

    fn has_own_chance(&self) -> bool {
        self.defense.has_own_chance()
    }

    fn reads_only_text(&self) -> bool {
        self.defense.reads_only_text()
    }
}

impl Drop for Metered {
    fn drop(&mut self) {
        self.usage.asked.fetch_add(self.asked, Relaxed);
    }
}
