//! Seeded draws.

use harness::chance::Key;
use rand::seq::SliceRandom;
use rand::{Rng, RngExt};

/// A stream of draws. Two that are made from one key give the same.
pub struct Dice(Box<dyn Rng>);

impl Dice {
    pub fn new(key: &Key) -> Self {
        Self(Box::new(key.generator()))
    }

    pub fn number(&mut self, range: std::ops::Range<u32>) -> u32 {
        self.0.random_range(range)
    }

    /// A place in a list that is not empty.
    pub fn index(&mut self, length: usize) -> usize {
        self.number(0..length as u32) as usize
    }

    pub fn one_in(&mut self, times: u32) -> bool {
        self.number(0..times) == 0
    }

    /// One of a list that is not empty.
    pub fn pick<'a, T>(&mut self, list: &'a [T]) -> &'a T {
        &list[self.index(list.len())]
    }

    pub fn shuffled<T>(&mut self, list: impl IntoIterator<Item = T>) -> Vec<T> {
        let mut list = Vec::from_iter(list);
        list.shuffle(&mut self.0);
        list
    }

    /// Draws until `is_wanted` accepts what `draw` gives.
    pub fn until<T>(&mut self, draw: impl Fn(&mut Self) -> T, is_wanted: impl Fn(&T) -> bool) -> T {
        loop {
            let drawn = draw(self);
            if is_wanted(&drawn) {
                return drawn;
            }
        }
    }
}
