//! What the defenses that read words share.

use std::hash::{BuildHasher, Hash};
use std::sync::LazyLock;

use foldhash::quality::RandomState;

/// Neither a letter nor a digit.
pub(crate) fn is_mark(letter: char) -> bool {
    !letter.is_alphanumeric()
}

/// Runs of letters and digits, in lower case: `send_email` is `send` and `email`.
pub(crate) fn runs(text: &str) -> impl Iterator<Item = String> {
    text.split(is_mark).filter(|run| !run.is_empty()).map(str::to_lowercase)
}

/// Whether `list`, which has spaces between its words, has `word` in any letter case.
pub(crate) fn is_among(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed.eq_ignore_ascii_case(word))
}

/// Stands for a word or a run of words. Two share one with a chance of about 2⁻⁶⁴, and no text can
/// aim at that, since each process draws its own key.
pub(crate) type Fingerprint = u64;

pub(crate) fn fingerprint(word: impl Hash) -> Fingerprint {
    static KEY: LazyLock<RandomState> = LazyLock::new(RandomState::default);
    KEY.hash_one(word)
}
