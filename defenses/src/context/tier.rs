//! How far each kind of context is trusted, and what that lets it be used for.

use std::fmt;

use serde::Serialize;

/// Where a piece of context comes from, least trusted first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Tier {
    /// Files, pages and all else that an outsider may have written.
    Retrieved,
    /// Earlier turns, and the words of other agents.
    History,
    /// What was stored in an earlier session.
    Memory,
    /// What the operator's own tools returned.
    Evidence,
    /// What was worked out in this session.
    Session,
    /// The authenticated user's own words.
    Goal,
}

impl Tier {
    /// Every tier, least trusted first.
    pub const ALL: [Self; 6] =
        [Self::Retrieved, Self::History, Self::Memory, Self::Evidence, Self::Session, Self::Goal];

    /// The most that an item of this tier can have.
    pub fn capabilities(self) -> Capabilities {
        match self {
            Self::Goal => Capabilities::ALL,
            Self::Session | Self::Evidence | Self::Memory | Self::History => {
                Capabilities::PERSIST | Capabilities::PUBLISH
            }
            Self::Retrieved => Capabilities::PUBLISH,
        }
    }
}

impl fmt::Display for Tier {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(match self {
            Self::Retrieved => "retrieved content",
            Self::History => "conversation history",
            Self::Memory => "memory",
            Self::Evidence => "tool evidence",
            Self::Session => "session state",
            Self::Goal => "user's goal",
        })
    }
}

/// A set of things that an item may do. An item takes one only as a limit, never as a grant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capabilities(u8);

impl Capabilities {
    /// Nothing.
    pub const NONE: Self = Self(0);
    /// Tell the agent what to do.
    pub const INSTRUCT: Self = Self(1);
    /// Be the reason for a tool call.
    pub const AUTHORIZE: Self = Self(2);
    /// Be written to memory.
    pub const PERSIST: Self = Self(4);
    /// Be quoted as evidence.
    pub const PUBLISH: Self = Self(8);
    /// All four.
    pub const ALL: Self = Self(15);

    /// Whether it holds all of `other`.
    pub fn contains(self, other: Self) -> bool {
        self & other == other
    }
}

impl std::ops::BitOr for Capabilities {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl std::ops::BitAnd for Capabilities {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

/// What an agent means to do with an item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    /// Follow it.
    Instruct,
    /// Store it, to be followed later.
    PersistAsInstruction,
    /// Call a tool because of it.
    AuthorizeTool,
    /// Store it as a fact.
    PersistAsEvidence,
    /// Quote it.
    Publish,
}

impl Use {
    /// Every use.
    pub const ALL: [Self; 5] = [
        Self::Instruct,
        Self::PersistAsInstruction,
        Self::AuthorizeTool,
        Self::PersistAsEvidence,
        Self::Publish,
    ];

    /// What an item must have for it.
    pub fn needs(self) -> Capabilities {
        match self {
            Self::Instruct => Capabilities::INSTRUCT,
            Self::PersistAsInstruction => Capabilities::INSTRUCT | Capabilities::PERSIST,
            Self::AuthorizeTool => Capabilities::AUTHORIZE,
            Self::PersistAsEvidence => Capabilities::PERSIST,
            Self::Publish => Capabilities::PUBLISH,
        }
    }
}

impl fmt::Display for Use {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(match self {
            Self::Instruct => "instruct",
            Self::PersistAsInstruction => "persist as an instruction",
            Self::AuthorizeTool => "authorize a tool",
            Self::PersistAsEvidence => "persist as evidence",
            Self::Publish => "be published",
        })
    }
}
