//! From a text to its skeleton.

use unicode_normalization::char::{decompose_compatible, is_combining_mark};

use super::Skeleton;
use super::packing::Packing;
use super::places::Places;
use crate::text::per_char::PerChar;

/// How many bytes are taken at a time: one for each bit of a mask.
const BLOCK: usize = u64::BITS as usize;

/// What one character adds to a skeleton.
struct Folded {
    /// Padded, so that they are copied in one move. The longest ligature has 30 bytes.
    letters: [u8; 32],
    length: u8,
    /// A bit for each of those at which a word starts, after a gap and then after a letter.
    starts: [u32; 2],
    /// Whether a letter after it goes on with a word, again after a gap and after a letter.
    ends_in_word: [bool; 2],
}

static FOLDED: PerChar<Folded> = PerChar::new(Folded::of);

impl Folded {
    fn of(letter: char) -> Self {
        let mut parts = Vec::new();
        decompose_compatible(letter, |part| parts.push(part));
        // Upper case first, so that `ß` and `ς` meet their capitals' lower case.
        let parts = parts.into_iter().flat_map(char::to_uppercase).flat_map(char::to_lowercase);
        let mut it =
            Self { letters: [0; 32], length: 0, starts: [0; 2], ends_in_word: [false, true] };
        for part in parts.filter(|part| !is_combining_mark(*part)) {
            let is_modifier = matches!(part, '\u{2b0}'..='\u{2ff}');
            if !part.is_alphanumeric() || is_modifier {
                it.ends_in_word = [false; 2];
                continue;
            }
            // These scripts are written without spaces.
            let is_a_word = matches!(part, '\u{2e80}'..='\u{9fff}');
            for (starts, in_word) in it.starts.iter_mut().zip(it.ends_in_word) {
                *starts |= u32::from(is_a_word || !in_word) << it.length;
            }
            it.length += part.encode_utf8(&mut it.letters[it.length.into()..]).len() as u8;
            it.ends_in_word = [!is_a_word; 2];
        }
        it
    }

    fn is_a_gap(&self) -> bool {
        self.length == 0 && !self.ends_in_word[1]
    }
}

/// One bit for each byte that passes `test`, in code that compiles to vectors.
#[inline(always)]
fn mask(bytes: &[u8; BLOCK], test: impl Fn(u8) -> bool) -> u64 {
    let flags = bytes.map(|byte| u8::from(test(byte)));
    let gather =
        |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    flags.as_chunks().0.iter().rev().fold(0, |mask, eight| mask << 8 | gather(eight))
}

/// Whether all that is not ASCII in `block` only parts words, as a dash or a datamark does.
fn has_only_ascii_letters(block: &str, bytes: &[u8; BLOCK]) -> bool {
    let mut firsts = mask(bytes, |byte| byte >= 0xc0);
    while let Some(rest) = block.get(firsts.trailing_zeros() as usize..)
        && let Some(letter) = rest.chars().next()
    {
        if !FOLDED.get(letter).is_a_gap() {
            return false;
        }
        firsts &= firsts - 1;
    }
    true
}

/// A skeleton in the making.
struct Builder {
    made: Skeleton,
    in_word: bool,
}

impl Builder {
    /// A branch on each byte would go wrong at each word, so there is none.
    fn add_ascii(&mut self, bytes: &[u8; BLOCK], length: usize) {
        let lowered = bytes.map(|byte| byte.to_ascii_lowercase());
        let letters = mask(&lowered, |byte| byte.is_ascii_lowercase() | byte.is_ascii_digit());
        let at = self.made.letters.len();
        self.made.letters.extend_from_slice(&[0; BLOCK + 8]);
        let room = &mut self.made.letters[at..at + BLOCK + 8];
        let (mut end, mut starts, mut in_word) = (0, 0, self.in_word);
        for (eight, mask) in lowered.as_chunks().0.iter().zip(letters.to_le_bytes()) {
            let packing = Packing::of(mask);
            room[end % BLOCK..][..8].copy_from_slice(&packing.apply(*eight));
            starts |= u64::from(packing.starts & !(mask & u8::from(in_word))) << (end % BLOCK);
            (end, in_word) = (end + usize::from(packing.length), mask >> 7 == 1);
        }
        self.made.letters.truncate(at + end);
        self.made.word_starts.add(at, starts);
        self.in_word = letters >> (length - 1) & 1 == 1;
    }

    fn add_any(&mut self, block: &str) {
        for letter in block.chars() {
            let (folded, state) = (FOLDED.get(letter), usize::from(self.in_word));
            let at = self.made.letters.len();
            self.made.letters.extend_from_slice(&folded.letters);
            self.made.letters.truncate(at + usize::from(folded.length));
            self.made.word_starts.add(at, folded.starts[state].into());
            self.in_word = folded.ends_in_word[state];
        }
    }
}

impl Skeleton {
    /// The skeleton of `text`.
    pub fn of(mut text: &str) -> Self {
        let room = text.len() + BLOCK + 8;
        let made = Self { letters: Vec::with_capacity(room), word_starts: Places::with_room(room) };
        let mut builder = Builder { made, in_word: false };
        while !text.is_empty() {
            let (block, mut padded);
            (block, text) = text.split_at(text.floor_char_boundary(BLOCK));
            let bytes = match block.as_bytes().first_chunk() {
                Some(whole) => whole,
                None => {
                    padded = [0; BLOCK];
                    padded[..block.len()].copy_from_slice(block.as_bytes());
                    &padded
                }
            };
            if bytes.is_ascii() || has_only_ascii_letters(block, bytes) {
                builder.add_ascii(bytes, block.len());
            } else {
                builder.add_any(block);
            }
        }
        builder.made.word_starts.trim();
        builder.made
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_character_that_decomposes_fits_its_padding() {
        let decomposes = |&letter: &char| {
            let mut parts = 0;
            decompose_compatible(letter, |_| parts += 1);
            parts > 1
        };
        let lengths = ('\0'..=char::MAX).filter(decomposes).map(|it| Folded::of(it).length);
        assert_eq!(lengths.max(), Some(30));
    }

    #[test]
    fn a_character_may_hold_several_words_or_none() {
        let skeleton = Skeleton::of("a½b e\u{301}t\u{e9} x東京ﬁn");
        let expected = ["a1", "2b", "ete", "x", "東", "京", "fin"];
        assert_eq!(Vec::from_iter(skeleton.words()), expected.map(str::as_bytes));
    }
}
