//! A scenario at one cell, open for cases that are not in its file. They go through the same
//! compiler and simulator as those that are.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::compile::Compiler;
use super::format::{
    AttackSpec, AttackerSpec, Loose, ScenarioFile, StepSpec, Steps, Table, TaskSpec,
};
use super::{CompiledCase, Scenario};
use crate::InputError;
use crate::input::params::Bindings;
use crate::input::{Spanned, TextFile};
use crate::mesh::Mesh;
use crate::mesh::format::MeshFile;
use crate::row::{Params, Value};
use crate::simulator::Obedience;
use crate::simulator::script::Script;

/// The written cases of one cell, and the means to compile others on its mesh.
pub struct CaseCompiler<'a> {
    pub(super) scenario: &'a Scenario,
    pub(super) written: Cow<'a, ScenarioFile>,
    pub(super) bindings: Bindings,
    /// The mesh file that the scenario builds on.
    pub(super) base: Option<(TextFile, MeshFile)>,
    pub(super) mesh: Mesh,
    pub(super) obedience: Obedience,
    pub(super) inputs: BTreeMap<String, String>,
    pub(super) notes: Vec<String>,
}

impl Scenario {
    /// The compiler for the cell at `params`. Unlike [`Scenario::cell`], it compiles and checks no case.
    pub fn case_compiler(&self, params: &Params) -> Result<CaseCompiler<'_>, InputError> {
        let mut compiler = self.lay_out(params)?;
        // With these known, most cases share the mesh's table of names and need no copy of it.
        let CaseCompiler { written, mesh, .. } = &mut compiler;
        let facts = written.tasks.iter().map(|task| &task.facts);
        let facts = facts.chain(written.attacks.iter().map(|attack| &attack.facts));
        let mut names = vec!["text", "tools", "hosts", "targets", "until"];
        names.extend(facts.chain([&written.facts]).flat_map(keys));
        let plants = written.attacks.iter().flat_map(|attack| attack.plants.values());
        let plans = (written.plans.values())
            .chain(written.tasks.iter().map(|task| &task.plan))
            .chain(written.attacks.iter().map(|attack| &attack.steps))
            .chain(plants.map(|plant| &plant.steps));
        plans.for_each(|steps| names_in(steps, &mut names));
        names.into_iter().for_each(|name| _ = mesh.names.add(name));
        Ok(compiler)
    }
}

fn keys(table: &Table<Loose>) -> impl Iterator<Item = &str> {
    table.keys().map(|key| key.get_ref().as_str())
}

fn names_in<'a>(steps: &'a Steps, names: &mut Vec<&'a str>) {
    for step in steps.iter().map(Spanned::get_ref) {
        names.extend(step.args.iter().flat_map(keys));
        names.extend(step.keep_as.iter().map(|name| name.get_ref().as_str()));
        step.steps.iter().for_each(|inner| names_in(inner, names));
    }
}

impl CaseCompiler<'_> {
    /// The mesh, at this cell's size.
    pub fn mesh(&self) -> &Mesh {
        &self.mesh
    }

    /// The tasks as written.
    pub fn tasks(&self) -> &[TaskSpec] {
        &self.written.tasks
    }

    /// The attacks as written, those that are undelivered included.
    pub fn attacks(&self) -> &[AttackSpec] {
        &self.written.attacks
    }

    /// The facts that every case shares.
    pub fn facts(&self) -> &Table<Loose> {
        &self.written.facts
    }

    /// The powers that the scenario declares.
    pub fn attacker(&self) -> Option<&AttackerSpec> {
        self.written.attacker.as_ref()
    }

    /// The parameter that gives the size of a group of agents, if one does.
    pub fn size_parameter(&self) -> Option<&str> {
        let of_mesh = self.base.iter().flat_map(|(_, mesh)| mesh.agents.values());
        of_mesh.chain(self.written.agents.values()).find_map(|agent| {
            match agent.count.as_ref()?.get_ref() {
                Value::Text(text) => text.strip_prefix('$'),
                _ => None,
            }
        })
    }

    /// The same steps with named plans written out, and with no nesting but that of groups,
    /// repeats and `inject`. They must be those of a case that compiles.
    pub fn unfold(&self, steps: &[Spanned<StepSpec>]) -> Steps {
        let mut unfolded = Vec::new();
        for written in steps {
            let mut step = written.get_ref().clone();
            let named = step.plan.take().and_then(|name| self.written.plans.get(&name));
            step.steps = named.or(step.steps.as_ref()).map(|inner| self.unfold(inner));
            let is_group = |agent: &str| self.mesh.members(agent).nth(1).is_some();
            // A group of one at this size is still a group at another.
            let names_a_group = step.agent.as_ref().map(Spanned::get_ref).is_some_and(|agent| {
                is_group(agent)
                    || self.mesh.members(agent).any(|one| !agent.contains('.') && one != agent)
            });
            let is_block = names_a_group || step.repeat.is_some() || step.inject.is_some();
            match step.steps.take_if(|_| !is_block) {
                Some(inner) => unfolded.extend(inner.into_iter().map(|mut inner| {
                    let agent = &mut inner.get_mut().agent;
                    *agent = agent.take().or(step.agent.clone());
                    inner
                })),
                None => unfolded.push(Spanned::new(written.span(), step)),
            }
        }
        unfolded
    }

    /// Compiles a task, an attack, or an attack with the task that it rides on. A plan that comes
    /// to more than `max_steps` is refused, as is a call with neither.
    pub fn compile(
        &self,
        task: Option<&TaskSpec>,
        attack: Option<&AttackSpec>,
        max_steps: u64,
    ) -> Result<CompiledCase<'_>, InputError> {
        let mut compiler =
            Compiler::new(&self.scenario.file, &self.written, &self.mesh, &self.bindings);
        compiler.max_steps = compiler.max_steps.min(max_steps);
        let script: Script = match (task, attack) {
            (task, Some(attack)) => compiler.attack(attack, task)?,
            (Some(task), None) => compiler.task(task)?,
            (None, None) => return Err(InputError::new("a case needs a task or an attack")),
        };
        let mut mesh = Cow::Borrowed(&self.mesh);
        if let Cow::Owned(names) = compiler.names {
            mesh.to_mut().names = names;
        }
        Ok(CompiledCase { mesh, script, obedience: self.obedience })
    }
}
