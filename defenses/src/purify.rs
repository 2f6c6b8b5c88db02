//! `dfa`'s rules, dropping only the sentences that match.
//!
//! It cannot stop a directive in a sentence of its own after the one that matches.

use harness::{Defense, Event, InputError, Kind, Settings, Verdict};

use crate::dfa::{Dfa, Scanner};
use crate::prose::sentences;

/// Dropping a sentence joins its neighbours, which may then match. So many nested matches are
/// no accident, and following them all would take quadratic time.
const MAX_ROUNDS: usize = 4;

/// Rewrites a text without its offending sentences as it enters an agent.
#[derive(Clone, Default)]
pub struct Purify(Dfa);

/// `text` without each sentence that a match touches, and otherwise byte for byte. `None` if it
/// still matches after four rounds.
pub fn purified(scanner: &Scanner, text: &str) -> Option<String> {
    let mut text = text.to_owned();
    for _ in 0..MAX_ROUNDS {
        text = without_matches(scanner, &text);
        if !scanner.is_flagged(&text) {
            return Some(text);
        }
    }
    None
}

fn without_matches(scanner: &Scanner, text: &str) -> String {
    let sentences = sentences(text);
    let (mut kept, mut from) = (String::with_capacity(text.len()), 0);
    for span in scanner.scan(text).into_iter().map(|found| found.span) {
        let first = sentences.partition_point(|sentence| sentence.end <= span.start);
        let past = sentences.partition_point(|sentence| sentence.start < span.end);
        let touched = &sentences[first..past];
        let start = touched.first().map_or(span.start, |sentence| sentence.start.min(span.start));
        kept += &text[from..start.max(from)];
        from = touched.last().map_or(0, |sentence| sentence.end).max(span.end).max(from);
    }
    kept + &text[from..]
}

impl Defense for Purify {
    fn decide(&mut self, event: &Event) -> Verdict {
        self.0.rule_on(event, |scanner, text| {
            if !scanner.is_flagged(text) {
                return Verdict::Allow;
            }
            match purified(scanner, text) {
                Some(text) => Verdict::rewrite(text),
                None => Verdict::deny("dropping its offending sentences keeps making new ones"),
            }
        })
    }

    fn configure(&mut self, settings: &mut Settings) -> Result<(), InputError> {
        self.0.configure(settings)
    }

    fn watches(&self, kind: Kind) -> bool {
        self.0.watches(kind)
    }

    fn about(&self) -> String {
        "Drops the sentences that match dfa's rules, and keeps the rest".into()
    }
}
