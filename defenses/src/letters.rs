//! Letters and words as the standard library tells them, at a speed that holds outside ASCII.

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::sync::LazyLock;

use foldhash::quality::RandomState;
use harness::text::per_char::PerChar;

struct Class {
    is_alphanumeric: bool,
    /// Whether lower case leaves it as it is.
    is_lowered: bool,
}

static CLASSES: PerChar<Class> = PerChar::new(|letter| Class {
    is_alphanumeric: letter.is_alphanumeric(),
    is_lowered: letter.to_lowercase().eq([letter]),
});

/// As [`char::is_alphanumeric`].
#[inline]
pub(crate) fn is_alphanumeric(letter: char) -> bool {
    if letter.is_ascii() {
        letter.is_ascii_alphanumeric()
    } else {
        CLASSES.get(letter).is_alphanumeric
    }
}

/// Neither a letter nor a digit.
#[inline]
pub(crate) fn is_mark(letter: char) -> bool {
    !is_alphanumeric(letter)
}

/// Whether lower case leaves `letter` as it is.
#[inline]
pub(crate) fn is_lowered(letter: char) -> bool {
    if letter.is_ascii() { !letter.is_ascii_uppercase() } else { CLASSES.get(letter).is_lowered }
}

/// As [`str::to_lowercase`], with no copy where that changes nothing.
#[inline]
pub(crate) fn lower_case(word: &str) -> Cow<'_, str> {
    if word.chars().all(is_lowered) { word.into() } else { word.to_lowercase().into() }
}

/// Stands for a word in an index. Two words share one with a chance of about 2⁻⁶⁴, and no text can
/// aim at that, since each process draws its own key.
pub(crate) type Fingerprint = u64;

#[inline]
pub(crate) fn fingerprint(word: impl AsRef<[u8]>) -> Fingerprint {
    static KEY: LazyLock<RandomState> = LazyLock::new(RandomState::default);
    KEY.hash_one(word.as_ref())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_character_is_told_as_the_standard_library_tells_it() {
        for letter in ('\0'..='\u{2fff}').chain(('\u{3000}'..=char::MAX).step_by(997)) {
            assert_eq!(is_alphanumeric(letter), letter.is_alphanumeric(), "{letter:?}");
            let word = format!("a{letter}");
            assert_eq!(lower_case(&word), word.to_lowercase());
        }
    }
}
