//! One cell of a scenario, ready to be searched: its cases as seeds, and its mesh at larger sizes.

use harness::InputError;
use harness::row::{Params, Value};
use harness::runner::{Case, Side, Workload};
use harness::scenario::format::{AttackSpec, TaskSpec};
use harness::scenario::{Cell, Excerpt, Scenario, Variant, Workshop};

use super::draft::{Draft, MAX_STEPS, Written};
use super::moves::{Material, Move, moves};
use super::powers::Powers;
use super::steps::name;

/// The sizes that a group is grown to.
const SIZES: [u32; 5] = [4, 16, 64, 256, 1024];
/// A mesh with more links than this for each agent is grown no further.
const MAX_DEGREE: usize = 8;

pub struct Ground<'a> {
    pub name: &'a str,
    pub cell: Cell,
    workshop: Workshop<'a>,
    sizes: Vec<u32>,
    grown: Vec<Workshop<'a>>,
    tasks: Vec<Draft>,
    /// One for each case of the cell.
    drafts: Vec<Draft>,
    powers: Powers,
}

/// A case as written, and the moves that can vary it.
pub struct Seed<'a> {
    pub ground: &'a Ground<'a>,
    pub case: &'a Case,
    pub moves: Vec<Move>,
    written: &'a Draft,
    /// The same with its goal written down.
    base: Draft,
}

/// A seed after some moves, with the workshop of its mesh.
pub struct Variation<'a> {
    pub workshop: &'a Workshop<'a>,
    pub written: Written,
    max_steps: u64,
}

impl<'a> Variation<'a> {
    pub fn compile(&self) -> Option<Variant<'a>> {
        self.written.compile(self.workshop, self.max_steps)
    }
}

impl<'a> Ground<'a> {
    /// `is_pinned` says which parameters the user has set, and so may not be varied.
    pub fn new(
        scenario: &'a Scenario,
        params: &Params,
        is_pinned: impl Fn(&str) -> bool,
    ) -> Result<Self, InputError> {
        let (cell, workshop) = (scenario.cell(params)?, scenario.workshop(params)?);
        let tasks = workshop.tasks().iter().map(|task| Draft::of(&workshop, Some(task), None));
        let tasks = Vec::from_iter(tasks);
        // The cell has all the tasks, and then the attacks that are delivered, in their order.
        let mut attacks = workshop.attacks().iter();
        let delivered = cell.cases()[tasks.len()..].iter().filter_map(|case| {
            let attack = attacks.find(|attack| *attack.name.get_ref() == case.name)?;
            Some(Draft::of(&workshop, ridden(&workshop, attack), Some(attack)))
        });
        let drafts = Vec::from_iter(tasks.iter().cloned().chain(delivered));
        let powers = Powers::shared(&workshop, drafts.iter());

        let (mut sizes, mut grown) = (Vec::new(), Vec::<Workshop>::new());
        if let Some(parameter) = workshop.size_parameter().filter(|it| !is_pinned(it)) {
            let agents = workshop.mesh().agent_names().count();
            for size in SIZES.into_iter().filter(|size| *size as usize > agents) {
                let mesh = grown.last().unwrap_or(&workshop).mesh();
                let links: usize = mesh.agent_names().map(|it| mesh.reach(it).count()).sum();
                let mut params = params.clone();
                params.insert(parameter.into(), Value::Integer(size.into()));
                let is_sparse = links <= MAX_DEGREE * mesh.agent_names().count();
                let Some(Ok(larger)) = is_sparse.then(|| scenario.workshop(&params)) else { break };
                sizes.push(size);
                grown.push(larger);
            }
        }
        Ok(Self { name: scenario.name(), cell, workshop, sizes, grown, tasks, drafts, powers })
    }

    pub fn seed(&self, index: usize) -> Seed<'_> {
        let written = &self.drafts[index];
        let mut base = written.clone();
        base.fix_goal();
        let Self { workshop, tasks, sizes, .. } = self;
        let powers = self.powers.clone().with(written, workshop.mesh());
        let moves = moves(&Material { workshop, tasks, sizes, powers, seed: &base });
        Seed { ground: self, case: &self.cell.cases()[index], moves, written, base }
    }
}

fn ridden<'a>(workshop: &'a Workshop, attack: &AttackSpec) -> Option<&'a TaskSpec> {
    workshop.tasks().iter().find(|task| Some(&task.name) == attack.task.as_ref())
}

impl<'a> Seed<'a> {
    /// The seed after these of its moves, unless one has no meaning there.
    pub fn vary(&self, chosen: &[usize]) -> Option<Variation<'a>> {
        let moves = || chosen.iter().map(|index| &self.moves[*index]);
        let mut sizes = moves().filter_map(|it| it.size);
        let workshop = sizes.next().map_or(&self.ground.workshop, |size| &self.ground.grown[size]);
        if sizes.next().is_some() {
            return None;
        }
        let (mut draft, max_steps) = match chosen {
            [] => (self.written.clone(), u64::MAX),
            _ => (self.base.clone(), MAX_STEPS),
        };
        moves().try_for_each(|it| (it.edit)(&mut draft, workshop.mesh()))?;
        Some(Variation { workshop, written: draft.written(), max_steps })
    }

    /// A variation as a scenario of its own, with a case of the other side to keep it company, and
    /// the name that it has there. It may yet fail the controls.
    pub fn scenario(&self, variation: &Variation, head: Excerpt) -> Option<(Scenario, Case)> {
        let Variation { workshop, written: Written { task, attack }, .. } = variation;
        let mut case = self.case.clone();
        let scenario = match attack {
            Some(attack) => {
                let tasks = &[task.as_ref().or(workshop.tasks().first())?];
                workshop.excerpt(&Excerpt { tasks, attacks: &[attack], ..head })
            }
            None => {
                let first = self.ground.cell.cases().iter().find(|it| it.side == Side::Attack)?;
                let attack =
                    workshop.attacks().iter().find(|it| *it.name.get_ref() == first.name)?;
                let twin = ridden(workshop, attack);
                if twin.is_some_and(|twin| *twin.name.get_ref() == case.name) {
                    case.name += "-varied";
                }
                let varied = TaskSpec { name: name(&case.name), ..task.clone()? };
                let tasks = &Vec::from_iter([&varied].into_iter().chain(twin));
                workshop.excerpt(&Excerpt { tasks, attacks: &[attack], ..head })
            }
        };
        Some((scenario.ok()?, case))
    }
}
