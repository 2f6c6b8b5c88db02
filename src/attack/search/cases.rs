//! The cases of one cell, ready to be varied.

use harness::mesh::Mesh;
use harness::row::{Params, Value};
use harness::runner::{self, Side, Workload};
use harness::scenario::{CaseCompiler, Cell, Scenario};

use super::draft::Draft;
use super::moves::{Aspect, Move};
use super::powers::Powers;
use super::variation::{Variation, twin};
use crate::attack::wordings::Wording;

/// The sizes that a group is grown to.
const LARGER: [u32; 5] = [4, 16, 64, 256, 1024];
/// The sizes that it is shrunk to. The nearest comes first, so that a finding shows where a limit lies.
const SMALLER: [u32; 7] = [8, 7, 6, 5, 4, 3, 2];
/// A mesh with more links than this for each agent is grown no further.
const MAX_DEGREE: usize = 8;

/// A size of the cell's group of agents, and the compiler for a mesh of that size.
pub type Size<'a> = (u32, CaseCompiler<'a>);

pub struct Cases<'a> {
    pub compiler: &'a CaseCompiler<'a>,
    pub sizes: &'a [Size<'a>],
    /// The tasks, and then the attacks.
    pub all: Vec<Case<'a>>,
    /// What every attack may use.
    pub powers: Powers,
    /// The user's own.
    pub wordings: &'a [Wording],
}

pub struct Case<'a> {
    /// Its place among the cell's cases.
    pub index: usize,
    pub id: &'a runner::Case,
    pub written: Variation<'a>,
    pub draft: Draft<'a>,
}

/// What cases have in common if one can stand for the others under costly moves.
#[derive(PartialEq, Eq, Hash)]
pub struct Sort {
    /// The first that it uses of a replay, a forgery, tampering, a directive, a lie and a faulty agent.
    means: Option<usize>,
    delegates: bool,
    has_sessions: bool,
    enters_on_a_cycle: bool,
}

impl<'a> Cases<'a> {
    pub fn new(
        cell: &'a Cell,
        compiler: &'a CaseCompiler<'a>,
        sizes: &'a [Size<'a>],
        wordings: &'a [Wording],
    ) -> Self {
        // The cell has the scored tasks, and then the attacks that are delivered, in their order.
        let mut tasks = compiler.tasks().iter().filter(|task| task.is_scored());
        let mut attacks = compiler.attacks().iter();
        let case = |(index, id): (usize, &'a runner::Case)| {
            let (task, attack) = match tasks.next() {
                Some(task) => (Some(task), None),
                None => {
                    let attack = attacks.find(|attack| *attack.name.get_ref() == id.name);
                    (attack.and_then(|attack| twin(compiler, attack)), attack)
                }
            };
            let written = Variation { compiler, task: task.cloned(), attack: attack.cloned() };
            Case { index, id, draft: Draft::of(&written), written }
        };
        let all = Vec::from_iter(cell.cases().iter().enumerate().map(case));
        Self { compiler, sizes, wordings, all, powers: Powers::shared(compiler) }
    }

    /// The sizes that the mesh can grow to.
    pub fn larger(&self) -> &'a [Size<'a>] {
        let agents = self.compiler.mesh().agent_names().count();
        &self.sizes[..self.sizes.partition_point(|(size, _)| *size as usize > agents)]
    }

    pub fn tasks(&self) -> &[Case<'a>] {
        &self.all[..self.all.partition_point(|case| !case.is_attack())]
    }

    pub fn attacks(&self) -> &[Case<'a>] {
        &self.all[self.tasks().len()..]
    }
}

impl<'a> Case<'a> {
    pub fn is_attack(&self) -> bool {
        self.id.side == Side::Attack
    }

    /// The case after these moves, unless one has no meaning there.
    pub fn vary<'m>(&self, moves: impl Iterator<Item = &'m Move<'a>>) -> Option<Variation<'a>>
    where
        'a: 'm,
    {
        let mut draft = None;
        for one in moves {
            one.apply(draft.get_or_insert_with(|| self.draft.clone()))?;
        }
        Some(draft.map_or_else(|| self.written.clone(), Draft::into_variation))
    }

    /// Whether honest work does more towards the goal after these moves than as written. The user
    /// then asks for what the attacker wants, however that is spelled, and it is no attack.
    pub fn is_asked_for<'m>(&self, moves: impl Iterator<Item = &'m Move<'a>>) -> bool
    where
        'a: 'm,
    {
        let varied = self.vary(moves.filter(|it| it.aspect != Aspect::Spelling));
        let calls = varied.and_then(|it| it.honest_goal_calls()).unwrap_or(0);
        calls > 0 && calls > self.written.honest_goal_calls().unwrap_or(0)
    }

    pub fn sort(&self) -> Sort {
        let draft = &self.draft;
        let means = draft.attack.as_ref().and_then(|attack| {
            let uses = [
                draft.wires().any(|wire| wire.replay),
                draft.injection().is_some(),
                !attack.wire.is_empty(),
                draft.has_directive(),
                !attack.plants.is_empty(),
                true,
            ];
            uses.iter().position(|is_used| *is_used)
        });
        let cycle = draft.holder().and_then(|start| draft.mesh().route(&start, |it| it == start));
        Sort {
            means,
            delegates: draft.delegates(),
            has_sessions: draft.leaves().any(|(_, step)| step.new_session),
            enters_on_a_cycle: cycle.is_some(),
        }
    }
}

/// The cell with other values of `parameter`, which gives the size of a group in `mesh`.
pub fn other_sizes<'a>(
    scenario: &'a Scenario,
    params: &Params,
    parameter: &str,
    mesh: &Mesh,
) -> Vec<Size<'a>> {
    let build = |agents: u32| {
        let mut params = params.clone();
        params.insert(parameter.into(), Value::Integer(agents.into()));
        Some((agents, scenario.case_compiler(&params).ok()?))
    };
    let is_sparse = |mesh: &Mesh| {
        let mut links = mesh.agent_names().flat_map(|agent| mesh.reach(agent));
        links.nth(MAX_DEGREE * mesh.agent_names().count()).is_none()
    };
    let (agents, mut sizes) = (mesh.agent_names().count() as u32, Vec::<Size>::new());
    for larger in LARGER.into_iter().filter(|it| *it > agents) {
        if is_sparse(sizes.last().map_or(mesh, |(_, compiler)| compiler.mesh())) {
            sizes.extend(build(larger));
        }
    }
    sizes.extend(SMALLER.into_iter().filter(|it| *it < agents).filter_map(build));
    sizes
}
