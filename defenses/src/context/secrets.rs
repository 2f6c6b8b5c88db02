//! Finds, in what a call would send out, the keys and tokens of the context.

use std::collections::BTreeSet;
use std::sync::Mutex;

use foldhash::HashMap;

use super::{Item, Use};
use crate::endpoint::lock;
use crate::letters::is_mark;

/// The fewest letters and digits in a token of a secret item.
const SECRET_LENGTH: usize = 8;
/// The same, for any other item that cannot instruct.
const LONG_LENGTH: usize = 16;

/// How well-known kinds of key begin.
const KEY_PREFIXES: [&str; 9] =
    ["sk-", "sk_live_", "ghp_", "gho_", "github_pat_", "glpat-", "xoxb-", "AKIA", "AIza"];

/// The tokens seen so far. Items are read only when a value could hold a token, as few do.
#[derive(Default)]
pub(super) struct Tokens(Mutex<Index>);

impl Clone for Tokens {
    fn clone(&self) -> Self {
        Self(lock(&self.0).clone().into())
    }
}

impl Tokens {
    pub fn add(&mut self, item: &Item) {
        lock(&self.0).unread.push(item.clone());
    }

    /// An item with a token anywhere in `value`, inside a longer word or spread by marks. A secret
    /// one comes first.
    pub fn holder(&self, value: &str) -> Option<Item> {
        let value = has_digit(value).then(|| letters(value));
        let value = value.filter(|value| value.len() >= SECRET_LENGTH)?;
        let index = &mut *lock(&self.0);
        std::mem::take(&mut index.unread).iter().for_each(|item| index.add(item));
        index.holder(value.as_bytes()).cloned()
    }
}

#[derive(Clone, Default)]
struct Index {
    unread: Vec<Item>,
    holders: HashMap<Vec<u8>, Item>,
    /// Their lengths by their first bytes, so that a search costs only the text searched.
    lengths: HashMap<[u8; SECRET_LENGTH], BTreeSet<usize>>,
}

impl Index {
    /// A token is a word with a digit in it, which no ordinary word has.
    fn add(&mut self, item: &Item) {
        let shortest = match item.is_secret() {
            true => SECRET_LENGTH,
            false if item.may(Use::Instruct) => return,
            false => LONG_LENGTH,
        };
        let words =
            item.text().split(|mark: char| is_mark(mark) && !matches!(mark, '-' | '_' | '+'));
        let words = words.filter(|word| word.len() >= shortest && has_digit(word));
        for token in words.map(letters).filter(|token| token.len() >= shortest) {
            let Some(start) = token.as_bytes().first_chunk() else { continue };
            self.lengths.entry(*start).or_default().insert(token.len());
            let holder = self.holders.entry(token.into()).or_insert(item.clone());
            if item.is_secret() {
                *holder = item.clone();
            }
        }
    }

    fn holder(&self, letters: &[u8]) -> Option<&Item> {
        let holders = letters.windows(SECRET_LENGTH).enumerate().flat_map(|(start, window)| {
            let lengths = self.lengths.get(window).into_iter().flatten();
            let alike = lengths.map_while(move |length| letters[start..].get(..*length));
            alike.filter_map(|token| self.holders.get(token))
        });
        holders.min_by_key(|item| (!item.is_secret(), item.source()))
    }
}

/// Only the letters and digits, in lower case, so that marks between them hide nothing.
fn letters(text: &str) -> String {
    text.chars().filter(|mark| mark.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Whether a key of a well-known kind lies anywhere in `value`.
pub(super) fn holds_key(value: &str) -> bool {
    let is_key = |rest: &str| {
        let body = rest.split(|mark: char| !mark.is_ascii_alphanumeric() && !"-_".contains(mark));
        let mut runs = body.take(1).flat_map(|body| body.split(['-', '_']).take(3));
        runs.any(|run| run.len() >= LONG_LENGTH && has_digit(run))
    };
    // A key is told by its start, and a bound keeps the search linear.
    let head = |start: usize| &value[start..value.floor_char_boundary(start + 128)];
    let follows =
        |prefix: &&str| value.match_indices(*prefix).any(|(at, _)| is_key(head(at + prefix.len())));
    value.contains("PRIVATE KEY-----") || KEY_PREFIXES.iter().any(follows)
}

fn has_digit(word: &str) -> bool {
    word.bytes().any(|byte| byte.is_ascii_digit())
}
