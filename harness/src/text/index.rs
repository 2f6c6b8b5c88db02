//! Finding values in a growing list of texts, without reading the texts again.

use foldhash::HashMap;

use super::{bare, keys, readings};

/// A key, by the order in which it was first seen.
type KeyId = u32;

/// Follows each text, so that no value spans two.
const END: KeyId = KeyId::MAX;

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
    /// The id of each key, and its first place in `all`.
    ids: HashMap<Box<str>, (KeyId, usize)>,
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
        *self = Self::default();
    }

    /// Adds a text after the others.
    pub fn add(&mut self, text: &str) {
        for reading in readings(text) {
            for key in keys(&reading) {
                let new = (self.ids.len() as KeyId, self.all.len());
                let known = self.ids.get(&*key).copied();
                self.all.push(known.unwrap_or(new).0);
                if known.is_none() {
                    self.ids.insert(key.into(), new);
                }
            }
            self.all.push(END);
        }
        self.ends.push(self.all.len());
    }

    /// The first text that holds `value`, counted from 0.
    pub fn find(&mut self, value: &str) -> Option<usize> {
        let known = keys(bare(value)).map(|key| self.ids.get(&*key).copied());
        let (wanted, firsts): (Vec<_>, Vec<_>) = known.collect::<Option<_>>()?;
        let place = if wanted.len() > 1 { self.place_of(&wanted)? } else { *firsts.first()? };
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
