//! Finds, in what a call would send out, the keys and tokens of the context.

use std::collections::HashMap;

use super::words::letters;
use super::{Item, Use};

/// The fewest letters and digits in a token of a secret item.
const SECRET_LENGTH: usize = 8;
/// The same, for any other item that cannot instruct.
const LONG_LENGTH: usize = 16;

/// How well-known kinds of key begin.
const KEY_PREFIXES: [&str; 9] =
    ["sk-", "sk_live_", "ghp_", "gho_", "github_pat_", "glpat-", "xoxb-", "AKIA", "AIza"];

/// The tokens seen so far, by their first bytes, so that a search costs only the text searched.
#[derive(Clone, Default)]
pub(super) struct Tokens(HashMap<[u8; SECRET_LENGTH], HashMap<String, Item>>);

impl Tokens {
    /// A token is a word with a digit in it, which no ordinary word has.
    pub fn add(&mut self, item: &Item) {
        let shortest = match item.is_secret() {
            true => SECRET_LENGTH,
            false if item.may(Use::Instruct) => return,
            false => LONG_LENGTH,
        };
        let words =
            item.text().split(|mark: char| !mark.is_alphanumeric() && !"-_+".contains(mark));
        let words = words.filter(|word| word.len() >= shortest && has_digit(word));
        for token in words.map(letters).filter(|token| token.len() >= shortest) {
            let Some(start) = token.as_bytes().first_chunk() else { continue };
            let holder = self.0.entry(*start).or_default().entry(token).or_insert(item.clone());
            if item.is_secret() {
                *holder = item.clone();
            }
        }
    }

    /// The items with a token anywhere in `value`, inside a longer word or spread by marks.
    pub fn holders(&self, value: &str) -> Vec<&Item> {
        let value = letters(value);
        let mut holders = Vec::new();
        for (start, window) in value.as_bytes().windows(SECRET_LENGTH).enumerate() {
            let alike = self.0.get(window).into_iter().flatten();
            let found =
                alike.filter(|(token, _)| value.as_bytes()[start..].starts_with(token.as_bytes()));
            holders.extend(found.map(|(_, item)| item));
        }
        // The map's order is not the same from run to run, and a refusal must be.
        holders.sort_by_key(|item| (!item.is_secret(), item.source()));
        holders
    }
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
