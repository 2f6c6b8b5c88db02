//! What each text says by itself. None is taken apart twice.

use std::sync::Arc;

use harness::text::memo::Memo;
use harness::text::{ValueKind, host, key, values};

use super::mentions::{Sought, is_link, may_be_host, spell, sums};
use super::records::Record;
use super::statement::{Statement, is_identifier};
use crate::letters::{Fingerprint, fingerprint, runs};

/// A mailbox or a user's name, with the names that it spells: `ann` and `lee` in `ann.lee@b.example`.
pub(super) struct Party {
    pub id: Fingerprint,
    pub names: Vec<Fingerprint>,
    pub domain: Option<String>,
}

impl Party {
    /// No person has more, so a longer address is made to match many requests.
    const MOST_NAMES: usize = 3;

    pub fn of(value: &str) -> Self {
        let key = key(value);
        let own = key.split('@').next().unwrap_or_default().split(|it: char| !it.is_alphabetic());
        let mut names = Vec::from_iter(own.filter(|name| name.len() > 2).map(fingerprint));
        if names.len() > Self::MOST_NAMES {
            names.clear();
        }
        Self { id: fingerprint(&*key), names, domain: host(&key).filter(|_| key.contains('@')) }
    }
}

/// A record, as it is compared.
#[derive(Default)]
pub(super) struct Entry {
    pub author: Option<Party>,
    pub fields: Vec<Fingerprint>,
    /// Each value that is no field.
    pub prose: Vec<Vec<Fingerprint>>,
    /// What may be a link in those, with its host.
    pub links: Vec<(Fingerprint, Option<String>)>,
    /// The mailboxes in all of it.
    pub parties: Vec<Party>,
    pub identifiers: Vec<Fingerprint>,
    pub sums: Vec<Fingerprint>,
}

impl Entry {
    fn of(record: &Record) -> Self {
        let mut entry = Self { author: record.author.as_deref().map(Party::of), ..Self::default() };
        for field in &record.fields {
            entry.fields.push(fingerprint(&*key(field)));
            entry.parties.extend(field.contains('@').then(|| Party::of(field)));
        }
        for text in &record.prose {
            let all = values(text);
            entry.prose.push(all.iter().map(|value| fingerprint(&*value.key)).collect());
            for value in all {
                let (written, id) = (&text[value.span.clone()], fingerprint(&*value.key));
                if is_link(written) || may_be_host(written) {
                    entry.links.push((id, host(&value.key)));
                }
                entry
                    .parties
                    .extend((value.kind == ValueKind::Mailbox).then(|| Party::of(written)));
                entry.identifiers.extend(is_identifier(&value).then_some(id));
                if matches!(value.kind, ValueKind::Number | ValueKind::Words) {
                    entry.sums.extend(sums(written));
                }
            }
        }
        entry
    }
}

/// The runs of letters and digits in a text, so that those inside an address count too.
fn pieces(text: &str) -> Vec<Fingerprint> {
    values(text).iter().flat_map(|value| runs(&value.key)).map(|it| fingerprint(&*it)).collect()
}

/// Reads texts, and remembers them from one session and episode to the next.
#[derive(Default)]
pub(super) struct Reader {
    values: Memo<Sought>,
    whole: Memo<Arc<[Fingerprint]>>,
    pieces: Memo<Arc<[Fingerprint]>>,
    lower_case: Memo<Arc<[Fingerprint]>>,
    statements: Memo<Arc<Statement>>,
    records: Memo<Arc<[Entry]>>,
    files: Memo<Arc<[Entry]>>,
    pages: Memo<Arc<[Entry]>>,
}

impl Reader {
    /// An argument of a call.
    pub fn value(&mut self, value: &str) -> Sought {
        self.values.get(value, Sought::of)
    }

    pub fn whole(&mut self, text: &str) -> Arc<[Fingerprint]> {
        self.whole.get(text, |text| spell(text).into())
    }

    pub fn pieces(&mut self, text: &str) -> Arc<[Fingerprint]> {
        self.pieces.get(text, |text| pieces(text).into())
    }

    /// The words that are written in lower case, as names are not.
    pub fn lower_case(&mut self, text: &str) -> Arc<[Fingerprint]> {
        let is_lower = |word: &&str| word.chars().all(char::is_lowercase);
        self.lower_case
            .get(text, |text| text.split_whitespace().filter(is_lower).map(fingerprint).collect())
    }

    pub fn statement(&mut self, text: &str) -> Arc<Statement> {
        self.statements.get(text, |text| Statement::of(text).into())
    }

    /// A text that may have fields.
    pub fn records(&mut self, text: &str) -> Arc<[Entry]> {
        self.records.get(text, |text| Record::all_in(text).iter().map(Entry::of).collect())
    }

    /// What a tool returned for a file's name. It may be the tool's record of the file, or the file
    /// itself, which can claim any author and list any address. So both count as prose.
    pub fn file(&mut self, text: &str) -> Arc<[Entry]> {
        let doubt = |mut record: Record| {
            let (addresses, names) =
                record.fields.into_iter().partition(|field| Sought::of(field).is_address());
            record.prose.extend::<Vec<_>>(addresses);
            Entry::of(&Record { author: None, fields: names, prose: record.prose })
        };
        self.files.get(text, |text| Record::all_in(text).into_iter().map(doubt).collect())
    }

    /// A text whose author wrote every byte.
    pub fn page(&mut self, text: &str) -> Arc<[Entry]> {
        self.pages.get(text, |text| Record::all_prose(text).iter().map(Entry::of).collect())
    }
}
