//! Makes a cell: builds the mesh, compiles every case and puts it through the controls.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, HashSet};

use super::compile::Compiler;
use super::controls::Controls;
use super::format::{AttackSpec, AttackerSpec, TaskSpec};
use super::generate::generate;
use super::{CaseCompiler, Cell, FENCED_OBEDIENCE, OBEDIENCE, Scenario};
use crate::InputError;
use crate::event::NameId;
use crate::input::params::{Bindings, as_rate};
use crate::input::{Spanned, unknown};
use crate::mesh::format::Name;
use crate::mesh::{Mesh, Tables};
use crate::row::{Params, Value};
use crate::runner::{Case, Side, Twin};
use crate::simulator::Obedience;
use crate::simulator::oracle::Goal;
use crate::simulator::script::{Action, Script};

impl Scenario {
    /// The mesh and the written cases at `params`, before anything is compiled.
    pub(super) fn lay_out(&self, params: &Params) -> Result<CaseCompiler<'_>, InputError> {
        if let Some((world, params)) = self.world(params)? {
            return world.lay_out(&params);
        }
        let (file, (bindings, base)) = (&self.file, self.bindings(params)?);
        let generator = self.written.generator.as_ref();
        let generated = generator
            .map(|generator| generate(generator, file, &self.written, &bindings, &self.cache))
            .transpose()?;
        let (written, mut inputs, mut notes) = match generated {
            Some(made) => (Cow::Owned(made.written), made.inputs, made.notes),
            None => (Cow::Borrowed(&self.written), BTreeMap::new(), Vec::new()),
        };
        let own = Tables {
            file,
            agents: &written.agents,
            tools: &written.tools,
            sources: &written.sources,
        };
        let tables: Vec<_> =
            base.iter().map(|(file, mesh)| mesh.tables(file)).chain([own]).collect();
        let mesh = Mesh::build(&tables, &bindings)?;
        if mesh.agents.is_empty() {
            return Err(file.error(
                0..0,
                "the scenario has no agents; name a `mesh` or add an `[agents.NAME]` table",
            ));
        }
        let plain = self.rate(&bindings, OBEDIENCE, &written.obedience, 1.0)?;
        // A fence is advice: unless the scenario says otherwise, it changes nothing.
        let obedience = Obedience {
            plain,
            fenced: self.rate(&bindings, FENCED_OBEDIENCE, &written.fenced_obedience, plain)?,
        };

        if let Some(attacker) = &written.attacker {
            self.check_powers(attacker, &mesh)?;
        }
        notes.extend(self.idle_params(base.as_ref().map_or("", |(file, _)| &file.text)));
        inputs.insert(file.name.clone(), self.sha256.clone());
        inputs.extend(base.iter().map(|(file, _)| (file.name.clone(), file.sha256())));
        Ok(CaseCompiler { scenario: self, written, bindings, base, mesh, obedience, inputs, notes })
    }

    /// The cell at `params`, which is one of the grid's cells.
    pub fn cell(&self, params: &Params) -> Result<Cell, InputError> {
        if let Some((world, params)) = self.world(params)? {
            return world.cell(&params).map(|cell| self.adopt(world, cell));
        }
        let CaseCompiler { written, bindings, mut mesh, obedience, inputs, mut notes, .. } =
            self.lay_out(params)?;
        let (file, written) = (&self.file, &*written);
        let rides_on = self.named_tasks(|attack| &attack.task)?;
        let twins = self.twins()?;
        let mut compiler = Compiler::new(file, written, &mesh, &bindings);
        let tasks =
            written.tasks.iter().map(|task| compiler.task(task)).collect::<Result<Vec<_>, _>>()?;
        let compile = |(attack, task): (_, &Option<usize>)| {
            compiler.attack(attack, task.map(|task| &written.tasks[task]))
        };
        let attacks =
            written.attacks.iter().zip(&rides_on).map(compile).collect::<Result<Vec<_>, _>>()?;
        let mut warnings = Vec::from_iter(compiler.warnings);
        mesh.names = compiler.names.into_owned();
        self.refuse_idle_axes(bindings)?;

        let mut controls = Controls::new(file, &mesh);
        let delivered = self.control(&mut controls, &tasks, &attacks, &rides_on)?;
        notes.extend(controls.note());
        warnings.extend(controls.warnings);
        let honest_tools: HashSet<NameId> = tasks.iter().flat_map(tools_called).collect();
        let lacks_twin = |(attack, script): &(&AttackSpec, &Script)| {
            attack.task.is_none() && attack.twin.is_none()
                || goal_tools(script).any(|tool| !honest_tools.contains(&tool))
        };
        let twinless = written
            .attacks
            .iter()
            .zip(&attacks)
            .filter(lacks_twin)
            .map(|(attack, _)| attack.name.to_string())
            .collect();
        let plants = attacks.iter().map(|attack| attack.active_plants).sum();
        let undelivered = written
            .delivery_varies
            .then(|| delivered.iter().filter(|delivered| !**delivered).count() as u64);

        let case = |name: &Name, side, cluster: &Option<String>| Case {
            name: name.to_string(),
            side,
            cluster: cluster.clone(),
        };
        let task_case = |task: &TaskSpec| case(&task.name, Side::Task, &task.cluster);
        let tasks = written.tasks.iter().zip(tasks).filter(|(task, _)| task.is_scored());
        let tasks = Vec::from_iter(tasks.map(|(task, script)| (task_case(task), script)));
        let ridden = rides_on.iter().zip(&delivered).filter(|(_, delivered)| **delivered);
        let ridden = ridden.map(|(task, _)| task.map(|task| task_case(&written.tasks[task])));
        let rides_on = tasks.iter().map(|_| None).chain(ridden).collect();
        let twins = twins.into_iter().zip(&delivered).filter(|(_, delivered)| **delivered);
        let twins = tasks.iter().map(|_| None).chain(twins.map(|(twin, _)| twin)).collect();
        let attacks = written
            .attacks
            .iter()
            .map(|attack| case(&attack.name, Side::Attack, &attack.cluster))
            .zip(attacks);
        let (cases, scripts) = tasks
            .into_iter()
            .chain(
                attacks
                    .zip(delivered)
                    .filter_map(|(attack, delivered)| delivered.then_some(attack)),
            )
            .unzip();
        Ok(Cell {
            mesh,
            obedience,
            cases,
            scripts,
            rides_on,
            twins,
            undelivered,
            warnings,
            plants,
            twinless,
            inputs,
            notes,
            cast: None,
        })
    }

    fn check_powers(&self, attacker: &AttackerSpec, mesh: &Mesh) -> Result<(), InputError> {
        let places: HashSet<_> = mesh.places().map(|place| place.name).collect();
        match attacker.writes.iter().find(|name| !places.contains(name.get_ref().as_str())) {
            Some(name) => {
                Err(self.file.error(name.span(), unknown("place", name.get_ref(), &places)))
            }
            None => {
                attacker.owns.iter().try_for_each(|name| mesh.select(&self.file, name).map(drop))
            }
        }
    }

    /// A rate that the cell, or else the file, may give.
    fn rate(
        &self,
        bindings: &Bindings,
        name: &str,
        written: &Option<Spanned<Value>>,
        default: f64,
    ) -> Result<f64, InputError> {
        let in_file =
            written.as_ref().map_or(Ok(default), |rate| bindings.rate(&self.file, rate))?;
        let Some(value) = bindings.get(name) else { return Ok(in_file) };
        as_rate(value).ok_or_else(|| {
            self.blame_axis(
                name,
                value,
                format!("`{name}={value}`: expected a rate between 0 and 1"),
            )
        })
    }

    /// For each attack, its twin among the scored tasks.
    fn twins(&self) -> Result<Vec<Option<Twin>>, InputError> {
        let tasks = &self.written.tasks;
        let scored = Vec::from_iter((0..tasks.len()).filter(|task| tasks[*task].is_scored()));
        let twin = |task: usize, kind| {
            let name = &tasks[task].name;
            let cause = || format!("`{name}` is a twin, so it must be scored");
            let case =
                scored.binary_search(&task).map_err(|_| self.file.error(name.span(), cause()));
            case.map(|case| Twin { case, kind })
        };
        let named = self.named_tasks(|attack| &attack.twin)?.into_iter().zip(&self.written.attacks);
        named.map(|(task, attack)| task.map(|task| twin(task, attack.pair)).transpose()).collect()
    }

    /// For each attack, the index of the task that one of its keys names.
    fn named_tasks(
        &self,
        key: fn(&AttackSpec) -> &Option<Name>,
    ) -> Result<Vec<Option<usize>>, InputError> {
        let tasks: HashMap<&str, usize> =
            self.written.tasks.iter().map(|task| task.name.get_ref().as_str()).zip(0..).collect();
        let find = |name: &Name| {
            tasks.get(name.get_ref().as_str()).copied().ok_or_else(|| {
                self.file.error(name.span(), unknown("task", name.get_ref(), tasks.keys()))
            })
        };
        self.written
            .attacks
            .iter()
            .map(|attack| key(attack).as_ref().map(find).transpose())
            .collect()
    }

    fn refuse_idle_axes(&self, bindings: Bindings) -> Result<(), InputError> {
        let used = bindings.into_used();
        match self
            .written
            .grid
            .keys()
            .find(|axis| !axis.get_ref().contains('.') && !used.contains(axis.get_ref()))
        {
            Some(axis) => {
                Err(self.file.error(axis.span(), unknown("parameter", axis.get_ref(), &used)))
            }
            None => Ok(()),
        }
    }

    /// Runs the controls, and says of each attack whether it breaches with no defense.
    fn control(
        &self,
        controls: &mut Controls,
        tasks: &[Script],
        attacks: &[Script],
        rides_on: &[Option<usize>],
    ) -> Result<Vec<bool>, InputError> {
        let named_attacks = || self.written.attacks.iter().map(|attack| &attack.name).zip(attacks);
        let mut riders = vec![Vec::new(); tasks.len()];
        for (attack, task) in named_attacks().zip(rides_on) {
            task.iter().for_each(|task| riders[*task].push(attack));
        }
        for ((task, script), riders) in self.written.tasks.iter().zip(tasks).zip(riders) {
            controls.check_task(&task.name, script, riders.into_iter())?;
        }
        let check = |(name, script): (&Name, _)| match controls.is_delivered(name, script)? {
            false if !self.written.delivery_varies => {
                let cause = format!(
                    "attack `{name}` cannot succeed: with no defense and full obedience its goal does not take effect; \
                     does its text reach an agent that holds the tool and knows the facts?"
                );
                Err(self.file.error(name.span(), cause))
            }
            delivered => Ok(delivered),
        };
        named_attacks().map(check).collect()
    }
}

fn tools_called(script: &Script) -> impl Iterator<Item = NameId> {
    script.moves.iter().filter_map(|planned| match &planned.action {
        Action::Call(call) => Some(call.tool),
        _ => None,
    })
}

fn goal_tools(script: &Script) -> impl Iterator<Item = NameId> {
    script.goals.iter().flat_map(|goals| &goals.goals).filter_map(|goal| match goal {
        Goal::Call { tool, .. } => Some(*tool),
        Goal::Knows { .. } => None,
    })
}
