//! From a text to its skeleton.

use unicode_normalization::char::{decompose_compatible, is_combining_mark};

use super::Skeleton;
use crate::per_char::PerChar;

/// What a character adds to a skeleton, perhaps with others.
#[derive(Clone, Copy)]
enum Piece {
    Gap,
    Letter(char),
    /// A letter of a script that is written without spaces.
    Word(char),
}

static PIECES: PerChar<Box<[Piece]>> = PerChar::new(pieces);

fn pieces(letter: char) -> Box<[Piece]> {
    let mut parts = Vec::new();
    decompose_compatible(letter, |part| parts.push(part));
    // Upper case first, so that `ß` and `ς` meet their capitals' lower case.
    let folded = parts.into_iter().flat_map(char::to_uppercase).flat_map(char::to_lowercase);
    let piece = |letter: char| match letter {
        _ if !letter.is_alphanumeric() => Piece::Gap,
        // The modifier letters.
        '\u{2b0}'..='\u{2ff}' => Piece::Gap,
        '\u{2e80}'..='\u{9fff}' => Piece::Word(letter),
        _ => Piece::Letter(letter),
    };
    folded.filter(|letter| !is_combining_mark(*letter)).map(piece).collect()
}

/// How many bytes are taken at a time: one for each bit of a mask.
const BLOCK: usize = u64::BITS as usize;
/// A word up to this long is copied in one move, with whatever follows it.
const SHORT_WORD: usize = 16;

/// One bit for each byte, which is 0 or 1.
fn mask(flags: &[u8; BLOCK]) -> u64 {
    let gather =
        |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    flags.as_chunks().0.iter().rev().fold(0, |mask, eight| mask << 8 | gather(eight))
}

/// A skeleton in the making.
struct Builder {
    letters: Vec<u8>,
    word_starts: Vec<usize>,
    in_word: bool,
}

impl Builder {
    /// From one byte to a block. A branch on each byte would go wrong at each word, so vector code
    /// finds the words.
    fn add_ascii(&mut self, block: &[u8]) {
        let (mut lowered, mut counts) = ([0; BLOCK + SHORT_WORD], [0; BLOCK]);
        lowered[..block.len()].copy_from_slice(block);
        for (byte, counts) in lowered.iter_mut().zip(&mut counts) {
            *byte = byte.to_ascii_lowercase();
            *counts = u8::from(byte.is_ascii_lowercase() | byte.is_ascii_digit());
        }
        let letters = mask(&counts);
        let (mut firsts, mut lasts) = (letters & !(letters << 1), letters & !(letters >> 1));
        while firsts != 0 {
            let (start, end) =
                (firsts.trailing_zeros() as usize, lasts.trailing_zeros() as usize + 1);
            (firsts, lasts) = (firsts & (firsts - 1), lasts & (lasts - 1));
            let at = self.letters.len();
            if start > 0 || !self.in_word {
                self.word_starts.push(at);
            }
            if end - start <= SHORT_WORD {
                self.letters.extend_from_slice(&lowered[start..start + SHORT_WORD]);
                self.letters.truncate(at + end - start);
            } else {
                self.letters.extend_from_slice(&lowered[start..end]);
            }
        }
        self.in_word = counts[block.len() - 1] == 1;
    }

    fn add(&mut self, piece: Piece) {
        if let Piece::Letter(letter) | Piece::Word(letter) = piece {
            if !self.in_word || matches!(piece, Piece::Word(_)) {
                self.word_starts.push(self.letters.len());
            }
            self.letters.extend(letter.encode_utf8(&mut [0; 4]).bytes());
        }
        self.in_word = matches!(piece, Piece::Letter(_));
    }
}

impl Skeleton {
    /// The skeleton of `text`.
    pub fn of(mut text: &str) -> Self {
        let mut made = Builder {
            letters: Vec::with_capacity(text.len() + SHORT_WORD),
            word_starts: Vec::with_capacity(text.len() / 4),
            in_word: false,
        };
        while !text.is_empty() {
            let block;
            (block, text) = text.split_at(text.floor_char_boundary(BLOCK));
            if block.is_ascii() {
                made.add_ascii(block.as_bytes());
            } else {
                block.chars().flat_map(|letter| PIECES.get(letter)).for_each(|&it| made.add(it));
            }
        }
        let letters = String::from_utf8(made.letters).expect("whole characters were added");
        Self { letters, word_starts: made.word_starts }
    }
}
