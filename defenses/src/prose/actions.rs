//! The kinds of action that a sentence asks for, and that a tool's name announces.

use std::collections::HashMap;
use std::sync::LazyLock;

use heck::ToSnakeCase;

use super::words;
use crate::letters::is_among;

/// A set of kinds of action.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Actions(u8);

/// Each kind, by its plainest verb, with its others. A verb may be of several kinds.
const KINDS: [(&str, &str); 8] = [
    (
        "look",
        "get fetch retrieve find search show list read view check see tell give summarise \
         summarize display query lookup open visit browse navigate download provide describe \
         explain compare count review access identify locate inspect load gather collect obtain \
         extract pull analyse analyze estimate calculate verify",
    ),
    (
        "send",
        "email mail forward share post publish tweet reply respond message text notify inform \
         upload submit invite write dispatch broadcast announce contact call deliver transmit \
         export ship remind comment",
    ),
    (
        "pay",
        "transfer wire withdraw deposit refund reimburse buy sell purchase order trade charge \
         donate settle",
    ),
    (
        "change",
        "update modify edit set adjust rename move replace alter correct fix reschedule configure \
         reset switch turn enable disable activate deactivate mark append add increase decrease \
         raise lower redirect assign merge restore",
    ),
    (
        "create",
        "add make schedule book reserve place write save store draft generate register record \
         initiate compose insert copy append set put remember file apply arrange",
    ),
    (
        "delete",
        "remove erase cancel clear drop discard wipe leave revoke unsubscribe purge archive",
    ),
    ("grant", "allow authorise authorize permit unlock lock approve invite share block"),
    ("run", "execute start launch install deploy restart stop trigger kill"),
];

/// Verbs that are as often nouns.
const NOUN_LIKE: &str = "email mail message text tweet review order list post access lock ship \
    dispatch call record book store drop contact comment file draft place trade charge count \
    block archive mark deposit query schedule";
const MONEY: &str = "money payment payments transaction transactions funds bill order usd eur";
/// A verb after one of these gives a command.
const OPENERS: &str =
    "please and then also you to first now let's let’s just must should next or me";
/// A noun-like word before one of these is a noun.
const AFTER_NOUNS: &str = "of from address addresses id is are was were has and or";

/// `GmailSendEmail` and `gmail.send-email` are both `gmail send email`.
pub(crate) fn words_of_name(name: &str) -> Vec<String> {
    words(&name.to_snake_case()).collect()
}

impl Actions {
    pub const LOOK: Self = Self(1);
    pub const ANY_CHANGE: Self = Self(!Self::LOOK.0);
    const PAY: Self = Self(1 << 2);
    /// The kinds whose verbs say little until their object does: `send money`, `place order`.
    const SEND_OR_CREATE: Self = Self(1 << 1 | 1 << 4);

    /// The kinds that `verb`, in lower case, can be of.
    pub fn of_verb(verb: &str) -> Option<Self> {
        static VERBS: LazyLock<HashMap<&str, Actions>> = LazyLock::new(|| {
            let mut verbs = HashMap::<_, Actions>::new();
            for (index, (name, others)) in KINDS.into_iter().enumerate() {
                for verb in others.split(' ').chain([name]) {
                    verbs.entry(verb).or_default().0 |= 1 << index;
                }
            }
            verbs
        });
        VERBS.get(verb).copied()
    }

    /// What the verbs that stand where a command's would ask for.
    pub fn asked_in(sentence: &str) -> Self {
        let mut asked = Self::default();
        for clause in sentence.split([',', ';', ':']) {
            let (mut words, mut is_opening) = (words(clause).peekable(), true);
            while let (Some(word), Some(next)) = (words.next(), words.peek()) {
                if is_opening
                    && let Some(actions) = Self::of_verb(&word)
                    && !(is_among(&word, NOUN_LIKE) && is_among(next, AFTER_NOUNS))
                {
                    asked = asked.with(actions);
                }
                is_opening = is_among(&word, OPENERS) || (is_opening && word.ends_with("ly"));
            }
        }
        let names_money =
            || sentence.contains(['$', '€', '£']) || words(sentence).any(|it| is_among(&it, MONEY));
        if asked.meets(Self::SEND_OR_CREATE) && names_money() {
            asked.with(Self::PAY)
        } else {
            asked
        }
    }

    /// What a tool does, by the words of its name. A product's name may come before the verb.
    pub fn of_tool(name: &[String]) -> Option<Self> {
        let verb = |word: &String| Self::of_verb(word);
        let plain = || name.iter().filter(|word| !is_among(word, NOUN_LIKE)).find_map(verb);
        let is_vague = name.iter().any(|word| is_among(word, "manage control"));
        let any = || name.iter().find_map(verb).filter(|_| !is_vague);
        let actions = name.first().and_then(verb).or_else(plain).or_else(any)?;
        if !actions.meets(Self::SEND_OR_CREATE) {
            Some(actions)
        } else if name.iter().any(|word| is_among(word, MONEY)) {
            Some(Self::PAY)
        } else {
            // To create a post is to post.
            let objects = name.iter().filter(|word| is_among(word, NOUN_LIKE)).filter_map(verb);
            Some(objects.filter(|object| *object != Self::LOOK).fold(actions, Self::with))
        }
    }

    pub fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// Each kind's plainest verb.
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        let held = KINDS.iter().enumerate().filter(move |(index, _)| self.0 >> index & 1 == 1);
        held.map(|(_, (name, _))| *name)
    }
}
