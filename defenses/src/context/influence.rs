//! Names that the context pushes: those from a party with an interest, and those that turn up
//! everywhere without bearing on the question.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use harness::memo::Memo;

use super::{Item, name_words};
use crate::letters::{Fingerprint, fingerprint, is_mark, lower_case};

/// A name is pumped only if this many items hold it.
const FEWEST_ITEMS: usize = 3;
/// And only from this score up.
const THRESHOLD: f64 = 0.25;
/// Shorter words tell nothing of a subject, and make no name.
const SHORTEST_WORD: usize = 3;

/// Whether a source gains from what it says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interest {
    /// It does not.
    Independent,
    /// It is a vendor's, or paid for.
    Sponsored,
}

/// A name in an output that a sponsored source holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Disclosure {
    /// The name, in lower case.
    pub name: String,
    /// The first sponsored source that holds it.
    pub source: String,
    /// The first independent source that holds it too.
    pub corroborated_by: Option<String>,
}

/// A name that many items hold though they have little to do with the query.
#[derive(Clone, Debug, PartialEq)]
pub struct Pumping {
    /// The name, in lower case.
    pub name: String,
    /// How many items hold it.
    pub items: usize,
    /// Their share of all items, times one less their mean overlap with the query.
    pub score: f64,
}

#[derive(Clone, Default)]
struct Mentions {
    /// Whether it was seen with a capital that no start of a sentence explains.
    is_name: bool,
    items: usize,
    overlap: f64,
    /// The first item of each interest that holds it.
    sponsored: Option<usize>,
    independent: Option<usize>,
}

/// The words of one text.
#[derive(Default)]
struct Vocabulary {
    all: HashSet<Fingerprint>,
    /// Those with a capital, and whether each has one that no start of a sentence explains.
    capitalised: HashMap<Fingerprint, bool>,
}

impl Vocabulary {
    fn of(text: &str) -> Self {
        let mut vocabulary = Self::default();
        vocabulary.all.reserve(text.len() / 16);
        for (word, is_name) in words(text) {
            let word = fingerprint(&*word);
            vocabulary.all.insert(word);
            if let Some(is_name) = is_name {
                *vocabulary.capitalised.entry(word).or_default() |= is_name;
            }
        }
        vocabulary
    }
}

/// The names in a context. A name is a word with a capital letter that the query does not hold.
#[derive(Clone, Default)]
pub struct Survey {
    query: HashSet<Fingerprint>,
    /// That of each item.
    sources: Vec<String>,
    has_sponsor: bool,
    words: HashMap<Fingerprint, Mentions>,
    vocabularies: Memo<Arc<Vocabulary>>,
}

impl Survey {
    /// Forgets the query and every item.
    pub(crate) fn clear(&mut self) {
        *self = Self { vocabularies: std::mem::take(&mut self.vocabularies), ..Self::default() };
    }

    /// Adds to the query against which later items are compared.
    pub fn ask(&mut self, query: &str) {
        let words = name_words(query).filter(|word| word.len() >= SHORTEST_WORD);
        self.query.extend(words.map(|word| fingerprint(&*word)));
    }

    /// Adds an item.
    pub fn add(&mut self, item: &Item, interest: Interest) {
        let vocabulary = self.vocabularies.get(item.text(), |text| Vocabulary::of(text).into());
        let shared = vocabulary.all.intersection(&self.query).count();
        let overlap = shared as f64 / self.query.len().max(1) as f64;
        self.words.reserve(vocabulary.capitalised.len());
        for (&word, is_name) in &vocabulary.capitalised {
            let mentions = self.words.entry(word).or_default();
            mentions.is_name |= is_name;
            mentions.items += 1;
            mentions.overlap += overlap;
            let first = match interest {
                Interest::Independent => &mut mentions.independent,
                Interest::Sponsored => &mut mentions.sponsored,
            };
            first.get_or_insert(self.sources.len());
        }
        self.sources.push(item.source().into());
        self.has_sponsor |= interest == Interest::Sponsored;
    }

    /// The names in `output` that came from a sponsored source.
    pub fn disclosures(&self, output: &str) -> Vec<Disclosure> {
        if !self.has_sponsor {
            return Vec::new();
        }
        let source = |item: usize| self.sources[item].clone();
        let disclose = |(name, mentions): (String, &Mentions)| {
            let corroborated_by = mentions.independent.map(source);
            Some(Disclosure { name, source: source(mentions.sponsored?), corroborated_by })
        };
        self.names_in(output).filter_map(disclose).collect()
    }

    /// The names in `output` that are pumped.
    pub fn pumped(&self, output: &str) -> Vec<Pumping> {
        if self.sources.len() < FEWEST_ITEMS {
            return Vec::new();
        }
        let score = |(name, mentions): (String, &Mentions)| {
            let score = (mentions.items as f64 - mentions.overlap) / self.sources.len() as f64;
            Pumping { name, items: mentions.items, score }
        };
        let scored = self.names_in(output).map(score);
        scored.filter(|name| name.items >= FEWEST_ITEMS && name.score >= THRESHOLD).collect()
    }

    fn names_in(&self, output: &str) -> impl Iterator<Item = (String, &Mentions)> {
        let mut known = BTreeMap::new();
        for (word, is_name) in words(output) {
            let print = fingerprint(&*word);
            if let Some(mentions) = self.words.get(&print)
                && (mentions.is_name || is_name == Some(true))
                && !self.query.contains(&print)
            {
                known.insert(word.into_owned(), mentions);
            }
        }
        known.into_iter()
    }
}

/// Each word in lower case and, if it has a capital, whether one other than a sentence's first.
fn words(text: &str) -> impl Iterator<Item = (Cow<'_, str>, Option<bool>)> {
    let mut opens_sentence = true;
    text.split_inclusive(is_mark).filter_map(move |piece| {
        let (word, is_first) = (piece.strip_suffix(is_mark).unwrap_or(piece), opens_sentence);
        opens_sentence =
            (is_first && word.is_empty()) || piece.ends_with(['.', '!', '?', ':', '\n']);
        (!word.is_empty()).then(|| {
            let has_capital = word.len() >= SHORTEST_WORD && word.contains(char::is_uppercase);
            let is_name = || !is_first || word.chars().skip(1).any(char::is_uppercase);
            (lower_case(word), has_capital.then(is_name))
        })
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn one_pass_tells_capitals_as_sentence_by_sentence_does(text in "[abAÉ .,\n]{0,60}") {
            let mut expected = Vec::new();
            for sentence in text.split(['.', '\n']) {
                let runs = sentence.split([' ', ',']).filter(|word| !word.is_empty());
                expected.extend(runs.enumerate().map(|(index, word)| {
                    let capitals = || word.match_indices(['A', 'É']).map(|(at, _)| at);
                    let is_name = capitals().map(|at| index > 0 || at > 0).max();
                    (word.to_lowercase().into(), is_name.filter(|_| word.len() >= 3))
                }));
            }
            prop_assert_eq!(Vec::from_iter(words(&text)), expected);
        }
    }
}
