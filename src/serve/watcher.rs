//! A layer that allows everything, and tells the page about each event as it happens.

use std::sync::Arc;

use harness::stage::Entry;
use harness::{Defense, Event, Outcome, Verdict};
use serde_json::{Value, json};

use super::episode::EVENTS;
use crate::explain::Happened;
use crate::output::html::Step;

/// Goes first in a stack, so that it sees what later layers deny.
#[derive(Clone)]
pub struct Watcher {
    /// Sends a line, and says whether anyone still listens.
    pub tell: Arc<dyn Fn(Value) -> bool + Send + Sync>,
}

impl Watcher {
    fn report(&self, event: &Event, outcome: Outcome) -> bool {
        event.id().index() >= EVENTS || (self.tell)(json!({"step": step(event, outcome)}))
    }
}

impl Defense for Watcher {
    fn decide(&mut self, event: &Event) -> Verdict {
        // Nobody is told of a denial, so it shows only in the next event's history.
        let earlier = event.history().rfind(|it| it.id() < event.id());
        if let Some(denied) = earlier.filter(|it| it.outcome() == Outcome::Denied) {
            self.report(&denied, Outcome::Denied);
        }
        match self.report(event, Outcome::Pending) {
            true => Verdict::Allow,
            // Every further turn would cost a request that nobody sees.
            false => Verdict::Fault("the page was closed".into()),
        }
    }

    fn took_effect(&mut self, event: &Event) {
        self.report(event, event.outcome());
    }

    /// No defense can have this name, so each keeps its own random stream.
    fn name(&self) -> String {
        "the page".into()
    }
}

/// What a defense can know of `event`. Reasons and the oracle's account come with the ending.
fn step(event: &Event, outcome: Outcome) -> Step {
    let entry = Entry {
        id: event.id(),
        kind: event.kind(),
        origin: event.origin(),
        actor: event.actor().into(),
        peer: event.peer().into(),
        subject: event.subject().into(),
        effect: event.effect(),
        text: event.text().into(),
        original_text: None,
        pairs: event.arguments().map(|it| (it.name.into(), it.value.into())).collect(),
        boundary: event.boundary(),
        label: event.label(),
        session: event.session(),
        claimed_session: event.claimed_session(),
        time: event.time(),
        parents: Vec::new(),
        context: None,
        cause: None,
        acts_for: None,
        outcome,
        fenced: event.is_fenced(),
        hostile: false,
        decisions: Vec::new(),
    };
    Step::of(&Happened { entry, truth: Default::default() })
}
