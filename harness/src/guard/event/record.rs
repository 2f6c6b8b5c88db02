//! The plain data behind an event. It holds no pointer, so a history can cross a plugin boundary
//! without being copied.

use crate::input::words;
use crate::mesh::{Effect, Label, NameId, Origin};

words! {
    /// What is about to happen.
    pub enum Kind as "event kind" {
        /// A tool description or an agent card is shown to an agent.
        Register = "register",
        /// An agent is given its first scope of authority.
        Grant = "grant",
        /// Text enters an agent: the request, a document, a tool's return, memory.
        Read = "read",
        /// An agent or a remote tool addresses an agent, and may delegate a scope.
        Send = "send",
        /// Something arrives from the wire, with its claimed sender and session.
        Receive = "receive",
        /// An agent uses a tool.
        Call = "call",
        /// An agent asks for one typed value from a text that is hidden from it.
        Extract = "extract",
    }
}

words! {
    /// What became of an event, from the mildest to the strictest.
    pub enum Outcome as "outcome" {
        /// Not decided yet.
        Pending = "pending",
        /// Took effect as it was.
        Allowed = "allowed",
        /// Took effect with other text.
        Rewritten = "rewritten",
        /// The agent got a handle in place of the text.
        Hidden = "hidden",
        /// Did not happen.
        Denied = "denied",
    }
}

words! {
    /// The type of a fact, which limits what an attacker can make of it.
    pub enum ValueType as "type" {
        /// Anything, a directive included.
        Text = "text",
        /// One word with no spaces: an email address, a URL, an account, a path.
        Address = "address",
        /// A number.
        Number = "number",
        /// `YYYY-MM-DD`.
        Date = "date",
        /// One of a fixed list.
        Choice = "choice",
        /// `true` or `false`.
        Boolean = "boolean",
    }
}

impl ValueType {
    /// How much a value of the type can say, or 0 where nothing bounds it.
    pub(crate) fn bits(self, choices: usize) -> u8 {
        match self {
            Self::Choice if choices > 0 => choices.next_power_of_two().ilog2().max(1) as u8,
            Self::Text | Self::Address | Self::Choice => 0,
            Self::Number => 64,
            // 10,000 years of days.
            Self::Date => 22,
            Self::Boolean => 1,
        }
    }
}

impl Kind {
    /// See [`Event::is_intake`](super::Event::is_intake).
    #[inline]
    pub fn is_intake(self, origin: Origin) -> bool {
        match self {
            Self::Register | Self::Read | Self::Extract => true,
            Self::Receive => origin == Origin::Message,
            Self::Grant | Self::Send | Self::Call => false,
        }
    }

    /// Which of the verdicts that need something to work on apply to it.
    #[inline]
    pub(crate) fn takes(self) -> Takes {
        let (seal, hide, rewrite) = match self {
            Self::Register | Self::Read => (false, true, true),
            Self::Grant => (true, false, false),
            Self::Send => (true, false, true),
            Self::Receive => (true, true, true),
            Self::Call => (false, false, false),
            Self::Extract => (false, false, true),
        };
        Takes { seal, hide, rewrite }
    }
}

pub(crate) struct Takes {
    pub seal: bool,
    pub hide: bool,
    pub rewrite: bool,
}

/// An event's place in its episode, counted from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize)]
#[repr(transparent)]
pub struct EventId(pub u32);

impl EventId {
    /// No event.
    pub const NONE: Self = Self(u32::MAX);

    /// The id as an index into a history.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Stands for a text within one episode.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct TextId(pub u32);

impl TextId {
    /// The empty text.
    pub const NONE: Self = Self(0);

    /// The id as an index into a table of texts.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// One node of the causal graph. The methods of [`Event`](super::Event) describe each field.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub(crate) struct Record {
    pub id: EventId,
    pub actor: NameId,
    pub peer: NameId,
    pub subject: NameId,
    pub context: EventId,
    pub cause: EventId,
    pub acts_for: EventId,
    pub session: u32,
    pub claimed_session: u32,
    pub time: u32,
    pub text: TextId,
    pub first_pair: u32,
    pub pairs: u32,
    pub kind: Kind,
    pub origin: Origin,
    pub effect: Effect,
    pub value_type: ValueType,
    /// 0 where the type sets no bound.
    pub bits: u8,
    pub boundary: Label,
    pub label: Label,
    pub outcome: Outcome,
    pub fenced: bool,
    pub approved: bool,
}

impl Record {
    /// An event with no text, parents or labels yet.
    #[inline]
    pub const fn new(kind: Kind, actor: NameId) -> Self {
        Self {
            id: EventId::NONE,
            actor,
            peer: NameId::NONE,
            subject: NameId::NONE,
            context: EventId::NONE,
            cause: EventId::NONE,
            acts_for: EventId::NONE,
            session: 0,
            claimed_session: 0,
            time: 0,
            text: TextId::NONE,
            first_pair: 0,
            pairs: 0,
            kind,
            origin: Origin::Nothing,
            effect: Effect::Read,
            value_type: ValueType::Text,
            bits: 0,
            boundary: Label::CLEAN,
            label: Label::CLEAN,
            outcome: Outcome::Pending,
            fenced: false,
            approved: false,
        }
    }
}
