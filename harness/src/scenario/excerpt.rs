//! A few cases of one cell, as a scenario of their own.

use super::format::{AttackSpec, ScenarioFile, Steps, TaskSpec, table};
use super::{CaseCompiler, Scenario};
use crate::InputError;
use crate::input::Spanned;
use crate::row::{Params, Value};

/// The cases of a new scenario file, and what it says about them.
pub struct Excerpt<'a> {
    /// The new scenario's name.
    pub name: &'a str,
    /// Its question.
    pub about: &'a str,
    /// What its numbers do not show.
    pub limits: &'a [String],
    /// What runs when `--defense` is not given.
    pub defenses: &'a [String],
    /// Settings to pin, such as `detector.detection`.
    pub settings: &'a Params,
    /// Its tasks.
    pub tasks: &'a [&'a TaskSpec],
    /// Its attacks.
    pub attacks: &'a [&'a AttackSpec],
}

impl CaseCompiler<'_> {
    /// A scenario that holds these cases on this cell's mesh. It has no generator, and its
    /// [`Scenario::file`] can lie in any folder. Chosen cases are no sample, so they lose their
    /// clusters and twins.
    pub fn excerpt(&self, excerpt: &Excerpt) -> Result<Scenario, InputError> {
        let (written, generated) = (&*self.written, self.scenario.generator_defaults());
        let mut params = self.bindings.values().clone();
        params.retain(|name, _| !name.contains('.') && !generated.contains_key(name));
        let pinned = |(name, value): (&String, &Value)| (name.clone(), vec![value.clone()]);
        let task = |task: &&TaskSpec| TaskSpec { cluster: None, scored: None, ..(*task).clone() };
        let attack = |attack: &&AttackSpec| AttackSpec {
            cluster: None,
            twin: None,
            pair: None,
            ..(*attack).clone()
        };
        let steps = excerpt.tasks.iter().map(|task| &task.plan);
        let mut steps = steps.chain(excerpt.attacks.iter().map(|attack| &attack.steps));
        let file = ScenarioFile {
            about: excerpt.about.into(),
            limits: excerpt.limits.into(),
            defenses: excerpt.defenses.iter().map(|name| name.as_str().into()).collect(),
            trials: written.trials.clone(),
            obedience: written.obedience.clone(),
            fenced_obedience: written.fenced_obedience.clone(),
            params,
            grid: table(excerpt.settings.iter().map(pinned)),
            mesh: self.mesh_name().map(|name| Value::Text(name).into()),
            agents: written.agents.clone(),
            tools: written.tools.clone(),
            sources: written.sources.clone(),
            attacker: written.attacker.clone(),
            facts: written.facts.clone(),
            plans: if steps.any(names_a_plan) { written.plans.clone() } else { Default::default() },
            tasks: excerpt.tasks.iter().map(task).collect(),
            attacks: excerpt.attacks.iter().map(attack).collect(),
            ..ScenarioFile::default()
        };
        Scenario::new(excerpt.name, file, self.scenario.meshes)
    }

    /// A bundled mesh's name, or a path that holds from anywhere.
    fn mesh_name(&self) -> Option<String> {
        let (mesh, _) = self.base.as_ref()?;
        let mut bundled = self.scenario.meshes.iter();
        Some(match bundled.find(|(_, text)| *text == mesh.text) {
            Some((name, _)) => (*name).into(),
            None => std::path::absolute(&mesh.name)
                .map_or_else(|_| mesh.name.clone(), |path| path.display().to_string()),
        })
    }
}

fn names_a_plan(steps: &Steps) -> bool {
    let mut steps = steps.iter().map(Spanned::get_ref);
    steps.any(|step| step.plan.is_some() || step.steps.as_ref().is_some_and(names_a_plan))
}
