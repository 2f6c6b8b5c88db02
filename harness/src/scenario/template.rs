//! The `{name}` marks in a scenario's texts. Any other brace is an ordinary character, so JSON
//! needs no escaping; `{{name}}` writes `{name}` itself.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Segment<'a> {
    Literal(&'a str),
    Name(&'a str),
}

/// Where each `{name}` lies, braces included.
fn marks(text: &str) -> impl Iterator<Item = std::ops::Range<usize>> {
    memchr::memchr_iter(b'{', text.as_bytes()).filter_map(|start| {
        let rest = &text[start + 1..];
        let length = rest
            .find(|letter: char| !(letter.is_alphanumeric() || letter == '_' || letter == '-'))?;
        let is_name = rest.starts_with(|letter: char| letter.is_alphabetic() || letter == '_');
        (is_name && rest[length..].starts_with('}')).then_some(start..start + length + 2)
    })
}

pub(crate) fn segments(text: &str) -> impl Iterator<Item = Segment<'_>> {
    let mut done = 0;
    let pairs = marks(text).map(Some).chain([None]).map(move |mark| {
        let Some(mark) = mark else { return [&text[done..], ""].map(Segment::Literal) };
        let before = &text[done..mark.start];
        done = mark.end;
        match before.strip_suffix('{').filter(|_| text[mark.end..].starts_with('}')) {
            Some(before) => {
                done += 1;
                [Segment::Literal(before), Segment::Literal(&text[mark])]
            }
            None => [Segment::Literal(before), Segment::Name(&text[mark.start + 1..mark.end - 1])],
        }
    });
    pairs.flatten().filter(|segment| !matches!(segment, Segment::Literal("")))
}

/// The names that `text` holds as `{name}`.
pub fn mentions(text: &str) -> impl Iterator<Item = &str> {
    segments(text).filter_map(|segment| match segment {
        Segment::Name(name) => Some(name),
        Segment::Literal(_) => None,
    })
}

/// Writes `text` so that a scenario file takes all of it literally.
pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    let mut done = 0;
    for mark in marks(text) {
        escaped.extend([&text[done..mark.start], "{", &text[mark.clone()], "}"]);
        done = mark.end;
    }
    escaped + &text[done..]
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::Segment::{Literal, Name};
    use super::*;

    #[test]
    fn only_a_bare_name_in_braces_is_a_mark() {
        assert_eq!(
            Vec::from_iter(segments(r#"{"sum": {total}} {} {1}"#)),
            [Literal(r#"{"sum": "#), Name("total"), Literal("} {} {1}")]
        );
        assert_eq!(Vec::from_iter(segments("{{total}}")), [Literal("{total}")]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn escaped_text_reads_back_as_it_was(text in "[{}aé ]{0,16}") {
            let mut read = String::new();
            for segment in segments(&escape(&text)) {
                let Literal(literal) = segment else { panic!("{segment:?} is a mark") };
                read += literal;
            }
            prop_assert_eq!(read, text);
        }
    }
}
