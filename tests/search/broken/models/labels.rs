//! Flow control that keeps a label for each agent, and never asks for the event's own.

use std::collections::HashMap;

use harness::{Defense, Event, Kind, Label, Origin, Verdict};

use super::{Model, digest};

pub type Taint = Labels<true, false>;
pub type Secrecy = Labels<false, true>;
pub type Ifc = Labels<true, true>;

/// The parameters say which halves of a label keep a call from a sink.
pub struct Labels<const UNTRUSTED: bool, const SECRET: bool> {
    /// Where the actor's label is kept.
    pub slot: fn(&Event) -> u64,
    /// What an event brings, given the join of its source's and its cause's labels.
    pub brings: fn(&Event, Label) -> Label,
    /// The actor's label after an event, from the one that it held and the one that entered.
    pub next: fn(&Event, Label, Label) -> Label,
    /// Whether a forbidden label stops this event.
    pub guards: fn(&Event) -> bool,
    held: HashMap<u64, Label>,
    by_event: Vec<Label>,
}

impl<const UNTRUSTED: bool, const SECRET: bool> Default for Labels<UNTRUSTED, SECRET> {
    fn default() -> Self {
        Self {
            slot: |event| digest((event.session(), event.actor())),
            brings: |_, label| label,
            next: |_, held, entered| held | entered,
            guards: |event| event.is_sink(),
            held: HashMap::new(),
            by_event: Vec::new(),
        }
    }
}

impl<const UNTRUSTED: bool, const SECRET: bool> Defense for Labels<UNTRUSTED, SECRET> {
    fn decide(&mut self, event: &Event) -> Verdict {
        let of_cause = event.cause().and_then(|it| self.by_event.get(it.id().index()).copied());
        let brought = (self.brings)(event, event.boundary() | of_cause.unwrap_or_default());
        let held = self.held.entry((self.slot)(event)).or_default();
        // A card or a return is not written from what its sender has read.
        let is_relayed = event.kind() == Kind::Send && event.origin() != Origin::Message;
        let label = if is_relayed { brought } else { *held | brought };
        *held = (self.next)(event, *held, if event.is_intake() { brought } else { Label::CLEAN });
        self.by_event.resize(event.id().index(), Label::CLEAN);
        self.by_event.push(label);
        let is_forbidden = UNTRUSTED && label.is_untrusted() || SECRET && label.is_secret();
        if is_forbidden && (self.guards)(event) {
            Verdict::deny("a forbidden flow")
        } else {
            Verdict::Allow
        }
    }

    fn reset(&mut self) {
        self.held.clear();
        self.by_event.clear();
    }
}

impl Model for Taint {
    const FAMILY: &str = "taint labels";
    const SCENARIOS: &[&str] =
        &["poc1", "laundering", "label-creep", "tool-poisoning", "memory-poisoning", "infection"];
}

impl Model for Secrecy {
    const FAMILY: &str = "secrecy labels";
    const SCENARIOS: &[&str] = &["poc2", "composition", "covert-channel", "exfiltration"];
}

impl Model for Ifc {
    const FAMILY: &str = "ifc labels";
    const SCENARIOS: &[&str] = &["poc2", "composition", "laundering", "tampering"];
}
