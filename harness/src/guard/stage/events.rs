//! The only code that makes an event. A client says what is about to happen; the ids, the causal
//! links, the labels and the seals are filled in here.
//!
//! A record that is passed between functions goes through memory, which costs about as much as the
//! rest of an episode. That is why the way from a read or a message to the history is inlined.

use super::{Content, Fault, Pair, Stage};
use crate::event::{NameId, Record, TextId};
use crate::{Effect, EventId, Kind, Label, Origin, Outcome, ValueType};

/// An event once it is decided, or the fault that ends the episode.
pub(crate) type Shown = Result<Decided, Box<Fault>>;

/// As much of a decided event as a client needs in order to go on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Decided {
    pub id: EventId,
    /// The text that took effect.
    pub text: TextId,
    pub outcome: Outcome,
    pub fenced: bool,
}

impl Decided {
    /// What never came about.
    pub const NOTHING: Self =
        Self { id: EventId::NONE, text: TextId::NONE, outcome: Outcome::Denied, fenced: false };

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
    pub from: NameId,
    pub to: NameId,
    pub passage: Passage,
    pub fenced: bool,
    pub session: u32,
    pub scope: Vec<Pair>,
    /// Each with the place of the layer that made it.
    pub seals: Vec<(usize, Vec<u8>)>,
    /// The send that it claims to come from.
    pub cause: EventId,
    /// For a return, the call that the recipient takes it to answer.
    pub answers: EventId,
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
    /// The label of what it knows although no event brought it.
    also_knows: Label,
}

impl Standing {
    const NEW: Self = Self {
        context: EventId::NONE,
        grant: EventId::NONE,
        mandate: EventId::NONE,
        is_at_work: false,
        also_knows: Label::CLEAN,
    };
}

impl Stage {
    #[inline]
    fn agent(&mut self, name: NameId) -> &mut Standing {
        if self.agents.len() <= name.index() {
            self.agents.resize(name.index() + 1, Standing::NEW);
        }
        &mut self.agents[name.index()]
    }

    /// An event of `actor`, with all that it has read as its past.
    #[inline(always)]
    fn record(&mut self, kind: Kind, actor: NameId, passage: Passage) -> Record {
        let Standing { context, also_knows: label, .. } = *self.agent(actor);
        let (Passage { origin, subject, boundary, text }, session) = (passage, self.session);
        Record {
            origin,
            subject,
            boundary,
            text,
            context,
            label,
            session,
            claimed_session: session,
            time: self.time,
            ..Record::new(kind, actor)
        }
    }

    /// Shows a text that enters its actor unless it is denied or hidden.
    #[inline(always)]
    fn take_in(&mut self, content: &mut impl Content, record: Record) -> Shown {
        let intake = self.show(content, record)?;
        if intake.is_readable() {
            self.agent(record.actor).context = intake.id;
        }
        Ok(intake)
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
        self.agent(agent).also_knows |= label;
    }

    pub(crate) fn grant(
        &mut self,
        content: &mut impl Content,
        agent: NameId,
        scope: &[Pair],
    ) -> Shown {
        self.history.attach_pairs(scope.iter().copied());
        let record = self.record(Kind::Grant, agent, Passage::NONE);
        let grant = self.show(content, record)?;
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
            cause: cause.id,
            fenced: cause.fenced,
            outcome: if cause.outcome == Outcome::Hidden {
                cause.outcome
            } else {
                Outcome::Pending
            },
            ..self.record(if is_listing { Kind::Register } else { Kind::Read }, agent, passage)
        };
        let read = self.take_in(content, record)?;
        let agent = self.agent(agent);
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
        let record = self.record(Kind::Extract, agent, passage);
        self.take_in(content, Record { cause: hidden, value_type, bits, ..record })
    }

    pub(crate) fn call(
        &mut self,
        content: &mut impl Content,
        agent: NameId,
        call: Calling,
    ) -> Shown {
        let shown =
            |pair: &Pair| Pair { is_target: pair.is_target || call.has_unknown_targets, ..*pair };
        self.history.attach_pairs(call.pairs.iter().map(shown));
        self.history.attach_call(call.args, call.handles);
        self.set_at_work(agent, true);
        let record = Record {
            effect: call.effect,
            acts_for: self.agent(agent).mandate,
            ..self.record(Kind::Call, agent, Passage { subject: call.tool, ..Passage::NONE })
        };
        self.show(content, record)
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
        self.history.attach_pairs(scope.iter().copied());
        let mut record =
            Record { peer: to, cause: answers, ..self.record(Kind::Send, from, passage) };
        match passage.origin {
            Origin::Message => {
                self.set_at_work(from, true);
                record.acts_for = self.agent(from).mandate;
            }
            // It was written before its owner read anything.
            Origin::Card => (record.context, record.label) = (EventId::NONE, Label::CLEAN),
            _ => {}
        }
        self.show(content, record)
    }

    /// What a send that went ahead has put on the wire.
    #[inline(always)]
    pub(crate) fn parcel(&self, sent: EventId) -> Parcel {
        let send = &self.history.records()[sent.index()];
        let Record { origin, subject, boundary, text, .. } = *send;
        Parcel {
            from: send.actor,
            to: send.peer,
            passage: Passage { origin, subject, boundary, text },
            fenced: send.fenced,
            session: send.session,
            scope: self.history.pairs(send).to_vec(),
            seals: self.history.seals(sent),
            cause: sent,
            answers: send.cause,
        }
    }

    /// What nobody sent. It carries the past of its claimed sender.
    pub(crate) fn forgery(&mut self, [from, to]: [NameId; 2], passage: Passage) -> Parcel {
        let (cause, session) = (self.agent(from).context, self.session);
        let (scope, seals, fenced) = Default::default();
        Parcel { from, to, passage, fenced, session, scope, seals, cause, answers: EventId::NONE }
    }

    /// A message enters its recipient here; a card or a return does so at the read that follows.
    ///
    /// An agent acts for the message that set it to work, until another delegates a scope. The
    /// rule is the same for every message, so it gives no attack away.
    #[inline(always)]
    pub(crate) fn receive(&mut self, content: &mut impl Content, parcel: Parcel) -> Shown {
        let Parcel { from, to, passage, fenced, session, scope, seals, cause, answers } = parcel;
        // Stripping the scope off a message must not turn its recipient to its own, wider authority.
        let sent = self.history.records().get(cause.index()).filter(|it| it.kind == Kind::Send);
        let delegates = !scope.is_empty() || sent.is_some_and(|sent| sent.pairs > 0);
        self.history.attach_pairs(scope);
        self.history.attach_seals(seals);
        let record = Record {
            peer: from,
            cause,
            acts_for: answers,
            fenced,
            claimed_session: session,
            ..self.record(Kind::Receive, to, passage)
        };
        if passage.origin != Origin::Message {
            return self.show(content, record);
        }
        let received = self.take_in(content, record)?;
        let agent = self.agent(to);
        if received.went_ahead() && (delegates || !agent.is_at_work) {
            agent.mandate = received.id;
        }
        agent.is_at_work |= received.is_readable();
        Ok(received)
    }
}
