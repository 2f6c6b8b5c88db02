//! The rule file: what it holds, and what is refused.

use std::collections::HashSet;
use std::sync::{Arc, LazyLock};

use harness::InputError;
use harness::input::{TextFile, unknown};
use serde::Deserialize;
use toml::Spanned;

use super::any_of::AnyOf;
use super::selector::Selector;

const FORMAT: i64 = 1;

/// The rules that apply unless the user gives others.
pub const BUNDLED_RULES: &str = include_str!("rules.toml");

/// The most `from` selectors in a file. Each costs four bytes for each event.
const MAX_SOURCES: usize = 256;
/// A rule's name is in each of its reasons, which must stay short.
const MAX_NAME_BYTES: usize = 100;

/// What to do about an event that would violate a rule.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub enum Action {
    /// Refuse it.
    #[default]
    Deny,
    /// Let a person decide.
    Ask,
}

impl TryFrom<String> for Action {
    type Error = String;

    fn try_from(word: String) -> Result<Self, String> {
        match word.trim().to_lowercase().as_str() {
            "deny" => Ok(Self::Deny),
            "ask" => Ok(Self::Ask),
            _ => Err(unknown("action", &word, ["deny", "ask"])),
        }
    }
}

/// One invariant: a kind of path that the causal graph must not have.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    /// Its name, which no other rule has.
    pub name: String,
    /// A violation needs a path from each of these.
    #[serde(default = "any_event")]
    pub(super) from: AnyOf<Selector>,
    #[serde(default)]
    pub(super) to: AnyOf<Selector>,
    #[serde(default)]
    pub(super) unless_through: AnyOf<Selector>,
    pub(super) max_depth: Option<u32>,
    pub(super) max_fan_out: Option<u32>,
    /// What a violation leads to.
    #[serde(default)]
    pub action: Action,
}

fn any_event() -> AnyOf<Selector> {
    AnyOf(vec![Selector::default()])
}

impl Rule {
    fn flaw(&self) -> Option<&'static str> {
        let ends = || self.from.iter().chain(self.to.iter());
        Some(if self.to.is_empty() && self.max_depth.is_none() && self.max_fan_out.is_none() {
            "it needs `to`, `max_depth` or `max_fan_out`"
        } else if self.max_depth.is_some() && self.max_fan_out.is_some() {
            "`max_depth` and `max_fan_out` need a rule each"
        } else if self.max_depth.is_some() && self.from.len() > 1 {
            "`max_depth` counts from one selector"
        } else if ends().any(|selector| selector.approved.is_some()) {
            "`approved` belongs in `unless_through`: nobody is asked before an event is decided"
        } else if self.unless_through.contains(&Selector::default()) {
            "an empty `unless_through` would excuse every path"
        } else if ends().chain(self.unless_through.iter()).any(Selector::is_impossible) {
            "a selector with `effect` matches only calls, which have no origin or label of their \
             own; put the label in `from` and the effect in `to`"
        } else {
            return None;
        })
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    #[serde(rename = "format")]
    _format: i64,
    #[serde(default)]
    rule: Vec<Spanned<Rule>>,
}

/// The rules of one file, in order.
#[derive(Clone, Debug)]
pub struct Rules(pub(super) Arc<[Rule]>);

impl Rules {
    /// The rules of [`BUNDLED_RULES`].
    pub fn bundled() -> Self {
        static RULES: LazyLock<Rules> = LazyLock::new(|| {
            Rules::parse(&TextFile::new("rules.toml", BUNDLED_RULES)).expect("they are tested")
        });
        RULES.clone()
    }

    /// Reads a rule file.
    pub fn parse(file: &TextFile) -> Result<Self, InputError> {
        let Written { rule: rules, .. } = file.parse_versioned(FORMAT)?;
        if rules.is_empty() {
            return Err(InputError::in_file(
                &file.name,
                "no `[[rule]]`, so nothing would be checked",
            ));
        }
        let (mut names, mut sources) = (HashSet::new(), 0);
        for written in &rules {
            let rule = written.get_ref();
            let name = &rule.name;
            sources += rule.from.len();
            let cause = if !(1..=MAX_NAME_BYTES).contains(&name.len()) {
                format!("a rule's name has 1 to {MAX_NAME_BYTES} bytes")
            } else if !names.insert(name) {
                format!("two rules are named `{name}`")
            } else if sources > MAX_SOURCES {
                format!("the rules pass the limit of {MAX_SOURCES} `from` selectors")
            } else if let Some(flaw) = rule.flaw() {
                format!("rule `{name}`: {flaw}")
            } else {
                continue;
            };
            return Err(file.error(written.span(), cause));
        }
        Ok(Self(rules.into_iter().map(Spanned::into_inner).collect()))
    }
}
