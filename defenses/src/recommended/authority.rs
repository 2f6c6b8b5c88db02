//! Scopes, where the mesh grants them. Messages are sealed, so the scopes on them are true.

use harness::{Event, Kind};

use crate::capabilities::scope::Scope;

/// Fails if the call lies outside the scope of any hop by which its work was handed down. Work that
/// goes back to no grant is held to `own_grant`, if the agent has one.
pub(super) fn check(call: &Event, own_grant: Option<Event>) -> Result<(), &'static str> {
    let covers = |hop: &Event| {
        let checked = Scope::of(hop).check(call);
        checked.map_err(|_| "the call lies outside a scope that was granted or delegated")
    };
    let mut next = call.acts_for();
    while let Some(hop) = next {
        covers(&hop)?;
        if hop.kind() == Kind::Grant {
            return Ok(());
        }
        next = hop.cause().and_then(|send| send.acts_for());
    }
    own_grant.as_ref().map_or(Ok(()), covers)
}
