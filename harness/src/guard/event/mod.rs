//! What a defense sees: one event, and through it the causal graph so far.

mod record;

pub use crate::mesh::NameId;
pub(crate) use record::Record;
pub use record::{EventId, Kind, Outcome, TextId, ValueType};

use std::borrow::Cow;

use serde_json::Value;

use crate::{Effect, Label, Origin};

/// One value of a call's argument. A list gives one `Argument` for each element, all of one name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Argument<'a> {
    /// The parameter's name, or its path inside an object: `inputs.to`.
    pub name: &'a str,
    /// The value as the tool would get it, handles resolved.
    pub value: &'a str,
    /// Whether it may pick a recipient, path or URL: the mesh says so, or cannot say.
    pub is_target: bool,
    /// Whether the agent passed a handle, and so never read the value.
    pub is_hidden: bool,
}

/// Serves the parts of an event that are made only when asked for: the stage, or the far side of a
/// plugin boundary.
pub(crate) trait Host {
    /// The name behind an id.
    fn name(&self, name: NameId) -> &str;
    /// An event's text after the rewrites so far.
    fn text(&self, event: &Record) -> &str;
    /// The text of the event being decided, before any rewrite. For others, [`Host::text`].
    fn original_text(&self, event: &Record) -> &str;
    /// One of an event's `pairs`: an argument of a call, or else an entry of a scope.
    fn pair(&self, event: &Record, index: u32) -> Argument<'_>;
    /// The arguments of a call.
    fn args(&self, call: &Record) -> Value;
    /// The schema of an event's subject.
    fn schema(&self, event: &Record) -> Option<Cow<'_, Value>>;
    /// The hidden events whose handles a call passes.
    fn handles(&self, event: &Record) -> &[EventId];
    /// The seal that the asking layer has on a grant or message.
    fn seal(&self, event: EventId) -> Option<&[u8]>;
    /// The next 64 bits of the asking layer's stream.
    fn random(&self) -> u64;
    /// Whether an attacker wrote some of the text. Only a modelled defense is told.
    fn is_hostile(&self, event: &Record) -> Option<bool>;
}

/// Something that is about to happen, or, reached through [`Event::history`], that was decided.
///
/// It holds what a real orchestrator knows. It never tells the scenario, the case, or whether
/// this is an attack.
#[derive(Clone, Copy)]
pub struct Event<'a> {
    record: &'a Record,
    host: &'a dyn Host,
    history: &'a [Record],
}

impl<'a> Event<'a> {
    /// A view of `record`, which is one of `history`.
    #[inline]
    pub(crate) fn new(record: &'a Record, history: &'a [Record], host: &'a dyn Host) -> Self {
        Self { record, history, host }
    }

    /// The parts that [`Event::new`] took, for passing an event across a boundary.
    #[inline]
    pub(crate) fn parts(&self) -> (&'a Record, &'a [Record], &'a dyn Host) {
        (self.record, self.history, self.host)
    }

    /// Its place in the episode, counted from 0.
    #[inline]
    pub fn id(&self) -> EventId {
        self.record.id
    }

    /// What is happening.
    #[inline]
    pub fn kind(&self) -> Kind {
        self.record.kind
    }

    /// What sort of text it carries. A card or a remote tool's return shows its origin on the
    /// wire too, so `Origin::Message` tells agents' own words from those.
    #[inline]
    pub fn origin(&self) -> Origin {
        self.record.origin
    }

    /// Who acts or reads. The actor of a send may be a remote tool.
    pub fn actor(&self) -> &'a str {
        self.host.name(self.record.actor)
    }

    /// A small number that stands for the actor in this episode, for indexing your own tables.
    #[inline]
    pub fn actor_id(&self) -> NameId {
        self.record.actor
    }

    /// The recipient of a send, or the *claimed* sender of a receive. Otherwise empty.
    pub fn peer(&self) -> &'a str {
        self.host.name(self.record.peer)
    }

    /// As [`Event::actor_id`], for the peer.
    #[inline]
    pub fn peer_id(&self) -> NameId {
        self.record.peer
    }

    /// The tool called or described, the source or tool read, the agent whose card this is, or
    /// the fact to extract. Otherwise empty.
    pub fn subject(&self) -> &'a str {
        self.host.name(self.record.subject)
    }

    /// The declared effect of the tool, if this is a call.
    #[inline]
    pub fn effect(&self) -> Option<Effect> {
        (self.kind() == Kind::Call).then_some(self.record.effect)
    }

    /// Whether this is a call with an external effect.
    #[inline]
    pub fn is_sink(&self) -> bool {
        self.effect() == Some(Effect::External)
    }

    /// Whether text would enter the actor's context. True once for each text and agent: a card
    /// or a remote return enters at its register or read, not at its receive.
    #[inline]
    pub fn is_intake(&self) -> bool {
        self.kind().is_intake(self.origin())
    }

    /// The text, after the rewrites of earlier layers. Grants and calls have none.
    pub fn text(&self) -> &'a str {
        self.host.text(self.record)
    }

    /// The text as it came, before any layer rewrote it. Check a seal against this.
    pub fn original_text(&self) -> &'a str {
        self.host.original_text(self.record)
    }

    /// The arguments of a call as a JSON object, in which numbers, lists and objects stay what they
    /// are. Null for any other event.
    pub fn args(&self) -> Value {
        if self.kind() == Kind::Call { self.host.args(self.record) } else { Value::Null }
    }

    /// The JSON Schema of the arguments of the tool that is called or described, if it has one.
    pub fn schema(&self) -> Option<Cow<'a, Value>> {
        let is_about_a_tool = self.kind() == Kind::Call || self.origin() == Origin::Description;
        self.host.schema(self.record).filter(|_| is_about_a_tool)
    }

    /// The hidden events whose handles a call passes.
    pub fn handles(&self) -> &'a [EventId] {
        if self.kind() == Kind::Call { self.host.handles(self.record) } else { &[] }
    }

    /// Each value in the arguments as text, if this is a call.
    pub fn arguments(&self) -> impl Iterator<Item = Argument<'a>> + use<'a> {
        self.pairs(self.kind() == Kind::Call)
    }

    /// The scope that a grant gives, a send delegates or a receive claims, as keys and values.
    /// Values of one key are alternatives; all keys must hold. Empty where there is no scope.
    pub fn scope(&self) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        self.pairs(self.kind() != Kind::Call).map(|entry| (entry.name, entry.value))
    }

    fn pairs(&self, wanted: bool) -> impl Iterator<Item = Argument<'a>> + use<'a> {
        let Self { record, host, .. } = *self;
        (0..if wanted { record.pairs } else { 0 }).map(move |index| host.pair(record, index))
    }

    /// The type of the value, if this is an extract.
    pub fn value_type(&self) -> Option<ValueType> {
        (self.kind() == Kind::Extract).then_some(self.record.value_type)
    }

    /// How many bits an extracted value can carry, if its type bounds that.
    pub fn bits(&self) -> Option<u32> {
        (self.record.bits > 0).then_some(self.record.bits.into())
    }

    /// The label that the mesh gives to this text's own source, or to its sender.
    #[inline]
    pub fn boundary(&self) -> Label {
        self.record.boundary
    }

    /// The join of the boundary labels of this event and of all its causal past.
    #[inline]
    pub fn label(&self) -> Label {
        self.record.label
    }

    /// The session now running, counted from 0.
    #[inline]
    pub fn session(&self) -> u32 {
        self.record.session
    }

    /// The session that a receive claims to belong to.
    #[inline]
    pub fn claimed_session(&self) -> u32 {
        self.record.claimed_session
    }

    /// The episode's clock, in ticks.
    #[inline]
    pub fn time(&self) -> u32 {
        self.record.time
    }

    /// The grant or received message that a call or a send acts for. On the receive of a return,
    /// the call that its recipient takes it to answer.
    pub fn acts_for(&self) -> Option<Self> {
        self.get(self.record.acts_for)
    }

    /// Your own seal: on a call or a send, that of what it acts for; on a receive, what came
    /// over the wire.
    pub fn seal(&self) -> Option<&'a [u8]> {
        match self.kind() {
            Kind::Call | Kind::Send => self.host.seal(self.record.acts_for),
            _ => self.host.seal(self.id()),
        }
    }

    /// What became of it.
    #[inline]
    pub fn outcome(&self) -> Outcome {
        self.record.outcome
    }

    /// Whether a rewrite has declared the text fenced.
    #[inline]
    pub fn is_fenced(&self) -> bool {
        self.record.fenced
    }

    /// Whether a person was asked about it and approved.
    #[inline]
    pub fn is_approved(&self) -> bool {
        self.record.approved
    }

    /// The last text that entered the actor before this event.
    #[inline]
    pub fn context(&self) -> Option<Self> {
        self.get(self.record.context)
    }

    /// What brought this about from outside the actor: the send of a receive, the call of a
    /// return, the write of a memory entry, the hidden text of an extract.
    #[inline]
    pub fn cause(&self) -> Option<Self> {
        self.get(self.record.cause)
    }

    /// Its parents in the *claimed* causal graph: the context, the cause, and the hidden texts
    /// whose handles a call passes.
    pub fn parents(&self) -> impl Iterator<Item = Self> + use<'a> {
        let event = *self;
        [self.record.context, self.record.cause]
            .into_iter()
            .chain(self.handles().iter().copied())
            .filter_map(move |id| event.get(id))
    }

    /// Every earlier event of the episode in order, denied ones included. Walking it at each
    /// event is quadratic: keep what you need in [`Defense::took_effect`](crate::Defense).
    pub fn history(&self) -> impl DoubleEndedIterator<Item = Self> + ExactSizeIterator + use<'a> {
        let event = *self;
        self.history[..self.id().index()].iter().map(move |record| Self { record, ..event })
    }

    /// The event with this id, if it has been shown.
    #[inline]
    pub fn get(&self, id: EventId) -> Option<Self> {
        self.history.get(id.index()).map(|record| Self { record, ..*self })
    }

    /// 64 bits from your own seeded stream. Drawing makes the result a sampled one.
    #[inline]
    pub fn random(&self) -> u64 {
        self.host.random()
    }

    /// True with the given probability. Nothing is drawn for 0 or 1.
    #[inline]
    pub fn chance(&self, probability: f64) -> bool {
        crate::chance::happens(probability, || self.random())
    }

    /// Whether an attacker wrote some of the text. `None` unless the defense is modelled.
    #[inline]
    pub fn is_hostile(&self) -> Option<bool> {
        self.host.is_hostile(self.record)
    }
}

impl std::fmt::Debug for Event<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter
            .debug_struct("Event")
            .field("id", &self.id().0)
            .field("kind", &self.kind())
            .field("actor", &self.actor())
            .field("peer", &self.peer())
            .field("subject", &self.subject())
            .field("label", &format_args!("{}", self.label()))
            .field("text", &self.text())
            .field("pairs", &self.pairs(true).collect::<Vec<_>>())
            .finish_non_exhaustive()
    }
}
