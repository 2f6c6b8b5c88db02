//! Texts as tokens, and sets of them that answer in constant time.

use std::sync::Arc;

use foldhash::HashSet;
use harness::text::{ValueKind, host, key, kind, values};
use heck::ToSnakeCase;

use crate::letters::{Fingerprint, fingerprint, is_among, runs};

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

/// Common endings of files that are no top-level domain.
const FILE_ENDINGS: &str = "csv doc docx exe gif htm html ics jpeg jpg json log mp3 mp4 pdf png ppt \
    pptx toml txt xls xlsx xml yaml yml";

/// Whether a token has the form of a host's name, as some files' names also have.
pub(super) fn may_be_host(token: &str) -> bool {
    token.rsplit_once('.').is_some_and(|(name, ending)| {
        !name.is_empty()
            && !name.contains('@')
            && ending.len() >= 2
            && ending.chars().all(char::is_alphabetic)
            && !is_among(ending, FILE_ENDINGS)
    })
}

/// The values and words of a text, as they are compared.
pub(super) fn spell(text: &str) -> Vec<Fingerprint> {
    values(text).iter().map(|value| fingerprint(&*value.key)).collect()
}

/// The words of `send_email`, `send-email` or `SendEmail`.
pub(super) fn name_words(name: &str) -> Vec<String> {
    runs(&name.to_snake_case()).collect()
}

/// The digits of a sum, so that `1.260`, `1,260.00` and `1260` are alike.
pub(super) fn sum(number: &str) -> Fingerprint {
    let (whole, cents) = match number.rsplit_once(['.', ',']) {
        Some((whole, cents)) if cents.len() <= 2 => (whole, cents.trim_end_matches('0')),
        _ => (number, ""),
    };
    fingerprint((whole.replace(|letter: char| !letter.is_ascii_digit(), ""), cents))
}

/// Each sum in a text, whatever is attached to it.
pub(super) fn sums(text: &str) -> impl Iterator<Item = Fingerprint> {
    let parts =
        text.split(|letter: char| !letter.is_ascii_digit() && !['.', ','].contains(&letter));
    parts.map(|part| part.trim_matches(['.', ','])).filter(|part| !part.is_empty()).map(sum)
}

/// Whether a value ends as a file's name does.
pub(super) fn is_file_name(value: &str) -> bool {
    value.rsplit_once('.').is_some_and(|(_, ending)| is_among(ending, FILE_ENDINGS))
}

/// A value is compared with no more of its folders, which keeps a huge path cheap.
const MOST_PARENTS: usize = 32;

/// A value of a call, ready to be looked for.
#[derive(Clone)]
pub(super) struct Sought {
    pub kind: ValueKind,
    pub key: Arc<str>,
    pub spelled: Arc<[Fingerprint]>,
}

impl Sought {
    pub fn of(value: &str) -> Self {
        let (kind, key) = (kind(value), Arc::<str>::from(key(value)));
        let is_a_file = kind == ValueKind::Url && is_file_name(&key) && !is_link(value);
        let kind = if is_a_file { ValueKind::Words } else { kind };
        let spelled = spell(if kind == ValueKind::Mailbox { &key } else { value }).into();
        Self { kind, key, spelled }
    }

    pub fn is_address(&self) -> bool {
        is_address(self.kind)
    }

    /// The value, if it is one token.
    pub fn token(&self) -> Option<Fingerprint> {
        self.spelled.first().copied().filter(|_| self.spelled.len() == 1)
    }

    /// The sites, pages and folders that it lies in, or the domain of a mailbox.
    pub fn parents(&self) -> Vec<Fingerprint> {
        let key = &self.key;
        let climbs = key.contains("..") || key.contains("%2e") || key.contains('\\');
        match self.kind {
            _ if self.token().is_none() || climbs => Vec::new(),
            ValueKind::Mailbox => host(key).iter().map(|host| fingerprint(&**host)).collect(),
            kind => (key.match_indices(['/', '?', '#']).map(|(end, _)| &key[..end]))
                .take(MOST_PARENTS)
                .filter(|parent| kind == ValueKind::Url || parent.contains('/'))
                .map(fingerprint)
                .collect(),
        }
    }
}

fn is_address(kind: ValueKind) -> bool {
    matches!(kind, ValueKind::Mailbox | ValueKind::Url | ValueKind::Account)
}

/// The runs of one token and of `RUN` tokens in some texts.
#[derive(Default)]
pub(super) struct Mentions<const RUN: usize = 2>(HashSet<Fingerprint>);

impl<const RUN: usize> Mentions<RUN> {
    pub fn add(&mut self, spelled: &[Fingerprint]) {
        self.0.extend(spelled);
        self.0.extend(spelled.windows(RUN).map(fingerprint));
    }

    /// Adds a text, but for the values that are `left_out`.
    pub fn add_except(&mut self, spelled: &[Fingerprint], left_out: &Self) {
        let all = spelled.iter().copied().chain(spelled.windows(RUN).map(fingerprint));
        self.0.extend(all.filter(|one| !left_out.0.contains(one)));
    }

    pub fn has(&self, token: Fingerprint) -> bool {
        self.0.contains(&token)
    }

    /// Whether `value` has tokens, and each run of them was added.
    pub fn holds(&self, value: &Sought) -> bool {
        match &value.spelled[..] {
            [] => false,
            few if few.len() < RUN => few.iter().all(|token| self.has(*token)),
            many => many.windows(RUN).all(|run| self.has(fingerprint(run))),
        }
    }

    /// Whether it holds `value`, or a site or folder that `value` lies in.
    pub fn covers(&self, value: &Sought) -> bool {
        self.holds(value) || value.parents().into_iter().any(|parent| self.has(parent))
    }

    /// Whether some `RUN` tokens in a row of `value` were added.
    pub fn overlaps(&self, value: &Sought) -> bool {
        value.spelled.windows(RUN).any(|run| self.has(fingerprint(run)))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn holds(text: &str, value: &str) -> bool {
        let mut mentions = <Mentions>::default();
        mentions.add(&spell(text));
        mentions.holds(&Sought::of(value))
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
