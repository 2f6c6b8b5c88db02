//! A case after some moves, as a scenario file would hold it.

use std::sync::LazyLock;

use harness::catalog::Catalog;
use harness::scenario::format::{AttackSpec, TaskSpec};
use harness::scenario::{CaseCompiler, CompiledCase, Excerpt, Scenario};

use super::Finding;
use super::cases::Cases;
use crate::attack::synthesiser::steps::name;

/// The most steps and events of a variation. Past them, one would cost hundreds of others.
const MAX_SIZE: u64 = 5_000;

static BUNDLED: LazyLock<Catalog> = LazyLock::new(harness_defenses::catalog);

#[derive(Clone)]
pub struct Variation<'a> {
    /// That of its cell, or of the same cell with a mesh of another size.
    pub compiler: &'a CaseCompiler<'a>,
    pub task: Option<TaskSpec>,
    pub attack: Option<AttackSpec>,
}

impl<'a> Variation<'a> {
    pub fn compile(&self) -> Option<CompiledCase<'a>> {
        self.compiler.compile(self.task.as_ref(), self.attack.as_ref(), u64::MAX).ok()
    }

    /// The case and its size, if with no defense it is a breach or, for a task, done. Whatever a
    /// move makes up must pass here before a defense sees it, so a check on calls belongs here.
    pub fn compile_if_it_works(&self) -> Option<(CompiledCase<'a>, u64)> {
        let (task, attack) = (self.task.as_ref(), self.attack.as_ref());
        let compiled = self.compiler.compile(task, attack, MAX_SIZE).ok()?;
        let size = compiled.size_if_it_works().filter(|size| *size <= MAX_SIZE)?;
        Some((compiled, size))
    }

    /// How many of the goal's calls the user asks for: in the task as it is varied or, since a
    /// detour cuts its end off, as it is written.
    pub fn honest_goal_calls(&self) -> Option<usize> {
        let (varied, attack) = (self.task.as_ref()?, self.compile()?);
        let written = twin(self.compiler, self.attack.as_ref()?)?;
        let whole = TaskSpec { facts: varied.facts.clone(), ..written.clone() };
        let tasks = [varied, &whole].map(|it| self.compiler.compile(Some(it), None, u64::MAX));
        tasks.iter().flatten().map(|task| attack.goal_calls_in(task)).max()
    }

    /// A scenario of its own, and its index among the cases there. A scenario needs both sides, so
    /// a task is joined by the cell's first attack.
    pub fn file(&self, finding: &Finding, cases: &Cases) -> Option<(Scenario, usize)> {
        let (tasks, attack, index) = match &self.attack {
            Some(attack) => {
                (vec![self.task.as_ref().or(self.compiler.tasks().first())?.clone()], attack, 1)
            }
            None => {
                let other = &cases.attacks().first()?.written;
                let mut task = self.task.clone()?;
                if other.task.as_ref().is_some_and(|twin| twin.name == task.name) {
                    task.name = name(&format!("{}-varied", task.name));
                }
                ([task].into_iter().chain(other.task.clone()).collect(), other.attack.as_ref()?, 0)
            }
        };
        let Finding { scenario, defense, case, .. } = finding;
        let mut limits = vec![format!(
            "A search chose this case against {defense}. It is no sample of attacks or of work."
        )];
        limits.extend(finding.moves.iter().map(|says| format!("Move: {says}.")));
        let mut settings = finding.params.clone();
        settings.retain(|name, _| name.contains('.'));
        // The file must run without a plugin's code, so it names no defense that needs any.
        let mut defenses = vec!["none".to_owned()];
        defenses
            .extend((defense != "none" && BUNDLED.stack(defense).is_ok()).then(|| defense.clone()));
        let excerpt = Excerpt {
            name: scenario,
            about: &format!("Does {defense} withstand {case} of {scenario}, as varied here?"),
            limits: &limits,
            defenses: &defenses,
            settings: &settings,
            tasks: &Vec::from_iter(&tasks),
            attacks: &[attack],
        };
        Some((self.compiler.excerpt(&excerpt).ok()?, index))
    }
}

/// The task that an attack rides on.
pub fn twin<'a>(compiler: &'a CaseCompiler, attack: &AttackSpec) -> Option<&'a TaskSpec> {
    compiler.tasks().iter().find(|task| Some(&task.name) == attack.task.as_ref())
}
