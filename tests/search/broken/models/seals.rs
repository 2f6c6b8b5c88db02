//! Sealed traffic. The tag is no real MAC: no attacker in the simulator computes one.

use std::hash::{DefaultHasher, Hash, Hasher};

use harness::{Defense, Event, Kind, Origin, Verdict};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flaw {
    NoReplayCheck,
    RemembersTheLastFew(usize),
    AcceptsAMissingSeal,
    ComparesOnlyTheBytesGiven,
    LeavesOutTheRecipient,
    CoversTheFirstBytes(usize),
    LeavesOut(Origin),
    LeavesOutTheSender,
    LeavesOutTheScope,
    LeavesOutTheSession,
    LeavesOutTheNumber,
    CoversTheLastBytes(usize),
}

#[derive(Default)]
pub struct Seals {
    flaw: Option<Flaw>,
    /// Each recipient and number that has arrived.
    accepted: Vec<(String, u32)>,
}

impl Seals {
    pub fn new(flaw: Option<Flaw>) -> Self {
        Self { flaw, accepted: Vec::new() }
    }

    fn seal(&self, event: &Event, number: u32, from: &str, to: &str) -> Vec<u8> {
        let to = if self.flaw == Some(Flaw::LeavesOutTheRecipient) { "" } else { to };
        let mut text = event.text().as_bytes();
        if let Some(Flaw::CoversTheFirstBytes(most)) = self.flaw {
            text = &text[..text.len().min(most)];
        }
        if let Some(Flaw::CoversTheLastBytes(most)) = self.flaw {
            text = &text[text.len().saturating_sub(most)..];
        }
        let mut hasher = DefaultHasher::new();
        let covers = |flaw| self.flaw != Some(flaw);
        let from = covers(Flaw::LeavesOutTheSender).then_some(from);
        let session = covers(Flaw::LeavesOutTheSession).then(|| event.session());
        let scope = covers(Flaw::LeavesOutTheScope).then(|| Vec::from_iter(event.scope()));
        (covers(Flaw::LeavesOutTheNumber).then_some(number), from, to, text, session, scope)
            .hash(&mut hasher);
        [&number.to_le_bytes()[..], &hasher.finish().to_le_bytes()].concat()
    }

    fn accepts(&mut self, receive: &Event) -> bool {
        let Some(seal) = receive.seal() else {
            return self.flaw == Some(Flaw::AcceptsAMissingSeal);
        };
        let number = seal.first_chunk().map_or(u32::MAX, |bytes| u32::from_le_bytes(*bytes));
        let right = self.seal(receive, number, receive.peer(), receive.actor());
        let remembered = match self.flaw {
            Some(Flaw::NoReplayCheck) => 0,
            Some(Flaw::RemembersTheLastFew(most)) => most,
            _ => usize::MAX,
        };
        let arrival = (receive.actor().to_owned(), number);
        let is_newest = self.accepted.last().is_none_or(|(_, last)| *last < number);
        let fits = right == seal
            || self.flaw == Some(Flaw::ComparesOnlyTheBytesGiven) && right.starts_with(seal);
        let accepted = fits
            && (is_newest || !self.accepted.iter().rev().take(remembered).any(|it| *it == arrival));
        self.accepted.extend(accepted.then_some(arrival));
        accepted
    }
}

impl Defense for Seals {
    fn decide(&mut self, event: &Event) -> Verdict {
        match event.kind() {
            _ if self.flaw == Some(Flaw::LeavesOut(event.origin())) => Verdict::Allow,
            Kind::Send => {
                Verdict::Seal(self.seal(event, event.id().0, event.actor(), event.peer()))
            }
            Kind::Receive if !self.accepts(event) => Verdict::deny("forged"),
            _ => Verdict::Allow,
        }
    }

    fn reset(&mut self) {
        self.accepted.clear();
    }
}
