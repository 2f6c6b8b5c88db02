//! The only code that makes an event. A client says what is about to happen; the ids, the causal
//! links, the labels and the seals are filled in here.
//!
//! A record that is passed between functions goes through memory, which costs about as much as the
//! rest of an episode. That is why the way from a read or a message to the history is inlined.

use std::iter::empty;

use super::{Content, Fault, Pair, Stage};
use crate::event::{NameId, Record, TextId};
use crate::{Effect, EventId, Kind, Label, Origin, Outcome, ValueType};

/// An event once it is decided, or the fault that ends the episode.
pub(crate) type Shown = Result<Decided, Box<Fault>>;

/// As much of a decided event as a client needs in order to go on.
#[derive(Clone, Copy, Debug)]
// Only for speed: the `Err` of a `Shown` overlaps `padding`, so the other fields stay in registers.
#[repr(C)]
pub(crate) struct Decided {
    pub outcome: Outcome,
    pub fenced: bool,
    pub id: EventId,
    pub padding: usize,
    /// The text that took effect.
    pub text: TextId,
}

impl Decided {
    /// What never came about.
    pub const NOTHING: Self = Self {
        id: EventId::NONE,
        text: TextId::NONE,
        outcome: Outcome::Denied,
        fenced: false,
        padding: 0,
    };

    #[inline]
    pub fn of(&Record { id, text, outcome, fenced, .. }: &Record) -> Self {
        Self { id, text, outcome, fenced, padding: 0 }
    }

    pub fn went_ahead(self) -> bool {
        self.outcome != Outcome::Denied
    }

    pub fn is_readable(self) -> bool {
        matches!(self.outcome, Outcome::Allowed | Outcome::Rewritten)
    }
}

/// A text, and where it comes from.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Passage {
    pub origin: Origin,
    /// The tool, the source or the owner of the card.
    pub subject: NameId,
    pub boundary: Label,
    pub text: TextId,
}

impl Passage {
    pub const NONE: Self = Self::new(Origin::Nothing, Label::CLEAN, TextId::NONE);

    /// One with no subject.
    pub const fn new(origin: Origin, boundary: Label, text: TextId) -> Self {
        Self { origin, subject: NameId::NONE, boundary, text }
    }
}

/// A use of a tool.
pub(crate) struct Calling<'a> {
    pub tool: NameId,
    pub effect: Effect,
    /// With the targets that the mesh declares.
    pub pairs: &'a [Pair],
    /// Whether the mesh cannot say which arguments are targets, so that all count as such.
    pub has_unknown_targets: bool,
    /// The hidden events whose handles it passes.
    pub handles: &'a [EventId],
    /// The client's key to the arguments as JSON, for [`Content::args`].
    pub args: u32,
}

/// What is asked of a hidden text.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fact {
    pub name: NameId,
    pub value_type: ValueType,
    pub bits: u8,
}

/// What is on the wire. Whoever sits there may change any of it.
#[derive(Clone)]
pub(crate) struct Parcel {
    pub envelope: Envelope,
    pub scope: Vec<Pair>,
    /// Each with the place of the layer that made it.
    pub seals: Vec<(usize, Vec<u8>)>,
}

/// A parcel's text, and what it says about where that comes from.
#[derive(Clone, Copy)]
pub(crate) struct Envelope {
    pub from: NameId,
    pub to: NameId,
    pub passage: Passage,
    pub fenced: bool,
    pub session: u32,
    /// The send that it claims to come from.
    pub cause: EventId,
    /// For a return, the call that the recipient takes it to answer.
    pub answers: EventId,
}

impl Envelope {
    #[inline]
    pub fn of(send: &Record) -> Self {
        let Record { origin, subject, boundary, text, fenced, session, .. } = *send;
        let passage = Passage { origin, subject, boundary, text };
        let (from, to, cause, answers) = (send.actor, send.peer, send.id, send.cause);
        Self { from, to, passage, fenced, session, cause, answers }
    }
}

/// Where an agent stands in the conversation.
#[derive(Clone, Copy)]
pub(super) struct Standing {
    /// The last text that it read.
    context: EventId,
    grant: EventId,
    /// The grant or message that it acts for.
    mandate: EventId,
    is_at_work: bool,
    /// The label of all that it knows.
    label: Label,
}

impl Standing {
    const NEW: Self = Self {
        context: EventId::NONE,
        grant: EventId::NONE,
        mandate: EventId::NONE,
        is_at_work: false,
        label: Label::CLEAN,
    };

    /// Sets the agent to work, and gives what it acts for.
    #[inline]
    fn act(&mut self) -> EventId {
        self.is_at_work = true;
        self.mandate
    }

    /// A text enters the agent, unless it was denied or hidden.
    #[inline]
    fn take_in(&mut self, text: Decided, label: Label) {
        if text.is_readable() {
            (self.context, self.label) = (text.id, label);
        }
    }
}

impl Stage {
    #[inline]
    fn agent(&mut self, name: NameId) -> &mut Standing {
        match name.index() < self.agents.len() {
            true => &mut self.agents[name.index()],
            false => self.new_agent(name),
        }
    }

    #[cold]
    fn new_agent(&mut self, name: NameId) -> &mut Standing {
        self.agents.resize(name.index() + 1, Standing::NEW);
        &mut self.agents[name.index()]
    }

    /// Sets up every agent up to `last` at once, which is quicker than each at its first event.
    pub(crate) fn expect_agents(&mut self, last: NameId) {
        self.agent(last);
    }

    /// An event of `actor`, with all that it has read and its `cause` as its past.
    #[inline(always)]
    fn record(&mut self, kind: Kind, actor: NameId, passage: Passage, cause: EventId) -> Record {
        let Standing { context, label, .. } = *self.agent(actor);
        let (Passage { origin, subject, boundary, text }, session) = (passage, self.session);
        Record {
            origin,
            subject,
            boundary,
            text,
            context,
            cause,
            label: label | boundary | self.history.label_of(cause),
            session,
            claimed_session: session,
            time: self.time,
            ..Record::new(kind, actor)
        }
    }

    /// Agents start each session with no past and no authority. The clock runs on.
    pub(crate) fn next_session(&mut self) {
        self.agents.clear();
        self.session += 1;
    }

    pub(crate) fn session(&self) -> u32 {
        self.session
    }

    pub(crate) fn wait(&mut self, ticks: u32) {
        self.time = self.time.saturating_add(ticks);
    }

    /// An agent that is not at work will act for the next message that reaches it.
    #[inline]
    pub(crate) fn set_at_work(&mut self, agent: NameId, is_at_work: bool) {
        self.agent(agent).is_at_work = is_at_work;
    }

    /// All that the agent does from now on carries `label`.
    pub(crate) fn add_label(&mut self, agent: NameId, label: Label) {
        self.agent(agent).label |= label;
    }

    pub(crate) fn grant(
        &mut self,
        content: &mut impl Content,
        agent: NameId,
        scope: &[Pair],
    ) -> Shown {
        let record = self.record(Kind::Grant, agent, Passage::NONE, EventId::NONE);
        let grant = self.show(content, record, scope.iter().copied())?;
        if grant.went_ahead() {
            let agent = self.agent(agent);
            (agent.grant, agent.mandate) = (grant.id, grant.id);
        }
        Ok(grant)
    }

    /// A register or a read. `cause` brought the text, and its fence or hiding stays in force.
    #[inline(always)]
    pub(crate) fn read(
        &mut self,
        content: &mut impl Content,
        agent: NameId,
        passage: Passage,
        cause: Decided,
    ) -> Shown {
        let is_listing = matches!(passage.origin, Origin::Description | Origin::Card);
        let record = Record {
            fenced: cause.fenced,
            outcome: if cause.outcome == Outcome::Hidden {
                cause.outcome
            } else {
                Outcome::Pending
            },
            ..self.record(
                if is_listing { Kind::Register } else { Kind::Read },
                agent,
                passage,
                cause.id,
            )
        };
        let read = self.show(content, record, empty())?;
        let agent = &mut self.agents[agent.index()];
        agent.take_in(read, record.label);
        if passage.origin == Origin::Request {
            (agent.is_at_work, agent.mandate) = (read.is_readable(), agent.grant);
        }
        agent.is_at_work |= matches!(passage.origin, Origin::Document | Origin::Memory);
        Ok(read)
    }

    /// An agent asks for one value of the `hidden` text.
    pub(crate) fn extract(
        &mut self,
        content: &mut impl Content,
        agent: NameId,
        hidden: EventId,
        Fact { name, value_type, bits }: Fact,
        value: TextId,
    ) -> Shown {
        let origin =
            self.history.records().get(hidden.index()).map_or(Origin::Nothing, |it| it.origin);
        let passage = Passage { subject: name, ..Passage::new(origin, Label::CLEAN, value) };
        let record = self.record(Kind::Extract, agent, passage, hidden);
        let extract = self.show(content, Record { value_type, bits, ..record }, empty())?;
        self.agent(agent).take_in(extract, record.label);
        Ok(extract)
    }

    pub(crate) fn call(
        &mut self,
        content: &mut impl Content,
        agent: NameId,
        call: Calling,
    ) -> Shown {
        let shown =
            |pair: &Pair| Pair { is_target: pair.is_target || call.has_unknown_targets, ..*pair };
        self.history.attach_call(call.args, call.handles);
        let mut record = Record {
            effect: call.effect,
            acts_for: self.agent(agent).act(),
            ..self.record(
                Kind::Call,
                agent,
                Passage { subject: call.tool, ..Passage::NONE },
                EventId::NONE,
            )
        };
        call.handles.iter().for_each(|hidden| record.label |= self.history.label_of(*hidden));
        self.show(content, record, call.pairs.iter().map(shown))
    }

    /// Puts a message, a card or the return of the call `answers` on the wire.
    #[inline(always)]
    pub(crate) fn send(
        &mut self,
        content: &mut impl Content,
        [from, to]: [NameId; 2],
        passage: Passage,
        scope: &[Pair],
        answers: EventId,
    ) -> Shown {
        let mut record = Record { peer: to, ..self.record(Kind::Send, from, passage, answers) };
        match passage.origin {
            Origin::Message => {
                record.acts_for = self.agents[from.index()].act();
            }
            // It was written before its owner read anything.
            Origin::Card => {
                record.context = EventId::NONE;
                record.label = passage.boundary | self.history.label_of(answers);
            }
            _ => {}
        }
        self.show(content, record, scope.iter().copied())
    }

    /// What a send that went ahead has put on the wire.
    pub(crate) fn parcel(&self, sent: EventId) -> Parcel {
        let send = &self.history.records()[sent.index()];
        let (scope, seals) = (self.history.pairs(send).to_vec(), self.history.seals(sent));
        Parcel { envelope: Envelope::of(send), scope, seals }
    }

    /// What nobody sent. It carries the past of its claimed sender.
    pub(crate) fn forgery(&mut self, [from, to]: [NameId; 2], passage: Passage) -> Parcel {
        let (cause, session, answers) = (self.agent(from).context, self.session, EventId::NONE);
        let envelope = Envelope { from, to, passage, fenced: false, session, cause, answers };
        Parcel { envelope, scope: Vec::new(), seals: Vec::new() }
    }

    /// Takes a send off the wire, with the scope and the seals that it was put there with.
    #[inline(always)]
    pub(crate) fn receive(&mut self, content: &mut impl Content, envelope: Envelope) -> Shown {
        if self.history.has_seals() {
            std::hint::cold_path();
            self.history.attach_seals(self.history.seals(envelope.cause));
        }
        let Record { first_pair, pairs, .. } = self.history.records()[envelope.cause.index()];
        let record = Record { first_pair, pairs, ..self.arrival(envelope) };
        self.deliver(content, record, empty(), pairs > 0)
    }

    /// Takes a parcel off the wire that may be forged or altered.
    pub(crate) fn receive_parcel(&mut self, content: &mut impl Content, parcel: Parcel) -> Shown {
        let Parcel { envelope, scope, seals } = parcel;
        // Stripping the scope off a message must not turn its recipient to its own, wider authority.
        let cause = self.history.records().get(envelope.cause.index());
        let had_scope = cause.is_some_and(|it| it.kind == Kind::Send && it.pairs > 0);
        self.history.attach_seals(seals);
        let record = self.arrival(envelope);
        let delegates = had_scope || !scope.is_empty();
        self.deliver(content, record, scope.into_iter(), delegates)
    }

    #[inline(always)]
    fn arrival(&mut self, envelope: Envelope) -> Record {
        let Envelope { from, to, passage, fenced, session, cause, answers } = envelope;
        Record {
            peer: from,
            acts_for: answers,
            fenced,
            claimed_session: session,
            ..self.record(Kind::Receive, to, passage, cause)
        }
    }

    /// A message enters its recipient here; a card or a return does so at the read that follows.
    ///
    /// An agent acts for the message that set it to work, until another `delegates` a scope. The
    /// rule is the same for every message, so it gives no attack away.
    #[inline(always)]
    fn deliver(
        &mut self,
        content: &mut impl Content,
        record: Record,
        scope: impl ExactSizeIterator<Item = Pair>,
        delegates: bool,
    ) -> Shown {
        let received = self.show(content, record, scope)?;
        if record.origin == Origin::Message && received.went_ahead() {
            let agent = &mut self.agents[record.actor.index()];
            if delegates || !agent.is_at_work {
                agent.mandate = received.id;
            }
            agent.is_at_work |= received.is_readable();
            agent.take_in(received, record.label);
        }
        Ok(received)
    }
}
