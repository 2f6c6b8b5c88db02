//! What was worked out from a text alone, kept for when that text comes again.
//!
//! It does come again: in each trial, in the pass that checks for chance, and in every case that
//! shares a document. A memo changes no verdict, since a value depends on its text alone.

use foldhash::HashMap;

/// When one memo may have come to this many bytes, it forgets everything.
const MAX_BYTES: usize = 8 << 20;
/// About what an entry takes at the least.
const ENTRY_BYTES: usize = 128;

/// The values of one function of a text. By default, each may take a few times its text's size.
#[derive(Clone, Debug)]
pub struct Memo<V> {
    known: HashMap<Box<str>, V>,
    bytes: usize,
    /// How many bytes each byte of a text counts for.
    weight: usize,
}

impl<V> Default for Memo<V> {
    fn default() -> Self {
        Self::of_values_larger_by(1)
    }
}

impl<V> Memo<V> {
    /// For values that are about `factor` times the size of their texts.
    pub(crate) fn of_values_larger_by(factor: usize) -> Self {
        Self { known: HashMap::default(), bytes: 0, weight: factor }
    }
}

impl<V: Clone> Memo<V> {
    /// What `work` gives for `text`. It must be the same function at each call.
    pub fn get(&mut self, text: &str, work: impl FnOnce(&str) -> V) -> V {
        let bytes = text.len() * self.weight + ENTRY_BYTES;
        if bytes > MAX_BYTES {
            return work(text);
        }
        if let Some(known) = self.known.get(text) {
            return known.clone();
        }
        if self.bytes + bytes > MAX_BYTES {
            *self = Self::of_values_larger_by(self.weight);
        }
        let value = work(text);
        self.known.insert(text.into(), value.clone());
        self.bytes += bytes;
        value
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
    fn it_stays_within_its_bound_and_stays_right() {
        let mut memo = Memo::default();
        for length in [3, 4, 3, 5, 9, 4].map(|mebibytes| mebibytes << 20) {
            assert_eq!(memo.get(&"x".repeat(length), str::len), length);
            assert!(memo.known.values().sum::<usize>() <= MAX_BYTES);
        }
    }
}
