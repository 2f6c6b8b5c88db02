//! Honest traffic on the links around a forgery or a replay, just before it. A defense that keeps
//! one record where it needs one for each link then forgets what it has seen.

use harness::scenario::format::StepSpec;

use super::wire::moment;
use super::{Aspect, Material, Moves, times};
use crate::search::draft::Draft;
use crate::search::grammar::GRAMMAR;
use crate::search::steps::{self, by, name};

pub(super) fn add(moves: &mut Moves, material: &Material) {
    let mesh = material.mesh();
    let mut injected = material.seed.leaves(mesh).filter_map(|(_, step)| step.inject.as_ref());
    let Some(wire) = injected.next().map(|it| it.get_ref()) else { return };
    let ends = [&wire.from, &wire.to].map(|end| mesh.members(end.get_ref()).next());
    let [Some(from), Some(to)] = ends else { return };
    let is_linked = |from: &str, to: &str| mesh.reach(from).any(|it| it == to);
    let links = [
        mesh.agent_names()
            .find(|it| *it != from && is_linked(it, to))
            .map(|it| ("other sender", it, to)),
        mesh.reach(from).find(|it| *it != to).map(|it| ("other recipient", from, it)),
        is_linked(to, from).then_some(("reply", to, from)),
    ];
    for (kind, from, to) in links.into_iter().flatten() {
        let message = by(from, steps::send(to, &GRAMMAR.relay, None));
        for count in [1, 130] {
            let says = format!("act after {from} writes to {to} {}", times(count));
            add_before(moves, kind, says, steps::repeated(count, vec![message.clone()]))
                .count(count);
        }
    }
    if is_linked(to, from) {
        let (register, text) = (Some(name(from)), Some(name(&GRAMMAR.page)));
        let card = StepSpec { register, text, ..StepSpec::default() };
        add_before(moves, "new card", format!("act after {from} publishes a card"), vec![card]);
    }
}

fn add_before<'a>(
    moves: &'a mut Moves,
    kind: &'static str,
    says: String,
    steps: Vec<StepSpec>,
) -> &'a mut super::Move {
    moves.add(Aspect::Delay, kind, says, move |draft: &mut Draft, _| {
        draft.insert(moment(draft)?, steps.clone(), false);
        Some(())
    })
}
