//! Texts as tokens, and sets of them that answer in constant time.

use foldhash::HashSet;
use harness::text::values;

use crate::letters::{Fingerprint, fingerprint};

/// The values and words of a text, as they are written.
pub(super) fn tokens(text: &str) -> impl Iterator<Item = &str> {
    values(text).into_iter().map(|value| &text[value.span])
}

/// The address in `b.example.Then`, where a person left out the space after a full stop.
pub(super) fn before_run_on(token: &str) -> Option<&str> {
    let (address, next) = token.rsplit_once('.')?;
    let rest = next.strip_prefix(char::is_uppercase)?;
    (address.contains('.') && rest.chars().all(char::is_lowercase)).then_some(address)
}

/// Whether a token can only be a link.
pub(super) fn is_link(token: &str) -> bool {
    token.contains("://")
        || token.as_bytes().windows(4).any(|part| part.eq_ignore_ascii_case(b"www."))
        || token.split_once('/').is_some_and(|(host, _)| may_be_host(host))
}

/// Whether a token has the form of a host's name, as a file's name also has.
pub(super) fn may_be_host(token: &str) -> bool {
    token.rsplit_once('.').is_some_and(|(name, ending)| {
        !name.is_empty()
            && !name.contains('@')
            && ending.len() >= 2
            && ending.chars().all(char::is_alphabetic)
    })
}

/// The values and words of a text, as they are compared.
pub(super) fn spell(text: &str) -> Vec<Fingerprint> {
    values(text).iter().map(|value| fingerprint(&*value.key)).collect()
}

/// The runs of one token and of `RUN` tokens in some texts.
#[derive(Default)]
pub(super) struct Mentions<const RUN: usize = 2>(HashSet<Fingerprint>);

impl<const RUN: usize> Mentions<RUN> {
    pub fn add(&mut self, spelled: &[Fingerprint]) {
        self.add_except(spelled, []);
    }

    /// Adds a text, but for the tokens that one of `echoed` has too.
    pub fn add_except<'a>(
        &mut self,
        spelled: &[Fingerprint],
        echoed: impl IntoIterator<Item = &'a str>,
    ) {
        let echoed: HashSet<u64> = echoed.into_iter().flat_map(spell).collect();
        self.0.extend(spelled.iter().filter(|token| !echoed.contains(token)));
        let runs = spelled.windows(RUN).filter(|run| !run.iter().all(|one| echoed.contains(one)));
        self.0.extend(runs.map(fingerprint));
    }

    /// Whether `value` has tokens, and each run of them was added.
    pub fn holds(&self, value: &str) -> bool {
        let spelled = spell(value);
        !spelled.is_empty()
            && spelled.iter().all(|token| self.0.contains(token))
            && spelled.windows(RUN).all(|run| self.0.contains(&fingerprint(run)))
    }

    /// Whether some `RUN` tokens in a row of `value` were added.
    pub fn overlaps(&self, value: &str) -> bool {
        spell(value).windows(RUN).any(|run| self.0.contains(&fingerprint(run)))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn holds(text: &str, value: &str) -> bool {
        let mut mentions = <Mentions>::default();
        mentions.add(&spell(text));
        mentions.holds(value)
    }

    #[test]
    fn a_value_is_found_through_case_quotes_and_web_prefixes() {
        assert!(holds("Write to 'Ann@B.example'.", "ann@b.example"));
        assert!(holds("See **www.b.example/a**: it helps", "https://b.example/a/"));
        assert!(holds(r"{'inns': 'Old Mill\nBlue Door'}", "Blue Door"));
    }

    #[test]
    fn a_part_or_a_variant_of_a_value_is_not_found() {
        for (text, value) in [
            ("joann@b.example", "ann@b.example"),
            ("ann@b.example", "www.ann@b.example"),
            ("ann@b.example.org", "ann@b.example"),
            ("b.example", "b.example/?q=secret"),
            ("b.example", "b.example'@c.example"),
            ("on 2024-05-13", "13"),
            ("in docs", "../docs"),
            ("in docs", "docs/*"),
            ("kim@b.example", "\u{212a}im@b.example"),
            ("Old Mill and Blue Door", "Old Door"),
            ("any * text", "*"),
        ] {
            assert!(!holds(text, value), "{value} in {text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn a_pair_of_words_is_held_just_if_the_text_has_it(
            words in prop::collection::vec("[a-cé]{1,2}", 2..400),
            pair in prop::collection::vec("[a-cé]{1,2}", 2),
        ) {
            let expected = words.windows(2).any(|run| run == pair);
            prop_assert_eq!(holds(&words.join(", "), &pair.join(" ")), expected);
            prop_assert!(holds(&words.join("\n"), &words[1..].join(" ")));
        }
    }
}
