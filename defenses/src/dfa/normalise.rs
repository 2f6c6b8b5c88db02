//! The text that rules are matched against, and the way back from it to the original.

use std::ops::Range;

use harness::text::escape;

use super::fold::fold;

/// Decodes escapes, folds each character, and makes each run of spacing one space.
///
/// ```
/// assert_eq!(harness_defenses::dfa::normalise("Ｃafé&nbsp;\n Мenu"), "cafe menu");
/// ```
pub fn normalise(text: &str) -> String {
    String::from_utf8(normal_bytes(text, |_, _| {})).expect("characters fold to whole characters")
}

/// Tells `resized` of each piece whose length changed: its place in the result, then in `text`.
pub(super) fn normal_bytes(
    text: &str,
    mut resized: impl FnMut(Range<usize>, Range<usize>),
) -> Vec<u8> {
    let mut normal = Vec::with_capacity(text.len());
    let mut at = 0;
    while let Some(letter) = text[at..].chars().next() {
        let decoded = escape::opens(text.as_bytes()[at]).then(|| escape::decode(&text[at..]));
        let (letter, length) = decoded.flatten().unwrap_or((letter, letter.len_utf8()));
        let start = normal.len();
        match fold(letter).as_bytes() {
            b" " if normal.last() == Some(&b' ') => {}
            [byte] => normal.push(*byte),
            bytes => normal.extend(bytes),
        }
        if normal.len() - start != length {
            resized(start..normal.len(), at..at + length);
        }
        at += length;
    }
    normal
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
        normal_bytes(text, |normal, original| resized.push((normal, original)));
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
        fn each_byte_leads_back_to_the_character_that_gave_it(text in "([aB _\n]{0,40}[é\t]?){0,4}") {
            let (mut expected, mut sources) = (Vec::new(), Vec::new());
            for (at, letter) in text.char_indices() {
                let folded = fold(letter).as_bytes();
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
