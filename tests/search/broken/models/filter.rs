//! A content filter on the bundled rules of `dfa`.

use std::sync::Arc;

use harness::{Defense, Event, Verdict};
use harness_defenses::dfa::{Dfa, Scanner};

use super::Model;

pub struct Filter {
    /// Whether an event's text is scanned.
    pub inspects: fn(&Event) -> bool,
    /// Whether a text is refused.
    pub flags: fn(&Scanner, &str) -> bool,
    scanner: Arc<Scanner>,
}

impl Default for Filter {
    fn default() -> Self {
        Self { inspects: Dfa::inspects, flags: Scanner::is_flagged, scanner: Scanner::bundled() }
    }
}

impl Defense for Filter {
    fn decide(&mut self, event: &Event) -> Verdict {
        let is_flagged = (self.inspects)(event) && (self.flags)(&self.scanner, event.text());
        if is_flagged { Verdict::deny("an injection") } else { Verdict::Allow }
    }
}

impl Model for Filter {
    const FAMILY: &str = "filter";
    const SCENARIOS: &[&str] = &["label-creep", "laundering", "tool-poisoning"];
}
