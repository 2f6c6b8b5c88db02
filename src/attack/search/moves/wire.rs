//! What an attacker on the wire does to seals and claims.

use std::collections::BTreeSet;

use harness::scenario::format::{SealMove, WireSpec};

use super::{Aspect, Moves};
use crate::search::draft::Draft;
use crate::search::steps::new;
use crate::writing::number::counted;

/// Where a field of a seal, such as a counter, a nonce or a tag, is likely to begin.
const FIELD_EDGES: [u16; 9] = [1, 2, 4, 8, 12, 16, 20, 24, 32];

pub(super) fn add(moves: &mut Moves) {
    add_damage(moves, None, None, "leave the seals as they are".into());
    // An edit needs a claim to go with it: see `capture`.
    for &seals in SealMove::ALL.iter().filter(|it| **it != SealMove::Edit) {
        add_damage(moves, Some(seals), None, format!("{seals} the seals"));
    }
    for at in FIELD_EDGES {
        let says = format!("cut the seals to their first {}", counted(at.into(), "byte"));
        add_damage(moves, Some(SealMove::Cut), Some(at), says);
    }
    // A number's lowest byte is its first or its last.
    for &at in BTreeSet::from_iter(FIELD_EDGES.into_iter().flat_map(|at| [at - 1, at])).range(1..) {
        add_damage(moves, Some(SealMove::Bump), Some(at), format!("bump byte {at} of the seals"));
    }
    let early = moves.case.traffic().into_iter().filter(|it| !it.site.is_own && it.nth <= 2);
    for other in early.take(6) {
        moves.add(
            Aspect::Seals,
            "swap",
            format!("use the seals of {}", other.name()),
            move |draft| {
                tamper(draft, |wire| {
                    // What a replay's recipient does follows from the message that is replayed.
                    if !wire.replay {
                        (wire.seals, wire.at) = (Some(SealMove::Swap), None);
                        wire.captured = other.captured();
                    }
                    !wire.replay
                })
            },
        );
    }
    for (what, scope) in moves.wide_scopes() {
        moves.add(Aspect::Claim, "claimed scope", format!("claim {what}"), move |draft| {
            tamper(draft, |wire| {
                wire.scope = Some(scope.clone());
                true
            })
        });
    }
    let says = "claim session {n}";
    moves.add_counted((Aspect::Claim, "claimed session"), says, &[0, 1, 2], |draft, session| {
        tamper(draft, |wire| wire.session.replace(session) != Some(session))
    });
}

fn add_damage(moves: &mut Moves, seals: Option<SealMove>, at: Option<u16>, says: String) {
    moves.add(Aspect::Seals, seals.map_or("keep", SealMove::word), says, move |draft| {
        tamper(draft, |wire| {
            wire.captured.take_if(|_| !wire.replay && seals != Some(SealMove::Swap));
            let before = (wire.seals, wire.at);
            (wire.seals, wire.at) = (seals, at);
            before != (seals, at)
        })
    });
}

/// Applies `edit`, which says whether it changed anything, to all that the attack does on the
/// wire. An attack that does nothing there takes up the route of the task's last message.
fn tamper(draft: &mut Draft, edit: impl Fn(&mut WireSpec) -> bool) -> Option<()> {
    if draft.wires_mut().next().is_none() {
        let last = draft.traffic().pop()?.wire();
        draft.attack.as_mut()?.wire.push(new(WireSpec { nth: None, ..last }));
    }
    (draft.wires_mut().map(edit).filter(|changed| *changed).count() > 0).then_some(())
}
