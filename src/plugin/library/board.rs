//! Memory shared with the supervisor, where each instance shows what it is doing. It stays
//! readable when the worker has died, and costs two stores a call.

use std::fs::File;
use std::io;
use std::sync::atomic::Ordering::{AcqRel, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

use harness::runner::Playing;
use serde::{Deserialize, Serialize};

/// The most instances that can live at once.
pub const SLOTS: usize = 8192;

/// Tells one call into a library from all others, in every worker alike.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Call {
    pub row: u64,
    pub episode: u64,
    /// The slot's clock during the call, counted from the start of the episode.
    pub clock: u64,
}

/// One instance's place on the board. Only its owner writes it while the worker lives.
#[repr(C, align(128))]
pub struct Slot {
    /// Counts entries into the plugin and returns from it, so it is odd during a call.
    pub clock: AtomicU64,
    clock_at_start: AtomicU64,
    row: AtomicU64,
    episode: AtomicU64,
    library: AtomicUsize,
    thread: AtomicUsize,
    in_episode: AtomicBool,
    taken: AtomicBool,
    guilty: AtomicBool,
}

/// What a slot showed.
#[derive(Clone, Copy)]
pub struct Activity {
    pub slot: usize,
    pub library: usize,
    pub in_episode: bool,
    pub clock: u64,
    pub call: Call,
    /// Whether its thread was the one that crashed or exited.
    pub guilty: bool,
}

#[repr(C)]
pub struct Board {
    used: AtomicUsize,
    slots: [Slot; SLOTS],
}

impl Board {
    /// Maps `file` for the rest of the process's life.
    pub fn map(file: &File) -> io::Result<&'static Self> {
        file.set_len(size_of::<Self>() as u64)?;
        let memory = Box::leak(Box::new(memmap2::MmapRaw::map_raw(file)?));
        // SAFETY: the mapping is page-aligned, large enough and never unmapped. It starts as
        // zeros, and both processes touch it only through these atomics.
        Ok(unsafe { &*memory.as_ptr().cast::<Self>() })
    }

    fn used(&self) -> &[Slot] {
        &self.slots[..self.used.load(Relaxed).min(SLOTS)]
    }

    /// A free slot for an instance of the `library`th plugin, which this thread will make.
    pub fn take(&self, library: usize) -> Option<&Slot> {
        let index = self.slots.iter().position(|slot| !slot.taken.swap(true, AcqRel))?;
        self.used.fetch_max(index + 1, Relaxed);
        self.slots[index].library.store(library, Relaxed);
        self.slots[index].begin(None);
        Some(&self.slots[index])
    }

    /// Marks the slots of the calling thread. Safe in a signal handler.
    pub fn accuse_this_thread(&self) {
        let own = self.used().iter().filter(|slot| slot.thread.load(Relaxed) == this_thread());
        own.for_each(|slot| slot.guilty.store(true, Relaxed));
    }

    /// What each living instance is doing.
    pub fn activities(&self) -> Vec<Activity> {
        let taken = self.used().iter().enumerate().filter(|(_, slot)| slot.taken.load(Relaxed));
        taken.map(|(index, slot)| slot.activity(index)).collect()
    }

    /// Those that are in a call.
    pub fn calls(&self) -> Vec<Activity> {
        self.activities().into_iter().filter(|activity| activity.clock % 2 == 1).collect()
    }

    /// Frees every slot, between one worker and the next.
    pub fn wipe(&self) {
        for slot in self.used() {
            slot.clock.store(0, Relaxed);
            slot.guilty.store(false, Relaxed);
            slot.free();
        }
    }
}

impl Slot {
    /// Says which episode the next calls are for, if any, and that this thread will make them.
    pub fn begin(&self, playing: Option<Playing>) {
        self.thread.store(this_thread(), Relaxed);
        self.in_episode.store(playing.is_some(), Relaxed);
        if let Some(Playing { row, episode }) = playing {
            self.clock_at_start.store(self.clock.load(Relaxed), Relaxed);
            self.row.store(row, Relaxed);
            self.episode.store(episode, Relaxed);
        }
    }

    /// Makes a call into the plugin, in view of the supervisor.
    #[inline]
    pub fn watch<T>(&self, call: impl FnOnce() -> T) -> T {
        let clock = self.clock.load(Relaxed);
        self.clock.store(clock + 1, Relaxed);
        let returned = call();
        self.clock.store(clock + 2, Relaxed);
        returned
    }

    pub fn free(&self) {
        self.taken.store(false, Release);
    }

    fn activity(&self, slot: usize) -> Activity {
        let clock = self.clock.load(Relaxed);
        Activity {
            slot,
            library: self.library.load(Relaxed),
            in_episode: self.in_episode.load(Relaxed),
            clock,
            call: Call {
                row: self.row.load(Relaxed),
                episode: self.episode.load(Relaxed),
                clock: clock.wrapping_sub(self.clock_at_start.load(Relaxed)),
            },
            guilty: self.guilty.load(Relaxed),
        }
    }
}

fn this_thread() -> usize {
    thread_local!(static MARK: u8 = const { 0 });
    MARK.with(|mark| std::ptr::from_ref(mark).addr())
}
