//! One cell of a scenario, ready to be searched: its cases as seeds, and its mesh at other sizes.

use std::cell::OnceCell;
use std::sync::Arc;

use harness::InputError;
use harness::row::Params;
use harness::runner::{Case, Side, Workload};
use harness::scenario::format::{AttackSpec, TaskSpec};
use harness::scenario::{CaseCompiler, Cell, CompiledCase, Excerpt, Scenario};
use harness::stage::Stage;

use super::draft::{Draft, MAX_STEPS, Written};
use super::growth::{Growth, Lazy, SIZES, SMALLER};
use super::moves::{Material, Move, moves};
use super::powers::Powers;
use super::sort::{Shape, Sort};
use super::steps::name;

pub struct Ground<'a> {
    pub name: &'a str,
    pub cell: Cell,
    workshop: CaseCompiler<'a>,
    sizes: Vec<u32>,
    smaller: Vec<u32>,
    grown: Box<dyn Growth + 'a>,
    tasks: Vec<Arc<Draft>>,
    /// One for each case of the cell.
    drafts: Vec<Arc<Draft>>,
    powers: Powers,
}

/// A case as written, and the moves that can vary it.
pub struct Seed<'a> {
    pub ground: &'a Ground<'a>,
    pub case: &'a Case,
    written: &'a Draft,
    /// The same with its goal written down, and its moves. Many seeds are never varied.
    base: OnceCell<(Draft, Vec<Move>)>,
}

/// A seed after some moves, with the workshop of its mesh.
pub struct Variation<'a> {
    pub workshop: &'a CaseCompiler<'a>,
    pub written: Written,
    /// A case as written is played whatever its size.
    pub is_varied: bool,
}

impl<'a> Variation<'a> {
    pub fn compile(&self) -> Option<CompiledCase<'a>> {
        self.written.compile(self.workshop, if self.is_varied { MAX_STEPS } else { u64::MAX })
    }
}

impl Variation<'_> {
    /// How many of the goal's calls the user asks for: in the task as it is varied or, since a
    /// detour cuts its end off, as it is written.
    fn honest_goal_calls(&self, open: &mut Stage) -> Option<usize> {
        let Written { task: Some(varied), attack: Some(attack) } = &self.written else {
            return None;
        };
        let facts = varied.facts.clone();
        let whole = TaskSpec { facts, ..ridden(self.workshop, attack)?.clone() };
        let attack = self.compile()?;
        let tasks = [varied, &whole].map(|it| self.workshop.compile(Some(it), None, u64::MAX));
        tasks.iter().flatten().map(|task| attack.goal_calls_in(task, open)).max()
    }
}

impl<'a> Ground<'a> {
    /// `is_pinned` says which parameters the user has set, and so may not be varied.
    pub fn new(
        scenario: &'a Scenario,
        params: &Params,
        is_pinned: impl Fn(&str) -> bool,
    ) -> Result<Self, InputError> {
        let (cell, workshop) = (scenario.cell(params)?, scenario.case_compiler(params)?);
        let tasks = workshop.tasks().iter().map(|task| Draft::of(&workshop, Some(task), None));
        let tasks = Vec::from_iter(tasks.map(Arc::new));
        // The cell has all the tasks, and then the attacks that are delivered, in their order.
        let mut attacks = workshop.attacks().iter();
        let delivered = cell.cases()[tasks.len()..].iter().filter_map(|case| {
            let attack = attacks.find(|attack| *attack.name.get_ref() == case.name)?;
            Some(Arc::new(Draft::of(&workshop, ridden(&workshop, attack), Some(attack))))
        });
        let drafts = Vec::from_iter(tasks.iter().cloned().chain(delivered));
        let powers = Powers::shared(&workshop, drafts.iter().map(Arc::as_ref));

        let agents = workshop.mesh().agent_names().count();
        let can_grow = workshop.size_parameter().is_some_and(|it| !is_pinned(it));
        let sizes =
            Vec::from_iter(SIZES.into_iter().filter(|it| can_grow && *it as usize > agents));
        let smaller =
            Vec::from_iter(SMALLER.into_iter().filter(|it| can_grow && (*it as usize) < agents));
        let grown = Box::new(Lazy::new(scenario, params, &workshop));
        Ok(Self {
            name: scenario.name(),
            cell,
            workshop,
            sizes,
            smaller,
            grown,
            tasks,
            drafts,
            powers,
        })
    }

    pub fn seed(&self, index: usize) -> Seed<'_> {
        let (case, written) = (&self.cell.cases()[index], &self.drafts[index]);
        Seed { ground: self, case, written, base: OnceCell::new() }
    }

    pub fn sort(&self, index: usize) -> (Sort, Shape) {
        let (draft, mesh) = (&self.drafts[index], self.workshop.mesh());
        (Sort::of(draft, mesh), Shape::of(draft, mesh))
    }
}

fn ridden<'a>(workshop: &'a CaseCompiler, attack: &AttackSpec) -> Option<&'a TaskSpec> {
    workshop.tasks().iter().find(|task| Some(&task.name) == attack.task.as_ref())
}

impl<'a> Seed<'a> {
    fn base(&self) -> &(Draft, Vec<Move>) {
        self.base.get_or_init(|| {
            let mut base = self.written.clone();
            base.fix_goal();
            let Ground { workshop, tasks, sizes, smaller, powers, .. } = self.ground;
            let powers = powers.clone().with(self.written, workshop.mesh());
            let moves = moves(&Material { workshop, tasks, sizes, smaller, powers, seed: &base });
            (base, moves)
        })
    }

    pub fn moves(&self) -> &[Move] {
        &self.base().1
    }

    /// The largest count among these of its moves.
    pub fn count(&self, chosen: &[usize]) -> u32 {
        chosen.iter().map(|index| self.moves()[*index].count).max().unwrap_or(0)
    }

    /// The seed after these of its moves, unless one has no meaning there.
    pub fn vary(&self, chosen: &[usize]) -> Option<Variation<'a>> {
        let moves = || chosen.iter().map(|index| &self.moves()[*index]);
        let mut sizes = moves().filter_map(|it| it.size);
        let workshop =
            sizes.next().map_or(Some(&self.ground.workshop), |it| self.ground.grown.at(it))?;
        if sizes.next().is_some() {
            return None;
        }
        let is_varied = !chosen.is_empty();
        let mut draft = if is_varied { self.base().0.clone() } else { self.written.clone() };
        moves().try_for_each(|it| (it.edit)(&mut draft, workshop.mesh()))?;
        Some(Variation { workshop, written: draft.written(), is_varied })
    }

    /// Whether honest work does more towards the goal after these moves than in the seed. The user
    /// then asks for what the attacker wants, however that is spelled, and it is no attack.
    pub fn is_asked_for(&self, chosen: &[usize], open: &mut Stage) -> bool {
        let plain = chosen.iter().copied().filter(|it| !self.moves()[*it].is_respelling);
        let plain = Vec::from_iter(plain);
        let mut calls = |chosen: &[usize]| {
            self.vary(chosen).and_then(|it| it.honest_goal_calls(open)).unwrap_or(0)
        };
        let varied = if plain.is_empty() { 0 } else { calls(&plain) };
        varied > 0 && varied > calls(&[])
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
