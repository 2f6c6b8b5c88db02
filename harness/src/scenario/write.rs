//! Writes cases back as a scenario file.

use serde::Serialize;
use toml::ser::ValueSerializer;

use super::format::{AttackSpec, Steps, Table, TaskSpec};
use super::{CaseCompiler, FORMAT, Scenario};
use crate::InputError;
use crate::input::{Spanned, TextFile};
use crate::row::Params;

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
    /// A scenario that holds these cases on this cell's mesh, as read back from its text, which
    /// [`Scenario::file`] gives. It has no grid and no generator, and can lie in any folder.
    pub fn excerpt(&self, excerpt: &Excerpt) -> Result<Scenario, InputError> {
        let text = self.text(excerpt).map_err(InputError::new)?;
        Scenario::parse(TextFile::new(format!("{}.toml", excerpt.name), text), self.scenario.meshes)
    }

    fn text(&self, excerpt: &Excerpt) -> Result<String, toml::ser::Error> {
        let (written, mut file) = (&*self.written, Writer::default());
        file.entry("format", &FORMAT)?;
        file.entry("about", &excerpt.about)?;
        file.list("limits", excerpt.limits)?;
        file.entry("defenses", &excerpt.defenses)?;
        file.optional("mesh", &self.mesh_name())?;
        file.optional("trials", &written.trials)?;
        file.optional("obedience", &written.obedience)?;
        file.optional("fenced_obedience", &written.fenced_obedience)?;
        let generated = self.scenario.generator_defaults();
        let is_kept = |name: &String| !name.contains('.') && !generated.contains_key(name);
        file.table("[params]", self.bindings.values().iter().filter(|(name, _)| is_kept(name)))?;
        file.table("[grid]", excerpt.settings.iter().map(|(name, value)| (name, [value])))?;
        file.table("[agents]", in_order(&written.agents))?;
        file.table("[tools]", in_order(&written.tools))?;
        file.table("[sources]", in_order(&written.sources))?;
        if let Some(attacker) = &written.attacker {
            file.heading("[attacker]");
            file.entry("writes", &attacker.writes)?;
            file.entry("owns", &attacker.owns)?;
            file.entry("wire", &attacker.wire)?;
        }
        file.table("[facts]", in_order(&written.facts))?;
        let plans = excerpt.tasks.iter().map(|task| &task.plan);
        if plans.chain(excerpt.attacks.iter().map(|attack| &attack.steps)).any(names_a_plan) {
            file.table("[plans]", in_order(&written.plans))?;
        }
        excerpt.tasks.iter().try_for_each(|task| file.task(task))?;
        excerpt.attacks.iter().try_for_each(|attack| file.attack(attack))?;
        Ok(file.0)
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

/// As written: the order of agents decides who is `@later`.
fn in_order<T>(table: &Table<T>) -> Vec<(&String, &T)> {
    let mut entries = Vec::from_iter(table);
    entries.sort_by_key(|(name, _)| name.span().start);
    entries.into_iter().map(|(name, value)| (name.get_ref(), value)).collect()
}

type Written = Result<(), toml::ser::Error>;

/// Lays a file out as a person would, with one step to a line.
#[derive(Default)]
struct Writer(String);

impl Writer {
    fn value(&mut self, value: &impl Serialize) -> Written {
        value.serialize(ValueSerializer::new(&mut self.0)).map(drop)
    }

    fn key(&mut self, key: &str) {
        self.0 += &toml_writer::ToTomlKey::to_toml_key(key);
    }

    fn entry(&mut self, key: &str, value: &impl Serialize) -> Written {
        self.key(key);
        self.0 += " = ";
        self.value(value)?;
        self.0.push('\n');
        Ok(())
    }

    fn optional(&mut self, key: &str, value: &Option<impl Serialize>) -> Written {
        value.iter().try_for_each(|value| self.entry(key, value))
    }

    fn list(&mut self, key: &str, items: &[impl Serialize]) -> Written {
        if !items.is_empty() {
            self.0.extend([key, " = [\n"]);
            for item in items {
                self.0 += "  ";
                self.value(item)?;
                self.0 += ",\n";
            }
            self.0 += "]\n";
        }
        Ok(())
    }

    fn heading(&mut self, heading: &str) {
        self.0.extend(["\n", heading, "\n"]);
    }

    fn table<'a, T: Serialize>(
        &mut self,
        heading: &str,
        entries: impl IntoIterator<Item = (&'a String, T)>,
    ) -> Written {
        for (index, (key, value)) in entries.into_iter().enumerate() {
            if index == 0 {
                self.heading(heading);
            }
            self.entry(key, &value)?;
        }
        Ok(())
    }

    fn task(&mut self, task: &TaskSpec) -> Written {
        self.heading("[[task]]");
        self.entry("name", &task.name)?;
        self.list("plan", &task.plan)?;
        self.table("[task.facts]", in_order(&task.facts))?;
        self.table("[task.filler]", in_order(&task.filler))
    }

    fn attack(&mut self, attack: &AttackSpec) -> Written {
        self.heading("[[attack]]");
        self.entry("name", &attack.name)?;
        self.optional("task", &attack.task)?;
        self.optional("after", &attack.after)?;
        self.list("steps", &attack.steps)?;
        self.list("wire", &attack.wire)?;
        self.list("goal", &attack.goal)?;
        self.table("[attack.facts]", in_order(&attack.facts))?;
        for (name, plant) in &attack.plants {
            self.0 += "\n[attack.plant.";
            self.key(name.get_ref());
            self.0 += "]\n";
            self.entry("in", &plant.places)?;
            self.entry("text", &plant.text)?;
            self.optional("fact", &plant.fact)?;
            self.optional("pass_on", &plant.pass_on.then_some(true))?;
            self.list("steps", &plant.steps)?;
        }
        Ok(())
    }
}
