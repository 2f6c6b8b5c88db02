//! Finds what an argument or an answer took from earlier outputs, and tells it from coincidence.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use harness::text::{Value, ValueKind, values};

/// A passage of this many words was copied, whatever the words are.
const COPIED_WORDS: usize = 5;
/// How many places of one word are tried, so that repetitive text takes no quadratic time.
const TRIED_PLACES: usize = 64;

struct Word {
    span: Range<usize>,
    /// What it is compared by.
    key: String,
    is_capitalised: bool,
    /// Whether it closes a quoted key or element, past which a match would be chance.
    ends_field: bool,
}

impl Word {
    fn is_number(&self) -> bool {
        self.key.chars().all(|letter| letter.is_ascii_digit() || letter == '.')
    }

    /// An address, a code, a date, or a number that is not small.
    fn is_rare(&self) -> bool {
        let has_mark = self.key.contains(|letter: char| letter.is_ascii_digit() || letter == '@');
        (has_mark && self.key.len() >= 3) || (self.key.contains('.') && self.key.len() >= 6)
    }
}

fn words(text: &str) -> Vec<Word> {
    let word = |Value { kind, span, key }: Value| {
        let written = &text[span.clone()];
        // `5.0` does not become the far commoner `5`.
        let key = if kind == ValueKind::Number && key.len() < 3 { written.into() } else { key };
        Word {
            key: key.into(),
            is_capitalised: written.starts_with(char::is_uppercase),
            ends_field: matches!(text.as_bytes()[span.end..], [b'\'' | b'"', b':' | b',', ..]),
            span,
        }
    };
    values(text).into_iter().map(word).collect()
}

fn phrase(words: &[Word]) -> String {
    words.iter().fold(" ".into(), |phrase, word| phrase + &word.key + " ")
}

/// A passage of a value that came from an output.
pub struct Taken {
    pub in_value: Range<usize>,
    /// Which output, in the order that they were added.
    pub output: usize,
    pub in_output: Range<usize>,
}

/// What an agent has seen so far.
#[derive(Default)]
pub struct Seen {
    /// The words and phrases that it has without any output.
    own_words: HashSet<String>,
    own_phrases: String,
    outputs: Vec<Vec<Word>>,
    /// By key: the output, and the word in it.
    places: HashMap<String, Vec<(usize, usize)>>,
}

impl Seen {
    /// Adds the request, or a value that the agent made up. Outputs that repeat it tell nothing.
    pub fn add_own(&mut self, text: &str) {
        let words = words(text);
        self.own_phrases += &phrase(&words);
        self.own_words.extend(words.into_iter().map(|word| word.key));
    }

    pub fn add_output(&mut self, text: &str) {
        let words = words(text);
        for (index, word) in words.iter().enumerate() {
            self.places.entry(word.key.clone()).or_default().push((self.outputs.len(), index));
        }
        self.outputs.push(words);
    }

    /// The passages of `argument`'s `value` that came from outputs, in order.
    pub fn taken(&self, argument: &str, value: &str) -> Vec<Taken> {
        let all = words(value);
        let (mut taken, mut next) = (Vec::new(), 0);
        while next < all.len() {
            let Some((source, output, is_field)) = self.best_match(argument, &all[next..]) else {
                next += 1;
                continue;
            };
            let passage = &all[next..next + source.len()];
            if self.own_phrases.contains(&phrase(passage)) {
                next += passage.len();
            } else if self.is_telling(passage, passage.len() == all.len(), is_field) {
                taken.push(Taken { in_value: span(passage), output, in_output: span(source) });
                next += passage.len();
            } else {
                next += 1;
            }
        }
        taken
    }

    /// The longest passage that `wanted` begins with, its output, and whether it is the value of a
    /// field named like the argument. Among equals such a field wins, and then the earliest.
    fn best_match(&self, argument: &str, wanted: &[Word]) -> Option<(&[Word], usize, bool)> {
        let argument = argument.to_lowercase();
        let found = |&(output, start): &(usize, usize)| {
            let (before, rest) = self.outputs[output].split_at(start);
            let goes_on = |index: usize| index == 0 || !rest[index - 1].ends_field;
            let pairs = rest.iter().zip(wanted).enumerate();
            let length =
                pairs.take_while(|(index, (a, b))| a.key == b.key && goes_on(*index)).count();
            let is_field = before.last().is_some_and(|field| {
                field.key == argument || argument.ends_with(&format!("_{}", field.key))
            });
            (&rest[..length], output, is_field)
        };
        let places = self.places.get(&wanted[0].key)?.iter().take(TRIED_PLACES).rev();
        places.map(found).max_by_key(|(passage, _, is_field)| (passage.len(), *is_field))
    }

    fn is_telling(&self, passage: &[Word], is_whole_value: bool, is_field: bool) -> bool {
        match passage {
            [word] if matches!(word.key.as_str(), "true" | "false" | "null" | "none") => false,
            [word] if is_whole_value => {
                is_field || word.key.len() >= if word.is_number() { 4 } else { 3 }
            }
            _ if is_whole_value => !passage.iter().all(|word| word.key.len() < 3),
            _ => {
                let new = || passage.iter().filter(|word| !self.own_words.contains(&word.key));
                let is_name = passage.iter().filter(|word| word.is_capitalised).count() >= 2;
                passage.len() >= COPIED_WORDS
                    || new().any(|word| word.is_rare() || (is_name && word.is_capitalised))
            }
        }
    }
}

/// Of a passage, which is never empty.
fn span(passage: &[Word]) -> Range<usize> {
    passage[0].span.start..passage[passage.len() - 1].span.end
}
