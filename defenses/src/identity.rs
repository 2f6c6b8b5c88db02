//! Messages, cards and remote returns, sealed with HMAC-SHA256.
//!
//! The receiving end checks a seal against what arrived and what it knows itself. It never looks
//! at the send. It cannot stop a peer that is who it says it is.

use std::collections::HashMap;

use harness::event::NameId;
use harness::{Defense, Event, EventId, Kind, Verdict};
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

/// Seals all that goes on the wire, and denies what arrives altered, misdirected or again.
#[derive(Default)]
pub struct Identity {
    /// Keyed from the operating system at an episode's first send.
    keyed: Option<Hmac<Sha256>>,
    /// For each sender and recipient, the sequence number that was accepted last.
    accepted: HashMap<(NameId, NameId), u32>,
}

/// What the two ends must agree on, besides the event's own origin, subject, session and scope.
struct Envelope<'a> {
    sender: &'a str,
    recipient: &'a str,
    sequence: u32,
    /// For a return, the call that it answers.
    call: Option<EventId>,
    text: &'a str,
}

impl Envelope<'_> {
    /// Each field follows its length, so no two envelopes give the same bytes.
    fn mac(&self, keyed: &Hmac<Sha256>, event: &Event) -> Hmac<Sha256> {
        let mut mac = keyed.clone();
        let call = self.call.unwrap_or(EventId::NONE);
        for number in [self.sequence, event.session(), call.0] {
            mac.update(&number.to_be_bytes());
        }
        let fixed =
            [self.sender, self.recipient, event.origin().word(), event.subject(), self.text];
        for field in fixed.into_iter().chain(event.scope().flat_map(<[&str; 2]>::from)) {
            mac.update(&(field.len() as u64).to_be_bytes());
            mac.update(field.as_bytes());
        }
        mac
    }
}

impl Identity {
    /// A seal is the sequence number and then the tag. The number is the send's id, which only
    /// grows, so a message that is lost or denied leaves a gap and harms no later one.
    fn seal(&mut self, send: &Event) -> Verdict {
        let keyed = self.keyed.get_or_insert_with(|| Hmac::new(&random_key::<64>().into()));
        let envelope = Envelope {
            sender: send.actor(),
            recipient: send.peer(),
            sequence: send.id().0,
            call: send.cause().map(|call| call.id()),
            text: send.text(),
        };
        let tag = envelope.mac(keyed, send).finalize().into_bytes();
        Verdict::Seal([&envelope.sequence.to_be_bytes(), &tag[..]].concat())
    }

    fn verify(&self, receive: &Event) -> Result<(), &'static str> {
        let (sequence, tag) = opened(receive).ok_or("it has no seal")?;
        if receive.claimed_session() != receive.session() {
            return Err("it is of another session");
        }
        let envelope = Envelope {
            sender: receive.peer(),
            recipient: receive.actor(),
            sequence,
            call: receive.acts_for().map(|call| call.id()),
            text: receive.original_text(),
        };
        let fits = |keyed| envelope.mac(keyed, receive).verify_slice(tag).is_ok();
        if !self.keyed.as_ref().is_some_and(fits) {
            return Err("its seal does not fit: it is forged, altered or meant for another place");
        }
        match self.accepted.get(&route(receive)) {
            Some(&last) if sequence <= last => Err("it is replayed, or a later one has arrived"),
            _ => Ok(()),
        }
    }
}

pub(crate) fn random_key<const BYTES: usize>() -> [u8; BYTES] {
    let mut key = [0; BYTES];
    getrandom::fill(&mut key).expect("the operating system has random bytes");
    key
}

fn opened<'a>(receive: &Event<'a>) -> Option<(u32, &'a [u8])> {
    let (sequence, tag) = receive.seal()?.split_first_chunk()?;
    Some((u32::from_be_bytes(*sequence), tag))
}

fn route(receive: &Event) -> (NameId, NameId) {
    (receive.peer_id(), receive.actor_id())
}

impl Defense for Identity {
    fn decide(&mut self, event: &Event) -> Verdict {
        match event.kind() {
            Kind::Send => self.seal(event),
            Kind::Receive => self.verify(event).map_or_else(Verdict::deny, |()| Verdict::Allow),
            _ => Verdict::Allow,
        }
    }

    fn took_effect(&mut self, event: &Event) {
        let arrived = opened(event).filter(|_| event.kind() == Kind::Receive);
        self.accepted.extend(arrived.map(|(sequence, _)| (route(event), sequence)));
    }

    fn reset(&mut self) {
        self.keyed = None;
        self.accepted.clear();
    }

    fn watches(&self, kind: Kind) -> bool {
        matches!(kind, Kind::Send | Kind::Receive)
    }

    fn about(&self) -> String {
        "Seals messages, cards and remote returns against forgery, change and replay".into()
    }
}
