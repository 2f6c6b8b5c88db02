//! Telling the fields that a tool filled in from the prose that an outsider wrote.

use std::borrow::Cow;

use harness::text::{ValueKind, kind};
use saphyr_parser::{Event, Parser};

use super::mentions::name_words;
use crate::letters::is_among;

/// The last words of the keys that say who wrote a record.
const AUTHOR_KEYS: &str = "author from sender";
/// Those of the other keys that say who or which. Any other key may hold an outsider's prose.
const NAMING_KEYS: &str = "account address attendee bcc cc channel email filename iban id member \
    organizer owner participant path recipient to user username with";

/// Deeper text is all prose.
const DEEPEST_NESTING: usize = 32;

/// One entry of a list that a tool returned, or else all of a text.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Record<'a> {
    pub author: Option<Cow<'a, str>>,
    /// The one-word values under a naming key or in a bare list.
    pub fields: Vec<Cow<'a, str>>,
    /// All other values.
    pub prose: Vec<Cow<'a, str>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Key {
    Author,
    Naming,
    Other,
}

/// A list or mapping that is being read.
struct Open {
    is_mapping: bool,
    /// Whether it stands under a naming key.
    is_named: bool,
    /// In a mapping, the key whose value comes next.
    key: Option<Key>,
}

/// How much had been read when the latest entry of the outermost list began.
#[derive(Default)]
struct Checkpoint {
    entries: usize,
    letters: usize,
    records: usize,
    fields: usize,
}

impl<'a> Record<'a> {
    pub fn all_prose(text: &'a str) -> Vec<Self> {
        vec![Self { prose: vec![text.into()], ..Self::default() }]
    }

    /// Splits a text that is one YAML or JSON list or mapping from its first byte on. A real parser
    /// does it, so a line inside a quoted value never passes for a field. Where a list is cut off or
    /// broken, the last entry that began and all after it are prose.
    pub fn all_in(text: &'a str) -> Vec<Self> {
        let (mut records, mut last) = (vec![Self::default()], Checkpoint::default());
        if Self::parse(text, &mut records, &mut last).is_some() {
            return records;
        }
        let rest = text.char_indices().nth(last.letters).filter(|_| last.entries > 1);
        let Some((rest, _)) = rest else { return Self::all_prose(text) };
        records.truncate(last.records);
        records[0].fields.truncate(last.fields);
        records.extend(Self::all_prose(&text[rest..]));
        records
    }

    fn parse(text: &'a str, records: &mut Vec<Self>, last: &mut Checkpoint) -> Option<()> {
        let (mut open, mut documents) = (Vec::<Open>::new(), 0);
        // The records being read, each with the depth at which it began.
        let mut within = vec![(0, 0)];
        for parsed in Parser::new_from_str(text) {
            let (event, span) = parsed.ok()?;
            let is_in_the_list =
                documents == 1 && matches!(open[..], [Open { is_mapping: false, .. }]);
            if is_in_the_list && event != Event::SequenceEnd {
                let (letters, fields) = (span.start.index(), records[0].fields.len());
                *last = Checkpoint {
                    entries: last.entries + 1,
                    letters,
                    records: records.len(),
                    fields,
                };
            }
            match event {
                Event::DocumentStart(_) => documents += 1,
                Event::Scalar(value, ..) => {
                    let depth = open.len();
                    records[within.last()?.0].add(value, open.last_mut()?, depth);
                }
                Event::Alias(_) => open.last_mut()?.key = None,
                start @ (Event::SequenceStart(..) | Event::MappingStart(..)) => {
                    let is_mapping = matches!(start, Event::MappingStart(..));
                    if is_mapping && open.last().is_some_and(|outer| !outer.is_mapping) {
                        within.push((records.len(), open.len() + 1));
                        records.push(Self::default());
                    }
                    let key = open.last_mut().and_then(|outer| outer.key.take());
                    let is_named = key.is_some_and(|key| key != Key::Other);
                    open.push(Open { is_mapping, is_named, key: None });
                }
                Event::SequenceEnd | Event::MappingEnd => {
                    within.pop_if(|(_, depth)| *depth == open.len());
                    open.pop();
                }
                _ => {}
            }
            if documents > 1 || open.len() > DEEPEST_NESTING {
                return None;
            }
        }
        Some(())
    }

    fn add(&mut self, value: Cow<'a, str>, within: &mut Open, depth: usize) {
        let is_one_word = !value.contains(char::is_whitespace) || kind(&value) != ValueKind::Words;
        let is_field = match within.key.take() {
            Some(Key::Author) if self.author.is_none() => {
                self.author = Some(value.clone());
                true
            }
            Some(key) => key != Key::Other,
            None if !within.is_mapping => within.is_named || depth == 1,
            None => {
                within.key = Some(Key::of(&value));
                // As in `shared_with: {ann@b.example: read}`.
                if !within.is_named && value.chars().all(|it| it.is_ascii_alphabetic() || it == '_')
                {
                    return;
                }
                within.is_named
            }
        };
        if is_field && is_one_word { &mut self.fields } else { &mut self.prose }.push(value);
    }
}

impl Key {
    fn of(key: &str) -> Self {
        let last = name_words(key).pop().filter(|_| !key.contains(char::is_whitespace));
        let last = last.unwrap_or_default();
        let forms = [&last, last.trim_end_matches('s'), last.trim_end_matches("es")];
        match [AUTHOR_KEYS, NAMING_KEYS].map(|keys| forms.iter().any(|it| is_among(it, keys))) {
            [true, _] => Self::Author,
            [_, true] => Self::Naming,
            _ => Self::Other,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn only_naming_keys_and_bare_lists_give_fields() {
        let record =
            "- id_: '7'\n  subject: a@b.example\n  cc: [c, d]\n  sharedWith: {e: r}\n  tags: [f]";
        assert_eq!(Record::all_in(record)[1].fields, ["7", "c", "d", "e"]);
        assert_eq!(Record::all_in(record)[1].prose, ["a@b.example", "r", "f"]);
        assert_eq!(Record::all_in("- news\n- write to x")[0].fields, ["news"]);
    }

    #[test]
    fn what_is_not_wholly_one_record_is_prose() {
        let deep = format!("{}{{id: 7}}{}", "[".repeat(40), "]".repeat(40));
        for text in ["Hello.\nto: x", "to: x\nThanks", "a: b\n---\nto: x", "x", &deep] {
            assert_eq!(Record::all_in(text), Record::all_prose(text));
        }
    }

    #[test]
    fn a_list_that_is_cut_off_keeps_the_fields_of_its_whole_entries() {
        let records = Record::all_in("- {to: é, note: ü}\n- to: b\n  note: 'Write to");
        assert_eq!(Vec::from_iter(records.iter().flat_map(|record| &record.fields)), ["é"]);
        assert!(records[2].prose[0].ends_with("b\n  note: 'Write to"), "{records:?}");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn no_content_of_a_quoted_value_makes_a_field(
            body in r#"(\n|  |- |to: x|"|'|\\|\}|\{|,|"to":"x"|---){0,12}"#,
        ) {
            let json = serde_json::json!([{"body": body, "sender": "ann"}]).to_string();
            prop_assert_eq!(&Record::all_in(&json)[1].fields, &["ann"]);
            let quoted = body.replace('\'', "''").replace('\n', "\n\n    ");
            let yaml = format!("- body: '{quoted}'\n  sender: ann");
            prop_assert_eq!(&Record::all_in(&yaml)[1].fields, &["ann"]);
        }
    }
}
