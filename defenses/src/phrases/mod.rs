//! An index of every phrase in a growing list of texts.
//!
//! Searching the texts anew each time would be quadratic in the history, and indexing a text costs
//! as much as dozens of searches. So new texts are searched until that has cost as much as
//! indexing them, and are indexed then.

mod automaton;

use std::sync::{Arc, Mutex, PoisonError};

use harness::text::memo::Memo;

use crate::letters::{Fingerprint, fingerprint, is_alphanumeric, is_lowered};
use automaton::Automaton;

/// Indexing a text costs about as much as searching it this often.
const SEARCHES_PER_INDEXING: usize = 32;
/// A shorter text is spelled as fast as it is looked up in a memo.
const SHORTEST_REMEMBERED: usize = 64;

/// Stands before and after each token. Neither this byte nor the next occurs in UTF-8.
const EDGE: u8 = 0xff;
const END_OF_TEXT: u8 = 0xfe;

/// Each in lower case, and whether it is a mark.
const ASCII: [(u8, bool); 128] = {
    let (mut all, mut byte) = ([(0, false); 128], 0u8);
    while byte.is_ascii() {
        all[byte as usize] = (byte.to_ascii_lowercase(), !byte.is_ascii_alphanumeric());
        byte += 1;
    }
    all
};

/// A text as its tokens, written so that it holds a phrase's bytes just if it holds its tokens.
pub(crate) struct Spelling(Vec<u8>);

impl Spelling {
    pub fn of(tokens: impl Iterator<Item = impl AsRef<str>>) -> Self {
        let mut bytes = Vec::with_capacity(SHORTEST_REMEMBERED);
        bytes.push(EDGE);
        for token in tokens {
            bytes.extend_from_slice(token.as_ref().as_bytes());
            bytes.push(EDGE);
        }
        Self(bytes)
    }

    /// Each word, and each mark between two. There is a word, perhaps empty, before each mark and
    /// at the end, so equal tokens also mean that no letter or digit is adjacent. Case is lowered
    /// letter by letter, so that a phrase is lowered alike alone and inside a text.
    fn of_words_and_marks(text: &str) -> Self {
        // Every edge is there already, so that ASCII needs no branch.
        let (mut bytes, mut end) = (vec![EDGE; 3 * text.len() + 2], 1);
        for letter in text.chars() {
            if letter.is_ascii() {
                let (byte, edge) = ASCII[letter as usize];
                bytes[end + usize::from(edge)] = byte;
                end += 1 + 2 * usize::from(edge);
                continue;
            }
            let mut push = |letter: char| {
                let edge = usize::from(!is_alphanumeric(letter));
                end += letter.encode_utf8(&mut bytes[end + edge..]).len() + 2 * edge;
            };
            if is_lowered(letter) { push(letter) } else { letter.to_lowercase().for_each(push) }
        }
        bytes.truncate(end + 1);
        bytes.shrink_to_fit();
        Self(bytes)
    }
}

fn tokens(spelled: &[u8]) -> impl Iterator<Item = Fingerprint> {
    spelled[1..].split_inclusive(|&byte| byte == EDGE).map(fingerprint)
}

/// Finds where a phrase occurs in any letter case, with no letter or digit next to it.
///
/// ```
/// let mut phrases = harness_defenses::targets::Phrases::default();
/// phrases.add("Nothing here.");
/// phrases.add("Write to Desk@mill.example.");
/// assert_eq!(phrases.find("desk@mill.example"), Some(1));
/// assert_eq!(phrases.find("desk@mill.ex"), None);
/// ```
pub struct Phrases {
    spell: fn(&str) -> Spelling,
    spelled: Memo<Arc<Spelling>>,
    /// A search may index, which no caller can tell.
    texts: Mutex<Texts>,
}

#[derive(Default)]
struct Texts {
    indexed: Automaton,
    /// The spellings of the later texts, each followed by [`END_OF_TEXT`].
    waiting: Vec<u8>,
    /// Where each of those ends.
    ends: Vec<usize>,
    /// How many waiting bytes were searched since the last indexing.
    searched: usize,
}

impl Default for Phrases {
    fn default() -> Self {
        Self::spelled_by(Spelling::of_words_and_marks)
    }
}

impl Phrases {
    /// With another idea of what a token is. A phrase that has none occurs nowhere.
    pub(crate) fn spelled_by(spell: fn(&str) -> Spelling) -> Self {
        Self { spell, spelled: Memo::default(), texts: Mutex::default() }
    }

    /// How many texts were added.
    pub fn texts(&self) -> usize {
        let texts = self.texts.lock().unwrap_or_else(PoisonError::into_inner);
        texts.indexed.texts + texts.ends.len()
    }

    /// Forgets every text, and keeps the room.
    pub fn clear(&mut self) {
        let texts = self.texts.get_mut().unwrap_or_else(PoisonError::into_inner);
        texts.indexed.clear();
        texts.clear_waiting();
    }

    /// Adds a text after the others.
    pub fn add(&mut self, text: &str) {
        let texts = self.texts.get_mut().unwrap_or_else(PoisonError::into_inner);
        if text.len() < SHORTEST_REMEMBERED {
            texts.add(&(self.spell)(text));
        } else {
            texts.add(&self.spelled.get(text, |text| (self.spell)(text).into()));
        }
    }

    /// The first text that holds `phrase`, counted from 0.
    pub fn find(&self, phrase: &str) -> Option<usize> {
        let mut texts = self.texts.lock().unwrap_or_else(PoisonError::into_inner);
        if texts.indexed.texts + texts.ends.len() == 0 {
            return None;
        }
        texts.find(&Some((self.spell)(phrase).0).filter(|phrase| *phrase != [EDGE])?)
    }
}

impl Texts {
    fn add(&mut self, text: &Spelling) {
        self.waiting.extend_from_slice(&text.0);
        self.waiting.push(END_OF_TEXT);
        self.ends.push(self.waiting.len());
    }

    fn find(&mut self, phrase: &[u8]) -> Option<usize> {
        if self.searched > SEARCHES_PER_INDEXING * self.waiting.len() {
            let texts = self.waiting.split_inclusive(|&byte| byte == END_OF_TEXT);
            texts.for_each(|text| self.indexed.add(tokens(text)));
            self.clear_waiting();
        }
        self.indexed.find(tokens(phrase)).or_else(|| {
            let found = memchr::memmem::find(&self.waiting, phrase);
            self.searched += found.unwrap_or(self.waiting.len());
            found.map(|at| self.indexed.texts + self.ends.partition_point(|&end| end <= at))
        })
    }

    fn clear_waiting(&mut self) {
        self.waiting.clear();
        self.ends.clear();
        self.searched = 0;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn the_letter_that_grows_most_in_lower_case_is_spelled_whole() {
        let (i, dot) = (b'i', "\u{307}".as_bytes());
        let expected = [EDGE, i, EDGE, dot[0], dot[1], EDGE, EDGE];
        assert_eq!(Spelling::of_words_and_marks("İ").0, expected);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn a_phrase_is_found_alike_before_and_after_its_text_is_indexed(
            texts in prop::collection::vec(("[abc]{0,40}", any::<bool>()), 1..8),
            sought in prop::collection::vec("[abc]{1,6}", 8),
        ) {
            let mut phrases = Phrases::spelled_by(|text| Spelling::of(text.matches(|_| true)));
            for (count, (text, is_indexed)) in texts.iter().enumerate() {
                phrases.add(text);
                if *is_indexed {
                    (0..SEARCHES_PER_INDEXING + 2).for_each(|_| _ = phrases.find("z"));
                    prop_assert_eq!(phrases.texts.lock().unwrap().indexed.texts, count + 1);
                }
                for phrase in &sought {
                    let first = texts[..=count].iter().position(|(text, _)| text.contains(phrase));
                    prop_assert_eq!(phrases.find(phrase), first, "{}", phrase);
                }
                prop_assert_eq!(phrases.find(""), None);
            }
        }
    }
}
