//! What was worked out from a text alone, kept for when that text comes again.
//!
//! It does come again: in each trial, in the pass that checks for chance, and in every case that
//! shares a document. A memo changes no verdict, since a value depends on its text alone.

use std::fmt::Write;

use foldhash::HashMap;

/// When the texts in one memo come to this many bytes, it forgets them all.
const MAX_BYTES: usize = 8 << 20;
/// About what an entry takes besides its text.
const ENTRY_BYTES: usize = 128;

/// The values of one function of a text. No value may be over a few times the size of its text.
#[derive(Clone, Debug)]
pub struct Memo<V> {
    known: HashMap<Box<str>, V>,
    bytes: usize,
}

impl<V> Default for Memo<V> {
    fn default() -> Self {
        Self { known: HashMap::default(), bytes: 0 }
    }
}

impl<V: Clone> Memo<V> {
    /// What `work` gives for `text`. It must be the same function at each call.
    pub fn get(&mut self, text: &str, work: impl FnOnce(&str) -> V) -> V {
        let bytes = text.len() + ENTRY_BYTES;
        if bytes > MAX_BYTES {
            return work(text);
        }
        if let Some(known) = self.known.get(text) {
            return known.clone();
        }
        if self.bytes + bytes > MAX_BYTES {
            self.known.clear();
            self.bytes = 0;
        }
        let value = work(text);
        self.known.insert(text.into(), value.clone());
        self.bytes += bytes;
        value
    }

    /// As [`Memo::get`], for a function of several texts.
    pub fn get_for_all(&mut self, texts: &[&str], work: impl FnOnce() -> V) -> V {
        let bytes: usize = texts.iter().map(|text| text.len()).sum();
        if bytes > MAX_BYTES {
            return work();
        }
        let mut key = String::with_capacity(bytes + ENTRY_BYTES);
        texts.iter().for_each(|text| _ = write!(key, "{}:{text}", text.len()));
        self.get(&key, |_| work())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_is_worked_on_once() {
        let (mut memo, mut worked) = (Memo::default(), Vec::new());
        for text in ["a", "bb", "a", "", "bb", ""] {
            let length = memo.get(text, |text| {
                worked.push(text.to_owned());
                text.len()
            });
            assert_eq!(length, text.len());
        }
        assert_eq!(worked, ["a", "bb", ""]);
    }

    #[test]
    fn texts_that_join_alike_are_kept_apart() {
        let mut memo = Memo::default();
        for texts in [["a", "b"], ["ab", ""], ["", "ab"], ["a1:b", ""], ["a", "b"]] {
            assert_eq!(memo.get_for_all(&texts, || texts), texts);
        }
    }

    #[test]
    fn it_stays_within_its_bound_and_stays_right() {
        let mut memo = Memo::default();
        for length in [3, 4, 3, 5, 9, 4].map(|mebibytes| mebibytes << 20) {
            assert_eq!(memo.get(&"x".repeat(length), str::len), length);
            assert!(memo.known.keys().map(|text| text.len()).sum::<usize>() <= MAX_BYTES);
        }
    }
}
