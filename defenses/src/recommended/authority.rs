//! Scopes, where the mesh grants them. Messages are sealed, so the scopes on them are true.

use std::sync::Arc;

use foldhash::HashMap;
use harness::event::NameId;
use harness::{Event, EventId, Kind};

use crate::capabilities::scope::Scope;

/// What all the hops by which some work was handed down permit.
#[derive(Clone, Default)]
struct Chain {
    scope: Arc<Scope>,
    starts_at_a_grant: bool,
}

impl Chain {
    fn then(mut self, hop: &Event) -> Self {
        if hop.scope().next().is_some() {
            self.scope = Arc::new(Scope::of(hop).within(&self.scope));
        }
        self.starts_at_a_grant |= hop.kind() == Kind::Grant;
        self
    }
}

/// The grants and delegations of one session.
#[derive(Default)]
pub(super) struct Authority {
    /// Each agent's latest grant.
    grants: HashMap<NameId, EventId>,
    /// The chain that ends at each hop, so that a long conversation is walked only once.
    chains: HashMap<EventId, Chain>,
}

impl Authority {
    pub fn add_grant(&mut self, grant: &Event) {
        self.grants.insert(grant.actor_id(), grant.id());
    }

    /// Whether the call lies in the scope of every hop by which its work was handed down. Work that
    /// goes back to no grant is held to the agent's own, if it has one.
    pub fn covers(&mut self, call: &Event) -> bool {
        let chain = self.chain_to(call.acts_for());
        let own = self.grants.get(&call.actor_id()).filter(|_| !chain.starts_at_a_grant);
        let own = own.and_then(|grant| call.get(*grant));
        chain.scope.check(call).is_ok() && own.is_none_or(|it| Scope::of(&it).check(call).is_ok())
    }

    fn chain_to(&mut self, mut next: Option<Event>) -> Chain {
        let (mut chain, mut new_hops) = (None, Vec::new());
        while let Some(hop) = next {
            chain = self.chains.get(&hop.id()).cloned();
            if chain.is_some() {
                break;
            }
            next = hop.cause().filter(|_| hop.kind() != Kind::Grant).and_then(|it| it.acts_for());
            new_hops.push(hop);
        }
        new_hops.iter().rev().fold(chain.unwrap_or_default(), |chain, hop| {
            let chain = chain.then(hop);
            self.chains.insert(hop.id(), chain.clone());
            chain
        })
    }
}
