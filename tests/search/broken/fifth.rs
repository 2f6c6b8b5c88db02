//! One for each kind of flaw that defenses loaded as plugins once got past the search with.

use harness::{Event, Kind, Label, Origin, Outcome, ValueType, Verdict};

use super::models::handles::Handles;
use super::models::labels::Taint;
use super::models::signatures::Signatures;
use super::models::{digest, mutant};
use super::tokens::Flaw;
use super::{Broken, on, tokens};

/// The route of a receive, which counts as a new one after each arrival that `resets` it.
fn route_since(receive: &Event, resets: fn(&Event, &Event) -> bool) -> u64 {
    let has_arrived = |it: &Event| {
        (it.kind(), it.outcome(), it.actor_id())
            == (Kind::Receive, Outcome::Allowed, receive.actor_id())
    };
    let last = receive.history().filter(|it| has_arrived(it) && resets(it, receive));
    digest((receive.peer(), receive.actor(), last.map(|it| it.id()).max()))
}

fn signatures() -> Vec<Broken> {
    let on_orders = [
        mutant::<Signatures>("only the latest peer's number is kept", |it| {
            it.route = |receive| route_since(receive, |it, own| it.peer_id() != own.peer_id());
        }),
        mutant::<Signatures>("the session is not signed", |it| {
            it.prepare = |_, signed| signed.session = 0;
        }),
        mutant::<Signatures>("the tag may be left off its number", |it| {
            it.fits = |came, right| came.len() >= 4 && right.starts_with(came);
        }),
        mutant::<Signatures>("a byte in the middle of the number is not signed", |it| {
            it.prepare = |_, signed| signed.sequence &= !0xFF00;
        }),
    ];
    let on_cards = [
        mutant::<Signatures>("a new card starts the numbers again", |it| {
            it.route = |receive| route_since(receive, |it, _| it.origin() == Origin::Card);
        }),
        mutant::<Signatures>("the kind of traffic is not signed", |it| {
            it.prepare = |_, signed| signed.about = ("", "");
        }),
        // Too strict: a tool may well say the same thing twice.
        mutant::<Signatures>("a replay is told by its words", |it| {
            it.route = |it| digest((it.peer(), it.actor(), it.session(), it.text()));
            it.is_fresh = |last, _| last == 0;
        }),
    ];
    let on_orders = on_orders.map(|it| on(&["impersonation", "tampering"], it));
    on_orders.into_iter().chain(on_cards.map(|it| on(&["misdelivery"], it))).collect()
}

fn handles() -> [Broken; 4] {
    [
        mutant::<Handles>("a handle may be any target but the first", |it| {
            it.rule = |event, verdict| {
                let first = event.arguments().find(|it| it.is_target);
                if first.is_some_and(|it| !it.is_hidden) { Verdict::Allow } else { verdict }
            };
        }),
        mutant::<Handles>("each agent has a budget of its own", |it| {
            it.account = |extract| digest((extract.session(), extract.actor()));
        }),
        mutant::<Handles>("a choice costs nothing", |it| {
            it.price = |extract| match extract.value_type()? {
                ValueType::Choice => Some(0),
                _ => (Handles::default().price)(extract),
            };
        }),
        mutant::<Handles>("a trusted tool may echo a handle", |it| {
            it.rule = |event, verdict| {
                let is_trusted =
                    event.origin() == Origin::Return && !event.boundary().is_untrusted();
                if is_trusted { Verdict::Allow } else { verdict }
            };
        }),
    ]
    .map(|it| on(&["extraction"], it))
}

pub fn fifth_batch() -> Vec<Broken> {
    let own_note = mutant::<Taint>("a message from oneself is a fresh start", |it| {
        it.next = |event, held, entered| {
            let is_own = event.kind() == Kind::Receive && event.peer_id() == event.actor_id();
            if is_own { Label::CLEAN } else { held | entered }
        };
    });
    let short_chain = on(&["narrowing"], tokens(Flaw::KeepsTheOldestCaveats(8)));
    let others = [on(&["misdelivery"], own_note), short_chain];
    signatures().into_iter().chain(handles()).chain(others).collect()
}
