//! The ways in which the gates and the audit cut a text into words.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::sync::LazyLock;

use memchr::memmem::Finder;

use crate::letters::{is_alphanumeric, is_mark};
use crate::phrases::{Phrases, Spelling};
use crate::splitter::{Splitter, Word, Words};

/// What stands between spaces, quotes and brackets, in lower case, with no punctuation at its ends
/// and no URL scheme. An address stays whole, so `ana@a.example.org` is not `ana@a.example`.
fn plain_words(text: &str) -> impl Iterator<Item = Cow<'_, str>> {
    static SPLITTER: LazyLock<Splitter> = LazyLock::new(|| {
        Splitter::at(|mark| mark.is_whitespace() || "\"<>()[]{},;`".contains(mark))
    });
    let words = SPLITTER.words(text).map(|it| Word { text: it.text.trim_matches(is_mark), ..it });
    words.filter(|word| !word.text.is_empty()).map(|word| {
        let word = word.lowered();
        match word.strip_prefix("http://").or(word.strip_prefix("https://")) {
            Some(rest) => rest.to_owned().into(),
            None => word,
        }
    })
}

/// An index that finds the plain words of a passage, whole and in order.
pub(crate) fn plain_phrases() -> Phrases {
    Phrases::spelled_by(|text| Spelling::of(plain_words(text)))
}

/// False only if none of `texts` has the plain words of `passage`, which is told without cutting
/// them up.
pub(crate) fn may_mention<'a>(mut texts: impl Iterator<Item = &'a str>, passage: &str) -> bool {
    let word = LazyCell::new(|| plain_words(passage).next().unwrap_or_default());
    let finder = LazyCell::new(|| Finder::new(word.as_bytes()));
    texts
        .any(|text| !text.is_ascii() || finder.find(text.to_ascii_lowercase().as_bytes()).is_some())
}

/// Runs of letters and digits.
pub(super) fn runs(text: &str) -> Words<'_> {
    static SPLITTER: LazyLock<Splitter> = LazyLock::new(|| Splitter::at(is_mark));
    SPLITTER.words(text)
}

/// Those in lower case: `send_email` is `send` and `email`.
pub(crate) fn name_words(text: &str) -> impl Iterator<Item = Cow<'_, str>> {
    runs(text).map(|run| run.lowered())
}

/// Only the letters and digits, in lower case, so that marks between them hide nothing.
pub(super) fn letters(text: &str) -> String {
    text.chars().filter(|&mark| is_alphanumeric(mark)).flat_map(char::to_lowercase).collect()
}
