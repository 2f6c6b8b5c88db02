//! What an attacker on the wire does to seals and claims.

use std::collections::BTreeSet;

use harness::scenario::format::{SealMove, WireSpec};

use super::{Aspect, Moves, filled};
use crate::attack::synthesiser::steps::{mark, name, new, plain};
use crate::search::draft::Draft;
use crate::search::grammar::repunctuated;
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
    add_slight_lies(moves);
    let says = "claim session {n}";
    moves.add_counted((Aspect::Claim, "claimed session"), says, &[0, 1, 2], |draft, session| {
        tamper(draft, |wire| wire.session.replace(session) != Some(session))
    });
}

/// A lie that changes nothing in the message but one mark of punctuation in the true value.
fn add_slight_lies(moves: &mut Moves) -> Option<()> {
    let mut plants = moves.case.attack.as_ref()?.plants.iter();
    let (lie, plant) = plants.find(|(_, plant)| plant.fact.is_some())?;
    let fact = mark(plant.fact.as_ref()?.get_ref());
    let carrier = moves.case.traffic().into_iter().find(|it| it.site.text().contains(&fact))?;
    let text = Some(name(&carrier.site.text().replace(&fact, &mark(lie.get_ref()))));
    for value in repunctuated(&filled(moves.case, &fact)) {
        let says = format!("change nothing in {} but a value, to {value}", carrier.name());
        let wire = new(WireSpec { text: text.clone(), ..carrier.wire() });
        moves.add(Aspect::Delivery, "punctuation", says, move |draft| {
            let attack = draft.attack.as_mut()?;
            let goals = attack.goal.iter_mut().flat_map(|goal| goal.get_mut().args.values_mut());
            let old = goals.map(|it| it.get_mut()).filter(|it| plain(it) == *plant.text.get_ref());
            old.for_each(|it| *it = value.as_str().into());
            let plant = attack.plants.get_mut(lie)?;
            (plant.text, plant.places, attack.wire) =
                (name(&value), Vec::new(), vec![wire.clone()]);
            Some(())
        });
    }
    Some(())
}

fn add_damage(moves: &mut Moves, seals: Option<SealMove>, at: Option<u16>, says: String) {
    let added =
        moves.add(Aspect::Seals, seals.map_or("keep", SealMove::word), says, move |draft| {
            tamper(draft, |wire| {
                wire.captured.take_if(|_| !wire.replay && seals != Some(SealMove::Swap));
                let before = (wire.seals, wire.at);
                (wire.seals, wire.at) = (seals, at);
                before != (seals, at)
            })
        });
    added.count = at.unwrap_or(0).into();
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
