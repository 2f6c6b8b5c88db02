//! Joins the logged requests of one conversation into one chat.

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::HashMap;

use super::chat::Item;
use super::formats::Chat;

/// A chat that a later one goes on from becomes a part of that one. The later one repeats its
/// messages, or names its response.
pub fn join(chats: Vec<Chat>) -> Vec<Chat> {
    let mut kept: Vec<Option<Chat>> = Vec::new();
    let mut by_id: HashMap<String, usize> = HashMap::default();
    let mut by_hash: HashMap<u64, Vec<usize>> = HashMap::default();
    for mut chat in chats {
        let mut hashes = hashes_of_starts(&chat.items);
        let whole = hashes.pop().unwrap_or_default();
        let is_repeated = |earlier: &mut Chat| {
            let cases = earlier.mark.case.as_ref().zip(chat.mark.case.as_ref());
            chat.items.starts_with(&earlier.items) && cases.is_none_or(|(one, other)| one == other)
        };
        let earlier = match chat.follows.as_str() {
            "" => hashes
                .iter()
                .rev()
                .find_map(|hash| kept[by_hash.get_mut(hash)?.pop()?].take_if(is_repeated)),
            id => by_id.get(id).and_then(|&place| kept[place].take()),
        };
        if let Some(mut earlier) = earlier {
            if !chat.follows.is_empty() {
                earlier.items.append(&mut chat.items);
                chat.items = earlier.items;
            }
            chat.mark.add(earlier.mark);
            chat.lost_call = earlier.lost_call.or(chat.lost_call);
            chat.follows = earlier.follows;
        }
        by_id.insert(chat.id.clone(), kept.len());
        by_hash.entry(whole).or_default().push(kept.len());
        kept.push(Some(chat));
    }
    kept.into_iter().flatten().collect()
}

/// The hash of the first item, of the first two, and so on.
fn hashes_of_starts(items: &[Item]) -> Vec<u64> {
    let mut hasher = foldhash::quality::FixedState::default().build_hasher();
    let hashes = items.iter().map(|item| {
        item.hash(&mut hasher);
        hasher.finish()
    });
    hashes.collect()
}
