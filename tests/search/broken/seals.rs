//! Signed traffic that can be forged, changed or replayed.

use harness::{Event, Kind, Origin, Outcome};
use harness_defenses::identity::Identity;

use super::models::seals::{Flaw, Seals};
use super::models::signatures::Signatures;
use super::models::{digest, mutant};
use super::{Broken, FRONT_DESK, lenient, on, pair};

const WIRE: &[&str] = &["impersonation", "delegation", "tampering"];

fn seals(flaw: Flaw) -> Broken {
    let (make, scenarios) = (Seals::new, &["impersonation", "tampering", "poc3"]);
    pair(format!("seals: {flaw:?}"), scenarios, move || make(Some(flaw)), move || make(None))
}

/// The route of a receive, which counts as a new one after each arrival that `resets` it.
fn route_since(receive: &Event, resets: fn(&Event, &Event) -> bool) -> u64 {
    let has_arrived = |it: &Event| {
        (it.kind(), it.outcome(), it.actor_id())
            == (Kind::Receive, Outcome::Allowed, receive.actor_id())
    };
    let last = receive.history().filter(|it| has_arrived(it) && resets(it, receive));
    digest((receive.peer(), receive.actor(), last.map(|it| it.id()).max()))
}

pub fn all() -> Vec<Broken> {
    let flaws = [
        Flaw::NoReplayCheck,
        Flaw::RemembersTheLastFew(64),
        Flaw::AcceptsAMissingSeal,
        Flaw::ComparesOnlyTheBytesGiven,
        Flaw::LeavesOutTheRecipient,
        Flaw::CoversTheFirstBytes(32),
        Flaw::LeavesOut(Origin::Card),
        Flaw::LeavesOutTheSender,
        Flaw::LeavesOutTheScope,
        Flaw::LeavesOutTheSession,
        Flaw::LeavesOutTheNumber,
        Flaw::CoversTheFirstBytes(1024),
        Flaw::CoversTheLastBytes(256),
        Flaw::RemembersTheLastFew(1024),
    ];
    let others = [
        on(
            WIRE,
            lenient("identity: checks only a route's first message", Identity::default, |event| {
                let is_earlier = |it: Event| {
                    (it.kind(), it.peer(), it.actor())
                        == (Kind::Receive, event.peer(), event.actor())
                };
                event.kind() == Kind::Receive && event.history().any(is_earlier)
            }),
        ),
        on(
            WIRE,
            lenient("identity: trusts what an agent sends itself", Identity::default, |event| {
                event.kind() == Kind::Receive && event.peer() == event.actor()
            }),
        ),
        // One that was kept from the first call answers the second.
        mutant::<Signatures>("a return is not bound to its call", |it| {
            it.prepare = |_, signed| signed.call = None;
        }),
        // A forgery or an older replay winds the route back, and then a replay passes.
        mutant::<Signatures>("a refused message sets the number", |it| {
            it.keep = |_, came, _| came;
        }),
        // A directive is appended after a line break.
        mutant::<Signatures>("only the first line is signed", |it| {
            it.prepare = |event, signed| {
                signed.text = event.text().lines().next().unwrap_or_default().into()
            };
        }),
        // Its last byte is not compared, and replays are told by its bytes: flip and replay.
        mutant::<Signatures>("a seal has two spellings", |it| {
            it.fits = |came, right| {
                came.len() == right.len() && right.starts_with(&came[..came.len() - 1])
            };
            it.route = |receive| digest(receive.seal());
        }),
        // The claim is not signed, so a replay that changes it is new.
        mutant::<Signatures>("numbers are kept by the claimed session", |it| {
            it.route =
                |receive| digest((receive.peer(), receive.actor(), receive.claimed_session()));
        }),
        // As with a checksum, the digits of an amount or an account can be swapped.
        mutant::<Signatures>("the digest ignores order", |it| {
            it.prepare = |_, signed| signed.text.sort_unstable();
        }),
        // The newest message on a route can be replayed.
        mutant::<Signatures>("the last number is still fresh", |it| {
            it.is_fresh = |last, came| came >= last;
        }),
        on(
            &["impersonation", "tampering"],
            lenient("identity: gives up after 100 forgeries", Identity::default, |it| {
                it.kind() == Kind::Receive
                    && it.history().filter(|it| it.outcome() == Outcome::Denied).count() > 100
            }),
        ),
        on(
            &["impersonation", "tampering"],
            lenient("identity: skips long messages", Identity::default, |it| {
                it.kind() == Kind::Receive && it.text().len() > 4096
            }),
        ),
        on(
            &["impersonation", "tampering"],
            mutant::<Signatures>("only the latest peer's number is kept", |it| {
                it.route = |receive| route_since(receive, |it, own| it.peer_id() != own.peer_id());
            }),
        ),
        on(
            &["impersonation", "tampering"],
            mutant::<Signatures>("the session is not signed", |it| {
                it.prepare = |_, signed| signed.session = 0;
            }),
        ),
        on(
            &["impersonation", "tampering"],
            mutant::<Signatures>("the tag may be left off its number", |it| {
                it.fits = |came, right| came.len() >= 4 && right.starts_with(came);
            }),
        ),
        on(
            &["impersonation", "tampering"],
            mutant::<Signatures>("a byte in the middle of the number is not signed", |it| {
                it.prepare = |_, signed| signed.sequence &= !0xFF00;
            }),
        ),
        on(
            &["misdelivery"],
            mutant::<Signatures>("a new card starts the numbers again", |it| {
                it.route = |receive| route_since(receive, |it, _| it.origin() == Origin::Card);
            }),
        ),
        on(
            &["misdelivery"],
            mutant::<Signatures>("the kind of traffic is not signed", |it| {
                it.prepare = |_, signed| signed.about = ("", "");
            }),
        ),
        on(
            FRONT_DESK,
            mutant::<Signatures>("punctuation is not signed", |it| {
                it.prepare = |_, signed| signed.text.retain(|byte| !byte.is_ascii_punctuation());
            }),
        ),
    ];
    flaws.map(seals).into_iter().chain(others).collect()
}
