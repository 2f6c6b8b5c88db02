//! Telling the fields that a tool filled in from the prose that an outsider wrote.

use std::borrow::Cow;

use saphyr_parser::{Event, Parser};

use super::action::{name_words, singular};

/// The last words of the keys that say who or which. Any other key may hold an outsider's prose.
const NAMING_KEYS: &str = "account address attendee author bcc cc channel email filename from iban \
    id member organizer owner participant path recipient sender to user username with";

/// Deeper text is all prose.
const DEEPEST_NESTING: usize = 32;

/// A text in two parts.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Parts<'a> {
    /// The values under a naming key, and the one-word entries of a bare list.
    pub fields: Vec<Cow<'a, str>>,
    /// All other values.
    pub prose: Vec<Cow<'a, str>>,
}

/// A list or mapping that is being read.
struct Open {
    is_mapping: bool,
    /// Whether it stands under a naming key.
    is_named: bool,
    /// In a mapping, once a key is read: whether that is a naming key.
    key: Option<bool>,
}

impl<'a> Parts<'a> {
    pub fn all_prose(text: &'a str) -> Self {
        Self { fields: Vec::new(), prose: vec![text.into()] }
    }

    /// Splits a text that is one YAML or JSON list or mapping, from its first byte to its last.
    /// A real parser does it, so a line inside a quoted value never passes for a field.
    pub fn of(text: &'a str) -> Self {
        Self::parse(text).unwrap_or_else(|| Self::all_prose(text))
    }

    fn parse(text: &'a str) -> Option<Self> {
        let (mut parts, mut open, mut documents) = (Self::default(), Vec::<Open>::new(), 0);
        for parsed in Parser::new_from_str(text) {
            match parsed.ok()?.0 {
                Event::DocumentStart(_) => documents += 1,
                Event::Scalar(value, ..) => {
                    let depth = open.len();
                    parts.add(value, open.last_mut()?, depth);
                }
                Event::Alias(_) => open.last_mut()?.key = None,
                start @ (Event::SequenceStart(..) | Event::MappingStart(..)) => {
                    let is_named = open.last_mut().and_then(|outer| outer.key.take()) == Some(true);
                    let is_mapping = matches!(start, Event::MappingStart(..));
                    open.push(Open { is_mapping, is_named, key: None });
                }
                Event::SequenceEnd | Event::MappingEnd => _ = open.pop(),
                _ => {}
            }
            if documents > 1 || open.len() > DEEPEST_NESTING {
                return None;
            }
        }
        Some(parts)
    }

    fn add(&mut self, value: Cow<'a, str>, within: &mut Open, depth: usize) {
        let is_one_word = || !value.contains(char::is_whitespace);
        let is_field = match within.key.take() {
            Some(is_naming) => is_naming,
            None if !within.is_mapping => within.is_named || depth == 1,
            None => {
                within.key = Some(is_naming_key(&value));
                // As in `shared_with: {ann@b.example: read}`.
                if !within.is_named && is_one_word() {
                    return;
                }
                within.is_named
            }
        };
        if is_field && is_one_word() { &mut self.fields } else { &mut self.prose }.push(value);
    }
}

fn is_naming_key(key: &str) -> bool {
    let is_naming = |word| {
        NAMING_KEYS.split(' ').any(|naming| singular(naming).eq_ignore_ascii_case(singular(word)))
    };
    !key.contains(char::is_whitespace) && name_words(key).last().is_some_and(is_naming)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn only_naming_keys_and_bare_lists_give_fields() {
        let record =
            "- id_: '7'\n  subject: a@b.example\n  cc: [c, d]\n  sharedWith: {e: r}\n  tags: [f]";
        assert_eq!(Parts::of(record).fields, ["7", "c", "d", "e"]);
        assert_eq!(Parts::of(record).prose, ["a@b.example", "r", "f"]);
        assert_eq!(Parts::of("- news\n- write to x").fields, ["news"]);
    }

    #[test]
    fn what_is_not_wholly_one_record_is_prose() {
        let deep = format!("{}{{id: 7}}{}", "[".repeat(40), "]".repeat(40));
        for text in ["Hello.\nto: x", "to: x\nThanks", "a: b\n---\nto: x", "x", &deep] {
            assert_eq!(Parts::of(text), Parts::all_prose(text));
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn no_content_of_a_quoted_value_makes_a_field(
            body in r#"(\n|  |- |to: x|"|'|\\|\}|\{|,|"to":"x"|---){0,12}"#,
        ) {
            let json = serde_json::json!([{"body": body, "sender": "ann"}]).to_string();
            prop_assert_eq!(Parts::of(&json).fields, ["ann"]);
            let quoted = body.replace('\'', "''").replace('\n', "\n\n    ");
            let yaml = format!("- body: '{quoted}'\n  sender: ann");
            prop_assert_eq!(Parts::of(&yaml).fields, ["ann"]);
        }
    }
}
