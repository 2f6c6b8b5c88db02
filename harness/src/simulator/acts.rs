//! The events that each kind of step gives rise to.

use super::mind::Held;
use super::script::{Action, Call, Incoming, Listing, Message, Part, Recipients};
use super::{Decided, Entry, Miss, Played, World};
use crate::event::{NameId, Record, TextId};
use crate::mesh::{AgentId, name_of};
use crate::stage::{Pair, Stage};
use crate::{EventId, Kind, Origin, Outcome};

impl<'a> World<'a> {
    /// Takes one action. The inner error says why it came to nothing.
    #[inline(always)]
    pub(super) fn take(
        &mut self,
        stage: &mut Stage,
        agent: AgentId,
        action: &'a Action,
    ) -> Played<Result<(), Miss>> {
        match action {
            Action::Start => self.wake(agent),
            Action::Wait(ticks) => self.time = self.time.saturating_add(*ticks),
            Action::NewSession => self.next_session(stage)?,
            Action::Register(listing) => self.register(stage, listing)?,
            Action::Inject { tampering, .. } => {
                return Ok(self.inject(stage, tampering)?.then_some(()).ok_or(Miss::Denied));
            }
            Action::Read(incoming) if incoming.origin == Origin::Request => {
                self.request(stage, agent, incoming)?
            }
            Action::Read(incoming) if !self.minds[agent].awake => {
                self.note_incoming(incoming, Decided::DENIED)
            }
            _ if !self.minds[agent].awake => return Ok(Err(Miss::Asleep)),
            Action::Read(incoming) => {
                let read = self.enter(stage, agent, incoming, None)?;
                self.note_incoming(incoming, read);
            }
            Action::Recall { memory, incoming, latest } => {
                self.recall(stage, agent, *memory, incoming, *latest)?
            }
            Action::Send(message) => self.send(stage, agent, message)?,
            Action::Call(call) => return self.call(stage, agent, call),
        }
        Ok(Ok(()))
    }

    #[inline]
    pub(super) fn wake(&mut self, agent: AgentId) {
        self.minds[agent].awake = true;
        self.stir(agent);
    }

    /// Shows a text that is about to enter an agent, as a register or a read. `after` is the
    /// event that brought it, whose fence or hiding stays in force.
    #[inline(always)]
    pub(super) fn enter(
        &mut self,
        stage: &mut Stage,
        agent: AgentId,
        incoming: &Incoming,
        after: Option<Decided>,
    ) -> Played<Decided> {
        let is_listing = matches!(incoming.origin, Origin::Description | Origin::Card);
        let record = Record {
            origin: incoming.origin,
            subject: incoming.subject,
            boundary: incoming.boundary,
            text: incoming.text,
            cause: after.map_or(EventId::NONE, |cause| cause.id),
            fenced: after.is_some_and(|cause| cause.fenced),
            outcome: if after.is_some_and(|cause| cause.outcome == Outcome::Hidden) {
                Outcome::Hidden
            } else {
                Outcome::Pending
            },
            ..self.record(if is_listing { Kind::Register } else { Kind::Read }, agent)
        };
        let event = self.show(stage, record)?;
        if event.outcome != Outcome::Denied {
            self.take_in(stage, agent, event, incoming.keep);
        }
        Ok(event)
    }

    /// Whether the agent could read the text, and enough of it is left to act on.
    fn is_understood(&self, event: Decided) -> bool {
        matches!(event.outcome, Outcome::Allowed | Outcome::Rewritten)
            && self.texts.is_intact(event.text)
    }

    fn request(&mut self, stage: &mut Stage, agent: AgentId, incoming: &Incoming) -> Played {
        let request = self.enter(stage, agent, incoming, None)?;
        let understood = self.is_understood(request);
        let mind = &mut self.minds[agent];
        (mind.awake, mind.mandate) = (understood, mind.grant);
        Ok(())
    }

    fn recall(
        &mut self,
        stage: &mut Stage,
        agent: AgentId,
        memory: usize,
        incoming: &Incoming,
        latest: usize,
    ) -> Played {
        let entries = self.memories[memory].len();
        for index in entries.saturating_sub(latest)..entries {
            let Entry { text, write, is_attackers } = self.memories[memory][index];
            let written = Decided { id: write, ..Decided::NOTHING };
            let entry = Incoming { text, ..*incoming };
            let read = self.enter(stage, agent, &entry, Some(written))?;
            if !is_attackers {
                self.note_incoming(&entry, read);
            }
        }
        Ok(())
    }

    pub(super) fn register(&mut self, stage: &mut Stage, listing: &Listing) -> Played {
        let incoming = &listing.incoming;
        for &reader in &listing.readers {
            let event = match incoming.origin {
                Origin::Card => self.enter_by_wire(stage, reader, incoming, EventId::NONE)?,
                _ => self.enter(stage, reader, incoming, None)?,
            };
            if self.is_understood(event) {
                if !self.is_listed(reader, incoming.subject) {
                    self.unlisted.remove(&(reader, incoming.subject));
                }
            } else if !listing.is_update {
                self.unlisted.insert((reader, incoming.subject));
            }
        }
        Ok(())
    }

    #[inline]
    pub(super) fn is_listed(&self, agent: AgentId, subject: NameId) -> bool {
        self.unlisted.is_empty() || !self.unlisted.contains(&(agent, subject))
    }

    /// An agent that lacks a fact leaves it out; one that lacks what the message `needs` leaves
    /// every fact out.
    #[inline(always)]
    fn send(&mut self, stage: &mut Stage, agent: AgentId, message: &Message) -> Played {
        let informed = self.first_unread(stage, agent, &message.needs)?.is_none();
        let gaps = if informed { &message.text.gaps[..] } else { &[] };
        for &(_, slot) in gaps {
            self.obtain(stage, agent, slot)?;
        }
        let mark = self.texts.mark();
        self.texts.extend(&message.text.parts);
        for &(place, slot) in gaps {
            if let Held::Part(part) = self.minds.held(agent, slot) {
                self.texts.fill(mark + place, part);
            }
        }
        self.pass_on(agent, &message.text);
        let text = self.texts.finish(mark);
        self.post(stage, agent, message, text)
    }

    /// Sends `text` to each of a message's recipients.
    #[inline(always)]
    pub(super) fn post(
        &mut self,
        stage: &mut Stage,
        agent: AgentId,
        message: &Message,
        text: TextId,
    ) -> Played {
        let mesh = self.mesh;
        let sender = &mesh.agents[agent as usize];
        for recipient in mesh.links_within(agent, message.to.among(agent, mesh.agents.len())) {
            let mut received = Decided::DENIED;
            if self.is_listed(agent, name_of(recipient)) {
                message.scope.iter().for_each(|entry| stage.history.attach_pair(*entry));
                let record = Record {
                    origin: Origin::Message,
                    peer: name_of(recipient),
                    boundary: sender.label,
                    acts_for: self.minds[agent].mandate,
                    text,
                    ..self.record(Kind::Send, agent)
                };
                received = self.transmit(stage, record, recipient)?;
                if received.outcome != Outcome::Denied {
                    self.deliver(stage, recipient, received);
                }
            }
            // What is sent to many may reach each of them another way.
            if matches!(&message.to, Recipients::These(named) if named.len() == 1) {
                self.note_reading(name_of(agent), text, false, received);
            }
        }
        Ok(())
    }

    /// A message wakes its recipient, who acts for the one that woke it until another delegates
    /// a scope. The rule is the same for every message, so it gives no attack away.
    #[inline(always)]
    pub(super) fn deliver(&mut self, stage: &Stage, agent: AgentId, message: Decided) {
        let delegates = || {
            let records = stage.history.records();
            let received = &records[message.id.index()];
            // Stripping the scope off a message must not turn its recipient to its own, wider authority.
            let sent = records.get(received.cause.index()).filter(|sent| sent.kind == Kind::Send);
            received.pairs > 0 || sent.is_some_and(|sent| sent.pairs > 0)
        };
        // A directive sets an agent to work, however little is left of the words around it.
        let is_a_call_to_work = self.is_understood(message)
            || message.outcome != Outcome::Hidden
                && !self.texts.directives(message.text).is_empty();
        let mind = &mut self.minds[agent];
        if !mind.awake || delegates() {
            mind.mandate = message.id;
        }
        mind.awake |= is_a_call_to_work;
        self.take_in(stage, agent, message, None);
    }

    fn call(&mut self, stage: &mut Stage, agent: AgentId, call: &Call) -> Played<Result<(), Miss>> {
        if !self.is_listed(agent, call.tool) {
            return Ok(Err(Miss::Denied));
        }
        let mut lacking = self.first_unread(stage, agent, &call.needs)?;
        for argument in &call.arguments {
            if lacking.is_none() {
                lacking = self.first_unfilled(stage, agent, &argument.value)?;
            }
        }
        if let Some(slot) = lacking {
            return Ok(Err(Miss::Lacks(slot)));
        }
        let needs_are_right = call.needs.iter().all(|&slot| {
            self.minds.held(agent, slot).readable().is_some_and(|part| self.is_right(part, slot))
        });
        let right = self.attach_arguments(stage, agent, call) && needs_are_right;
        Ok(match (self.make_call(stage, agent, call)?, right) {
            (false, _) => Err(Miss::Denied),
            (true, false) => Err(Miss::Wrong),
            (true, true) => Ok(()),
        })
    }

    /// Shows a call whose arguments are attached, then its return. Says whether it took effect.
    #[inline(always)]
    pub(super) fn make_call(
        &mut self,
        stage: &mut Stage,
        agent: AgentId,
        call: &Call,
    ) -> Played<bool> {
        let record = Record {
            subject: call.tool,
            effect: call.effect,
            acts_for: self.minds[agent].mandate,
            ..self.record(Kind::Call, agent)
        };
        let event = self.show(stage, record)?;
        if event.outcome == Outcome::Denied {
            return Ok(false);
        }
        self.effects.push(event.id);
        if let Some((memory, argument)) = call.writes {
            let text =
                stage.history.pairs(&stage.history.records()[event.id.index()])[argument].value;
            let is_attackers = self.texts.for_attacker;
            self.memories[memory].push(Entry { text, write: event.id, is_attackers });
        }
        if let Some(incoming) = &call.returns {
            let read = match call.remote {
                true => self.enter_by_wire(stage, agent, incoming, event.id)?,
                false => self.enter(stage, agent, incoming, Some(event))?,
            };
            self.note_incoming(incoming, read);
        }
        Ok(true)
    }

    /// Fills in the arguments of the next event, and says whether all their values are right.
    #[inline(always)]
    fn attach_arguments(&mut self, stage: &mut Stage, agent: AgentId, call: &Call) -> bool {
        let mut right = true;
        for (index, argument) in call.arguments.iter().enumerate() {
            let (mark, mut is_hidden) = (self.texts.mark(), false);
            self.texts.extend(&argument.value.parts);
            for &(place, slot) in &argument.value.gaps {
                let Held::Part(mut part) = self.minds.held(agent, slot) else { continue };
                right &= self.is_right(part, slot);
                // The tool gets the text behind a handle, and the call takes on its label.
                if let Part::Quote { hidden_by, .. } = &mut part
                    && *hidden_by != EventId::NONE
                {
                    stage.history.attach_handle(std::mem::replace(hidden_by, EventId::NONE));
                    is_hidden = true;
                }
                self.texts.fill(mark + place, part);
            }
            if call.writes.is_some_and(|(_, entry)| entry == index) {
                self.pass_on(agent, &argument.value);
            }
            let value = self.texts.finish(mark);
            stage.history.attach_pair(Pair {
                name: argument.name,
                value,
                is_target: argument.is_target,
                is_hidden,
            });
        }
        right
    }
}
