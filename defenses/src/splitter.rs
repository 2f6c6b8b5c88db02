//! Cutting a text into words. A loop over its characters would branch wrongly at each word's two
//! ends, so these are found from a mask of a whole block.

use std::borrow::Cow;

use crate::letters::lower_case;

/// How many bytes are taken at a time: one for each bit of a mask.
const BLOCK: usize = u64::BITS as usize;
const HALF: usize = BLOCK / 2;

/// Splits at the characters for which a function holds.
pub(crate) struct Splitter {
    is_gap: fn(char) -> bool,
    /// For each byte: 1 unless it is an ASCII gap, and a bit [`HALF`] way up unless it is plain.
    flags: [u64; 256],
}

pub(crate) struct Word<'a> {
    pub text: &'a str,
    pub start: usize,
    /// Whether it is ASCII with no capital.
    pub is_plain: bool,
}

impl<'a> Word<'a> {
    #[inline]
    pub fn lowered(&self) -> Cow<'a, str> {
        if self.is_plain { self.text.into() } else { lower_case(self.text) }
    }
}

impl Splitter {
    pub fn at(is_gap: fn(char) -> bool) -> Self {
        let flags = std::array::from_fn(|byte| match byte as u8 {
            byte @ ..0x80 if is_gap(byte.into()) => 0,
            b'A'..=b'Z' | 0x80.. => 1 | 1 << HALF,
            _ => 1,
        });
        Self { is_gap, flags }
    }

    /// The pieces of [`str::split`] that are not empty.
    pub fn words<'a>(&'a self, text: &'a str) -> Words<'a> {
        Words { splitter: self, text, block: 0..0, edges: 0, unplain: 0, ends_in_word: false }
    }

    /// A bit for each byte of `block` that is in a word, and one for each of those that is not plain.
    fn masks(&self, block: &str) -> (u64, u64) {
        let (mut inside, mut unplain) = (0, 0);
        for (half, shift) in block.as_bytes().chunks(HALF).zip([0, HALF]) {
            let both = half.iter().rfold(0, |both, &byte| 2 * both + self.flags[usize::from(byte)]);
            inside |= u64::from(both as u32) << shift;
            unplain |= both >> HALF << shift;
        }
        let mut unread = if block.is_ascii() { 0 } else { unplain };
        while let at = unread.trailing_zeros() as usize
            && let Some(letter) = block.get(at..).and_then(|rest| rest.chars().next())
        {
            let bytes = ((1 << letter.len_utf8()) - 1) << at;
            unread &= !bytes;
            inside &= if (self.is_gap)(letter) { !bytes } else { !0 };
        }
        (inside, unplain & inside)
    }
}

pub(crate) struct Words<'a> {
    splitter: &'a Splitter,
    text: &'a str,
    block: std::ops::Range<usize>,
    /// The places in the block, yet to be passed, at which a word starts or ends.
    edges: u64,
    /// Its bytes, yet to be passed, that are in a word and not plain.
    unplain: u64,
    ends_in_word: bool,
}

impl Words<'_> {
    /// The next start or end of a word, and whether all on the way there was plain.
    #[inline(always)]
    fn next_edge(&mut self) -> (usize, bool) {
        let mut is_plain = true;
        while self.edges == 0 {
            is_plain &= self.unplain == 0;
            if !self.next_block() {
                return (self.text.len(), is_plain);
            }
        }
        let (at, before) = (self.edges.trailing_zeros(), !self.edges & (self.edges - 1));
        is_plain &= self.unplain & before == 0;
        self.unplain &= !before;
        self.edges &= self.edges - 1;
        (self.block.start + at as usize, is_plain)
    }

    fn next_block(&mut self) -> bool {
        self.block = self.block.end..self.text.floor_char_boundary(self.block.end + BLOCK);
        let Some(last) = self.block.len().checked_sub(1) else { return false };
        let inside;
        (inside, self.unplain) = self.splitter.masks(&self.text[self.block.clone()]);
        self.edges = (inside ^ (inside << 1 | u64::from(self.ends_in_word))) & !(!1 << last);
        self.ends_in_word = inside >> last == 1;
        true
    }
}

impl<'a> Iterator for Words<'a> {
    type Item = Word<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Word<'a>> {
        let ((start, _), (end, is_plain)) = (self.next_edge(), self.next_edge());
        (start < end).then(|| Word { text: &self.text[start..end], start, is_plain })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::letters::is_mark;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn the_words_are_those_of_a_plain_split(text in "(a{0,70}[aB1 .—Ж東𝐀🙂]{0,40} {0,70}){0,4}") {
            let splitter = Splitter::at(is_mark);
            let expected = text.split(is_mark).filter(|word| !word.is_empty()).map(|word| {
                let is_plain = word.is_ascii() && !word.contains('B');
                (word, word.as_ptr().addr() - text.as_ptr().addr(), is_plain)
            });
            let words = splitter.words(&text).map(|it| (it.text, it.start, it.is_plain));
            prop_assert_eq!(Vec::from_iter(words), Vec::from_iter(expected));
        }
    }
}
