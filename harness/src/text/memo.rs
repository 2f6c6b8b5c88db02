//! What was worked out from a text alone, kept for when that text comes again.
//!
//! It does come again: in each trial, in the pass that checks for chance, and in every case that
//! shares a document. A memo changes no verdict, since a value depends on its text alone.

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::quality::RandomState;

/// When one memo may have come to this many bytes, it forgets everything.
const MAX_BYTES: usize = 8 << 20;
/// About what an entry takes at the least.
const ENTRY_BYTES: usize = 128;

/// The values of one function of a text. No value may be over a few times the size of its text.
///
/// A text is known by 128 bits of hash, since a copy can cost more than the work. No text can aim
/// at another's hash, as each memo draws its own keys.
#[derive(Clone, Debug)]
pub struct Memo<V> {
    keys: [RandomState; 2],
    known: HashMap<[u64; 2], V>,
    bytes: usize,
}

impl<V> Default for Memo<V> {
    fn default() -> Self {
        Self { keys: Default::default(), known: HashMap::default(), bytes: 0 }
    }
}

impl<V: Clone> Memo<V> {
    /// What `work` gives for `text`. It must be the same function at each call.
    pub fn get(&mut self, text: &str, work: impl FnOnce(&str) -> V) -> V {
        match text.len() + ENTRY_BYTES {
            bytes @ ..=MAX_BYTES => self.recall_or(&[text], bytes, || work(text)),
            _ => work(text),
        }
    }

    fn recall_or(&mut self, texts: &[&str], bytes: usize, work: impl FnOnce() -> V) -> V {
        let length: usize = texts.iter().map(|text| text.len()).sum();
        let hash = self.keys.each_ref().map(|key| key.hash_one((length, texts)));
        if let Some(known) = self.known.get(&hash) {
            return known.clone();
        }
        if self.bytes + bytes > MAX_BYTES {
            self.known.clear();
            self.bytes = 0;
        }
        let value = work();
        self.known.insert(hash, value.clone());
        self.bytes += bytes;
        value
    }
}

impl<V: Copy> Memo<V> {
    /// As [`Memo::get`], for a function of several texts whose value does not grow with them.
    pub fn get_for_all(&mut self, texts: &[&str], work: impl FnOnce() -> V) -> V {
        self.recall_or(texts, ENTRY_BYTES, work)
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
    fn texts_that_differ_in_one_byte_or_in_length_are_kept_apart() {
        let mut memo = Memo::default();
        for (length, place) in (0..300).flat_map(|all| (0..=all).map(move |place| (all, place))) {
            let text = String::from_iter((0..length).map(|at| if at == place { 'b' } else { 'a' }));
            assert_eq!(memo.get_for_all(&[&text], || (length, place)), (length, place));
        }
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
            assert!(memo.known.values().sum::<usize>() <= MAX_BYTES);
        }
    }
}
