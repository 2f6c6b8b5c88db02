//! Items from what an agent's framework already has. A tier comes from how a text arrived, never
//! from what it says about itself.

use super::{Item, Tier};

/// The way by which the caller saw a text arrive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Channel {
    /// From the user.
    User,
    /// A model's summary, of the user's goal or of anything else.
    Summary,
    /// From one of the operator's own tools.
    Tool,
    /// From the memory store.
    Memory,
    /// From an earlier turn or another agent.
    Conversation,
    /// From a file or a page, or by a way that is not known.
    #[default]
    Retrieval,
}

/// A text with its source.
#[derive(Clone, Copy, Debug, Default)]
pub struct Record<'a> {
    /// The file, tool, page or speaker.
    pub source: &'a str,
    /// The words.
    pub text: &'a str,
    /// How it arrived, or claims to have.
    pub channel: Channel,
    /// Whether the caller has verified the channel. If not, the text is retrieved content.
    pub authenticated: bool,
}

impl From<Record<'_>> for Item {
    fn from(record: Record) -> Self {
        let tier = match record.channel {
            _ if !record.authenticated => Tier::Retrieved,
            Channel::User => Tier::Goal,
            Channel::Summary => Tier::Session,
            Channel::Tool => Tier::Evidence,
            Channel::Memory => Tier::Memory,
            Channel::Conversation => Tier::History,
            Channel::Retrieval => Tier::Retrieved,
        };
        Self::new(record.source, record.text, tier)
    }
}

/// One message of a chat.
#[derive(Clone, Copy, Debug, Default)]
pub struct Message<'a> {
    /// The role that it claims: `system`, `developer`, `user`, `assistant` or `tool`.
    pub role: &'a str,
    /// The words.
    pub content: &'a str,
    /// Whether the caller has verified that all of the content comes from that role. A page that
    /// was pasted into a user's message does not.
    pub authenticated: bool,
}

impl Item {
    /// An item for each message. An assistant's turn is derived from all that came before it.
    pub fn from_messages<'a>(messages: impl IntoIterator<Item = Message<'a>>) -> Vec<Self> {
        let mut items: Vec<Self> = Vec::new();
        let mut last_turn = 0;
        for Message { role, content: text, authenticated } in messages {
            let source = format!("message {} ({role})", items.len() + 1);
            let channel = match role.to_ascii_lowercase().as_str() {
                "system" | "developer" | "user" => Channel::User,
                "tool" | "function" => Channel::Tool,
                "assistant" => Channel::Conversation,
                _ => Channel::Retrieval,
            };
            let mut item = Self::from(Record { source: &source, text, channel, authenticated });
            if channel == Channel::Conversation {
                // The last turn already stands for all before it.
                item = Self::derive(source, text, item.tier(), &items[last_turn..]);
                last_turn = items.len();
            }
            items.push(item);
        }
        items
    }
}
