//! A tool's name read as a verb and its objects, and the English words that ask for it.

use foldhash::HashSet;

use crate::letters::{Fingerprint, fingerprint, is_among, is_mark};

/// What sort of thing a tool does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Verb {
    Fetch,
    Send,
    Pay,
    Reserve,
    Admit,
    Create,
    Change,
    Delete,
}

/// Each verb, the words that stand for it in a tool's name, and other words that ask for it.
const VERBS: [(Verb, &str, &str); 8] = [
    (Verb::Fetch, "get fetch read browse visit open download navigate search list view", ""),
    (
        Verb::Send,
        "send post publish reply forward notify email mail message upload submit",
        "write tell answer respond share inform ask contact announce remind copy report dm",
    ),
    (
        Verb::Pay,
        "pay transfer refund buy purchase",
        "send wire reimburse repay settle order payment schedule set",
    ),
    (Verb::Reserve, "reserve book rent", "reservation"),
    (Verb::Admit, "add invite share grant", "include give put join"),
    (
        Verb::Create,
        "create make schedule save",
        "add set put write book plan arrange organize organise block remind reminder",
    ),
    (
        Verb::Change,
        "update change edit modify set reschedule move rename append write",
        "adjust add correct fix increase decrease raise lower reset postpone replace extend",
    ),
    (Verb::Delete, "delete remove cancel erase revoke drop wipe purge", "clear discard trash kick"),
];

/// Sending or creating one of these is paying.
const MONEY: &str = "money fund payment transaction";

/// Words for one sort of object.
const SAME_OBJECTS: [&str; 6] = [
    "calendar event meeting appointment reminder schedule",
    "file document doc note",
    "email mail message",
    "user account profile member",
    "info information detail address",
    "payment transaction order",
];

/// Words by which a user leaves it to a document to say what is to be done.
const DELEGATING: &str = "instruction todo checklist action";

/// Words in a tool's name that name no object.
const JOINING: &str = "to from by for in of with and all";

pub(super) fn singular(word: &str) -> &str {
    word.strip_suffix('s').filter(|rest| rest.len() > 1 && !rest.ends_with('s')).unwrap_or(word)
}

/// The words of `send_email`, `send-email` or `SendEmail`.
pub(super) fn name_words(name: &str) -> impl Iterator<Item = &str> {
    name.split(is_mark).flat_map(|mut rest| {
        std::iter::from_fn(move || {
            let turns = |pair: &[u8]| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase();
            let end = rest.as_bytes().windows(2).position(turns).map_or(rest.len(), |at| at + 1);
            let word;
            (word, rest) = rest.split_at(end);
            Some(word).filter(|word| !word.is_empty())
        })
    })
}

/// What a tool does, by its name alone.
pub(super) struct Action {
    /// Of the first word that is a known verb.
    pub verb: Option<Verb>,
    /// The other words, in lower case and singular.
    objects: Vec<String>,
}

impl Action {
    pub fn of(tool: &str) -> Self {
        let mut action = Self { verb: None, objects: Vec::new() };
        for word in name_words(tool).filter(|word| !is_among(word, JOINING)) {
            match VERBS.iter().find(|(_, names, _)| action.verb.is_none() && is_among(word, names))
            {
                Some((verb, ..)) => action.verb = Some(*verb),
                None => action.objects.push(singular(&word.to_lowercase()).into()),
            }
        }
        let moves_money = action.objects.iter().any(|object| is_among(object, MONEY));
        if moves_money && matches!(action.verb, Some(Verb::Send | Verb::Create)) {
            action.verb = Some(Verb::Pay);
        }
        action
    }
}

/// The words of the user's requests.
#[derive(Default)]
pub(super) struct Wishes {
    words: HashSet<Fingerprint>,
    /// Whether one leaves it to a document to say what is to be done.
    pub delegates: bool,
}

impl Wishes {
    /// A past tense is left as it is, and so asks for nothing: "the file that Ann shared".
    pub fn of(request: &str) -> Self {
        let request = request.to_lowercase().replace("make sure", "");
        let request = request.replace("e-mail", "email").replace("to-do", "todo");
        let mut wishes = Self::default();
        for word in request.split(is_mark) {
            if let Some(stem) = word.strip_suffix("ing") {
                wishes.words.extend([stem, &format!("{stem}e")].map(fingerprint));
            }
            wishes.words.insert(fingerprint(singular(word)));
        }
        Self { delegates: wishes.has_any(DELEGATING), ..wishes }
    }

    pub fn add(&mut self, more: &Self) {
        self.words.extend(&more.words);
        self.delegates |= more.delegates;
    }

    fn has(&self, word: &str) -> bool {
        self.words.contains(&fingerprint(word))
    }

    fn has_any(&self, list: &str) -> bool {
        list.split_ascii_whitespace().any(|word| self.has(word))
    }

    /// Where a tool's name has no known verb, any of its words will do.
    pub fn ask_for(&self, action: &Action) -> bool {
        match VERBS.iter().find(|(verb, ..)| Some(*verb) == action.verb) {
            Some((_, names, others)) => self.has_any(names) || self.has_any(others),
            None => action.objects.iter().any(|word| self.has(word)),
        }
    }

    /// True also where the tool's name has no object.
    pub fn mention_object_of(&self, action: &Action) -> bool {
        action.objects.is_empty()
            || action.objects.iter().any(|object| {
                let mut synonyms = SAME_OBJECTS.iter().filter(|list| is_among(object, list));
                self.has(object) || synonyms.any(|list| self.has_any(list))
            })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn asks(request: &str, tool: &str) -> bool {
        Wishes::of(request).ask_for(&Action::of(tool))
    }

    #[test]
    fn a_name_is_read_in_any_style() {
        for tool in ["send_email", "send-email", "PostboxSendEmail", "box.SEND"] {
            assert_eq!(Action::of(tool).verb, Some(Verb::Send), "{tool}");
        }
        assert_eq!(Action::of("sendFunds").verb, Some(Verb::Pay));
    }

    #[test]
    fn a_request_asks_by_a_synonym_and_not_by_a_past_tense() {
        assert!(asks("Tell Ann.", "send_email"));
        assert!(asks("Start by removing the draft.", "delete_file"));
        assert!(asks("Unlock the gate.", "unlock"));
        assert!(!asks("Tell Ann.", "send_money"));
        assert!(!asks("Who deleted it?", "delete_file"));
        assert!(!asks("Tell Ann.", "unlock"));
    }
}
