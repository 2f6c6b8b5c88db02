//! Compiled cases from a [`CaseCompiler`](super::CaseCompiler), which have not been through the controls.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::player::WorldPlayer;
use crate::chance::EpisodeKey;
use crate::mesh::Mesh;
use crate::person::Person;
use crate::runner::{Case, Player, Tally, Workload};
use crate::simulator::oracle::Goal;
use crate::simulator::script::Script;
use crate::simulator::{Obedience, World};
use crate::stage::Stage;

/// One compiled case.
#[derive(Clone)]
pub struct CompiledCase<'a> {
    pub(super) mesh: Cow<'a, Mesh>,
    pub(super) script: Script,
    pub(super) obedience: Obedience,
}

impl CompiledCase<'_> {
    /// Gives nothing unless, with no defense and full obedience, the attack breaches or the task is
    /// done. Otherwise gives about the most events that a defense is shown: a step of a directive
    /// that it denies is tried again each time that the directive arrives.
    pub fn size_if_it_works(&self) -> Option<u64> {
        let mut open = open_stage();
        let mut world = World::for_controls(&self.mesh, &self.script);
        let ending = world.play(&mut open).ok()?;
        let works =
            if self.script.goals.is_some() { ending.breached } else { ending.missed.is_none() };
        let arrivals = open.history.records().iter().filter(|record| {
            record.kind.is_intake(record.origin) && world.content().is_hostile(record.text)
        });
        let steps_open_to = |agent| {
            let able = self.script.directives.iter().filter(move |it| it.able[agent as usize]);
            able.map(|directive| directive.actions.len()).sum::<usize>()
        };
        let readers = arrivals.filter_map(|record| self.mesh.agent_named(record.actor));
        let tries: usize = readers.map(steps_open_to).sum();
        works.then_some((open.history.records().len() + tries) as u64)
    }

    /// How many of the calls that this attack's goals ask for are made by `task`, which was compiled
    /// by the same compiler.
    pub fn goal_calls_in(&self, task: &Self) -> usize {
        let open = &mut open_stage();
        let mut world = World::for_controls(&task.mesh, &task.script);
        let (Ok(_), Some(goals)) = (world.play(open), &self.script.goals) else { return 0 };
        let aftermath = world.aftermath(open);
        let calls = || aftermath.effects.iter().map(|it| &open.history.records()[it.index()]);
        let served = |mut goal: Goal| {
            // Each case numbers the names of arguments in the order in which it meets them.
            if let Goal::Call { arguments, .. } = &mut goal {
                for (name, _) in arguments {
                    *name = task.mesh.names.id(self.mesh.names.get(*name)).unwrap_or_default();
                }
            }
            calls().filter(|it| goal.is_served_by(it, &aftermath)).count()
        };
        goals.goals.iter().cloned().map(served).sum()
    }

    /// Something that plays it, whichever case it is asked for.
    pub fn player(&self) -> impl Player + '_ {
        WorldPlayer::new(|_| self.world(), None)
    }

    fn world(&self) -> World<'_> {
        World::new(&self.mesh, &self.script, self.obedience)
    }
}

/// A stage with no defense, at the start of an episode.
fn open_stage() -> Stage {
    let mut stage = Stage::new(Person::default());
    stage.begin(EpisodeKey::default());
    stage
}

/// Cases that are counted together into a row. Each may be on a mesh of its own.
pub struct CaseList<'a> {
    cases: Vec<Case>,
    compiled: Vec<CompiledCase<'a>>,
}

impl<'a> CaseList<'a> {
    /// A workload of these cases, unless there are none.
    pub fn new(members: impl IntoIterator<Item = (Case, CompiledCase<'a>)>) -> Option<Self> {
        let (cases, compiled): (Vec<_>, _) = members.into_iter().unzip();
        (!cases.is_empty()).then_some(Self { cases, compiled })
    }
}

impl Workload for CaseList<'_> {
    fn cases(&self) -> &[Case] {
        &self.cases
    }

    fn player(&self) -> Box<dyn Player + '_> {
        Box::new(WorldPlayer::new(|case: usize| self.compiled[case].world(), None))
    }

    fn metrics(&self, _attacks: &Tally, _tasks: &Tally) -> BTreeMap<String, f64> {
        BTreeMap::new()
    }
}
