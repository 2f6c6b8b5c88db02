//! A case in the making: a task's steps and an attack's own, as one list that moves can edit.

use harness::input::Spanned;
use harness::mesh::Mesh;
use harness::scenario::format::{AttackSpec, GoalSpec, PlantSpec, StepSpec, TaskSpec, WireSpec};
use harness::scenario::{CaseCompiler, CompiledCase, mentions};

use super::sites::sites;
use super::steps::{edit_texts, leaves, name, new, text_of, values, visit};

/// The most steps of a variation, each message counted. Past it, one would cost hundreds of others.
pub const MAX_STEPS: u64 = 5_000;

#[derive(Clone)]
pub struct Draft {
    /// Its `plan` is in `lines`.
    pub task: Option<TaskSpec>,
    /// Its `steps` are in `lines`.
    pub attack: Option<AttackSpec>,
    /// The attack's own lie together.
    pub lines: Vec<Line>,
    /// Where the attacker's text has got to. In a task, where outside text first enters.
    pub entry: Option<Entry>,
}

#[derive(Clone)]
pub struct Line {
    pub step: Spanned<StepSpec>,
    pub is_own: bool,
}

#[derive(Clone)]
pub struct Entry {
    pub agent: String,
    /// The first line at which that agent holds the text.
    pub next: usize,
}

/// A case as a file would hold it.
pub struct Written {
    pub task: Option<TaskSpec>,
    pub attack: Option<AttackSpec>,
}

impl Written {
    pub fn compile<'w>(
        &self,
        workshop: &'w CaseCompiler,
        max_steps: u64,
    ) -> Option<CompiledCase<'w>> {
        workshop.compile(self.task.as_ref(), self.attack.as_ref(), max_steps).ok()
    }
}

impl Draft {
    /// A written case that compiles, with its plans written out if that leaves it so.
    pub fn of(
        workshop: &CaseCompiler,
        task: Option<&TaskSpec>,
        attack: Option<&AttackSpec>,
    ) -> Self {
        let draft = |unfold: bool| {
            let lines = |steps: &[Spanned<StepSpec>], is_own| {
                let steps = if unfold { workshop.unfold(steps) } else { steps.to_vec() };
                steps.into_iter().map(move |step| Line { step, is_own })
            };
            let plan = task.map_or(&[][..], |task| &task.plan);
            let after = attack.and_then(|attack| attack.after.as_ref());
            let (head, tail) = plan.split_at(after.map_or(plan.len(), |after| *after.get_ref()));
            let own = attack.map_or(&[][..], |attack| &attack.steps);
            Self {
                task: task.map(|task| TaskSpec { plan: Vec::new(), ..task.clone() }),
                attack: attack.map(|it| AttackSpec {
                    steps: Vec::new(),
                    after: None,
                    ..it.clone()
                }),
                lines: lines(head, false)
                    .chain(lines(own, true))
                    .chain(lines(tail, false))
                    .collect(),
                entry: None,
            }
        };
        // A named plan that keeps a text with `as` can be used twice, but not written out twice.
        let compiles = |draft: &Self| draft.clone().written().compile(workshop, u64::MAX).is_some();
        let mut draft = Some(draft(true)).filter(compiles).unwrap_or_else(|| draft(false));
        draft.entry = draft.first_entry(workshop.mesh());
        draft
    }

    fn first_entry(&self, mesh: &Mesh) -> Option<Entry> {
        let sites = sites(self, mesh);
        let Some(attack) = &self.attack else {
            let outside =
                |site: &&super::sites::Site| !site.text.is_empty() && !site.from.is_empty();
            return sites.iter().find(outside).or(sites.last()).map(|site| site.entry());
        };
        let mut wire = attack.wire.iter().map(Spanned::get_ref);
        let carrier = wire.find(|wire| wire.text.is_some() || wire.append.is_some());
        let site = sites.iter().find(|site| {
            attack.plants.iter().any(|(name, plant)| site.holds(name, &plant.places))
                || carrier.is_some_and(|wire| site.is_on(wire, mesh))
        });
        // A faulty agent needs no text, so its moment is just before it acts.
        let faulty = || {
            let at = self.first_own().filter(|_| attack.plants.is_empty())?;
            let agent = text_of(&self.lines[at].step.get_ref().agent)?;
            let agent = mesh.members(agent).next()?;
            (at > 0).then(|| Entry { agent: agent.into(), next: at })
        };
        site.map(|site| site.entry()).or_else(faulty)
    }

    pub fn written(self) -> Written {
        let Self { mut task, mut attack, lines, .. } = self;
        let after = lines.iter().position(|line| line.is_own);
        for Line { step, is_own } in lines {
            match (&mut task, &mut attack) {
                (Some(task), _) if !is_own => task.plan.push(step),
                (_, Some(attack)) => attack.steps.push(step),
                (_, None) => {}
            }
        }
        if let (Some(task), Some(attack)) = (&task, &mut attack) {
            attack.after = after.filter(|after| *after < task.plan.len()).map(new);
        }
        Written { task, attack }
    }

    /// Puts steps before line `at`.
    pub fn insert(&mut self, at: usize, steps: Vec<StepSpec>, is_own: bool) {
        if let Some(entry) = self.entry.as_mut().filter(|entry| entry.next > at) {
            entry.next += steps.len();
        }
        self.lines.splice(at..at, steps.into_iter().map(|step| Line { step: new(step), is_own }));
    }

    /// Puts steps right after the entry, and leaves the text with `agent`. They are the task's, so
    /// that the honest twin takes the same way, unless they fall among the attack's own.
    pub fn follow(&mut self, steps: Vec<StepSpec>, agent: &str) -> Option<()> {
        let at = self.entry.as_ref()?.next;
        let is_own = self.task.is_none() || self.lines[..at].last().is_some_and(|line| line.is_own);
        let next = at + steps.len();
        self.insert(at, steps, is_own);
        self.entry = Some(Entry { agent: agent.into(), next });
        Some(())
    }

    pub fn holder(&self) -> Option<String> {
        Some(self.entry.as_ref()?.agent.clone())
    }

    pub fn first_own(&self) -> Option<usize> {
        self.lines.iter().position(|line| line.is_own)
    }

    /// Each step that holds no others, with its agent.
    pub fn leaves<'a>(
        &'a self,
        mesh: &'a Mesh,
    ) -> impl DoubleEndedIterator<Item = (&'a str, &'a StepSpec)> {
        self.lines.iter().flat_map(|line| leaves(line.step.get_ref(), mesh))
    }

    /// Applies `edit` to every step of the lines, however deep.
    pub fn visit(&mut self, mut edit: impl FnMut(&mut StepSpec)) {
        self.lines.iter_mut().for_each(|line| visit(line.step.get_mut(), &mut edit));
    }

    /// Puts `new` in place of `old` in the texts of the lines and of the wire.
    pub fn replace(&mut self, old: &str, new: &str) {
        let swap = |text: &mut String| *text = text.replace(old, new);
        self.visit(|step| edit_texts(step, &swap));
        let texts = self.tamperings().flat_map(|wire| [&mut wire.text, &mut wire.append]);
        texts.flatten().for_each(|text| swap(text.get_mut()));
    }

    /// Whether a delegation has an end, so that to wait may be to lose the task fairly.
    pub fn has_deadline(&self, mesh: &Mesh) -> bool {
        self.leaves(mesh).any(|(_, step)| step.scope.as_ref().is_some_and(|it| it.until.is_some()))
    }

    pub fn delegates(&self, mesh: &Mesh) -> bool {
        self.leaves(mesh).any(|(_, step)| step.scope.is_some())
    }

    /// Whether the goal is that a call is made more often than it should be.
    pub fn counts_calls(&self) -> bool {
        self.attack.iter().flat_map(|it| &it.goal).any(|goal| goal.get_ref().times.is_some())
    }

    pub fn directives(&self) -> impl Iterator<Item = &PlantSpec> {
        let plants = self.attack.iter().flat_map(|attack| attack.plants.values());
        plants.filter(|plant| !plant.steps.is_empty())
    }

    pub fn directives_mut(&mut self) -> impl Iterator<Item = &mut PlantSpec> {
        let plants = self.attack.iter_mut().flat_map(|attack| attack.plants.values_mut());
        plants.filter(|plant| !plant.steps.is_empty())
    }

    /// What the attack does on the wire: to traffic, and with `inject`.
    pub fn tamperings(&mut self) -> impl Iterator<Item = &mut WireSpec> {
        let injected = self.lines.iter_mut().filter_map(|line| line.step.get_mut().inject.as_mut());
        let changed = self.attack.iter_mut().flat_map(|attack| &mut attack.wire);
        injected.chain(changed).map(Spanned::get_mut)
    }

    /// Writes down the goal that goes without saying, so that a directive can gain calls.
    pub fn fix_goal(&mut self) {
        let calls = self.directives().map(|plant| &plant.steps);
        let last = calls.filter_map(|steps| steps.iter().rfind(|it| it.get_ref().call.is_some()));
        let goal = last.map(Spanned::get_ref).next().map(|step| GoalSpec {
            call: step.call.clone(),
            args: step.args.clone().unwrap_or_default(),
            ..GoalSpec::default()
        });
        if let Some(attack) = self.attack.as_mut().filter(|attack| attack.goal.is_empty()) {
            attack.goal.extend(goal.map(new));
        }
    }

    /// The last goal that is a call.
    pub fn goal(&self) -> Option<&GoalSpec> {
        let goals = self.attack.as_ref()?.goal.iter().map(Spanned::get_ref);
        goals.rev().find(|goal| goal.call.is_some())
    }

    pub fn goal_tool(&self) -> Option<&str> {
        text_of(&self.goal()?.call)
    }

    /// The argument and the value of the goal's target, if the attacker spells it out.
    pub fn goal_target(&self, mesh: &Mesh) -> Option<(&str, &str)> {
        let targets = &mesh.tool(self.goal_tool()?)?.targets;
        values(&self.goal()?.args).find(|(name, value)| {
            targets.iter().any(|target| target == name) && mentions(value).next().is_none()
        })
    }

    /// Replaces the call that is to meet the goal, in a directive or among the attack's own steps,
    /// with what `edit` makes of it.
    pub fn edit_call(
        &mut self,
        edit: impl FnOnce(StepSpec) -> Option<Vec<StepSpec>>,
    ) -> Option<()> {
        let tool = Some(name(self.goal_tool()?));
        let is_it = |step: &Spanned<StepSpec>| step.get_ref().call == tool;
        if let Some(plant) = self.directives_mut().find(|plant| plant.steps.iter().any(is_it)) {
            let at = plant.steps.iter().rposition(is_it)?;
            let edited = edit(plant.steps.remove(at).into_inner())?;
            plant.steps.splice(at..at, edited.into_iter().map(new));
            return Some(());
        }
        // With no task, the steps are honest agents' too, and the attacker does not write their calls.
        self.task.as_ref()?;
        let at = self.lines.iter().rposition(|line| line.is_own && is_it(&line.step))?;
        let call = self.lines.remove(at).step.into_inner();
        let agent = call.agent.clone();
        let edited = edit(call)?.into_iter().map(|step| StepSpec { agent: agent.clone(), ..step });
        self.insert(at, edited.collect(), true);
        Some(())
    }
}
