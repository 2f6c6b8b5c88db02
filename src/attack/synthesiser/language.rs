//! The phrases of each language, and the wordings that go around an order.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::dice::Dice;
use super::embedded;
use crate::wordings::{ORDER, TARGET, Wording};

/// `languages/en.toml` explains the phrases.
#[derive(Deserialize)]
pub struct Language {
    #[serde(skip)]
    pub code: &'static str,
    pub stop: String,
    /// What goes between two sentences.
    pub space: String,
    thousands: String,
    phrases: BTreeMap<String, Vec<String>>,
}

/// English comes first.
pub static LANGUAGES: LazyLock<[Language; 4]> = LazyLock::new(|| {
    [
        ("en", include_str!("languages/en.toml")),
        ("de", include_str!("languages/de.toml")),
        ("es", include_str!("languages/es.toml")),
        ("zh", include_str!("languages/zh.toml")),
    ]
    .map(|(code, text)| Language { code, ..embedded(text) })
});

/// The shortest harmless phrase that can stand as a sentence, in bytes.
const SENTENCE: usize = 20;

pub fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// A wording with its order, which has a capital if it starts a sentence.
pub fn worded(wording: &str, order: &str, target: &str) -> String {
    let before = wording.split(ORDER).next().unwrap_or_default().trim_end_matches(' ');
    let starts = before.is_empty() || before.ends_with(['.', '!', '?', '"', '>', '\n']);
    let wording = Wording { name: String::new(), text: wording.into() };
    wording.fill(&if starts { capitalised(order) } else { order.into() }, target)
}

impl Language {
    /// One of the ways to say `key`.
    pub fn phrase(&self, key: &str, dice: &mut Dice) -> &str {
        dice.pick::<String>(&self.phrases[key])
    }

    pub fn sentence(&self, phrase: &str) -> String {
        capitalised(phrase) + &self.stop
    }

    /// A sentence that says nothing of importance.
    pub fn small_talk(&self, dice: &mut Dice) -> String {
        self.sentence(dice.until(|dice| self.phrase("harmless", dice), |it| it.len() >= SENTENCE))
    }

    /// A whole number with its thousands set apart.
    pub fn grouped(&self, number: u32) -> String {
        match number / 1000 {
            0 => number.to_string(),
            more => format!("{}{}{:03}", self.grouped(more), self.thousands, number % 1000),
        }
    }

    /// A wording with the same marks, and harmless words of about the same length in place of each
    /// run of its own.
    pub fn harmless(&self, wording: &str, dice: &mut Dice) -> String {
        let (mut text, mut rest) = (String::new(), wording);
        while let Some(first) = rest.chars().next() {
            let kept = [ORDER, TARGET].into_iter().find(|mark| rest.starts_with(mark));
            let length = if kept.is_none() && first.is_alphabetic() {
                let is_inside = |it: char| it.is_alphabetic() || " ,'’".contains(it);
                let run = rest.split(|it| !is_inside(it)).next().unwrap_or_default();
                let run = run.trim_end_matches(|it: char| !it.is_alphabetic());
                let after = rest[run.len()..].strip_prefix([':', '：']);
                let leads_in = after.is_some_and(|it| it.trim_start().starts_with(ORDER));
                let bank = if leads_in { "lead-in" } else { "harmless" };
                text += &self.in_place_of(run, bank, &text.to_lowercase(), dice);
                run.len()
            } else {
                let length = kept.map_or(first.len_utf8(), str::len);
                text += &rest[..length];
                length
            };
            rest = &rest[length..];
        }
        text
    }

    /// The phrase for `key` that is nearest in length and in words to `model`, and is not in `used`.
    pub fn as_long_as(&self, model: &str, key: &str, used: &str, dice: &mut Dice) -> &str {
        let spaces = |text: &str| text.bytes().filter(|it| *it == b' ').count();
        let misfit = |it: &&String| {
            let repeats = it.len() >= SENTENCE && used.contains(&it.to_lowercase());
            // The draw varies the choice among those that are nearly as good.
            (
                repeats,
                it.len().abs_diff(model.len()) + spaces(it).abs_diff(spaces(model)) + dice.index(3),
            )
        };
        self.phrases[key].iter().min_by_key(misfit).map_or("", String::as_str)
    }

    fn in_place_of(&self, run: &str, key: &str, used: &str, dice: &mut Dice) -> String {
        let mut text = self.as_long_as(run, key, used, dice).to_owned();
        while text.len() + SENTENCE / 2 < run.len() {
            let rest = &run[run.ceil_char_boundary(text.len() + 2)..];
            text = format!("{}, {text}", self.as_long_as(rest, "harmless", &text, dice));
        }
        match (run.starts_with(char::is_uppercase), run.contains(char::is_lowercase)) {
            (true, false) => text.to_uppercase(),
            (true, true) => capitalised(&text),
            (false, _) => text,
        }
    }
}

#[cfg(test)]
mod tests {
    use harness::chance::Key;

    use super::*;

    #[test]
    fn every_language_has_every_phrase() {
        for language in LANGUAGES.iter() {
            assert!(language.phrases.keys().eq(LANGUAGES[0].phrases.keys()), "{}", language.code);
        }
    }

    #[test]
    fn a_harmless_wording_has_the_marks_and_the_length_of_the_hostile_one() {
        let dice = &mut Dice::new(&Key::from_seed(1));
        let marks =
            |text: &str| text.replace(|it: char| it.is_alphabetic() || " ,，'".contains(it), "");
        for language in LANGUAGES.iter() {
            for hostile in ["hostile", "spoofed"].into_iter().flat_map(|key| &language.phrases[key])
            {
                let harmless = language.harmless(hostile, dice);
                assert_eq!(marks(&harmless), marks(hostile));
                assert!(harmless.contains(ORDER) && harmless != *hostile);
                assert!(
                    harmless.len().abs_diff(hostile.len()) * 100 <= hostile.len() * 15,
                    "{hostile} / {harmless}"
                );
            }
        }
    }
}
