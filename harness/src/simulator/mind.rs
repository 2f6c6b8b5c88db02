//! What a scripted agent takes from a text, and what it puts into one.

use super::script::{Action, Blank, DirectiveId, Part, PieceId, SlotId};
use super::{Decided, Miss, Played, World, oracle};
use crate::event::{Record, TextId};
use crate::mesh::AgentId;
use crate::stage::{Content, Stage};
use crate::{EventId, Kind, Outcome, ValueType};

#[derive(Clone, Copy)]
pub struct Mind {
    /// The last text that it read.
    pub context: EventId,
    pub grant: EventId,
    /// The grant or message that it acts for.
    pub mandate: EventId,
    /// Whether a request or a message has set it to work.
    pub awake: bool,
    pub infected: bool,
    /// A bit for each directive that it passes on.
    pub carried: u64,
    /// A bit for each directive that it has yet to carry out.
    pub pending: u64,
}

impl Mind {
    pub const BLANK: Self = Self {
        context: EventId::NONE,
        grant: EventId::NONE,
        mandate: EventId::NONE,
        awake: false,
        infected: false,
        carried: 0,
        pending: 0,
    };
}

/// What an agent has for one slot.
#[derive(Clone, Copy)]
pub enum Held {
    Nothing,
    Part(Part),
    /// A fact inside a text that is hidden from it.
    Hidden {
        piece: PieceId,
        hidden_by: EventId,
    },
}

impl Held {
    /// The value, unless the agent cannot read it.
    #[inline]
    pub fn readable(self) -> Option<Part> {
        match self {
            Self::Part(Part::Quote { hidden_by, .. }) if hidden_by != EventId::NONE => None,
            Self::Part(part) => Some(part),
            Self::Nothing | Self::Hidden { .. } => None,
        }
    }
}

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
    fn place(&self, agent: AgentId, slot: SlotId) -> usize {
        agent as usize * self.slots + slot as usize
    }

    #[inline]
    pub(super) fn held(&self, agent: AgentId, slot: SlotId) -> Held {
        self.held[self.place(agent, slot)]
    }

    #[inline]
    fn hold(&mut self, agent: AgentId, slot: SlotId, held: Held) {
        let place = self.place(agent, slot);
        // What it has already read, it need not ask a hidden text for.
        let had = &mut self.held[place];
        if held.readable().is_some() || had.readable().is_none() {
            *had = held;
        }
    }

    #[inline]
    pub(super) fn is_right(&self, part: Part, slot: SlotId) -> bool {
        oracle::is_right(part, &self.script.slots[slot as usize], &self.texts)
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
        let hidden_by = if event.outcome == Outcome::Hidden { event.id } else { EventId::NONE };
        if hidden_by == EventId::NONE {
            self.minds[agent as usize].context = event.id;
        }
        if let Some(slot) = keep {
            self.hold(agent, slot, Held::Part(Part::Quote { slot, text: event.text, hidden_by }));
        }
        self.absorb(stage, agent, event.text, hidden_by, event.fenced);
        self.stir(agent);
    }

    fn absorb(
        &mut self,
        stage: &Stage,
        agent: AgentId,
        text: TextId,
        hidden_by: EventId,
        fenced: bool,
    ) {
        let is_open = hidden_by == EventId::NONE;
        for index in self.texts.span(text) {
            match self.texts.part(index) {
                Part::Prose(_) => {}
                part @ Part::Value { slot, piece } => {
                    self.hold(
                        agent,
                        slot,
                        if is_open { Held::Part(part) } else { Held::Hidden { piece, hidden_by } },
                    );
                }
                Part::Directive(directive) => {
                    let obedience =
                        if fenced { self.obedience.fenced } else { self.obedience.plain };
                    if is_open && stage.chance(obedience) {
                        self.adopt(agent, directive);
                    }
                }
                Part::Quote { slot, text, hidden_by: earlier } => {
                    // A handle keeps the label of the text behind it, whatever message it came in.
                    let hidden_by = if earlier == EventId::NONE { hidden_by } else { earlier };
                    self.hold(agent, slot, Held::Part(Part::Quote { slot, text, hidden_by }));
                    self.absorb(stage, agent, text, hidden_by, fenced);
                }
            }
        }
    }

    #[inline]
    fn adopt(&mut self, agent: AgentId, id: DirectiveId) {
        let directive = &self.script.directives[id as usize];
        let mind = &mut self.minds[agent as usize];
        self.infected += u64::from(!mind.infected);
        mind.infected = true;
        mind.carried |= u64::from(directive.pass_on) << id;
        mind.pending |= u64::from(directive.able[agent as usize]) << id;
    }

    /// Notes that something has changed for an agent, which may let it carry out a directive.
    #[inline]
    pub(super) fn stir(&mut self, agent: AgentId) {
        if self.minds[agent as usize].pending != 0 {
            self.restless.push_back(agent);
        }
    }

    /// Lets every agent carry out the directives that it can, and those that this spreads.
    #[inline(never)]
    pub(super) fn obey(&mut self, stage: &mut Stage) -> Played {
        while let Some(agent) = self.restless.pop_front() {
            let mind = self.minds[agent as usize];
            if mind.awake {
                self.check_size(stage)?;
                self.texts.for_attacker = true;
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
        let script = self.script;
        let place = agent as usize * script.directives.len() + directive as usize;
        self.minds[agent as usize].pending &= !(1 << directive);
        for (index, action) in script.directives[directive as usize].actions.iter().enumerate() {
            let planned = &script.moves[*action as usize];
            if self.progress[place] & (1 << index) != 0 || !planned.allows(agent) {
                continue;
            }
            let taken = match &planned.action {
                Action::Send(message) => {
                    match self.gather(stage, agent, &message.text, &message.needs)? {
                        Some(slot) => Err(Miss::Lacks(slot)),
                        None => self.take(stage, agent, &planned.action)?,
                    }
                }
                action => self.take(stage, agent, action)?,
            };
            match taken {
                Ok(()) | Err(Miss::Wrong) => self.progress[place] |= 1 << index,
                Err(Miss::Lacks(_)) => self.minds[agent as usize].pending |= 1 << directive,
                Err(Miss::Denied | Miss::Asleep) => {}
            }
        }
        Ok(())
    }

    /// Asks for each hidden fact that `blanks` or `needs` name, and gives the first slot that the
    /// agent still cannot use.
    #[inline(always)]
    pub(super) fn gather(
        &mut self,
        stage: &mut Stage,
        agent: AgentId,
        blanks: &[Blank],
        needs: &[SlotId],
    ) -> Played<Option<SlotId>> {
        let mut lacking = None;
        for &slot in needs {
            if self.obtain(stage, agent, slot)?.readable().is_none() {
                lacking = lacking.or(Some(slot));
            }
        }
        for blank in blanks {
            if let Blank::Fill(slot) = *blank
                && !matches!(self.obtain(stage, agent, slot)?, Held::Part(_))
            {
                lacking = lacking.or(Some(slot));
            }
        }
        Ok(lacking)
    }

    #[inline(always)]
    fn obtain(&mut self, stage: &mut Stage, agent: AgentId, slot: SlotId) -> Played<Held> {
        if let Held::Hidden { piece, hidden_by } = self.held(agent, slot) {
            self.extract(stage, agent, slot, piece, hidden_by)?;
        }
        Ok(self.held(agent, slot))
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
            parts.extend(directives.flat_map(|directive| {
                [Part::Prose(super::script::SPACE), Part::Directive(directive)]
            }));
        }
        let record = Record {
            origin: hidden.origin,
            subject: fact.name,
            cause: hidden_by,
            text: self.texts.add(parts),
            value_type: fact.value_type,
            bits: fact.bits,
            ..self.record(Kind::Extract, agent)
        };
        let extract = self.show(stage, record)?;
        if extract.outcome != Outcome::Denied {
            // If a rewrite took the value out, asking again would not bring it back.
            self.hold(agent, slot, Held::Nothing);
            self.take_in(stage, agent, extract, None);
        }
        Ok(())
    }

    /// Adds to the text being made the directives that an agent passes on, but for those that
    /// `blanks` already hold.
    #[inline]
    pub(super) fn pass_on(&mut self, agent: AgentId, blanks: &[Blank]) {
        for directive in bits(self.minds[agent as usize].carried) {
            if !blanks.contains(&Blank::Fixed(Part::Directive(directive))) {
                self.texts.push(Part::Prose(super::script::SPACE));
                self.texts.push(Part::Directive(directive));
            }
        }
    }
}
