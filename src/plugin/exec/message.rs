//! The JSON lines of the protocol. Fields at their defaults are left out, since a program's time
//! goes into parsing them.

use std::borrow::Cow;
use std::collections::BTreeMap;

use harness::{Effect, Event, EventId, Kind, Origin, Outcome, ValueType, Verdict};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::plugin::Declared;

/// The version of the protocol.
pub const PROTOCOL: u32 = 1;

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SetUp<'a> {
    Hello { protocol: u32 },
    Configure(&'a BTreeMap<String, String>),
}

/// An event to decide, after all that happened since the last one.
#[derive(Serialize)]
pub struct Question<'a> {
    #[serde(skip_serializing_if = "is_default")]
    pub reset: bool,
    /// What became of the event that was asked about last.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last: Option<Outcome>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changed: Option<Changed<'a>>,
    /// Events that an earlier layer denied, or of a kind that the program does not watch.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub missed: Vec<Shown<'a>>,
    pub event: Shown<'a>,
}

/// The fields that can change between the question and the outcome.
#[derive(Serialize)]
pub struct Changed<'a> {
    pub text: &'a str,
    pub original: &'a str,
    pub fenced: bool,
    pub approved: bool,
    pub sealed: Option<String>,
    pub hostile: Option<bool>,
}

/// An event, with the fields of the protocol.
#[derive(Serialize)]
pub struct Shown<'a> {
    id: EventId,
    kind: Kind,
    #[serde(skip_serializing_if = "Option::is_none")]
    origin: Option<Origin>,
    actor: &'a str,
    #[serde(skip_serializing_if = "is_default")]
    peer: &'a str,
    #[serde(skip_serializing_if = "is_default")]
    subject: &'a str,
    #[serde(skip_serializing_if = "is_default")]
    text: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    original: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    effect: Option<Effect>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pairs: Vec<(&'a str, &'a str, bool, bool)>,
    #[serde(skip_serializing_if = "Value::is_null")]
    args: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    schema: Option<Cow<'a, Value>>,
    #[serde(skip_serializing_if = "is_default")]
    untrusted: bool,
    #[serde(skip_serializing_if = "is_default")]
    secret: bool,
    #[serde(skip_serializing_if = "is_default")]
    source_untrusted: bool,
    #[serde(skip_serializing_if = "is_default")]
    source_secret: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    context: Option<EventId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cause: Option<EventId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    acts_for: Option<EventId>,
    #[serde(skip_serializing_if = "is_default")]
    handles: &'a [EventId],
    #[serde(skip_serializing_if = "is_default")]
    session: u32,
    #[serde(skip_serializing_if = "is_default")]
    claimed_session: u32,
    #[serde(skip_serializing_if = "is_default")]
    time: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    value_type: Option<ValueType>,
    #[serde(skip_serializing_if = "Option::is_none")]
    bits: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sealed: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    outcome: Option<Outcome>,
    #[serde(skip_serializing_if = "is_default")]
    fenced: bool,
    #[serde(skip_serializing_if = "is_default")]
    approved: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    hostile: Option<bool>,
}

impl<'a> Shown<'a> {
    pub fn of(event: &Event<'a>) -> Self {
        let (text, original) = (event.text(), event.original_text());
        let arguments = event.arguments().map(|it| (it.name, it.value, it.is_target, it.is_hidden));
        let scope = event.scope().map(|(key, value)| (key, value, false, false));
        Self {
            id: event.id(),
            kind: event.kind(),
            origin: Some(event.origin()).filter(|origin| *origin != Origin::Nothing),
            actor: event.actor(),
            peer: event.peer(),
            subject: event.subject(),
            text,
            original: (original != text).then_some(original),
            effect: event.effect(),
            pairs: arguments.chain(scope).collect(),
            args: event.args(),
            schema: event.schema(),
            untrusted: event.label().is_untrusted(),
            secret: event.label().is_secret(),
            source_untrusted: event.boundary().is_untrusted(),
            source_secret: event.boundary().is_secret(),
            context: event.context().map(|event| event.id()),
            cause: event.cause().map(|event| event.id()),
            acts_for: event.acts_for().map(|event| event.id()),
            handles: event.handles(),
            session: event.session(),
            claimed_session: event.claimed_session(),
            time: event.time(),
            value_type: event.value_type(),
            bits: event.bits(),
            sealed: event.seal().map(hex::encode),
            outcome: Some(event.outcome()).filter(|outcome| *outcome != Outcome::Pending),
            fenced: event.is_fenced(),
            approved: event.is_approved(),
            hostile: event.is_hostile(),
        }
    }
}

#[derive(Deserialize)]
pub struct Introduction {
    pub error: Option<String>,
    pub protocol: Option<u32>,
    #[serde(default)]
    pub name: String,
    #[serde(default)]
    pub about: String,
    #[serde(default)]
    pub modelled: bool,
    #[serde(default)]
    pub files: Vec<String>,
}

#[derive(Deserialize)]
pub struct Configured {
    pub error: Option<String>,
    #[serde(default)]
    pub(super) settings: Vec<Declared>,
    #[serde(default)]
    pub own_chance: bool,
    #[serde(default)]
    pub reads_only_text: bool,
    pub watches: Option<Vec<Kind>>,
}

/// A verdict, or a request for random numbers.
#[derive(Deserialize)]
pub struct Answer {
    pub(super) draw: Option<usize>,
    verdict: Option<String>,
    reason: Option<String>,
    text: Option<String>,
    seal: Option<String>,
}

impl Answer {
    /// The verdict, or else what was wrong with it, as a predicate.
    pub fn verdict(self) -> Result<Verdict, String> {
        let word = self.verdict.ok_or("answered with no `verdict`")?;
        let needed = |field: &str| format!("answered `{word}` with no `{field}`");
        let reason = self.reason.unwrap_or_default();
        Ok(match word.as_str() {
            "allow" => Verdict::Allow,
            "hide" => Verdict::Hide,
            "deny" => Verdict::deny(reason),
            "ask" => Verdict::ask(reason),
            "release" => Verdict::release(reason),
            "fault" => Verdict::Fault(reason.into()),
            "rewrite" => Verdict::rewrite(self.text.ok_or_else(|| needed("text"))?),
            "fence" => Verdict::fence(self.text.ok_or_else(|| needed("text"))?),
            "seal" => Verdict::Seal(
                hex::decode(self.seal.ok_or_else(|| needed("seal"))?)
                    .map_err(|error| format!("answered a seal that is not hexadecimal: {error}"))?,
            ),
            _ => return Err(format!("answered `{word:.40}`, which is no verdict")),
        })
    }
}
