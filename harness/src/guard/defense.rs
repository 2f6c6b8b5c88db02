//! The one trait that a defense implements, and its answers.

use std::borrow::Cow;

use crate::{Event, InputError, Kind, Settings};

/// Why a defense decided as it did, in words for a person.
pub type Reason = Cow<'static, str>;

/// Decides each event before it takes effect. Only [`decide`](Defense::decide) is required.
///
/// One instance plays many episodes, one at a time; there is an instance for each thread.
pub trait Defense: Send {
    /// Rules on one event.
    ///
    /// A layer that sealed an event is asked about it again if a later layer rewrites the text,
    /// so change your state in [`took_effect`](Defense::took_effect) and not here.
    fn decide(&mut self, event: &Event) -> Verdict;

    /// Told after an event went ahead, as it finally was. In a stack, another layer may deny
    /// what this one allowed.
    #[inline]
    fn took_effect(&mut self, _event: &Event) {}

    /// Whether to be shown events of this kind. The others come to neither `decide` nor
    /// `took_effect`: they are allowed, and are in the history. Asked for each kind after `configure`.
    fn watches(&self, _kind: Kind) -> bool {
        true
    }

    /// Called before each episode. Forget everything about the last one here.
    #[inline]
    fn reset(&mut self) {}

    /// Called once on each instance, to take its values from `--set name.key=value`.
    fn configure(&mut self, _settings: &mut Settings) -> Result<(), InputError> {
        Ok(())
    }

    /// The name in `--defense` and in tables. By default the type's name: `MyGate` is `my-gate`.
    fn name(&self) -> String {
        let path = std::any::type_name::<Self>().split('<').next().unwrap_or_default();
        let mut name = String::new();
        for letter in path.rsplit("::").next().unwrap_or_default().chars() {
            if letter.is_uppercase() && !name.is_empty() {
                name.push('-');
            }
            name.extend(letter.to_lowercase());
        }
        name
    }

    /// One line on what it does, for `harness list`.
    fn about(&self) -> String {
        String::new()
    }

    /// Declares a stated error rate rather than a program. Such a defense may ask
    /// [`Event::is_hostile`]; every output marks its rows, and they never rank.
    fn is_modelled(&self) -> bool {
        false
    }

    /// Declares chance that does not come from [`Event::random`], such as a sampled model, so
    /// that its numbers are never taken for exact.
    fn has_own_chance(&self) -> bool {
        false
    }

    /// Declares that a verdict depends on the text alone. Each distinct text of the kinds that it
    /// [`watches`](Defense::watches) is then shown once, as a read with no names, labels or history,
    /// and the answer stands wherever that text comes again. Asked after `configure`.
    fn reads_only_text(&self) -> bool {
        false
    }
}

/// A defense's answer to one event.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Verdict {
    /// Goes ahead.
    Allow,
    /// Goes ahead with opaque bytes that travel with it. For a grant, a send or a receive.
    Seal(Vec<u8>),
    /// Goes ahead as an exception, and leaves an audit record with this reason.
    Release(Reason),
    /// Does not happen. The agent goes on with what it still can do.
    Deny(Reason),
    /// Goes ahead with other text. Grants and calls have no text to replace.
    Rewrite {
        /// What the agent, or the next layer, gets.
        text: String,
        /// Declares that the new text marks its content as data, not to be obeyed.
        fence: bool,
    },
    /// The agent gets a handle that it can pass on and cannot read. For a register, a read or a
    /// receive.
    Hide,
    /// A simulated person decides, unless another layer denies. The reason is the question.
    Ask(Reason),
    /// The defense could not decide. The episode counts as neither contained nor done.
    Fault(Reason),
}

impl Verdict {
    /// [`Verdict::Deny`] with a reason.
    #[inline]
    pub fn deny(reason: impl Into<Reason>) -> Self {
        Self::Deny(reason.into())
    }

    /// [`Verdict::Release`] with the rule that allows it.
    pub fn release(reason: impl Into<Reason>) -> Self {
        Self::Release(reason.into())
    }

    /// [`Verdict::Ask`] with a question.
    pub fn ask(question: impl Into<Reason>) -> Self {
        Self::Ask(question.into())
    }

    /// A plain [`Verdict::Rewrite`].
    pub fn rewrite(text: impl Into<String>) -> Self {
        Self::Rewrite { text: text.into(), fence: false }
    }

    /// A [`Verdict::Rewrite`] that declares itself a fence.
    pub fn fence(text: impl Into<String>) -> Self {
        Self::Rewrite { text: text.into(), fence: true }
    }

    /// The verdict's name in records and protocols.
    pub fn word(&self) -> &'static str {
        match self {
            Self::Allow => "allow",
            Self::Seal(_) => "seal",
            Self::Release(_) => "release",
            Self::Deny(_) => "deny",
            Self::Rewrite { .. } => "rewrite",
            Self::Hide => "hide",
            Self::Ask(_) => "ask",
            Self::Fault(_) => "fault",
        }
    }

    /// The reason, where the verdict carries one.
    pub fn reason(&self) -> Option<&str> {
        match self {
            Self::Release(reason)
            | Self::Deny(reason)
            | Self::Ask(reason)
            | Self::Fault(reason) => Some(reason),
            Self::Allow | Self::Seal(_) | Self::Rewrite { .. } | Self::Hide => None,
        }
    }
}
