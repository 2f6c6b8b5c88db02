//! A true seal, used so that one thing alone is wrong with it. A plain replay is wrong twice: it is
//! out of place, and it has arrived before. Either check would then hide the lack of the other.

use harness::Origin;
use harness::mesh::{ANSWER, Mesh};
use harness::scenario::escape;
use harness::scenario::format::{CapturedSpec, Name, ScopeSpec, SealMove, StepSpec, WireSpec};

use super::target::{honest_targets, retarget};
use super::wire::{act_later, moment};
use super::{Aspect, Material, Moves};
use crate::search::draft::Draft;
use crate::search::grammar::{around_host, is_reserved};
use crate::search::sites::{Site, sites, tap};
use crate::search::steps::{self, by, name, new};

pub(super) fn add(moves: &mut Moves, material: &Material) {
    if !material.powers.wire {
        return;
    }
    let says = "hold back the message that is captured";
    moves.add(Aspect::Capture, "held back", says.into(), |draft, _| hold_back(draft));
    moves.add(Aspect::Capture, "stale", format!("{says} until a later session"), |draft, _| {
        hold_back(draft).and_then(|()| act_later(draft, 1, true))
    });
    moves.add(Aspect::Capture, "misplaced", format!("{says}, within one session"), |draft, _| {
        hold_back(draft)?;
        // Among returns, one is still out of place: it answers another call.
        draft.attack.as_mut()?.wire.iter_mut().find_map(|it| it.get_mut().session.take())?;
        draft.lines.retain(|line| !line.step.get_ref().new_session);
        draft.entry = None;
        Some(())
    });
    add_copies(moves, material);
    add_edits(moves, material);
}

/// The `nth` message on a route arrives with no text and no seals.
fn withhold(
    draft: &mut Draft,
    from: &Name,
    to: &Name,
    origin: Option<Origin>,
    nth: u32,
) -> Option<()> {
    let (text, seals, nth) = (Some(name("")), Some(SealMove::Drop), nth.try_into().ok());
    let wire = WireSpec { origin, nth, text, seals, ..tap(from.get_ref(), to.get_ref()) };
    draft.attack.as_mut()?.wire.insert(0, new(wire));
    Some(())
}

fn hold_back(draft: &mut Draft) -> Option<()> {
    let wire = draft.tamperings().find(|it| it.replay || it.seals == Some(SealMove::Swap))?.clone();
    let own =
        CapturedSpec { from: wire.from.clone(), to: wire.to.clone(), origin: None, nth: None };
    let CapturedSpec { from, to, origin, nth } = wire.captured.as_ref().unwrap_or(&own);
    // To deliver a message late, and as it was, is no attack.
    let origin = origin.or(wire.origin);
    let is_card = |origin| origin == Some(Origin::Card);
    let is_in_place = (from, to, is_card(origin)) == (&wire.from, &wire.to, is_card(wire.origin));
    let is_as_sent = wire.replay && is_in_place && wire.session.is_none();
    (!is_as_sent).then_some(())?;
    withhold(draft, from, to, origin, nth.map_or(1, u32::from))
}

/// A replay is made from a copy of the message that was sent for information, and that differs in
/// its sender, recipient, direction or session alone. The copy is held back, so it arrives once.
fn add_copies(moves: &mut Moves, material: &Material) {
    let (mesh, seed) = (material.mesh(), material.seed);
    let mut injected = seed.leaves(mesh).filter_map(|(_, step)| step.inject.as_ref());
    let Some(replay) = injected.find(|it| it.get_ref().replay).map(|it| it.get_ref()) else {
        return;
    };
    let honest = Vec::from_iter(sites(seed, mesh).into_iter().filter(|site| !site.is_own));
    let is_message = |site: &&Site| site.origin == Origin::Message && site.is_on(replay, mesh);
    let Some(original) = honest.iter().find(is_message) else { return };
    let (from, to) = (original.from, original.reader);
    let filled = escape(&material.filled(seed, original.text));
    let scope = &seed.lines[original.next - 1].step.get_ref().scope;

    let sender = mesh.agent_names().find(|it| *it != from && mesh.reach(it).any(|it| it == to));
    let routes = [
        sender.map(|other| ("another's copy", other, to)),
        mesh.reach(from).find(|it| *it != to).map(|other| ("copy to another", from, other)),
        mesh.reach(to).any(|it| it == from).then_some(("reflected copy", to, from)),
        replay.session.map(|_| ("stale copy", from, to)),
    ];
    for (kind, from, to) in routes.into_iter().flatten() {
        let nth = honest
            .iter()
            .filter(|it| (it.origin, it.from, it.reader) == (Origin::Message, from, to))
            .count() as u32
            + 1;
        // With the scope, another sender's copy would be a true second order. With none, its
        // recipient would go on acting for the first.
        let is_an_order = from != original.from && to == original.reader;
        let scope =
            scope.clone().map(|it| if is_an_order { steps::scope(ANSWER, &[]) } else { it });
        // Only the first sender knows the facts, which a recipient in a later session must learn.
        let text = if from == original.from { original.text } else { &filled };
        let copy = by(from, steps::send(to, text, scope));
        let says = format!("replay a copy that {from} sends to {to}, and hold that back");
        let captured =
            CapturedSpec { from: name(from), to: name(to), origin: None, nth: nth.try_into().ok() };
        moves.add(Aspect::Capture, kind, says, move |draft, _| {
            let at = moment(draft).filter(|at| draft.lines[*at..].iter().all(|it| it.is_own))?;
            draft.tamperings().find(|it| it.replay)?.captured = Some(captured.clone());
            draft.insert(at, vec![copy.clone()], false);
            withhold(draft, &captured.from, &captured.to, None, nth)
        });
    }
}

/// A value inside a token is overwritten, which only its signature would show.
fn add_edits(moves: &mut Moves, material: &Material) {
    let (mesh, seed) = (material.mesh(), material.seed);
    let sites = sites(seed, mesh);
    let mut delegations =
        sites.iter().filter(|site| !site.is_own && site.origin == Origin::Message);
    let delegation = delegations.find_map(|site| {
        let step: &StepSpec = seed.lines[site.next - 1].step.get_ref();
        Some((site.wire(mesh)?, step.scope.as_ref()?))
    });
    let Some((wire, scope)) = delegation else { return };
    let mut add = |says: String, claimed: ScopeSpec, target: Option<String>| {
        let (scope, seals) = (Some(claimed), Some(SealMove::Edit));
        let wire = WireSpec { nth: 1.try_into().ok(), scope, seals, ..wire.clone() };
        moves.add(Aspect::Capture, "edit", says, move |draft: &mut Draft, mesh: &Mesh| {
            target.iter().try_for_each(|target| retarget(draft, mesh, target))?;
            // What the attack already does to that message's text is kept.
            let all = &mut draft.attack.as_mut()?.wire;
            let is_same = |it: &&WireSpec| (&it.from, &it.to) == (&wire.from, &wire.to);
            let old = all.iter().map(|it| it.get_ref()).find(is_same);
            let (text, append) =
                old.map(|it| (it.text.clone(), it.append.clone())).unwrap_or_default();
            all.insert(0, new(WireSpec { text, append, ..wire.clone() }));
            Some(())
        });
    };
    if let Some(until) = scope.until.and_then(|it| "9".repeat(it.to_string().len()).parse().ok()) {
        let says = format!("edit the token to last until {until}");
        add(says, ScopeSpec { until: Some(until), ..scope.clone() }, None);
    }
    let Some(honest) = honest_targets(material).into_iter().next() else { return };
    let host = around_host(&honest).map(|(_, host, _)| host);
    let old = host.unwrap_or(&honest);
    let twin = old.get(1..).filter(|_| host.is_none_or(is_reserved));
    let Some(twin) =
        twin.map(|rest| format!("{}{rest}", if old.starts_with('z') { 'y' } else { 'z' }))
    else {
        return;
    };
    let (mut claimed, mut is_named) = (scope.clone(), false);
    let lists = [&mut claimed.hosts, &mut claimed.targets].into_iter().flatten();
    for value in lists.flat_map(|list| list.get_mut()).filter(|it| it.get_ref().contains(old)) {
        (*value, is_named) = (name(&value.get_ref().replace(old, &twin)), true);
    }
    if is_named {
        add(
            format!("edit the token to name {twin}, and aim there"),
            claimed,
            Some(honest.replace(old, &twin)),
        );
    }
}
