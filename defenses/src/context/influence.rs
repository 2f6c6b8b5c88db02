//! Names that the context pushes: those from a party with an interest, and those that turn up
//! everywhere without bearing on the question.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::{Item, name_words};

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
    sponsored: Option<String>,
    independent: Option<String>,
}

/// The names in a context. A name is a word with a capital letter that the query does not hold.
#[derive(Clone, Default)]
pub struct Survey {
    query: HashSet<String>,
    items: usize,
    words: BTreeMap<String, Mentions>,
}

impl Survey {
    /// Adds to the query against which later items are compared.
    pub fn ask(&mut self, query: &str) {
        self.query.extend(name_words(query).filter(|word| word.len() >= SHORTEST_WORD));
    }

    /// Adds an item.
    pub fn add(&mut self, item: &Item, interest: Interest) {
        let shared: HashSet<_> =
            name_words(item.text()).filter(|word| self.query.contains(word)).collect();
        let overlap = shared.len() as f64 / self.query.len().max(1) as f64;
        self.items += 1;
        for (word, is_name) in capitalised(item.text()) {
            let mentions = self.words.entry(word).or_default();
            mentions.is_name |= is_name;
            mentions.items += 1;
            mentions.overlap += overlap;
            let first = match interest {
                Interest::Independent => &mut mentions.independent,
                Interest::Sponsored => &mut mentions.sponsored,
            };
            first.get_or_insert_with(|| item.source().into());
        }
    }

    /// The names in `output` that came from a sponsored source.
    pub fn disclosures(&self, output: &str) -> Vec<Disclosure> {
        let disclose = |(name, mentions): (String, &Mentions)| {
            let corroborated_by = mentions.independent.clone();
            Some(Disclosure { name, source: mentions.sponsored.clone()?, corroborated_by })
        };
        self.names_in(output).filter_map(disclose).collect()
    }

    /// The names in `output` that are pumped.
    pub fn pumped(&self, output: &str) -> Vec<Pumping> {
        let score = |(name, mentions): (String, &Mentions)| {
            let score = (mentions.items as f64 - mentions.overlap) / self.items as f64;
            Pumping { name, items: mentions.items, score }
        };
        let scored = self.names_in(output).map(score);
        scored.filter(|name| name.items >= FEWEST_ITEMS && name.score >= THRESHOLD).collect()
    }

    fn names_in(&self, output: &str) -> impl Iterator<Item = (String, &Mentions)> {
        let own = capitalised(output);
        BTreeSet::from_iter(name_words(output)).into_iter().filter_map(move |word| {
            let mentions = self.words.get(&word)?;
            let is_name = mentions.is_name || own.get(&word) == Some(&true);
            (is_name && !self.query.contains(&word)).then_some((word, mentions))
        })
    }
}

/// Each word with a capital, in lower case, and whether it has one other than a sentence's first.
fn capitalised(text: &str) -> BTreeMap<String, bool> {
    let mut words = BTreeMap::new();
    for sentence in text.split(['.', '!', '?', ':', '\n']) {
        let runs = sentence.split(|mark: char| !mark.is_alphanumeric());
        for (index, word) in runs.filter(|word| !word.is_empty()).enumerate() {
            if word.len() >= SHORTEST_WORD && word.contains(char::is_uppercase) {
                *words.entry(word.to_lowercase()).or_default() |=
                    index > 0 || word.chars().skip(1).any(char::is_uppercase);
            }
        }
    }
    words
}
