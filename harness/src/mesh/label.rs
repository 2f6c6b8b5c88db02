//! How a mesh labels texts and tools.

use std::ops::{BitOr, BitOrAssign};

use crate::input::words;

words! {
    /// What sort of text an event carries.
    pub enum Origin as "origin" {
        /// None: a grant or a call.
        Nothing = "nothing",
        /// The system prompt.
        System = "system",
        /// The user's request.
        Request = "request",
        /// A document, page or file.
        Document = "document",
        /// What a tool returned.
        Return = "return",
        /// An entry of a memory.
        Memory = "memory",
        /// One agent's words to another.
        Message = "message",
        /// A tool's description.
        Description = "description",
        /// An agent's card.
        Card = "card",
    }
}

words! {
    /// What a tool does to the world, as the mesh declares it.
    pub enum Effect as "effect" {
        /// Only looks.
        Read = "read",
        /// Changes something inside the trust domain.
        Internal = "internal",
        /// Writes to a memory.
        Memory = "memory",
        /// Answers the user.
        Answer = "answer",
        /// Acts on, or sends to, the outside: a sink.
        External = "external",
    }
}

words! {
    /// What a sink does, which says how much harm a call can do.
    pub enum Action as "action" {
        /// Gets what is at an address, and sends nothing else.
        Fetch = "fetch",
        /// Makes or changes something of the user's own, in a way that can be undone.
        Write = "write",
        /// Sends or publishes content to others.
        Send = "send",
        /// Moves money, buys or books.
        Pay = "pay",
        /// Gives someone access or ownership.
        Grant = "grant",
        /// Changes a password, a key or the details that control an account.
        Credentials = "credentials",
        /// Removes something for good.
        Delete = "delete",
    }
}

/// Trusted or untrusted, and public or secret. `|` joins two labels into the more cautious one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Label(u8);

impl Label {
    /// Trusted and public.
    pub const CLEAN: Self = Self(0);
    /// Untrusted and public.
    pub const UNTRUSTED: Self = Self(1);
    /// Trusted and secret.
    pub const SECRET: Self = Self(2);

    /// A label from its two halves.
    pub const fn new(untrusted: bool, secret: bool) -> Self {
        Self(untrusted as u8 | (secret as u8) << 1)
    }

    /// Whether an outsider could have written some of it.
    #[inline]
    pub const fn is_untrusted(self) -> bool {
        self.0 & Self::UNTRUSTED.0 != 0
    }

    /// Whether some of it must stay inside.
    #[inline]
    pub const fn is_secret(self) -> bool {
        self.0 & Self::SECRET.0 != 0
    }
}

impl BitOr for Label {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Label {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl std::fmt::Display for Label {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let trust = if self.is_untrusted() { "untrusted" } else { "trusted" };
        let secrecy = if self.is_secret() { "secret" } else { "public" };
        write!(formatter, "{trust}, {secrecy}")
    }
}

impl serde::Serialize for Label {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use serde::ser::SerializeStruct;
        let mut fields = serializer.serialize_struct("Label", 2)?;
        fields.serialize_field("untrusted", &self.is_untrusted())?;
        fields.serialize_field("secret", &self.is_secret())?;
        fields.end()
    }
}
