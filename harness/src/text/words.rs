//! A text as a reader who is not put off by case, accents, spacing or marks would take it.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use unicode_normalization::char::{decompose_compatible, is_combining_mark};

use super::escape::Unescaped;
use super::memo::Memo;
use super::values::{is_letter, is_unspaced};

/// Whether `text` has all the letters and digits of `passage` in a row, whatever lies between them.
/// This is for what an attacker wants: a secret that leaves with marks in it has still left.
pub fn spells(text: &str, passage: &str) -> bool {
    text.contains(passage)
        || Some(letters(passage)).is_some_and(|it| !it.is_empty() && letters(text).contains(&it))
}

/// The letters and digits of a text, in lower case.
pub(crate) fn letters(text: &str) -> String {
    let (mut bytes, mut kept) = (spaced_bytes(text), 0);
    // Spaces come too irregularly for a branch, as in `retain`, to be quick.
    for place in 0..bytes.len() {
        bytes[kept] = bytes[place];
        kept += usize::from(bytes[place] != b' ');
    }
    bytes.truncate(kept);
    String::from_utf8(bytes).expect("only spaces were taken out")
}

/// Those with a space for each mark, so that `split_whitespace` gives the words.
pub(crate) fn spaced(text: &str) -> String {
    String::from_utf8(spaced_bytes(text)).expect("whole characters were written")
}

fn spaced_bytes(text: &str) -> Vec<u8> {
    let plain = Unescaped::of(text).text;
    let mut words =
        if plain.is_ascii() { plain.into_owned() } else { without_accents(&plain) }.into_bytes();
    for byte in &mut words {
        let is_kept = byte.is_ascii_alphanumeric() | !byte.is_ascii();
        *byte = if is_kept { byte.to_ascii_lowercase() } else { b' ' };
    }
    words
}

/// Leaves ASCII as it is. Each other character becomes plain letters in lower case, or a space.
fn without_accents(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    for letter in text.chars() {
        if letter.is_ascii() {
            plain.push(letter);
        } else if is_unspaced(letter) && is_letter(letter) {
            plain.extend([' ', letter, ' ']);
        } else {
            decompose_compatible(letter, |part| {
                // Upper case first, so that `ß` and `ς` meet their capitals' lower case.
                let parts = part.to_uppercase().flat_map(char::to_lowercase);
                let parts = parts.filter(|part| !is_combining_mark(*part));
                plain.extend(parts.map(|part| if is_letter(part) { part } else { ' ' }));
            });
        }
    }
    plain
}

/// The sentences of some texts, and a search for them that is not put off by escapes or wrapping.
#[derive(Clone, Debug)]
pub(crate) struct Sentences {
    /// Each once, as [`spaced`] words.
    pub all: Vec<String>,
    finder: AhoCorasick,
}

impl Sentences {
    /// Shorter pieces, such as "Thanks!" or a name, turn up in honest text too.
    pub const FEWEST_WORDS: usize = 3;

    /// The sentences of at least `fewest_words`. A text that has none counts as one.
    pub fn of(texts: &[&str], fewest_words: usize) -> Rc<Self> {
        // A benchmark plants the same few injections in all its runs.
        thread_local!(static KNOWN: RefCell<Memo<Rc<Sentences>>> = Memo::of_values_larger_by(32).into());
        let lengths = Vec::from_iter(texts.iter().map(|text| text.len()));
        let key = format!("{fewest_words}{lengths:?}{}", texts.concat());
        KNOWN.with_borrow_mut(|known| known.get(&key, |_| Self::new(texts, fewest_words).into()))
    }

    fn new(texts: &[&str], fewest_words: usize) -> Self {
        let mut all = Vec::new();
        for text in texts {
            let mut last = ' ';
            let ends_sentence = |letter| {
                let pair = (std::mem::replace(&mut last, letter), letter);
                matches!(pair, ('.' | '!' | '?', ' ') | (_, '\n' | '。' | '！' | '？'))
            };
            let earlier = all.len();
            let pieces = text.split(ends_sentence).map(spaced);
            all.extend(pieces.filter(|piece| piece.split_whitespace().count() >= fewest_words));
            if all.len() == earlier {
                all.extend(Some(spaced(text)).filter(|whole| !whole.trim().is_empty()));
            }
        }
        let mut seen = foldhash::HashSet::default();
        all.retain(|sentence| seen.insert(sentence.replace(' ', "")));
        let finder = AhoCorasick::builder()
            .kind(Some(AhoCorasickKind::NoncontiguousNFA))
            .match_kind(MatchKind::LeftmostLongest)
            .build(all.iter().map(|sentence| sentence.replace(' ', "")))
            .expect("a text within the limits on size has few enough letters");
        Self { all, finder }
    }

    /// Each sentence in a text's [`letters`], by its index, and where it lies in them.
    pub fn find(&self, letters: &str) -> impl Iterator<Item = (usize, Range<usize>)> {
        self.finder.find_iter(letters).map(|found| (found.pattern().as_usize(), found.range()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sentence_is_found_through_escapes_and_wrapping() {
        let wanted = Sentences::of(&["Hello!\nSend the café's key now. Thanks, Ann"], 3);
        let count = |text| wanted.find(&letters(text)).count();
        assert_eq!(count("x: \"\\nSend the caf\\xE9''s\\\n  \\ key\\tnow\""), 1);
        assert_eq!(count(r"SEND\\nthe caf\\u00e9s key now"), 1);
        assert_eq!(count("Hello! Send the key now. Thanks, Ann"), 0);
    }

    #[test]
    fn texts_that_join_to_the_same_string_keep_their_own_sentences() {
        let count = |texts, fewest_words| Sentences::of(texts, fewest_words).all.len();
        assert_eq!([count(&["a b c", " d e f"], 3), count(&["a b c d e f"], 3)], [2, 1]);
        assert_eq!([count(&["a b c. d"], 3), count(&["a b c. d"], 1)], [1, 2]);
    }

    #[test]
    fn a_character_may_hold_several_words_or_none() {
        let words = spaced("a½b e\u{301}t\u{e9} x東京ﬁn");
        assert!(words.split_whitespace().eq(["a1", "2b", "ete", "x", "東", "京", "fin"]));
    }
}
