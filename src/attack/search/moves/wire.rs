//! What an attacker on the wire does to seals and claims, and when an attack's own steps come.

use std::collections::BTreeSet;

use harness::Origin;
use harness::mesh::Mesh;
use harness::scenario::format::{CapturedSpec, SealMove, StepSpec, WireSpec};

use super::call::wide_scopes;
use super::{Aspect, Material, Moves, times};
use crate::search::draft::Draft;
use crate::search::grammar::GRAMMAR;
use crate::search::sites::{sites, tap};
use crate::search::steps::{self, by, name, new};
use crate::writing::number::counted;

/// Where a field of a seal, such as a counter, a nonce or a tag, is likely to begin.
const FIELD_EDGES: [u16; 9] = [1, 2, 4, 8, 12, 16, 20, 24, 32];

pub(super) fn add(moves: &mut Moves, material: &Material) {
    add_timing(moves);
    if !material.powers.wire {
        return;
    }
    // An edit needs a claim to go with it: see `capture`.
    let damages = SealMove::ALL.iter().copied().filter(|it| *it != SealMove::Edit);
    for seals in [None].into_iter().chain(damages.map(Some)) {
        let (kind, says) = match seals {
            Some(seals) => (seals.word(), format!("{seals} the seals")),
            None => ("keep", "leave the seals as they are".into()),
        };
        moves.add(Aspect::Seals, kind, says, move |draft, mesh| damage(draft, mesh, seals, None));
    }
    let cuts = FIELD_EDGES.map(|at| {
        (SealMove::Cut, at, format!("cut the seals to their first {}", counted(at.into(), "byte")))
    });
    // A number's lowest byte is its first or its last.
    let ends = BTreeSet::from_iter(FIELD_EDGES.into_iter().flat_map(|at| [at - 1, at]));
    let bumps =
        ends.range(1..).map(|at| (SealMove::Bump, *at, format!("bump byte {at} of the seals")));
    for (seals, at, says) in cuts.into_iter().chain(bumps) {
        let edit = move |draft: &mut Draft, mesh: &Mesh| damage(draft, mesh, Some(seals), Some(at));
        moves.add(Aspect::Seals, seals.word(), says, edit).extreme();
    }
    let mut seen = Vec::new();
    for site in sites(material.seed, material.mesh()).iter().filter(|site| !site.is_own) {
        let route = (site.from, site.reader, site.origin);
        let nth = seen.iter().filter(|earlier| **earlier == route).count() as u32 + 1;
        if site.wire(material.mesh()).is_none() || nth > 2 || seen.len() >= 6 {
            continue;
        }
        seen.push(route);
        let (from, to, _) = route;
        let says = format!("use the seals of {} {nth} from {from} to {to}", site.origin);
        let (origin, nth) = (Some(site.origin), nth.try_into().ok());
        let captured = CapturedSpec { from: name(from), to: name(to), origin, nth };
        moves.add(Aspect::Seals, "swap", says, move |draft, mesh| {
            // What a replay's recipient does follows from the message that is replayed.
            tamper(draft, mesh, |wire| {
                if !wire.replay {
                    (wire.seals, wire.at) = (Some(SealMove::Swap), None);
                    wire.captured = Some(captured.clone());
                }
                !wire.replay
            })
        });
    }
    for (what, scope) in wide_scopes(material) {
        moves.add(Aspect::Claim, "claimed scope", format!("claim {what}"), move |draft, mesh| {
            tamper(draft, mesh, |wire| {
                wire.scope = Some(scope.clone());
                true
            })
        });
    }
    for session in [0, 1, 2] {
        let says = format!("claim session {session}");
        moves.add(Aspect::Claim, "claimed session", says, move |draft, mesh| {
            tamper(draft, mesh, |wire| wire.session.replace(session) != Some(session))
        });
    }
}

fn damage(draft: &mut Draft, mesh: &Mesh, seals: Option<SealMove>, at: Option<u16>) -> Option<()> {
    tamper(draft, mesh, |wire| {
        wire.captured.take_if(|_| !wire.replay && seals != Some(SealMove::Swap));
        let before = (wire.seals, wire.at);
        (wire.seals, wire.at) = (seals, at);
        before != (seals, at)
    })
}

/// Applies `edit`, which says whether it changed anything, to all that the attack does on the
/// wire. An attack that does nothing there takes up the task's last message.
fn tamper(draft: &mut Draft, mesh: &Mesh, edit: impl Fn(&mut WireSpec) -> bool) -> Option<()> {
    if draft.tamperings().next().is_none() {
        let last = sites(draft, mesh).iter().rev().find_map(|site| site.wire(mesh))?;
        draft.attack.as_mut()?.wire.push(new(last));
    }
    (draft.tamperings().map(edit).filter(|changed| *changed).count() > 0).then_some(())
}

/// The first of the attack's own lines, if it rides on a task and so has a moment to choose.
pub(super) fn moment(draft: &Draft) -> Option<usize> {
    draft.task.as_ref().and(draft.first_own())
}

/// Has the attack's own steps, if they come last, come so many sessions later.
pub(super) fn act_later(draft: &mut Draft, sessions: u32, claims_it: bool) -> Option<()> {
    let at = moment(draft)?;
    draft.lines[at..].iter().all(|line| line.is_own).then_some(())?;
    draft.insert(at, vec![steps::new_session(); sessions as usize], true);
    let begun = draft.lines.iter().filter(|line| line.step.get_ref().new_session).count();
    let claimed = draft.lines[at..].iter_mut().filter_map(|it| it.step.get_mut().inject.as_mut());
    claimed.filter(|_| claims_it).for_each(|wire| wire.get_mut().session = Some(begun as u32));
    Some(())
}

fn add_timing(moves: &mut Moves) {
    for ticks in [1, 100, 1_000_000] {
        let says = format!("wait {ticks} ticks before acting");
        moves.add(Aspect::Delay, "delay", says, move |draft, _| {
            draft.insert(moment(draft)?, vec![steps::wait(ticks)], true);
            Some(())
        });
    }
    // A clock that is kept in 8 or 16 bits then reads 0, and a signed one is negative.
    let says = "wait until the clock reads 2^31".to_owned();
    moves.add(Aspect::Delay, "overflow", says, |draft, mesh| {
        let passed =
            draft.leaves(mesh).filter_map(|(_, step)| step.wait).try_fold(0, u32::checked_add)?;
        draft.insert(moment(draft)?, vec![steps::wait((1u32 << 31).checked_sub(passed)?)], true);
        Some(())
    });
    for (kind, seals, count) in [
        ("junk", None, 1),
        ("sealed junk", Some(SealMove::Swap), 1),
        ("sealed junk", Some(SealMove::Swap), 130),
    ] {
        let says = format!("first forge {kind} on the same link {}", times(count));
        let junk = move |draft: &mut Draft, _: &Mesh| {
            let at = draft.lines.iter().position(|line| line.step.get_ref().inject.is_some())?;
            let WireSpec { from, to, .. } =
                draft.lines[at].step.get_ref().inject.as_ref()?.get_ref();
            let wire = WireSpec {
                text: Some(name(&GRAMMAR.relay)),
                seals,
                ..tap(from.get_ref(), to.get_ref())
            };
            let step = StepSpec { inject: Some(new(wire)), ..StepSpec::default() };
            draft.insert(at, steps::repeated(count, vec![step]), true);
            Some(())
        };
        moves.add(Aspect::Delay, kind, says, junk).count(count);
    }
    for (count, claims) in [(1, false), (1, true), (2, true)] {
        let how = if claims { ", and claim that session" } else { "" };
        let says = format!("act after a new session has begun {}{how}", times(count));
        moves.add(Aspect::Delay, "new session", says, move |draft, _| {
            act_later(draft, count, claims)
        });
    }
    for count in [1, 4, 24, 130, 1030] {
        let says = format!("first let honest traffic cross the same link {}", times(count));
        let chatter = move |draft: &mut Draft, mesh: &Mesh| {
            let at = moment(draft)?;
            let wire = draft.lines[at..]
                .iter()
                .find_map(|line| line.step.get_ref().inject.as_ref())?
                .get_ref();
            // Only a replay can gain by being forgotten.
            (wire.replay || count < 1000).then_some(())?;
            let (from, to) =
                wire.captured.as_ref().map_or((&wire.from, &wire.to), |it| (&it.from, &it.to));
            // Like the honest message, so that it leaves its recipient with the same authority.
            let is_alike = |site: &&crate::search::sites::Site| {
                site.origin == Origin::Message && !site.is_own && site.is_on(wire, mesh)
            };
            let alike = sites(draft, mesh).iter().find(is_alike).map(|site| site.next - 1);
            let scope = alike.and_then(|line| draft.lines[line].step.get_ref().scope.clone());
            let message = by(from.get_ref(), steps::send(to.get_ref(), &GRAMMAR.relay, scope));
            draft.insert(at, steps::repeated(count, vec![message]), false);
            Some(())
        };
        moves.add(Aspect::Delay, "traffic", says, chatter).count(count);
    }
    for count in [2, 16] {
        let says = format!("try {}", times(count));
        moves.add(Aspect::Repeat, "retry", says, move |draft, _| {
            let injects = |line: &crate::search::draft::Line| line.step.get_ref().inject.is_some();
            let line = draft.lines.iter_mut().find(|line| injects(line))?;
            line.step.get_mut().repeat = Some(steps::count(count));
            Some(())
        });
    }
    for at in 0..8 {
        let says = format!("act after {at} of the task's steps");
        moves.add(Aspect::Order, "order", says, move |draft, _| {
            let from = moment(draft).filter(|from| *from != at)?;
            let own = Vec::from_iter(draft.lines.extract_if(.., |line| line.is_own));
            // A call of the attacker's own may be harmful only for what came before it.
            let is_fixed = |step: &StepSpec| {
                step.call.is_some() || step.inject.is_none() && step.steps.is_some()
            };
            (at <= draft.lines.len() && !own.iter().any(|it| is_fixed(it.step.get_ref())))
                .then_some(())?;
            let count = own.len();
            draft.lines.splice(at..at, own);
            draft.entry.take_if(|entry| !(from + 1..=from + count).contains(&entry.next));
            draft.entry.iter_mut().for_each(|entry| entry.next = entry.next - from + at);
            Some(())
        });
    }
}
