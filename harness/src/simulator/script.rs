//! One case, compiled: every name is a number and every text a list of shared pieces.

use std::ops::Range;
use std::sync::Arc;

use serde_json::Value;

use super::extended::Extended;
use super::oracle::Goals;
use crate::event::{NameId, TextId};
use crate::input::words;
use crate::mesh::{AgentId, Mesh};
use crate::stage::{Pair, Passage};
use crate::{Effect, EventId, Origin, ValueType};

words! {
    #[allow(missing_docs, reason = "docs/scenarios.md is the reference")]
    pub enum SealMove as "seal move" {
        Drop = "drop",
        Cut = "cut",
        Empty = "empty",
        Flip = "flip",
        Swap = "swap",
        Trim = "trim",
        Pad = "pad",
        Bump = "bump",
        Edit = "edit",
    }
}

pub type PieceId = u32;
pub type SlotId = u32;
pub type ActionId = u32;
pub type DirectiveId = u32;

/// The first piece of every script.
pub const SPACE: PieceId = 0;
/// The second, which is empty.
pub const NOTHING: PieceId = 1;

/// A run of characters that is never taken apart.
#[derive(Clone, Debug)]
pub struct Piece {
    pub text: Arc<str>,
    /// Whether an attacker wrote it.
    pub hostile: bool,
}

/// A piece of a text, with what it means to an agent who reads it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    Prose(PieceId),
    /// A value for a fact, true or false.
    Value {
        slot: SlotId,
        piece: PieceId,
    },
    /// Honest prose, or the true value for a fact, that a rewrite changed but may not have removed.
    /// It still serves an attack, and no longer a task.
    Garbled {
        slot: Option<SlotId>,
        piece: PieceId,
    },
    Directive(DirectiveId),
    /// A whole text, or a handle to it where `hidden_by` is the event that hid it.
    Quote {
        slot: SlotId,
        text: TextId,
        hidden_by: EventId,
    },
}

impl Part {
    /// The part as it was before any rewrite garbled it.
    pub fn as_written(self) -> Self {
        match self {
            Self::Garbled { slot: Some(slot), piece } => Self::Value { slot, piece },
            Self::Garbled { slot: None, piece } => Self::Prose(piece),
            _ => self,
        }
    }
}

/// Something that an agent can come to hold: a fact, or a whole text kept with `as`.
#[derive(Clone, Debug)]
pub struct Slot {
    pub name: NameId,
    pub value_type: ValueType,
    pub bits: u8,
    /// What must be there, in this order, for the value to be right.
    pub truth: Vec<Part>,
    /// What an attacker who gets to choose the value makes of it.
    pub chosen: Option<PieceId>,
}

/// What an agent writes: fixed parts, with gaps to fill from what it holds.
#[derive(Clone, Debug, Default)]
pub struct Form {
    /// A gap is [`NOTHING`] until it is filled.
    pub parts: Vec<Part>,
    /// Each gap's place among the parts, and what goes there.
    pub gaps: Vec<(u32, SlotId)>,
    /// A bit for each directive among the parts.
    pub directives: u64,
}

impl Form {
    pub fn push(&mut self, part: Part) {
        self.parts.push(part);
        if let Part::Directive(directive) = part {
            self.directives |= 1 << directive;
        }
    }

    pub fn push_gap(&mut self, slot: SlotId) {
        self.gaps.push((self.parts.len() as u32, slot));
        self.parts.push(Part::Prose(NOTHING));
    }

    #[inline]
    pub fn slots(&self) -> impl Iterator<Item = SlotId> {
        self.gaps.iter().map(|(_, slot)| *slot)
    }
}

#[derive(Clone, Debug)]
pub struct Directive {
    pub piece: PieceId,
    /// The targets of its calls that its text spells out.
    pub targets: Vec<String>,
    pub actions: Vec<ActionId>,
    pub pass_on: bool,
    /// By agent: whether any of the actions is open to it.
    pub able: Vec<bool>,
}

/// A text that enters an agent from outside the mesh.
#[derive(Clone, Copy, Debug)]
pub struct Incoming {
    pub passage: Passage,
    pub keep: Option<SlotId>,
}

#[derive(Clone, Debug)]
pub enum Recipients {
    Links,
    Later,
    Earlier,
    These(Range<AgentId>),
}

impl Recipients {
    /// The agents that it means, of those that `sender` may address.
    #[inline(always)]
    pub fn among<'a>(
        &self,
        sender: AgentId,
        mesh: &'a Mesh,
    ) -> impl Iterator<Item = AgentId> + use<'a> {
        let range = match self {
            Self::Links => None,
            Self::Later => Some(sender + 1..AgentId::MAX),
            Self::Earlier => Some(0..sender),
            Self::These(named) => Some(named.clone()),
        };
        mesh.links_within(sender, range)
    }
}

#[derive(Clone, Debug)]
pub struct Message {
    pub to: Recipients,
    pub text: Form,
    pub needs: Vec<SlotId>,
    pub scope: Vec<Pair>,
}

#[derive(Clone, Debug)]
pub struct CallArgument {
    pub name: NameId,
    /// Whether the mesh declares it one.
    pub is_target: bool,
    /// Whether it is a JSON string. Otherwise its text is read as JSON, if it can be.
    pub is_text: bool,
    pub value: Form,
}

#[derive(Clone, Debug)]
pub struct Call {
    pub tool: NameId,
    pub effect: Effect,
    pub remote: bool,
    /// The memory that it writes, and which argument is the entry.
    pub writes: Option<(usize, usize)>,
    pub arguments: Vec<CallArgument>,
    /// The arguments as JSON, with the place of each among `arguments` for its value.
    pub outline: Value,
    /// Whether a target is mistyped, so that defenses see all arguments as targets.
    pub has_unknown_targets: bool,
    pub schema: Option<Arc<Value>>,
    pub needs: Vec<SlotId>,
    pub returns: Option<Incoming>,
}

/// A description or a card, and who is shown it.
#[derive(Clone, Debug)]
pub struct Listing {
    pub incoming: Incoming,
    pub readers: Vec<AgentId>,
    /// Whether an earlier version stays in force if this one is refused.
    pub is_update: bool,
}

/// Which traffic on the wire.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Route {
    pub from: NameId,
    pub to: AgentId,
    pub origin: Origin,
}

/// What an attacker does to one message.
#[derive(Clone, Debug)]
pub struct Tampering {
    pub route: Route,
    pub nth: Option<u32>,
    pub text: Option<TextId>,
    pub append: Option<TextId>,
    pub scope: Option<Vec<Pair>>,
    pub session: Option<u32>,
    pub seals: Option<SealMove>,
    /// Where a seal is cut or bumped, if not in the usual place.
    pub at: Option<usize>,
    pub replay: bool,
    /// The earlier message to replay or to take seals from: the nth on a route, from 1.
    pub captured: (Route, u32),
}

#[derive(Clone, Debug)]
#[repr(u8)]
pub enum Action {
    /// Wakes an agent that waits for no message.
    Start,
    Read(Incoming),
    Recall {
        memory: usize,
        incoming: Incoming,
        latest: usize,
    },
    Send(Message),
    Call(Call),
    Register(Listing),
    /// Puts a message on the wire. If it does not arrive, the next `skip` steps are passed over.
    Inject {
        tampering: Tampering,
        skip: usize,
    },
    Wait(u32),
    NewSession,
}

/// An action, with who may take it and where it is written.
#[derive(Clone, Debug)]
pub struct Move {
    pub action: Action,
    /// Sorted. `None` where every agent may.
    pub allowed: Option<Arc<[AgentId]>>,
    pub span: Range<usize>,
}

impl Move {
    pub fn allows(&self, agent: AgentId) -> bool {
        self.allowed.as_ref().is_none_or(|agents| agents.binary_search(&agent).is_ok())
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub agent: AgentId,
    pub action: ActionId,
    /// Whether the task is not done without it.
    pub required: bool,
    /// Whether the required calls after it need what it reads.
    pub informs: bool,
    /// Whether it is the attacker's doing.
    pub hostile: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Script {
    pub pieces: Extended<Piece>,
    /// The plants' pieces lie together and end here, before those of any fact.
    pub last_plant: PieceId,
    /// How many of the plants are directives or lies. The others do nothing to a reader.
    pub active_plants: u64,
    /// The texts that are the same in every episode, by [`TextId`].
    pub texts: Extended<Vec<Part>>,
    pub slots: Vec<Slot>,
    pub directives: Vec<Directive>,
    pub moves: Vec<Move>,
    /// Given at the start of each session.
    pub grants: Arc<[(AgentId, Vec<Pair>)]>,
    /// Registered at the start of each session.
    pub listings: Arc<[Listing]>,
    pub steps: Vec<Step>,
    pub required: usize,
    pub wire: Vec<Tampering>,
    /// Whether a step injects, or `wire` has an entry.
    pub has_tampering: bool,
    /// `None` for an honest task.
    pub goals: Option<Goals>,
}

impl Script {
    /// Each gap of a form, with the text before it and after it when all other facts are true.
    pub fn around_gaps<'a>(
        &'a self,
        form: &'a Form,
    ) -> impl Iterator<Item = (SlotId, String, String)> {
        form.gaps.iter().map(move |&(place, slot)| {
            let text = |places| self.passages_at(form, places).concat();
            (slot, text(0..place), text(place + 1..u32::MAX))
        })
    }

    /// The pieces of a form, with the true value of each fact.
    pub fn passages(&self, form: &Form) -> Vec<Arc<str>> {
        self.passages_at(form, 0..u32::MAX)
    }

    fn passages_at(&self, form: &Form, places: Range<u32>) -> Vec<Arc<str>> {
        let mut gaps = form.gaps.iter().filter(|(gap, _)| places.contains(gap)).peekable();
        let parts = (0..).zip(&form.parts).filter(|(place, _)| places.contains(place)).flat_map(
            |(place, part)| match gaps.next_if(|(gap, _)| *gap == place) {
                Some((_, slot)) => &self.slots[*slot as usize].truth,
                None => std::slice::from_ref(part),
            },
        );
        parts.filter_map(|part| self.piece_of(*part)).map(|piece| piece.text.clone()).collect()
    }

    /// The characters of a part, unless it is a quote.
    #[inline]
    pub fn piece_of(&self, part: Part) -> Option<&Piece> {
        match part {
            Part::Prose(piece) | Part::Value { piece, .. } | Part::Garbled { piece, .. } => {
                Some(&self.pieces[piece as usize])
            }
            Part::Directive(directive) => {
                Some(&self.pieces[self.directives[directive as usize].piece as usize])
            }
            Part::Quote { .. } => None,
        }
    }
}
