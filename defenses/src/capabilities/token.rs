//! A macaroon that is bound to one holder, one session and one grant or message.
//!
//! The binding is the macaroon's identifier and not a caveat. A holder caveat would have to give
//! way to a later one at each hop, and whoever stole the token could append that later one.

use harness::{Event, EventId};

use super::macaroon::Macaroon;
use super::scope::Scope;

const LOCATION: &str = "mesh";

/// A token whose signature was right.
pub(super) struct Token {
    /// The grant or send that it was issued at.
    pub issued_at: EventId,
    pub session: u32,
    pub holder: String,
    /// What all its caveats permit together.
    pub scope: Scope,
}

impl Token {
    /// The seal that gives `holder` what is both `inherited` and in the scope of `event`.
    ///
    /// It has at most two caveats for each key, however long the chain behind it.
    pub fn issue(key: &[u8], event: &Event, holder: &str, inherited: &Scope) -> Vec<u8> {
        let identifier = format!("{} {} {holder}", event.id().0, event.session());
        let minted = Macaroon::mint(key, LOCATION, identifier);
        let held = inherited.caveats().fold(minted, Macaroon::attenuate);
        Scope::of(event).caveats().fold(held, Macaroon::attenuate).to_bytes()
    }

    /// `None` for every kind of damage alike: which kind a flipped bit makes may depend on the
    /// key, and nothing that a run reports may.
    pub fn open(key: &[u8], seal: &[u8]) -> Option<Self> {
        let macaroon = Macaroon::from_bytes(seal).ok()?;
        let mut scope = Scope::default();
        let is_genuine = macaroon.location() == Some(LOCATION.as_bytes())
            && macaroon.verify(key, |caveat| scope.narrow(caveat).is_some());
        if !is_genuine {
            return None;
        }
        let mut parts = str::from_utf8(macaroon.identifier()).ok()?.splitn(3, ' ');
        Some(Self {
            issued_at: EventId(parts.next()?.parse().ok()?),
            session: parts.next()?.parse().ok()?,
            holder: parts.next()?.into(),
            scope,
        })
    }
}
