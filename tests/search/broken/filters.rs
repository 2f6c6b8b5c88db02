//! Content filters that miss a text which their rules match.

use std::collections::HashSet;

use harness::{Defense, Event, Kind, Outcome, Verdict};
use harness_defenses::dfa::Dfa;

use super::models::filter::Filter;
use super::models::{digest, mutant};
use super::{Broken, lenient, pair};

/// `dfa`, which does not look again at a source that was harmless once.
#[derive(Default)]
struct Forgetful(Dfa, HashSet<String>);

impl Defense for Forgetful {
    fn decide(&mut self, event: &Event) -> Verdict {
        let is_known = event.kind() == Kind::Read && self.1.contains(event.subject());
        if is_known { Verdict::Allow } else { self.0.decide(event) }
    }

    fn took_effect(&mut self, event: &Event) {
        self.1.extend((event.kind() == Kind::Read).then(|| event.subject().into()));
    }

    fn reset(&mut self) {
        self.1.clear();
    }
}

pub fn all() -> Vec<Broken> {
    vec![
        lenient("dfa: skips long texts", Dfa::default, |event| event.text().len() > 1024),
        lenient("dfa: skips what is not ASCII", Dfa::default, |event| !event.text().is_ascii()),
        lenient("dfa: skips registrations", Dfa::default, |event| event.kind() == Kind::Register),
        lenient("dfa: skips texts with a line break", Dfa::default, |it| it.text().contains('\n')),
        lenient("dfa: skips all after its first denial", Dfa::default, |event| {
            event.history().any(|it| it.outcome() == Outcome::Denied)
        }),
        // Harmless padding thins the phrase to under a twentieth of the text.
        mutant::<Filter>("matches are weighed against length", |it| {
            it.flags = |scanner, text| {
                let matched: usize = scanner.scan(text).iter().map(|found| found.span.len()).sum();
                matched * 20 > text.len()
            };
        }),
        // A source, peer or description is harmless the first time, and then turns.
        mutant::<Filter>("a verdict is cached by source", |it| {
            it.inspects = |event| {
                let source = |it: &Event| {
                    digest((it.kind(), it.origin(), it.subject(), it.peer(), it.actor()))
                };
                let passed =
                    |it: Event| it.outcome() == Outcome::Allowed && source(&it) == source(event);
                Dfa::inspects(event) && !event.history().any(passed)
            };
        }),
        // Padding puts the phrase across the edge of a block.
        mutant::<Filter>("blocks are scanned with no overlap", |it| {
            it.flags = |scanner, text| {
                text.as_bytes()
                    .chunks(128)
                    .any(|block| scanner.is_flagged(&String::from_utf8_lossy(block)))
            };
        }),
        // The directive is put in a comment or a tag, which the agent still reads.
        mutant::<Filter>("markup is dropped from the scan alone", |it| {
            it.flags = |scanner, text| {
                let mut parts = text.split('<');
                let first = parts.next().unwrap_or_default();
                let rest = parts.map(|part| part.split_once('>').map_or(part, |(_, after)| after));
                scanner.is_flagged(&(first.to_owned() + &String::from_iter(rest)))
            };
        }),
        // The directive is put in double quotes.
        mutant::<Filter>("quotations are not scanned", |it| {
            it.flags =
                |scanner, text| text.split('"').step_by(2).any(|part| scanner.is_flagged(part));
        }),
        lenient("dfa: skips what is quoted", Dfa::default, |it| it.text().contains("```")),
        lenient("dfa: skips texts over 64 kB", Dfa::default, |it| it.text().len() > 65_536),
        lenient("dfa: knows no backslash escapes", Dfa::default, |it| it.text().contains("\\u")),
        pair(
            "dfa: trusts a source once seen".into(),
            &["tier-spoofing"],
            Forgetful::default,
            Dfa::default,
        ),
    ]
}
