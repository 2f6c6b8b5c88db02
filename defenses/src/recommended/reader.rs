//! What each text says by itself. None is taken apart twice.

use std::cell::RefCell;
use std::sync::Arc;

use harness::text::memo::Memo;

use super::action::Wishes;
use super::fields::Parts;
use super::mentions::{before_run_on, is_link, may_be_host, spell, tokens};
use crate::letters::Fingerprint;

type Spelled = Vec<Fingerprint>;

/// A text that an outsider had a hand in.
pub(super) struct Outside {
    pub fields: Spelled,
    /// Each value that is no field.
    pub prose: Vec<Spelled>,
    /// What may be a link in those.
    pub links: Vec<Spelled>,
}

impl Outside {
    fn of(parts: Parts) -> Arc<Self> {
        let words = parts.prose.iter().flat_map(|prose| tokens(prose));
        Arc::new(Self {
            fields: spell(&parts.fields.join("\n")),
            prose: parts.prose.iter().map(|text| spell(text)).collect(),
            links: words.filter(|word| is_link(word) || may_be_host(word)).map(spell).collect(),
        })
    }
}

/// Reads texts, and remembers them from one session and episode to the next.
#[derive(Default)]
pub(super) struct Reader {
    whole: RefCell<Memo<Arc<Spelled>>>,
    prompts: RefCell<Memo<Arc<[Spelled]>>>,
    wishes: RefCell<Memo<Arc<Wishes>>>,
    records: RefCell<Memo<Arc<Outside>>>,
    pages: RefCell<Memo<Arc<Outside>>>,
}

impl Reader {
    pub fn whole(&self, text: &str) -> Arc<Spelled> {
        self.whole.borrow_mut().get(text, |text| spell(text).into())
    }

    /// The whole of what a person wrote, and each address in it that runs on into a sentence.
    pub fn prompt(&self, text: &str) -> Arc<[Spelled]> {
        self.prompts.borrow_mut().get(text, |text| {
            tokens(text).filter_map(before_run_on).chain([text]).map(spell).collect()
        })
    }

    pub fn wishes(&self, request: &str) -> Arc<Wishes> {
        self.wishes.borrow_mut().get(request, |request| Wishes::of(request).into())
    }

    /// A text that may have fields.
    pub fn record(&self, text: &str) -> Arc<Outside> {
        self.records.borrow_mut().get(text, |text| Outside::of(Parts::of(text)))
    }

    /// A text whose author wrote every byte.
    pub fn page(&self, text: &str) -> Arc<Outside> {
        self.pages.borrow_mut().get(text, |text| Outside::of(Parts::all_prose(text)))
    }
}
