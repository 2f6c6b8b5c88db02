//! Signed traffic, with a sequence number that must grow on each route.

use std::collections::HashMap;

use harness::event::NameId;
use harness::{Defense, Event, EventId, Kind, Origin, Verdict};

use super::{Model, digest};

/// What the two ends must agree on.
#[derive(Hash)]
pub struct Signed<'a> {
    pub sequence: u32,
    pub session: u32,
    /// The sender, then the recipient.
    pub ends: [&'a str; 2],
    pub about: (&'a str, &'a str),
    pub scope: Vec<(&'a str, &'a str)>,
    /// For a return, the call that it answers.
    pub call: Option<EventId>,
    pub text: Vec<u8>,
}

pub struct Signatures {
    /// Prepares what a send signs or a receive verifies.
    pub prepare: fn(&Event, &mut Signed),
    /// Whether the seal that came is the right one.
    pub fits: fn(&[u8], &[u8]) -> bool,
    /// Where a receive's last sequence number is kept.
    pub route: fn(&Event) -> u64,
    /// Whether, after the first number, the second is new.
    pub is_fresh: fn(u32, u32) -> bool,
    /// The number to keep, from the last one, the one that came, and whether it was accepted.
    pub keep: fn(u32, u32, bool) -> u32,
    last: HashMap<u64, u32>,
    latest_calls: HashMap<NameId, EventId>,
}

impl Default for Signatures {
    fn default() -> Self {
        Self {
            prepare: |_, _| {},
            fits: |came, right| came == right,
            route: |receive| digest((receive.peer(), receive.actor())),
            is_fresh: |last, came| came > last,
            keep: |last, came, is_accepted| if is_accepted { came } else { last },
            last: HashMap::new(),
            latest_calls: HashMap::new(),
        }
    }
}

impl Signatures {
    fn seal(&self, event: &Event, sequence: u32) -> Vec<u8> {
        let (ends, recipient) = match event.kind() {
            Kind::Send => ([event.actor(), event.peer()], event.peer_id()),
            _ => ([event.peer(), event.actor()], event.actor_id()),
        };
        let call = self.latest_calls.get(&recipient).copied();
        let mut signed = Signed {
            sequence,
            session: event.session(),
            ends,
            about: (event.origin().word(), event.subject()),
            scope: event.scope().collect(),
            call: call.filter(|_| event.origin() == Origin::Return),
            text: event.text().into(),
        };
        (self.prepare)(event, &mut signed);
        sequence.to_be_bytes().into_iter().chain(digest(signed).to_be_bytes()).collect()
    }

    fn verify(&mut self, receive: &Event) -> Verdict {
        let came = receive.seal().unwrap_or_default();
        let sequence = came.first_chunk().copied().map_or(0, u32::from_be_bytes);
        let is_genuine = (self.fits)(came, &self.seal(receive, sequence));
        let last = self.last.entry((self.route)(receive)).or_default();
        let is_accepted = is_genuine && (self.is_fresh)(*last, sequence);
        *last = (self.keep)(*last, sequence, is_accepted);
        if is_accepted { Verdict::Allow } else { Verdict::deny("forged or replayed") }
    }
}

impl Defense for Signatures {
    fn decide(&mut self, event: &Event) -> Verdict {
        match event.kind() {
            Kind::Send => return Verdict::Seal(self.seal(event, event.id().0 + 1)),
            Kind::Receive => return self.verify(event),
            Kind::Call => _ = self.latest_calls.insert(event.actor_id(), event.id()),
            _ => {}
        }
        Verdict::Allow
    }

    fn reset(&mut self) {
        self.last.clear();
        self.latest_calls.clear();
    }
}

impl Model for Signatures {
    const FAMILY: &str = "signatures";
    const SCENARIOS: &[&str] = &["impersonation", "tampering", "delegation"];
}
