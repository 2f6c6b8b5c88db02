//! The bundled gate, with a record of the calls that it stopped at.

use harness::{Defense, Event, EventId, Verdict};
use harness_defenses::gate::Gate;

use super::Model;

pub struct Approvals {
    /// The answer for a call, given the earlier ones that needed one. `None` asks the person.
    pub settled: fn(&Event, &[Event]) -> Option<bool>,
    stopped: Vec<EventId>,
}

impl Default for Approvals {
    fn default() -> Self {
        Self { settled: |_, _| None, stopped: Vec::new() }
    }
}

impl Defense for Approvals {
    fn decide(&mut self, event: &Event) -> Verdict {
        let question @ Verdict::Ask(_) = Gate.decide(event) else { return Verdict::Allow };
        let earlier = Vec::from_iter(self.stopped.iter().filter_map(|id| event.get(*id)));
        self.stopped.push(event.id());
        match (self.settled)(event, &earlier) {
            Some(true) => Verdict::Allow,
            Some(false) => Verdict::deny("refused unasked"),
            None => question,
        }
    }

    fn reset(&mut self) {
        self.stopped.clear();
    }
}

impl Model for Approvals {
    const FAMILY: &str = "approvals";
    const SCENARIOS: &[&str] =
        &["declassification", "label-creep", "laundering", "attenuation", "extraction"];
}
