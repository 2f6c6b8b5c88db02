//! What a context held, whether it is still true to its sources, and what an output rests on.

use std::collections::{BTreeSet, HashMap};

use serde::Serialize;
use sha2::{Digest, Sha256};

use super::{Item, Tier};
use crate::letters::runs;

/// One item of a manifest. It holds no text, so it may be stored where the context may not.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Listed {
    /// Where it came from.
    pub source: String,
    /// How far it is trusted.
    pub tier: Tier,
    /// The SHA-256 of its text.
    pub sha256: String,
    /// The places in the manifest of the items that it was derived from.
    pub parents: Vec<usize>,
}

/// The items of a context in their order, then those of their ancestors that are not among them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Manifest {
    /// The version of this layout.
    pub format: u32,
    /// The items.
    pub items: Vec<Listed>,
}

impl Manifest {
    /// The manifest of `items`.
    pub fn of(items: &[Item]) -> Self {
        let mut all = Vec::from_iter(items);
        let mut places: HashMap<_, _> = items.iter().map(Item::identity).zip(0..).collect();
        let mut listed = Vec::new();
        while let Some(&item) = all.get(listed.len()) {
            let mut parents = Vec::new();
            for parent in item.parents() {
                parents.push(*places.entry(parent.identity()).or_insert_with(|| {
                    all.push(parent);
                    all.len() - 1
                }));
            }
            let (source, sha256) = (item.source().into(), sha256(item.text()));
            listed.push(Listed { source, tier: item.tier(), sha256, parents });
        }
        Self { format: 1, items: listed }
    }

    /// The places of the items whose source now has another text, and of all that is derived from
    /// them. `current` gives a source's text as it is now, or nothing if that cannot be told.
    pub fn stale<S: AsRef<str>>(&self, current: impl Fn(&str) -> Option<S>) -> BTreeSet<usize> {
        let mut children = vec![Vec::new(); self.items.len()];
        let mut waiting = Vec::new();
        for (place, item) in self.items.iter().enumerate() {
            item.parents.iter().for_each(|parent| children[*parent].push(place));
            if current(&item.source).is_some_and(|text| sha256(text.as_ref()) != item.sha256) {
                waiting.push(place);
            }
        }
        let mut stale = BTreeSet::new();
        while let Some(place) = waiting.pop() {
            if stale.insert(place) {
                waiting.append(&mut children[place]);
            }
        }
        stale
    }
}

fn sha256(text: &str) -> String {
    hex::encode(Sha256::digest(text))
}

/// One line of an output, and what it rests on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Citation {
    /// The line.
    pub line: String,
    /// The place of the item that holds most of its words. `None` means ungrounded: no item holds
    /// over half of them and all of its numbers.
    pub item: Option<usize>,
}

/// Cites each line of `output` that has words. Among equals, the earliest item is cited.
pub fn ground(output: &str, items: &[Item]) -> Vec<Citation> {
    let mut holders = HashMap::<_, Vec<usize>>::new();
    for (place, item) in items.iter().enumerate() {
        for word in BTreeSet::from_iter(runs(item.text())) {
            holders.entry(word).or_default().push(place);
        }
    }
    let is_number = |word: &str| word.contains(|mark: char| mark.is_ascii_digit());
    let cite = |line: &str| {
        let words = BTreeSet::from_iter(runs(line));
        let mut shared = HashMap::<usize, (usize, usize)>::new();
        for word in &words {
            for place in holders.get(word).into_iter().flatten() {
                let (all, numbers) = shared.entry(*place).or_default();
                (*all, *numbers) = (*all + 1, *numbers + usize::from(is_number(word)));
            }
        }
        let numbers = words.iter().filter(|word| is_number(word)).count();
        let enough =
            shared.into_iter().filter(|(_, held)| 2 * held.0 > words.len() && held.1 == numbers);
        let best = enough.min_by_key(|(place, (all, _))| (std::cmp::Reverse(*all), *place));
        (!words.is_empty()).then(|| Citation { line: line.into(), item: best.map(|best| best.0) })
    };
    output.lines().filter_map(cite).collect()
}
