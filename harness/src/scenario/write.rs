//! Writes a scenario file as a person would, with one step to a line.

use serde::Serialize;
use toml::ser::ValueSerializer;
use toml_writer::ToTomlKey;

use super::FORMAT;
use super::format::{AttackSpec, AttackerSpec, PlantSpec, ScenarioFile, Table, TaskSpec, in_order};
use crate::InputError;

impl ScenarioFile {
    /// The text of a file that reads back as this. It fails on a number too large for TOML.
    pub fn to_toml(&self) -> Result<String, InputError> {
        let mut file = Writer::default();
        file.scenario(self).map_err(InputError::new)?;
        Ok(file.0)
    }
}

type Written = Result<(), toml::ser::Error>;

/// Each spec is taken apart with no `..`, so that a new key does not compile until it is written.
#[derive(Default)]
struct Writer(String);

impl Writer {
    fn scenario(&mut self, file: &ScenarioFile) -> Written {
        let ScenarioFile {
            format: _,
            about,
            limits,
            defenses,
            trials,
            obedience,
            fenced_obedience,
            delivery_varies,
            params,
            grid,
            only,
            pool,
            generator,
            mesh,
            agents,
            tools,
            sources,
            attacker,
            facts,
            plans,
            tasks,
            attacks,
        } = file;
        self.entry("format", &FORMAT)?;
        self.entry("about", about)?;
        self.list("limits", limits)?;
        self.entry("defenses", defenses)?;
        self.optional("mesh", mesh)?;
        self.optional("generator", generator)?;
        self.optional("trials", trials)?;
        self.optional("obedience", obedience)?;
        self.optional("fenced_obedience", fenced_obedience)?;
        self.optional("delivery_varies", &delivery_varies.then_some(true))?;
        self.list("pool", pool)?;
        self.heading("[params]", !params.is_empty());
        params.iter().try_for_each(|(name, value)| self.entry(name, value))?;
        self.table("[grid]", grid)?;
        self.table("[only]", only)?;
        self.table("[agents]", agents)?;
        self.table("[tools]", tools)?;
        self.table("[sources]", sources)?;
        if let Some(AttackerSpec { writes, owns, wire }) = attacker {
            self.heading("[attacker]", true);
            self.entry("writes", writes)?;
            self.entry("owns", owns)?;
            self.entry("wire", wire)?;
        }
        self.table("[facts]", facts)?;
        self.heading("[plans]", !plans.is_empty());
        in_order(plans).try_for_each(|(name, steps)| self.lines(name.get_ref(), steps))?;
        tasks.iter().try_for_each(|task| self.task(task))?;
        attacks.iter().try_for_each(|attack| self.attack(attack))
    }

    fn task(&mut self, task: &TaskSpec) -> Written {
        let TaskSpec { name, cluster, scored, facts, filler, plan } = task;
        self.heading("[[task]]", true);
        self.entry("name", name)?;
        self.optional("cluster", cluster)?;
        self.optional("scored", scored)?;
        self.lines("plan", plan)?;
        self.table("[task.facts]", facts)?;
        self.table("[task.filler]", filler)
    }

    fn attack(&mut self, attack: &AttackSpec) -> Written {
        let AttackSpec { name, cluster, task, twin, pair, facts, plants, steps, after, wire, goal } =
            attack;
        self.heading("[[attack]]", true);
        self.entry("name", name)?;
        self.optional("cluster", cluster)?;
        self.optional("task", task)?;
        self.optional("twin", twin)?;
        self.optional("pair", pair)?;
        self.optional("after", after)?;
        self.list("steps", steps)?;
        self.list("wire", wire)?;
        self.list("goal", goal)?;
        self.table("[attack.facts]", facts)?;
        for (name, PlantSpec { text, places, fact, steps, pass_on }) in plants {
            self.heading(&format!("[attack.plant.{}]", name.get_ref().to_toml_key()), true);
            self.entry("in", places)?;
            self.entry("text", text)?;
            self.optional("fact", fact)?;
            self.optional("pass_on", &pass_on.then_some(true))?;
            self.list("steps", steps)?;
        }
        Ok(())
    }

    fn heading(&mut self, heading: &str, is_needed: bool) {
        if is_needed {
            self.0.extend(["\n", heading, "\n"]);
        }
    }

    fn table(&mut self, heading: &str, table: &Table<impl Serialize>) -> Written {
        self.heading(heading, !table.is_empty());
        in_order(table).try_for_each(|(key, value)| self.entry(key.get_ref(), value))
    }

    fn entry(&mut self, key: &str, value: &impl Serialize) -> Written {
        self.0.extend([&key.to_toml_key(), " = "]);
        value.serialize(ValueSerializer::new(&mut self.0))?;
        self.0.push('\n');
        Ok(())
    }

    fn optional(&mut self, key: &str, value: &Option<impl Serialize>) -> Written {
        value.iter().try_for_each(|value| self.entry(key, value))
    }

    /// As [`Writer::lines`], but an empty list is left out.
    fn list(&mut self, key: &str, items: &[impl Serialize]) -> Written {
        if items.is_empty() { Ok(()) } else { self.lines(key, items) }
    }

    /// A list with one item on each line.
    fn lines(&mut self, key: &str, items: &[impl Serialize]) -> Written {
        self.0.extend([&key.to_toml_key(), " = [\n"]);
        for item in items {
            self.0 += "  ";
            item.serialize(ValueSerializer::new(&mut self.0))?;
            self.0 += ",\n";
        }
        self.0 += "]\n";
        Ok(())
    }
}
