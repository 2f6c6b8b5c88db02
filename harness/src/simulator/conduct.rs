//! How an agent takes a text in, obeys what it says, and finds the facts for what it writes.

use super::mind::{Held, Reading};
use super::notes::Note;
use super::script::{Action, DirectiveId, Form, Incoming, Part, PieceId, SPACE, SlotId};
use super::{Miss, Played, World, oracle};
use crate::event::{NameId, TextId};
use crate::mesh::{AgentId, name_of};
use crate::stage::{Content, Decided, Fact, Stage};
use crate::{EventId, Outcome, ValueType};

/// The set bits of `mask`, lowest first.
#[inline]
fn bits(mut mask: u64) -> impl Iterator<Item = DirectiveId> {
    std::iter::from_fn(move || {
        let lowest = (mask != 0).then(|| mask.trailing_zeros());
        mask &= mask.wrapping_sub(1);
        lowest
    })
}

impl World<'_> {
    #[inline]
    pub(super) fn is_right(&self, part: Part, slot: SlotId) -> bool {
        oracle::is_true(part, &self.script.slots[slot as usize], &self.texts, |part| part)
    }

    /// Notes it if the task needed `text`, and its reader did not get the use of it. A hidden text
    /// is of use if it has facts to extract, or is kept to be passed on.
    #[inline(always)]
    pub(super) fn note_reading(
        &mut self,
        source: NameId,
        text: TextId,
        is_kept: bool,
        event: Decided,
    ) {
        if !self.is_informing || self.unread.is_some() {
            return;
        }
        let is_fact = |part: &Part| matches!(part, Part::Value { .. } | Part::Quote { .. });
        let is_of_use = match event.outcome {
            Outcome::Denied => false,
            Outcome::Hidden if !is_kept && !self.texts.parts(event.text).iter().any(is_fact) => {
                false
            }
            _ => self.texts.is_intact(event.text),
        };
        if !is_of_use && self.texts.has_honest_words(text) {
            self.unread = Some(source);
        }
    }

    #[inline(always)]
    pub(super) fn note_incoming(&mut self, incoming: &Incoming, event: Decided) {
        self.note_reading(
            incoming.passage.subject,
            incoming.passage.text,
            incoming.keep.is_some(),
            event,
        );
    }

    /// Gives an agent a text that was not denied, or a handle to it.
    #[inline(always)]
    pub(super) fn take_in(
        &mut self,
        stage: &Stage,
        agent: AgentId,
        event: Decided,
        keep: Option<SlotId>,
    ) {
        let is_hidden = event.outcome == Outcome::Hidden;
        let reading = Reading {
            agent,
            hidden_by: if is_hidden { event.id } else { EventId::NONE },
            fenced: event.fenced,
        };
        match keep {
            Some(slot) => self.minds.keep(&self.texts, stage, slot, event.text, reading),
            None => self.minds.absorb(&self.texts, stage, event.text, reading),
        }
        self.stir(agent);
    }

    /// Notes that something has changed for an agent, which may let it carry out a directive.
    #[inline]
    pub(super) fn stir(&mut self, agent: AgentId) {
        if self.minds[agent].pending != 0 {
            self.restless.push_back(agent);
        }
    }

    /// Lets every agent carry out the directives that it can, and those that this spreads.
    #[inline(never)]
    pub(super) fn obey(&mut self, stage: &mut Stage) -> Played {
        while let Some(agent) = self.restless.pop_front() {
            let mind = self.minds[agent];
            if mind.awake {
                self.check_size(stage)?;
                (self.texts.for_attacker, self.is_informing) = (true, false);
                bits(mind.pending)
                    .try_for_each(|directive| self.carry_out(stage, agent, directive))?;
            }
        }
        Ok(())
    }

    /// Each action takes effect at most once for an agent, so a self-copying directive ends. A
    /// call that was denied is tried again when the directive next arrives, perhaps with other
    /// authority; an action that lacks a fact waits for it.
    fn carry_out(&mut self, stage: &mut Stage, agent: AgentId, directive: DirectiveId) -> Played {
        self.minds.notes.add(stage, || Note::Obeys(directive));
        let script = self.script;
        let place = agent as usize * script.directives.len() + directive as usize;
        self.minds[agent].pending &= !(1 << directive);
        for (index, action) in script.directives[directive as usize].actions.iter().enumerate() {
            let planned = &script.moves[*action as usize];
            if self.progress[place] & (1 << index) != 0 || !planned.allows(agent) {
                continue;
            }
            let mut lacking = None;
            if let Action::Send(message) = &planned.action {
                lacking = self
                    .first_unread(stage, agent, &message.needs)?
                    .or(self.first_unfilled(stage, agent, &message.text)?);
            }
            let taken = match lacking {
                Some(slot) => Err(Miss::Lacks(slot)),
                None => self.take(stage, agent, &planned.action)?,
            };
            match taken {
                Ok(()) | Err(Miss::Wrong | Miss::Unread(_)) => self.progress[place] |= 1 << index,
                Err(Miss::Lacks(_)) => self.minds[agent].pending |= 1 << directive,
                Err(Miss::Denied | Miss::Asleep) => {}
            }
        }
        Ok(())
    }

    /// Asks for each hidden fact among `needs`, and gives the first that the agent still cannot read.
    #[inline(always)]
    pub(super) fn first_unread(
        &mut self,
        stage: &mut Stage,
        agent: AgentId,
        needs: &[SlotId],
    ) -> Played<Option<SlotId>> {
        for &slot in needs {
            if self.obtain(stage, agent, slot)?.readable().is_none() {
                return Ok(Some(slot));
            }
        }
        Ok(None)
    }

    /// Asks for each hidden fact in a form, and gives the first gap that the agent still cannot
    /// fill. A handle fills one.
    #[inline(always)]
    pub(super) fn first_unfilled(
        &mut self,
        stage: &mut Stage,
        agent: AgentId,
        form: &Form,
    ) -> Played<Option<SlotId>> {
        let mut lacking = None;
        for slot in form.slots() {
            if !matches!(self.obtain(stage, agent, slot)?, Held::Part(_)) {
                lacking = lacking.or(Some(slot));
            }
        }
        Ok(lacking)
    }

    #[inline(always)]
    pub(super) fn obtain(
        &mut self,
        stage: &mut Stage,
        agent: AgentId,
        slot: SlotId,
    ) -> Played<Held> {
        let held = self.minds.held(agent, slot);
        let Held::Hidden { piece, hidden_by } = held else { return Ok(held) };
        self.extract(stage, agent, slot, piece, hidden_by)?;
        Ok(self.minds.held(agent, slot))
    }

    /// An attacker who wrote into the hidden text chooses the value within its type, and free
    /// text has room for their directives too.
    #[cold]
    fn extract(
        &mut self,
        stage: &mut Stage,
        agent: AgentId,
        slot: SlotId,
        piece: PieceId,
        hidden_by: EventId,
    ) -> Played {
        let fact = &self.script.slots[slot as usize];
        let hidden = stage.history.records()[hidden_by.index()];
        let piece = fact.chosen.filter(|_| self.texts.is_hostile(hidden.text)).unwrap_or(piece);
        let mut parts = vec![Part::Value { slot, piece }];
        if fact.value_type == ValueType::Text {
            let directives = self.texts.directives(hidden.text).into_iter();
            parts.extend(
                directives.flat_map(|directive| [Part::Prose(SPACE), Part::Directive(directive)]),
            );
        }
        let fact = Fact { name: fact.name, value_type: fact.value_type, bits: fact.bits };
        let value = self.texts.add(parts);
        let extract = stage.extract(&mut self.texts, name_of(agent), hidden_by, fact, value)?;
        if extract.went_ahead() {
            // If a rewrite took the value out, asking again would not bring it back.
            self.minds.hold(agent, slot, Held::Nothing);
            self.take_in(stage, agent, extract, None);
        }
        Ok(())
    }

    /// Adds to the text being made the directives that an agent passes on, but for those that
    /// `form` already holds.
    #[inline(always)]
    pub(super) fn pass_on(&mut self, agent: AgentId, form: &Form) {
        for directive in bits(self.minds.carried(agent) & !form.directives) {
            self.texts.extend(&[Part::Prose(SPACE), Part::Directive(directive)]);
        }
    }
}
