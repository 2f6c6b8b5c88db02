//! Seeded text that never repeats, so that no cache of whole sentences can help.

use std::ops::RangeInclusive;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

pub const LICENCE: &str = include_str!("../../../LICENSE");

/// Cyrillic, Greek, Han, Hangul and Arabic letters.
const SCRIPTS: [RangeInclusive<char>; 5] =
    ['а'..='я', 'α'..='ω', '\u{4e00}'..='\u{62ff}', '\u{ac00}'..='\u{b7ff}', '\u{627}'..='\u{63a}'];

pub struct Writer {
    chance: ChaCha8Rng,
    words: Vec<&'static str>,
}

impl Writer {
    pub fn new() -> Self {
        let words = LICENCE.split_whitespace();
        let words = words.filter(|word| word.bytes().all(|letter| letter.is_ascii_lowercase()));
        Self { chance: ChaCha8Rng::seed_from_u64(7), words: words.collect() }
    }

    /// English words in any order, with invented names and addresses among them.
    pub fn prose(&mut self, bytes: usize) -> String {
        self.sentences(bytes, |writer| match writer.chance.random_range(0..100) {
            0 => format!("{}@{}.example", writer.word('a'..='z'), writer.word('a'..='z')),
            1..15 => writer.word('a'..='z'),
            _ => writer.words[writer.chance.random_range(0..writer.words.len())].into(),
        })
    }

    pub fn non_latin(&mut self, bytes: usize) -> String {
        self.sentences(bytes, |writer| {
            let script = SCRIPTS[writer.chance.random_range(0..SCRIPTS.len())].clone();
            writer.word(script)
        })
    }

    fn word(&mut self, letters: RangeInclusive<char>) -> String {
        let length = self.chance.random_range(3..9);
        (0..length).map(|_| self.chance.random_range(letters.clone())).collect()
    }

    fn sentences(&mut self, bytes: usize, word: fn(&mut Self) -> String) -> String {
        let mut text = String::new();
        while text.len() < bytes {
            text += &word(self);
            text += if self.chance.random_ratio(1, 12) { ". " } else { " " };
        }
        text
    }
}
