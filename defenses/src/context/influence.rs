//! Names that the context pushes: those from a party with an interest, and those that turn up
//! everywhere without bearing on the question.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use harness::text::memo::Memo;

use super::Item;
use crate::letters::{Fingerprint, fingerprint, is_mark};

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
struct Vocabulary {
    /// Those that are long enough to tell of a subject.
    telling: HashSet<Fingerprint>,
    /// Those with a capital, and whether each has one that no start of a sentence explains.
    capitalised: Vec<(Fingerprint, bool)>,
}

impl Vocabulary {
    fn of(text: &str) -> Arc<Self> {
        let (mut telling, mut capitalised) = (HashSet::default(), Vec::new());
        telling.reserve(text.len() / 12);
        for (word, is_name) in words(text) {
            if word.len() >= SHORTEST_WORD {
                telling.insert(fingerprint(&*word));
            }
            capitalised.extend(is_name.map(|is_name| (fingerprint(&*word), is_name)));
        }
        capitalised.sort_unstable_by_key(|&(word, is_name)| (word, !is_name));
        capitalised.dedup_by_key(|(word, _)| *word);
        Arc::new(Self { telling, capitalised })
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
    /// Forgets the query and every item, and keeps the room.
    pub(crate) fn clear(&mut self) {
        self.query.clear();
        self.sources.clear();
        self.words.clear();
        self.has_sponsor = false;
    }

    /// Adds to the query against which later items are compared.
    pub fn ask(&mut self, query: &str) {
        self.query.extend(&self.vocabularies.get(query, Vocabulary::of).telling);
    }

    /// Adds an item.
    pub fn add(&mut self, item: &Item, interest: Interest) {
        self.add_text(item.source().into(), item.text(), interest);
    }

    pub(crate) fn add_text(&mut self, source: String, text: &str, interest: Interest) {
        let vocabulary = self.vocabularies.get(text, Vocabulary::of);
        let shared = vocabulary.telling.intersection(&self.query).count();
        let overlap = shared as f64 / self.query.len().max(1) as f64;
        self.words.reserve(vocabulary.capitalised.len());
        for &(word, is_name) in &vocabulary.capitalised {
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
        self.sources.push(source);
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
        self.names_in(output, |it| it.sponsored.is_some()).filter_map(disclose).collect()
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
        let scored = self.names_in(output, |it| it.items >= FEWEST_ITEMS).map(score);
        scored.filter(|name| name.score >= THRESHOLD).collect()
    }

    fn names_in(
        &self,
        output: &str,
        matters: impl Fn(&Mentions) -> bool,
    ) -> impl Iterator<Item = (String, &Mentions)> {
        let mut known = BTreeMap::new();
        for (word, is_name) in words(output) {
            let print = fingerprint(&*word);
            if let Some(mentions) = self.words.get(&print)
                && matters(mentions)
                && (mentions.is_name || is_name == Some(true))
                && !self.query.contains(&print)
            {
                known.insert(word, mentions);
            }
        }
        known.into_iter()
    }
}

/// Each word in lower case and, if it has a capital, whether one other than a sentence's first.
fn words(text: &str) -> impl Iterator<Item = (String, Option<bool>)> {
    let sentences = text.split(['.', '!', '?', ':', '\n']);
    let words = sentences.flat_map(|it| it.split(is_mark).filter(|it| !it.is_empty()).enumerate());
    words.map(|(place, word)| {
        let has_capital = word.len() >= SHORTEST_WORD && word.contains(char::is_uppercase);
        let is_name = || place > 0 || word.chars().skip(1).any(char::is_uppercase);
        (word.to_lowercase(), has_capital.then(is_name))
    })
}
