//! Texts as tokens, and sets of them that answer in constant time.

use std::hash::BuildHasher;

use foldhash::HashSet;
use foldhash::quality::RandomState;

use crate::letters::{Fingerprint, fingerprint};

/// The words of a text, with each address, path or number kept in one piece. So `ann@b.example`
/// is no token of `joann@b.example.org`, nor `13` of `2024-05-13`.
pub(super) fn tokens(text: &str) -> impl Iterator<Item = &str> {
    let separates = |mark: char| {
        mark.is_whitespace()
            || matches!(mark, ',' | ';' | '"' | '\'' | '`' | '|' | '‘' | '’' | '“' | '”')
            || matches!(mark, '(' | ')' | '[' | ']' | '{' | '}' | '<' | '>')
    };
    // Tools often print a line break inside a value as an escape.
    let lines = text.split("\\n");
    lines.flat_map(move |line| line.split(separates)).map(trim).filter(|token| !token.is_empty())
}

/// Drops the punctuation of the sentence, and keeps that of a path: `../a` and `a/*` are not `a`.
fn trim(word: &str) -> &str {
    let word = word.trim_start_matches(['*', '_', '#', '@', ':', '$']);
    let bare = word.trim_end_matches(|mark: char| mark.is_ascii_punctuation());
    match &word[bare.len()..] {
        "/" | "/." => bare,
        tail if tail.starts_with('/') => word,
        _ => bare,
    }
}

/// A token without the parts of a web address that people and models add or drop freely.
fn without_web_prefix(token: &str) -> &str {
    ["https://", "http://", "www."].iter().fold(token, |token, prefix| {
        match token.split_at_checked(prefix.len()) {
            Some((start, rest)) if start.eq_ignore_ascii_case(prefix) => rest,
            _ => token,
        }
    })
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

/// The tokens of a text. Only ASCII is folded: to a mail server, a look-alike letter makes another
/// address.
pub(super) fn spell(text: &str) -> Vec<Fingerprint> {
    plain_tokens(&text.to_ascii_lowercase()).map(fingerprint).collect()
}

/// The parts of a text in lower case that [`spell`] gives the fingerprints of.
pub(super) fn plain_tokens(lowered: &str) -> impl Iterator<Item = &str> {
    tokens(lowered).map(without_web_prefix)
}

const MOST_LATEST: usize = 512;

/// The runs of one token and of `RUN` tokens in some texts, as hashes under a random key.
#[derive(Default)]
pub(super) struct Mentions<const RUN: usize = 2> {
    key: RandomState,
    hashes: HashSet<u64>,
    /// The latest few. Most sets never outgrow these, and are asked too seldom to repay a table.
    latest: Vec<u64>,
}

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
        self.latest.reserve(2 * spelled.len());
        self.latest.extend(spelled.iter().filter(|token| !echoed.contains(token)));
        let runs = spelled.windows(RUN).filter(|run| !run.iter().all(|one| echoed.contains(one)));
        self.latest.extend(runs.map(|run| self.key.hash_one(run)));
        if self.latest.len() > MOST_LATEST {
            self.hashes.extend(self.latest.drain(..));
        }
    }

    /// Whether `value` has tokens, and each run of them was added.
    pub fn holds(&self, value: &str) -> bool {
        let spelled = spell(value);
        !spelled.is_empty()
            && spelled.iter().all(|token| self.has(*token))
            && spelled.windows(RUN).all(|run| self.holds_run(run))
    }

    /// Whether some `RUN` tokens in a row of `value` were added.
    pub fn overlaps(&self, value: &str) -> bool {
        spell(value).windows(RUN).any(|run| self.holds_run(run))
    }

    fn holds_run(&self, run: &[Fingerprint]) -> bool {
        self.has(self.key.hash_one(run))
    }

    fn has(&self, hash: u64) -> bool {
        self.hashes.contains(&hash) || self.latest.contains(&hash)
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
