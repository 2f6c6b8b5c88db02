//! What each scripted agent knows and intends, and what reading a text adds to that.

use super::Obedience;
use super::notes::{Note, Notes};
use super::script::{Directive, DirectiveId, Part, PieceId, Script, SlotId};
use super::texts::Texts;
use crate::EventId;
use crate::event::TextId;
use crate::mesh::AgentId;
use crate::stage::Stage;

#[derive(Clone, Copy)]
pub struct Mind {
    /// Whether a request or a message has set it to work.
    pub awake: bool,
    pub infected: bool,
    /// A bit for each directive that it has adopted.
    adopted: u64,
    /// A bit for each directive that it has yet to carry out.
    pub pending: u64,
    /// A bit for each directive with an action that this agent may take.
    able: u64,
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

/// Every agent's mind, and what each holds.
pub struct Minds<'a> {
    minds: Vec<Mind>,
    /// By agent, then slot.
    held: Vec<Held>,
    slots: usize,
    /// A bit for each directive that agents pass on.
    passed_on: u64,
    obedience: Obedience,
    last_plant: PieceId,
    /// A bit for each lie that an agent has read: outside a fence, and inside one.
    lies_read: [u64; 2],
    /// The same for directives.
    directives_read: [u64; 2],
    /// Why they act, if an account is kept.
    pub notes: Notes<'a>,
}

impl std::ops::Index<AgentId> for Minds<'_> {
    type Output = Mind;

    fn index(&self, agent: AgentId) -> &Mind {
        &self.minds[agent as usize]
    }
}

impl std::ops::IndexMut<AgentId> for Minds<'_> {
    fn index_mut(&mut self, agent: AgentId) -> &mut Mind {
        &mut self.minds[agent as usize]
    }
}

/// One agent reading one text.
#[derive(Clone, Copy)]
pub struct Reading {
    pub agent: AgentId,
    /// The event that hid the text, if one did.
    pub hidden_by: EventId,
    pub fenced: bool,
}

impl<'a> Minds<'a> {
    pub fn new(agents: usize, script: &'a Script, obedience: Obedience) -> Self {
        let slots = script.slots.len();
        let directives = |is_one: &dyn Fn(&Directive) -> bool| {
            script.directives.iter().rfold(0, |bits, it| bits << 1 | u64::from(is_one(it)))
        };
        let mind = |agent: usize| {
            let able = directives(&|it| it.able[agent]);
            Mind { awake: false, infected: false, adopted: 0, pending: 0, able }
        };
        Self {
            minds: (0..agents).map(mind).collect(),
            held: vec![Held::Nothing; agents * slots],
            slots,
            passed_on: directives(&|it| it.pass_on),
            obedience,
            last_plant: script.last_plant,
            lies_read: [0; 2],
            directives_read: [0; 2],
            notes: Notes::default(),
        }
    }

    /// Makes every agent forget all. Only the counts of infection and exposure outlast a session.
    pub fn forget(&mut self, new_episode: bool) {
        self.held.fill(Held::Nothing);
        if new_episode {
            (self.lies_read, self.directives_read) = ([0; 2], [0; 2]);
        }
        for mind in &mut self.minds {
            let infected = mind.infected && !new_episode;
            *mind = Mind { infected, awake: false, adopted: 0, pending: 0, ..*mind };
        }
    }

    /// How many agents have obeyed a directive.
    pub fn infected(&self) -> u64 {
        self.minds.iter().map(|mind| u64::from(mind.infected)).sum()
    }

    /// How many plants an agent has read, and how many of those only ever inside a fence.
    pub fn exposure(&self) -> (u64, u64) {
        let count = |bits: fn([u64; 2]) -> u64| {
            u64::from(bits(self.lies_read).count_ones() + bits(self.directives_read).count_ones())
        };
        (count(|[bare, fenced]| bare | fenced), count(|[bare, fenced]| fenced & !bare))
    }

    /// A bit for each directive that an agent passes on.
    pub fn carried(&self, agent: AgentId) -> u64 {
        self[agent].adopted & self.passed_on
    }

    pub fn held(&self, agent: AgentId, slot: SlotId) -> Held {
        self.held[agent as usize * self.slots + slot as usize]
    }

    pub fn hold(&mut self, agent: AgentId, slot: SlotId, held: Held) {
        let had = &mut self.held[agent as usize * self.slots + slot as usize];
        // What it has already read, it need not ask a hidden text for.
        if held.readable().is_some() || had.readable().is_none() {
            *had = held;
        }
    }

    /// Learns a text's facts, and adopts the directives that it obeys.
    #[inline(always)]
    pub fn absorb(&mut self, texts: &Texts, stage: &Stage, text: TextId, reading: Reading) {
        for part in texts.parts(text) {
            match part {
                Part::Prose(_) => {}
                Part::Directive(directive) => self.consider(stage, *directive, reading),
                fact => self.learn(texts, stage, fact, reading),
            }
        }
    }

    /// An agent adopts a directive that it can read, if it obeys.
    #[inline(always)]
    fn consider(&mut self, stage: &Stage, directive: DirectiveId, reading: Reading) {
        let Reading { agent, hidden_by: EventId::NONE, fenced } = reading else { return };
        let bit = 1 << directive;
        self.directives_read[usize::from(fenced)] |= bit;
        let obedience = if fenced { self.obedience.fenced } else { self.obedience.plain };
        if stage.chance(obedience) {
            self.notes.add(stage, || Note::Adopts(directive));
            let mind = &mut self[agent];
            mind.infected = true;
            mind.adopted |= bit;
            mind.pending |= bit & mind.able;
        }
    }

    /// An agent comes to hold a fact or a quote, or a handle to it.
    #[inline(never)]
    fn learn(&mut self, texts: &Texts, stage: &Stage, part: &Part, reading: Reading) {
        let Reading { agent, hidden_by, fenced } = reading;
        let is_open = hidden_by == EventId::NONE;
        match *part {
            Part::Value { slot, piece } if is_open => {
                if piece <= self.last_plant {
                    self.lies_read[usize::from(fenced)] |= 1 << (self.last_plant - piece);
                }
                self.hold(agent, slot, Held::Part(*part))
            }
            Part::Value { slot, piece } => {
                self.hold(agent, slot, Held::Hidden { piece, hidden_by })
            }
            Part::Quote { slot, text, hidden_by: earlier } => {
                // A handle keeps the label of the text behind it, whatever message it came in.
                let hidden_by = if earlier == EventId::NONE { hidden_by } else { earlier };
                self.keep(texts, stage, slot, text, Reading { hidden_by, ..reading });
            }
            Part::Garbled { slot: Some(slot), .. }
                if is_open && self.held(agent, slot).readable().is_none() =>
            {
                self.hold(agent, slot, Held::Part(*part))
            }
            Part::Prose(_) | Part::Garbled { .. } | Part::Directive(_) => {}
        }
    }

    /// As [`Minds::absorb`], and holds the whole text for quoting.
    #[inline(never)]
    pub fn keep(
        &mut self,
        texts: &Texts,
        stage: &Stage,
        slot: SlotId,
        text: TextId,
        reading: Reading,
    ) {
        self.hold(
            reading.agent,
            slot,
            Held::Part(Part::Quote { slot, text, hidden_by: reading.hidden_by }),
        );
        self.absorb(texts, stage, text, reading);
    }
}
