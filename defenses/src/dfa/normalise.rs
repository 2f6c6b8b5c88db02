//! The text that rules are matched against, and the way back from it to the original.

use std::ops::Range;

use harness::text::escape;

use super::fold::fold;

/// Plain ASCII is lowered this many bytes at a time, in loops that compile to vector code.
const BLOCK: usize = 16;

/// Decodes escapes, folds each character, and makes each run of spacing one space.
///
/// ```
/// assert_eq!(harness_defenses::dfa::normalise("Ｃafé&nbsp;\n Мenu"), "cafe menu");
/// ```
pub fn normalise(text: &str) -> String {
    let mut normal = Vec::new();
    normalise_into(text, &mut normal, |_, _| {});
    String::from_utf8(normal).expect("characters fold to whole characters")
}

/// Fills `normal`, and tells `resized` of each piece whose length changed: its place in `normal`,
/// then in `text`.
#[inline]
pub(super) fn normalise_into(
    text: &str,
    normal: &mut Vec<u8>,
    mut resized: impl FnMut(Range<usize>, Range<usize>),
) {
    normal.clear();
    normal.reserve(text.len() + BLOCK);
    let mut at = 0;
    while at < text.len() {
        if let Some(block) = text.as_bytes()[at..].first_chunk()
            && let Some((lowered, repeats)) = lower_plain(block, normal.last() == Some(&b' '))
        {
            let mut end = normal.len();
            normal.extend_from_slice(&lowered);
            if repeats != 0 {
                for (place, (byte, repeat)) in
                    lowered.into_iter().zip(repeats.to_le_bytes()).enumerate()
                {
                    normal[end] = byte;
                    if repeat != 0 {
                        resized(end..end, at + place..at + place + 1);
                    }
                    end += usize::from(repeat == 0);
                }
                normal.truncate(end);
            }
            at += BLOCK;
            continue;
        }
        let block_end = at + BLOCK;
        while at < block_end
            && let Some((letter, length)) = first_letter(&text[at..])
        {
            let start = normal.len();
            let folded = fold(letter);
            if folded.bytes() != b" " || normal.last() != Some(&b' ') {
                normal.extend_from_slice(&folded.padded);
                normal.truncate(start + usize::from(folded.length));
            }
            if normal.len() - start != length {
                resized(start..normal.len(), at..at + length);
            }
            at += length;
        }
    }
}

#[inline(always)]
fn first_letter(text: &str) -> Option<(char, usize)> {
    let letter = text.chars().next()?;
    let is_escape = letter.is_ascii() && escape::opens(letter as u8);
    is_escape.then(|| escape::decode(text)).flatten().or(Some((letter, letter.len_utf8())))
}

/// If each byte of the block folds to one byte: those, and a 1 for each space that follows another.
#[inline(always)]
fn lower_plain(block: &[u8; BLOCK], follows_space: bool) -> Option<([u8; BLOCK], u128)> {
    let (mut lowered, mut special, mut spaces) = ([0; BLOCK], [0; BLOCK], [0; BLOCK]);
    for (at, &byte) in block.iter().enumerate() {
        let is_space = (byte == b' ') | (byte == b'\n') | (byte == b'_');
        lowered[at] = if is_space { b' ' } else { byte.to_ascii_lowercase() };
        special[at] = u8::from(!(is_space | byte.is_ascii_graphic()) | escape::opens(byte));
        spaces[at] = u8::from(is_space);
    }
    let spaces = u128::from_le_bytes(spaces);
    let second_spaces = spaces & (spaces << 8 | u128::from(follows_space));
    (u128::from_le_bytes(special) == 0).then_some((lowered, second_spaces))
}

/// Maps places in a normalised text back to the original.
pub(super) struct Origins<'a> {
    text: &'a str,
    /// Between these pieces, the two texts run in step.
    resized: Vec<(Range<usize>, Range<usize>)>,
}

impl<'a> Origins<'a> {
    pub fn of(text: &'a str) -> Self {
        let mut resized = Vec::new();
        normalise_into(text, &mut Vec::new(), |normal, original| resized.push((normal, original)));
        Self { text, resized }
    }

    /// The whole characters and escapes that gave `span`.
    pub fn span(&self, span: Range<usize>) -> Range<usize> {
        let start = self.source(span.start).start;
        if span.is_empty() {
            let place = self.text.floor_char_boundary(start);
            return place..place;
        }
        let end = self.source(span.end - 1).end;
        self.text.floor_char_boundary(start)..self.text.ceil_char_boundary(end)
    }

    fn source(&self, byte: usize) -> Range<usize> {
        let passed = self.resized.partition_point(|(normal, _)| normal.start <= byte);
        let place = match self.resized[..passed].last() {
            Some((normal, original)) if byte < normal.end => return original.clone(),
            Some((normal, original)) => original.end + (byte - normal.end),
            None => byte,
        };
        place..place + 1
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn blocks_give_what_one_character_at_a_time_gives(text in "([aB _\n]{0,40}[é\t]?){0,4}") {
            let (mut expected, mut sources) = (Vec::new(), Vec::new());
            for (at, letter) in text.char_indices() {
                let folded = fold(letter).bytes();
                if folded != b" " || expected.last() != Some(&b' ') {
                    expected.extend(folded);
                    sources.push(at..at + letter.len_utf8());
                }
            }
            prop_assert_eq!(normalise(&text).into_bytes(), expected);
            let origins = Origins::of(&text);
            for (byte, source) in sources.into_iter().enumerate() {
                prop_assert_eq!(origins.span(byte..byte + 1), source);
            }
        }
    }
}
