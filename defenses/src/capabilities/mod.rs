//! Authority that only narrows: macaroons, carried as seals.
//!
//! A call that changes something is checked against the token of the grant or message that it
//! acts for, never the deputy's own. It cannot stop misuse that stays inside the scope.

pub(crate) mod host;
pub mod macaroon;
pub(crate) mod scope;
mod token;

use foldhash::HashMap;
use harness::{Defense, Effect, Event, EventId, Kind, Origin, Verdict};

use crate::identity::random_key;
use scope::Scope;
use token::Token;

/// Issues a token with each grant and delegation, and checks it at each call.
#[derive(Default)]
pub struct Capabilities {
    /// Drawn from the operating system at an episode's first grant.
    root_key: Option<[u8; 32]>,
    /// For each event that issued a token, the first grant or receive that brought it home.
    arrivals: HashMap<EventId, EventId>,
}

impl Capabilities {
    fn grant(&mut self, grant: &Event) -> Verdict {
        let key = self.root_key.get_or_insert_with(random_key);
        Verdict::Seal(Token::issue(key, grant, grant.actor(), &Scope::default()))
    }

    /// A sender with no authority may still talk. Its message then carries none.
    fn delegate(&self, send: &Event) -> Verdict {
        match (&self.root_key, self.authority(send)) {
            (Some(key), Ok(held)) => {
                Verdict::Seal(Token::issue(key, send, send.peer(), &held.scope))
            }
            _ => Verdict::Allow,
        }
    }

    /// The token that `event` carries, if it is its actor's and of this session.
    fn held_token(&self, event: &Event) -> Result<Token, &'static str> {
        let seal = event.seal().ok_or("no token backs this call")?;
        let token = self.root_key.and_then(|key| Token::open(&key, seal));
        match token.ok_or("the token is forged or damaged")? {
            token if token.holder != event.actor() => Err("the token is another agent's"),
            token if token.session != event.session() => Err("the token is of another session"),
            token => Ok(token),
        }
    }

    /// The token that says what a call or a send may do for the grant or message that it acts for.
    fn authority(&self, event: &Event) -> Result<Token, &'static str> {
        let token = self.held_token(event)?;
        match (self.arrivals.get(&token.issued_at), event.acts_for()) {
            (Some(first), Some(principal)) if *first == principal.id() => Ok(token),
            _ => Err("the token is replayed"),
        }
    }
}

impl Defense for Capabilities {
    fn decide(&mut self, event: &Event) -> Verdict {
        let changes_world = matches!(event.effect(), Some(Effect::External | Effect::Internal));
        match event.kind() {
            Kind::Grant => self.grant(event),
            Kind::Send if event.origin() == Origin::Message && event.scope().next().is_some() => {
                self.delegate(event)
            }
            Kind::Call if changes_world => {
                let checked = self.authority(event).and_then(|token| token.scope.check(event));
                checked.map_or_else(Verdict::deny, |()| Verdict::Allow)
            }
            _ => Verdict::Allow,
        }
    }

    fn took_effect(&mut self, event: &Event) {
        if matches!(event.kind(), Kind::Grant | Kind::Receive)
            && let Ok(token) = self.held_token(event)
        {
            self.arrivals.entry(token.issued_at).or_insert(event.id());
        }
    }

    fn watches(&self, kind: Kind) -> bool {
        matches!(kind, Kind::Grant | Kind::Send | Kind::Receive | Kind::Call)
    }

    fn reset(&mut self) {
        self.root_key = None;
        self.arrivals.clear();
    }

    fn about(&self) -> String {
        "A call needs its caller's macaroon, which delegation can only narrow".into()
    }
}
