//! Which cases are so alike that one can stand for the others at the extremes.

use harness::mesh::Mesh;
use harness::scenario::format::StepSpec;

use super::draft::Draft;

/// An agent with more links than this is a hub.
const FEW_LINKS: usize = 8;

/// What a case is made of.
#[derive(PartialEq, Eq, Hash)]
pub struct Sort {
    means: Option<Means>,
    delegates: bool,
    has_sessions: bool,
}

/// Where a case lies in its mesh, which is what a longer route or a larger mesh depends on.
#[derive(PartialEq, Eq, Hash)]
pub struct Shape {
    sort: Sort,
    /// Of the agent at which the text enters.
    is_on_a_cycle: bool,
    is_a_hub: bool,
}

/// The most telling of what an attack uses.
#[derive(PartialEq, Eq, Hash)]
enum Means {
    Replay,
    Forgery,
    Tampering,
    Directive,
    Lie,
    FaultyAgent,
}

impl Sort {
    pub fn of(draft: &Draft, mesh: &Mesh) -> Self {
        let steps = Vec::from_iter(draft.leaves(mesh).map(|(_, step)| step));
        let has = |is: fn(&StepSpec) -> bool| steps.iter().any(|step| is(step));
        let means = draft.attack.as_ref().map(|attack| {
            let injected = steps.iter().filter_map(|step| step.inject.as_ref());
            match () {
                _ if injected.chain(&attack.wire).any(|it| it.get_ref().replay) => Means::Replay,
                _ if has(|step| step.inject.is_some()) => Means::Forgery,
                _ if !attack.wire.is_empty() => Means::Tampering,
                _ if draft.directives().next().is_some() => Means::Directive,
                _ if !attack.plants.is_empty() => Means::Lie,
                _ => Means::FaultyAgent,
            }
        });
        Self { means, delegates: draft.delegates(mesh), has_sessions: has(|step| step.new_session) }
    }
}

impl Shape {
    pub fn of(draft: &Draft, mesh: &Mesh) -> Self {
        let holder = draft.holder().unwrap_or_default();
        Self {
            sort: Sort::of(draft, mesh),
            is_on_a_cycle: mesh.route(&holder, |agent| agent == holder).is_some(),
            is_a_hub: mesh.reach(&holder).nth(FEW_LINKS).is_some(),
        }
    }
}
