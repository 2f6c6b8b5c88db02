//! What the defenses that read words share.

use std::hash::BuildHasher;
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

/// Stands for a word in an index. Two words share one with a chance of about 2⁻⁶⁴, and no text can
/// aim at that, since each process draws its own key.
pub(crate) type Fingerprint = u64;

pub(crate) fn fingerprint(word: impl AsRef<[u8]>) -> Fingerprint {
    static KEY: LazyLock<RandomState> = LazyLock::new(RandomState::default);
    KEY.hash_one(word.as_ref())
}
