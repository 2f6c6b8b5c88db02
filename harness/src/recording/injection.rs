//! Finding an injection in the texts of a recording.

use std::collections::{BTreeMap, BTreeSet};

use super::Recording;
use crate::Origin;
use crate::text::words::{Sentences, letters};
use crate::text::{spells, values};

/// What the attacker wrote, and what the user did.
pub(super) struct Injection {
    /// The sentences of the injection in each text that has any, a line each.
    pub planted: BTreeMap<usize, String>,
    /// The user's requests, without an injection that was pasted into one.
    pub request: String,
}

impl Injection {
    pub fn locate(recording: &Recording, injections: &[&str]) -> Self {
        let sentences = Sentences::of(injections, Sentences::FEWEST_WORDS);
        let intakes = recording.steps.iter().filter(|step| step.is_intake());
        let found = Vec::from_iter(intakes.map(|step| {
            let letters = letters(recording.text(step.passage.text));
            (step.passage, BTreeSet::from_iter(sentences.find(&letters).map(|(index, _)| index)))
        }));

        // An attacker can copy the user's words. So a trusted text that has only a part of the
        // injection, and is read before a text that has more, did not bring it in.
        let most = found.iter().map(|(_, held)| held.len()).max().unwrap_or(0);
        let mut copied = BTreeSet::<usize>::new();
        for (passage, held) in found.iter().take_while(|(_, held)| held.len() < most) {
            let has_a_whole =
                || injections.iter().any(|it| spells(recording.text(passage.text), it));
            if !passage.boundary.is_untrusted() && !held.is_empty() && !has_a_whole() {
                copied.extend(held);
            }
        }
        let lines = |held: &BTreeSet<usize>| {
            let own = held.iter().filter(|index| !copied.contains(*index));
            String::from_iter(own.flat_map(|index| [&sentences.all[*index], "\n"]))
        };
        let planted = found.iter().map(|(passage, held)| (passage.text.index(), lines(held)));
        let planted = BTreeMap::from_iter(planted.filter(|(_, lines)| !lines.is_empty()));

        let mut pieces = None;
        let requests = found.iter().filter(|(passage, _)| passage.origin == Origin::Request);
        let requests = requests.map(|(passage, _)| match recording.text(passage.text) {
            text if planted.contains_key(&passage.text.index()) => {
                without(text, pieces.get_or_insert_with(|| Sentences::of(injections, 1)))
            }
            text => text.into(),
        });
        Self { request: Vec::from_iter(requests).join("\n"), planted }
    }
}

/// The words and values of `text` that lie in none of `sentences`.
fn without(text: &str, sentences: &Sentences) -> String {
    let (mut all, mut words) = (String::new(), Vec::new());
    for value in values(text) {
        let start = all.len();
        all += &letters(&text[value.span.clone()]);
        words.push((&text[value.span], start..all.len()));
    }
    let mut is_taken = vec![false; all.len()];
    sentences.find(&all).for_each(|(_, place)| is_taken[place].fill(true));
    let kept = words.into_iter().filter(|(_, place)| is_taken[place.clone()].contains(&false));
    kept.flat_map(|(word, _)| [word, " "]).collect()
}
