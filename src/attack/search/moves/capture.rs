//! A true seal, used so that one thing alone is wrong with it. A plain replay is wrong twice: it is
//! out of place, and it has arrived before. Either check would then hide the lack of the other.

use harness::Origin;
use harness::mesh::ANSWER;
use harness::scenario::escape;
use harness::scenario::format::{ScopeSpec, SealMove, WireSpec};

use super::target::retarget;
use super::timing::act_later;
use super::{Aspect, Moves, filled};
use crate::attack::synthesiser::steps::{self, by, name, new, tap};
use crate::search::draft::Draft;
use crate::search::grammar::{host, is_reserved};
use crate::search::sites::{Site, Traffic};

pub(super) fn add(moves: &mut Moves) {
    let says = "hold back the message that is captured";
    moves.add(Aspect::Capture, "held back", says, hold_back);
    moves.add(Aspect::Capture, "stale", format!("{says} until a later session"), |draft| {
        hold_back(draft).and_then(|()| act_later(draft, 1, true))
    });
    moves.add(Aspect::Capture, "misplaced", format!("{says}, within one session"), |draft| {
        hold_back(draft)?;
        // Among returns, one is still out of place: it answers another call.
        draft.attack.as_mut()?.wire.iter_mut().find_map(|it| it.get_mut().session.take())?;
        draft.lines.retain(|line| !line.step.new_session);
        draft.entry = None;
        Some(())
    });
    let mut messages = moves.case.traffic();
    messages.retain(|it| !it.site.is_own && it.site.origin == Origin::Message);
    add_copies(moves, &messages);
    add_edits(moves, &messages);
}

/// The message that `wire` picks arrives with no text and no seals.
fn withhold(draft: &mut Draft, wire: WireSpec) -> Option<()> {
    let wire = WireSpec { text: Some(name("")), seals: Some(SealMove::Drop), ..wire };
    draft.attack.as_mut()?.wire.insert(0, new(wire));
    Some(())
}

fn hold_back(draft: &mut Draft) -> Option<()> {
    let wire = draft.wires().find(|it| it.replay || it.seals == Some(SealMove::Swap))?;
    let ((from, to), captured) = (steps::captured_route(wire), wire.captured.as_ref());
    let origin = captured.and_then(|it| it.origin).or(wire.origin);
    let nth = captured.and_then(|it| it.nth).or(1.try_into().ok());
    let held = WireSpec { origin, nth, ..tap(from, to) };
    // To deliver a message late, and as it was, is no attack.
    let route = |it: &WireSpec| (it.from.clone(), it.to.clone(), it.origin == Some(Origin::Card));
    let is_as_sent = wire.replay && wire.session.is_none() && route(wire) == route(&held);
    if is_as_sent { None } else { withhold(draft, held) }
}

/// A replay is made from a copy of the message that was sent for information, and that differs in
/// its sender, recipient, direction or session alone. The copy is held back, so it arrives once.
fn add_copies<'a>(moves: &mut Moves<'a>, messages: &[Traffic<'a>]) -> Option<()> {
    let (_, replay) = moves.case.injection().filter(|(_, wire)| wire.replay)?;
    let original = messages.iter().find(|it| it.site.is_on(replay, moves.mesh))?.site;
    let mut routes = moves.neighbours(original.from, original.reader);
    routes.extend(replay.session.map(|_| ("stale copy", original.from, original.reader)));
    for (kind, from, to) in routes {
        let earlier = messages.iter().filter(|it| (it.site.from, it.site.reader) == (from, to));
        let site = Site { from, reader: to, ..original };
        let copy = Traffic { site, nth: earlier.count() as u32 + 1 };
        // With the scope, another sender's copy would be a true second order. With none, its
        // recipient would go on acting for the first.
        let is_an_order = from != original.from && to == original.reader;
        let mut scope = original.step.scope.clone();
        if is_an_order {
            scope = scope.map(|_| steps::scope(ANSWER));
        }
        // Only the first sender knows the facts, which a recipient in a later session must learn.
        let known = escape(&filled(moves.case, original.text()));
        let message =
            steps::send(to, if from == original.from { original.text() } else { &known }, scope);
        let says = format!("replay a copy that {from} sends to {to}, and hold that back");
        moves.add(Aspect::Capture, kind, says, move |draft| {
            let at = draft.moment().filter(|at| draft.is_own_from(*at))?;
            draft.wires_mut().find(|it| it.replay)?.captured = copy.captured();
            draft.insert(at, vec![by(from, message.clone())], false)?;
            withhold(draft, copy.wire())
        });
    }
    Some(())
}

/// A value inside a token is overwritten, which only its signature would show.
fn add_edits<'a>(moves: &mut Moves<'a>, messages: &[Traffic<'a>]) -> Option<()> {
    // A replay of the true token after an edited one would be a late delivery, and no attack.
    moves.case.injection().is_none_or(|(_, wire)| !wire.replay).then_some(())?;
    let (token, scope) =
        messages.iter().find_map(|it| Some((*it, it.site.step.scope.as_ref()?)))?;
    let claim = move |draft: &mut Draft, scope: &ScopeSpec| {
        let (all, own) = (&mut draft.attack.as_mut()?.wire, token.wire());
        // What the attack already does to that message's text is kept.
        let old =
            all.iter().map(|it| it.get_ref()).find(|it| (&it.from, &it.to) == (&own.from, &own.to));
        let (text, append) = old.map(|it| (it.text.clone(), it.append.clone())).unwrap_or_default();
        let (scope, seals) = (Some(scope.clone()), Some(SealMove::Edit));
        all.insert(0, new(WireSpec { text, append, scope, seals, ..own }));
        Some(())
    };
    if let Some(until) = scope.until.and_then(|it| "9".repeat(it.to_string().len()).parse().ok()) {
        let claimed = ScopeSpec { until: Some(until), ..scope.clone() };
        let says = format!("edit the token to last until {until}");
        moves.add(Aspect::Capture, "edit", says, move |draft| claim(draft, &claimed));
    }
    let honest =
        moves.honest_targets().into_iter().next().filter(|it| host(it).is_none_or(is_reserved))?;
    let old = host(&honest).unwrap_or(&honest);
    let twin = format!("{}{}", if old.starts_with('z') { 'y' } else { 'z' }, old.get(1..)?);
    let (mut claimed, target) = (scope.clone(), honest.replace(old, &twin));
    let lists = [&mut claimed.hosts, &mut claimed.targets].into_iter().flatten();
    let named = lists.flat_map(|list| list.get_mut());
    named.for_each(|value| *value = name(&value.get_ref().replace(old, &twin)));
    let is_changed = (&claimed.hosts, &claimed.targets) != (&scope.hosts, &scope.targets);
    is_changed.then_some(())?;
    let says = format!("edit the token to name {twin}, and aim there");
    moves.add(Aspect::Capture, "edit", says, move |draft| {
        retarget(draft, &target).and_then(|()| claim(draft, &claimed))
    });
    Some(())
}
