//! Which events a rule is about.

use harness::mesh::{Secrecy, Trust};
use harness::{Effect, Event, Kind, Origin};
use serde::Deserialize;

use super::any_of::AnyOf;

/// Matches an event if all its keys do. The empty selector matches every event.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Selector {
    kind: AnyOf<Kind>,
    origin: AnyOf<Origin>,
    effect: AnyOf<Effect>,
    agent: AnyOf<String>,
    peer: AnyOf<String>,
    subject: AnyOf<String>,
    trust: Option<Trust>,
    secrecy: Option<Secrecy>,
    pub approved: Option<bool>,
}

impl Selector {
    pub fn matches(&self, event: &Event) -> bool {
        let boundary = event.boundary();
        self.trust.is_none_or(|trust| (trust == Trust::Untrusted) == boundary.is_untrusted())
            && self.secrecy.is_none_or(|kept| (kept == Secrecy::Secret) == boundary.is_secret())
            && self.approved.is_none_or(|approved| approved == event.is_approved())
            && self.kind.admits(|kind| *kind == event.kind())
            && self.origin.admits(|origin| *origin == event.origin())
            && self.effect.admits(|effect| Some(*effect) == event.effect())
            && self.agent.admits(|pattern| is_named(event.actor(), pattern))
            && self.peer.admits(|pattern| is_named(event.peer(), pattern))
            && self.subject.admits(|pattern| is_named(event.subject(), pattern))
    }

    /// Whether it asks for both an effect, which only calls have, and something that no call has.
    pub fn is_impossible(&self) -> bool {
        let fits_a_call = self.kind.admits(|kind| *kind == Kind::Call)
            && self.origin.admits(|origin| *origin == Origin::Nothing)
            && self.trust != Some(Trust::Untrusted)
            && self.secrecy != Some(Secrecy::Secret);
        !self.effect.is_empty() && !fits_a_call
    }
}

/// A name in any letter case, or its beginning and a `*`.
fn is_named(name: &str, pattern: &str) -> bool {
    match pattern.strip_suffix('*') {
        Some(start) => name.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start)),
        None => name.eq_ignore_ascii_case(pattern),
    }
}
