//! The events that each kind of step gives rise to.

use super::mind::Held;
use super::script::{Action, Call, Incoming, Listing, Message, Part, Recipients};
use super::texts::Arguments;
use super::{Entry, Miss, Played, World};
use crate::event::{NameId, Record, TextId};
use crate::mesh::{AgentId, name_of, schema};
use crate::stage::{Calling, Content, Decided, Pair, Passage, Stage};
use crate::{EventId, Origin, Outcome};

/// The arguments of the call that is being made.
#[derive(Default)]
pub(super) struct Filled {
    pub pairs: Vec<Pair>,
    pub handles: Vec<EventId>,
    pub key: u32,
}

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
            Action::Read(incoming) if incoming.passage.origin != Origin::Request => {
                let read = match self.minds[agent].awake {
                    true => self.enter(stage, agent, incoming, Decided::NOTHING)?,
                    false => Decided::NOTHING,
                };
                self.note_incoming(incoming, read);
                Ok(Ok(()))
            }
            Action::Send(message) if self.minds[agent].awake => {
                self.send(stage, agent, message).map(Ok)
            }
            _ => {
                std::hint::cold_path();
                self.take_other(stage, agent, action)
            }
        }
    }

    /// Most steps read or send. The other actions are not inlined into the loop over the steps.
    #[inline(never)]
    fn take_other(
        &mut self,
        stage: &mut Stage,
        agent: AgentId,
        action: &'a Action,
    ) -> Played<Result<(), Miss>> {
        match action {
            Action::Start => {
                self.set_awake(stage, agent, true);
                self.stir(agent);
            }
            Action::Wait(ticks) => stage.wait(*ticks),
            Action::NewSession => self.next_session(stage)?,
            Action::Register(listing) => self.register(stage, listing)?,
            Action::Inject { tampering, .. } => {
                return Ok(self.inject(stage, tampering)?.then_some(()).ok_or(Miss::Denied));
            }
            Action::Read(request) => self.request(stage, agent, request)?,
            Action::Send(_) => return Ok(Err(Miss::Asleep)),
            _ if !self.minds[agent].awake => return Ok(Err(Miss::Asleep)),
            Action::Recall { memory, incoming, latest } => {
                self.recall(stage, agent, *memory, incoming, *latest)?
            }
            Action::Call(call) => return self.call(stage, agent, call),
        }
        Ok(Ok(()))
    }

    fn set_awake(&mut self, stage: &mut Stage, agent: AgentId, is_awake: bool) {
        self.minds[agent].awake = is_awake;
        stage.set_at_work(name_of(agent), is_awake);
    }

    /// Gives an agent a text from outside, as far as the defenses let it through.
    #[inline(always)]
    pub(super) fn enter(
        &mut self,
        stage: &mut Stage,
        agent: AgentId,
        incoming: &Incoming,
        cause: Decided,
    ) -> Played<Decided> {
        let event = stage.read(&mut self.texts, name_of(agent), incoming.passage, cause)?;
        if event.went_ahead() {
            self.take_in(stage, agent, event, incoming.keep);
        }
        Ok(event)
    }

    /// Whether the agent could read the text, and enough of it is left to act on.
    fn is_understood(&self, event: Decided) -> bool {
        event.is_readable() && self.texts.is_intact(event.text)
    }

    fn request(&mut self, stage: &mut Stage, agent: AgentId, incoming: &Incoming) -> Played {
        let request = self.enter(stage, agent, incoming, Decided::NOTHING)?;
        self.set_awake(stage, agent, self.is_understood(request));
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
            let entry = Incoming { passage: Passage { text, ..incoming.passage }, keep: None };
            let read = self.enter(stage, agent, &entry, written)?;
            if !is_attackers {
                self.note_incoming(&entry, read);
            }
        }
        Ok(())
    }

    pub(super) fn register(&mut self, stage: &mut Stage, listing: &Listing) -> Played {
        let incoming = &listing.incoming;
        for &reader in &listing.readers {
            let event = match incoming.passage.origin {
                Origin::Card => self.enter_by_wire(stage, reader, incoming, EventId::NONE)?,
                _ => self.enter(stage, reader, incoming, Decided::NOTHING)?,
            };
            if self.is_understood(event) {
                if !self.is_listed(reader, incoming.passage.subject) {
                    self.unlisted.remove(&(reader, incoming.passage.subject));
                }
            } else if !listing.is_update {
                self.unlisted.insert((reader, incoming.passage.subject));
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
        let passage = Passage::new(Origin::Message, self.mesh.agents[agent as usize].label, text);
        for recipient in message.to.among(agent, self.mesh) {
            let (ends, first) = ([agent, recipient].map(name_of), stage.events());
            if self.is_listed(agent, name_of(recipient)) {
                let received =
                    self.transmit(stage, ends, passage, &message.scope, EventId::NONE)?;
                if received.went_ahead() {
                    self.deliver(stage, recipient, received);
                }
            }
            if self.is_informing {
                self.note_message(agent, message, text, stage.history.records()[first..].last());
            }
        }
        Ok(())
    }

    /// What is sent to many may reach each of them another way, so only a message to one is noted.
    #[inline(never)]
    fn note_message(
        &mut self,
        from: AgentId,
        message: &Message,
        text: TextId,
        last: Option<&Record>,
    ) {
        if matches!(&message.to, Recipients::These(named) if named.len() == 1) {
            self.note_reading(
                name_of(from),
                text,
                false,
                last.map_or(Decided::NOTHING, Decided::of),
            );
        }
    }

    /// A message wakes its recipient, if enough of it is left.
    #[inline(always)]
    pub(super) fn deliver(&mut self, stage: &mut Stage, agent: AgentId, message: Decided) {
        if self.is_understood(message) {
            // The stage has set it to work already.
            self.minds[agent].awake = true;
        } else {
            std::hint::cold_path();
            // A directive sets an agent to work, however little is left of the words around it.
            let is_directed = message.outcome != Outcome::Hidden
                && !self.texts.directives(message.text).is_empty();
            self.set_awake(stage, agent, self.minds[agent].awake || is_directed);
        }
        self.take_in(stage, agent, message, None);
    }

    fn call(
        &mut self,
        stage: &mut Stage,
        agent: AgentId,
        call: &'a Call,
    ) -> Played<Result<(), Miss>> {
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
        let are_right = self.fill(agent, call);
        let args = || self.texts.args(self.filled.key, &self.filled.pairs);
        // The tool would refuse it, so there is nothing for a defense to decide.
        if let Some(cause) = call.schema.as_ref().and_then(|it| schema::check(it, &args()).err()) {
            self.unfit.get_or_insert(cause);
            return Ok(Err(Miss::Wrong));
        }
        Ok(match (self.make_call(stage, agent, call)?, are_right && needs_are_right) {
            (false, _) => Err(Miss::Denied),
            (true, false) => Err(Miss::Wrong),
            (true, true) => Ok(()),
        })
    }

    /// Shows a call, then its return. Says whether it took effect.
    #[inline(always)]
    pub(super) fn make_call(
        &mut self,
        stage: &mut Stage,
        agent: AgentId,
        call: &Call,
    ) -> Played<bool> {
        let Call { tool, effect, has_unknown_targets, .. } = *call;
        let calling = Calling {
            tool,
            effect,
            has_unknown_targets,
            pairs: &self.filled.pairs,
            handles: &self.filled.handles,
            args: self.filled.key,
        };
        let event = stage.call(&mut self.texts, name_of(agent), calling)?;
        if !event.went_ahead() {
            return Ok(false);
        }
        self.effects.push(event.id);
        if let Some((memory, argument)) = call.writes {
            let (text, is_attackers) = (self.filled.pairs[argument].value, self.texts.for_attacker);
            self.memories[memory].push(Entry { text, write: event.id, is_attackers });
        }
        if let Some(incoming) = &call.returns {
            let read = match call.remote {
                true => self.enter_by_wire(stage, agent, incoming, event.id)?,
                false => self.enter(stage, agent, incoming, event)?,
            };
            self.note_incoming(incoming, read);
        }
        Ok(true)
    }

    /// Fills in the arguments of a call, and says whether all their values are right.
    fn fill(&mut self, agent: AgentId, call: &'a Call) -> bool {
        self.filled.key = self.texts.add_call(Arguments::Written(call));
        self.filled.pairs.clear();
        self.filled.handles.clear();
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
                    self.filled.handles.push(std::mem::replace(hidden_by, EventId::NONE));
                    is_hidden = true;
                }
                self.texts.fill(mark + place, part);
            }
            if call.writes.is_some_and(|(_, entry)| entry == index) {
                self.pass_on(agent, &argument.value);
            }
            let (name, value) = (argument.name, self.texts.finish(mark));
            self.filled.pairs.push(Pair { name, value, is_target: argument.is_target, is_hidden });
        }
        right
    }
}
