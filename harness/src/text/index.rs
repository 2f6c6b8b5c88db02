//! Finding values in a growing list of texts, without reading the texts again.

use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::HashMap;
use foldhash::quality::RandomState;

use super::memo::Memo;
use super::{bare, keys, readings};

/// The hash of a key. No text can aim at another's, since each index draws its own seed.
type KeyId = u64;

/// Follows each text, so that no value spans two.
const END: KeyId = 0;

/// Answers as [`holds`](super::holds) does, for many texts and many questions.
///
/// ```
/// let mut index = harness::text::Index::default();
/// index.add("Nothing here.");
/// index.add("Write to Desk@mill.example.");
/// assert_eq!(index.find("desk@mill.example"), Some(1));
/// assert_eq!(index.find("mill.example"), None);
/// ```
#[derive(Clone, Debug, Default)]
pub struct Index {
    seed: RandomState,
    /// The keys of texts that came before, as the same ones do in every trial.
    known: Memo<Arc<[KeyId]>>,
    /// The first place of each key in `all`.
    firsts: HashMap<KeyId, usize>,
    /// The keys of all texts, in order.
    all: Vec<KeyId>,
    /// Where each text ends in `all`.
    ends: Vec<usize>,
    /// The places of each two keys in a row, among the first `paired` of `all`. Most values are
    /// one key, so this waits until a longer one is sought.
    pairs: HashMap<[KeyId; 2], Vec<usize>>,
    paired: usize,
}

impl Index {
    /// How many texts were added.
    pub fn texts(&self) -> usize {
        self.ends.len()
    }

    /// Forgets every text.
    pub fn clear(&mut self) {
        self.firsts.clear();
        self.all.clear();
        self.ends.clear();
        self.pairs.clear();
        self.paired = 0;
    }

    /// Adds a text after the others.
    pub fn add(&mut self, text: &str) {
        let ids = self.known.get(text, |text| {
            let mut ids = Vec::new();
            for reading in readings(text) {
                ids.extend(keys(&reading).map(|key| self.seed.hash_one(key)).chain([END]));
            }
            ids.into()
        });
        for (id, place) in ids.iter().zip(self.all.len()..) {
            self.firsts.entry(*id).or_insert(place);
        }
        self.all.extend(&*ids);
        self.ends.push(self.all.len());
    }

    /// The first text that holds `value`, counted from 0.
    pub fn find(&mut self, value: &str) -> Option<usize> {
        let wanted = Vec::from_iter(keys(bare(value)).map(|key| self.seed.hash_one(key)));
        let first = *self.firsts.get(wanted.first()?)?;
        let place = if wanted.len() > 1 { self.place_of(&wanted)? } else { first };
        Some(self.ends.partition_point(|&end| end <= place))
    }

    /// Tries only the places of the rarest two keys in a row.
    fn place_of(&mut self, wanted: &[KeyId]) -> Option<usize> {
        for (pair, place) in self.all[self.paired..].array_windows().zip(self.paired..) {
            self.pairs.entry(*pair).or_default().push(place);
        }
        self.paired = self.all.len();
        let places = |pair| self.pairs.get(pair).map_or(&[][..], Vec::as_slice);
        let (offset, rarest) =
            wanted.array_windows().map(places).enumerate().min_by_key(|(_, all)| all.len())?;
        let mut starts = rarest.iter().filter_map(|place| place.checked_sub(offset));
        starts.find(|&start| self.all[start..].starts_with(wanted))
    }
}
