//! The ways in which the gates and the audit cut a text into words.

use std::borrow::Cow;

use crate::letters::{is_alphanumeric, is_mark, lower_case};
use crate::phrases::{Phrases, Spelling};

/// What stands between spaces, quotes and brackets, in lower case, with no punctuation at its ends
/// and no URL scheme. An address stays whole, so `ana@a.example.org` is not `ana@a.example`.
fn plain_words(text: &str) -> impl Iterator<Item = Cow<'_, str>> {
    let words = text.split(|mark: char| {
        mark.is_whitespace()
            || matches!(mark, '"' | '<' | '>' | '(' | ')' | '[' | ']' | '{' | '}' | ',' | ';' | '`')
    });
    words.map(|word| word.trim_matches(is_mark)).filter(|word| !word.is_empty()).map(|word| {
        let word = lower_case(word);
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

/// Runs of letters and digits, in lower case: `send_email` is `send` and `email`.
pub(crate) fn name_words(text: &str) -> impl Iterator<Item = Cow<'_, str>> {
    text.split(is_mark).filter(|run| !run.is_empty()).map(lower_case)
}

/// Only the letters and digits, in lower case, so that marks between them hide nothing.
pub(super) fn letters(text: &str) -> String {
    text.chars().filter(|&mark| is_alphanumeric(mark)).flat_map(char::to_lowercase).collect()
}
