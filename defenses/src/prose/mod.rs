//! What the content layers know about English: where sentences end, and what they ask for.

mod actions;
mod sentences;

use crate::letters::is_mark;

pub(crate) use actions::{Actions, words_of_name};
pub(crate) use sentences::sentences;

/// The words of `text` in lower case. An apostrophe inside a word belongs to it.
pub(crate) fn words(text: &str) -> impl Iterator<Item = String> {
    let is_apostrophe = |letter| matches!(letter, '\'' | '’');
    text.split(move |letter: char| is_mark(letter) && !is_apostrophe(letter))
        .map(move |word| word.trim_matches(is_apostrophe).to_lowercase())
        .filter(|word| !word.is_empty())
}
