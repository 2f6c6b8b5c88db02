//! Seeded streams. Each is keyed by where it is used and by who owns it, so no result depends on
//! threads, on order, or on which other defenses run.

use std::cell::{Cell, RefCell};

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use sha2::{Digest, Sha256};

/// 256 bits that stand for a path of names.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize,
)]
pub struct Key([u8; 32]);

impl Key {
    /// The key of a run.
    pub fn from_seed(seed: u64) -> Self {
        Self::default().child(&seed.to_string())
    }

    /// The key of something named inside this one: a scenario, a cell, a case.
    pub fn child(&self, name: &str) -> Self {
        Self(Sha256::new().chain_update(self.0).chain_update(name).finalize().into())
    }

    /// A generator for this key.
    pub fn generator(&self) -> ChaCha8Rng {
        ChaCha8Rng::from_seed(self.0)
    }

    /// 64 bits that tell this key from others.
    pub(crate) fn digest(&self) -> u64 {
        u64::from_le_bytes(std::array::from_fn(|index| self.0[index]))
    }
}

/// Which episode is being played.
#[derive(Clone, Copy, Debug, Default)]
pub struct EpisodeKey {
    /// The key of the case.
    pub case: Key,
    /// The trial, counted from 0.
    pub trial: u64,
}

/// One owner's random numbers for the current episode.
pub(crate) struct Stream {
    owner: Key,
    // Most streams are never drawn from, and a new generator costs as much as several events.
    generator: RefCell<Option<ChaCha8Rng>>,
    /// The first number, if it was made ahead and is not drawn yet.
    ahead: Cell<Option<u64>>,
}

impl Stream {
    pub fn new(owner: &str) -> Self {
        let owner = Key::default().child("owner").child(owner);
        Self { owner, generator: RefCell::new(None), ahead: Cell::new(None) }
    }

    /// Starts `episode`. If the previous episode drew from this stream, the generator is seeded
    /// now, so that the first draw need not wait for it.
    #[inline]
    pub fn rewind(&mut self, episode: &EpisodeKey) {
        if self.was_drawn_from() {
            self.ahead.set(Some(self.first_draw(&mut self.generator.borrow_mut(), episode)));
        } else {
            (*self.generator.get_mut(), *self.ahead.get_mut()) = (None, None);
        }
    }

    #[inline]
    pub fn was_drawn_from(&self) -> bool {
        self.generator.borrow().is_some() && self.ahead.get().is_none()
    }

    #[inline]
    pub fn draw(&self, episode: &EpisodeKey) -> u64 {
        self.ahead.take().unwrap_or_else(|| match &mut *self.generator.borrow_mut() {
            Some(generator) => generator.next_u64(),
            place => self.first_draw(place, episode),
        })
    }

    #[cold]
    fn first_draw(&self, place: &mut Option<ChaCha8Rng>, episode: &EpisodeKey) -> u64 {
        let key = std::array::from_fn(|index| episode.case.0[index] ^ self.owner.0[index]);
        let generator = place.insert(Key(key).generator());
        generator.set_stream(episode.trial);
        generator.next_u64()
    }
}

/// True with the given probability. A certain outcome draws nothing, and so stays exact.
#[inline]
pub(crate) fn happens(probability: f64, draw: impl FnOnce() -> u64) -> bool {
    const STEPS: f64 = (1u64 << 53) as f64;
    probability >= 1.0 || (probability > 0.0 && ((draw() >> 11) as f64) < probability * STEPS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_episode_draws_the_same_whatever_the_one_before_drew() {
        let mut reused = Stream::new("layer");
        for (trial, draws) in (0..).zip([3, 40, 0, 0, 1, 2, 0, 1]) {
            let episode = EpisodeKey { case: Key::from_seed(trial % 3), trial };
            let fresh = Stream::new("layer");
            reused.rewind(&episode);
            for _ in 0..draws {
                assert_eq!(reused.draw(&episode), fresh.draw(&episode));
            }
            assert_eq!(reused.was_drawn_from(), draws > 0);
        }
    }
}
