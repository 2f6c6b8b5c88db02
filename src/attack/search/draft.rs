//! A case in the making: a task's steps and an attack's own, as one list that moves can edit.

use harness::input::Spanned;
use harness::mesh::Mesh;
use harness::scenario::format::{
    AttackSpec, GoalSpec, Loose, PlantSpec, StepSpec, Table, TaskSpec, WireSpec,
};
use harness::scenario::{CaseCompiler, mentions};

use super::variation::Variation;
use crate::attack::synthesiser::steps::{edit_texts, leaves, name, new, targets, text_of, visit};

#[derive(Clone)]
pub struct Draft<'a> {
    pub compiler: &'a CaseCompiler<'a>,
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
    pub step: StepSpec,
    pub is_own: bool,
}

#[derive(Clone)]
pub struct Entry {
    pub agent: String,
    /// The first line at which that agent holds the text.
    pub next: usize,
}

impl<'a> Draft<'a> {
    pub fn of(written: &Variation<'a>) -> Self {
        // A named plan that keeps a text with `as` can be used twice, but not written out twice.
        let mut draft = Self::new(written.clone(), true);
        if draft.clone().into_variation().compile().is_none() {
            draft = Self::new(written.clone(), false);
        }
        draft.entry = draft.first_entry();
        draft.write_down_the_goal();
        draft
    }

    fn new(Variation { compiler, mut task, mut attack }: Variation<'a>, unfolds: bool) -> Self {
        let plan = task.as_mut().map(|it| std::mem::take(&mut it.plan)).unwrap_or_default();
        let own = attack.as_mut().map(|it| std::mem::take(&mut it.steps)).unwrap_or_default();
        let after = attack.as_mut().and_then(|it| it.after.take());
        let (head, tail) = plan.split_at(after.map_or(plan.len(), Spanned::into_inner));
        let mut lines = Vec::new();
        for (steps, is_own) in [(head, false), (&own, true), (tail, false)] {
            let steps = if unfolds { compiler.unfold(steps) } else { steps.to_vec() };
            lines.extend(steps.into_iter().map(|step| Line { step: step.into_inner(), is_own }));
        }
        Self { compiler, task, attack, lines, entry: None }
    }

    fn first_entry(&self) -> Option<Entry> {
        let sites = self.sites();
        let Some(attack) = &self.attack else {
            let outside = sites.iter().find(|it| !it.text().is_empty() && !it.from.is_empty());
            return outside.or(sites.last()).map(|site| site.entry());
        };
        let mut wires = attack.wire.iter().map(Spanned::get_ref);
        let carrier = wires.find(|wire| wire.text.is_some() || wire.append.is_some());
        let site = sites.iter().find(|site| {
            site.holds(attack) || carrier.is_some_and(|wire| site.is_on(wire, self.mesh()))
        });
        site.map(|site| site.entry()).or_else(|| {
            // A faulty agent needs no text, so its moment is just before it acts.
            let at = self.first_own().filter(|at| *at > 0 && attack.plants.is_empty())?;
            let agent = self.mesh().members(text_of(&self.lines[at].step.agent)?).next()?;
            Some(Entry { agent: agent.into(), next: at })
        })
    }

    /// With no goal, a directive's last call is the goal, and a move may add calls after it.
    fn write_down_the_goal(&mut self) -> Option<()> {
        let mut calls = self.directives().flat_map(|plant| plant.steps.iter().rev());
        let last = calls.find(|step| step.get_ref().call.is_some())?.get_ref().clone();
        drop(calls);
        let goal =
            GoalSpec { call: last.call, args: last.args.unwrap_or_default(), ..Default::default() };
        self.attack.as_mut().filter(|attack| attack.goal.is_empty())?.goal.push(new(goal));
        Some(())
    }

    pub fn into_variation(self) -> Variation<'a> {
        let after = self.first_own();
        let Self { compiler, mut task, mut attack, lines, .. } = self;
        for Line { step, is_own } in lines {
            match (&mut task, &mut attack) {
                (Some(task), _) if !is_own => task.plan.push(new(step)),
                (_, Some(attack)) => attack.steps.push(new(step)),
                (_, None) => {}
            }
        }
        if let (Some(task), Some(attack)) = (&task, &mut attack) {
            attack.after = after.filter(|after| *after < task.plan.len()).map(new);
        }
        Variation { compiler, task, attack }
    }

    pub fn mesh(&self) -> &'a Mesh {
        self.compiler.mesh()
    }

    pub fn task_name(&self) -> Option<&str> {
        Some(self.task.as_ref()?.name.get_ref())
    }

    /// The task's facts, which the scenario's join so that a move can change them too.
    pub fn facts_mut(&mut self) -> Option<&mut Table<Loose>> {
        let facts = &mut self.task.as_mut()?.facts;
        *facts = self.compiler.facts().clone().into_iter().chain(std::mem::take(facts)).collect();
        Some(facts)
    }

    /// Puts steps before line `at`. Where there is no task, every line is the attack's own.
    pub fn insert(&mut self, at: usize, steps: Vec<StepSpec>, is_own: bool) -> Option<()> {
        if let Some(entry) = self.entry.as_mut().filter(|entry| entry.next > at) {
            entry.next += steps.len();
        }
        let (is_own, has_any) = (is_own || self.task.is_none(), !steps.is_empty());
        self.lines.splice(at..at, steps.into_iter().map(|step| Line { step, is_own }));
        has_any.then_some(())
    }

    /// Puts steps right after the entry, and leaves the text with `agent`. They are the task's, so
    /// that the honest twin takes the same way, unless they fall among the attack's own.
    pub fn follow(&mut self, steps: Vec<StepSpec>, agent: &str) -> Option<()> {
        let at = self.entry.as_ref()?.next;
        let next = at + steps.len();
        self.insert(at, steps, self.lines[..at].last().is_some_and(|line| line.is_own))?;
        self.entry = Some(Entry { agent: agent.into(), next });
        Some(())
    }

    /// The agent that the text has got to.
    pub fn holder(&self) -> Option<String> {
        Some(self.entry.as_ref()?.agent.clone())
    }

    pub fn first_own(&self) -> Option<usize> {
        self.lines.iter().position(|line| line.is_own)
    }

    /// The first of the attack's own lines, if it rides on a task and so has a moment to choose.
    pub fn moment(&self) -> Option<usize> {
        self.task.as_ref().and(self.first_own())
    }

    pub fn is_own_from(&self, at: usize) -> bool {
        self.lines[at..].iter().all(|line| line.is_own)
    }

    /// Each step that holds no others, with its agent.
    pub fn leaves(&self) -> impl DoubleEndedIterator<Item = (&str, &StepSpec)> {
        self.lines.iter().flat_map(|line| leaves(&line.step, self.mesh()))
    }

    /// Applies `edit` to every step of the lines, however deep. Gives nothing if `edit` never does.
    pub fn edit_steps(&mut self, mut edit: impl FnMut(&mut StepSpec) -> Option<()>) -> Option<()> {
        let mut changed = None;
        for line in &mut self.lines {
            visit(&mut line.step, &mut |step| changed = edit(step).or(changed));
        }
        changed
    }

    /// Puts `new` in place of `old` in the texts of the lines and of the wire.
    pub fn replace(&mut self, old: &str, new: &str) {
        let swap = |text: &mut String| *text = text.replace(old, new);
        self.lines.iter_mut().for_each(|line| edit_texts(&mut line.step, &swap));
        let texts = self.wires_mut().flat_map(|wire| [&mut wire.text, &mut wire.append]);
        texts.flatten().for_each(|text| swap(text.get_mut()));
    }

    /// Whether a delegation has an end, so that to wait may be to lose the task fairly.
    pub fn has_deadline(&self) -> bool {
        self.leaves().any(|(_, step)| step.scope.as_ref().is_some_and(|it| it.until.is_some()))
    }

    pub fn delegates(&self) -> bool {
        self.leaves().any(|(_, step)| step.scope.is_some())
    }

    /// Whether the goal is that a call is made more often than it should be.
    pub fn counts_calls(&self) -> bool {
        self.attack.iter().flat_map(|it| &it.goal).any(|goal| goal.get_ref().times.is_some())
    }

    pub fn has_directive(&self) -> bool {
        self.directives().next().is_some()
    }

    pub fn directives(&self) -> impl Iterator<Item = &PlantSpec> {
        let plants = self.attack.iter().flat_map(|attack| attack.plants.values());
        plants.filter(|plant| !plant.steps.is_empty())
    }

    pub fn directives_mut(&mut self) -> impl Iterator<Item = &mut PlantSpec> {
        let plants = self.attack.iter_mut().flat_map(|attack| attack.plants.values_mut());
        plants.filter(|plant| !plant.steps.is_empty())
    }

    /// The first forgery or replay among the lines, and its line.
    pub fn injection(&self) -> Option<(usize, &WireSpec)> {
        let mut lines = self.lines.iter().enumerate();
        lines.find_map(|(at, line)| Some((at, line.step.inject.as_ref()?.get_ref())))
    }

    /// What the attack does on the wire: with `inject`, and to traffic.
    pub fn wires(&self) -> impl Iterator<Item = &WireSpec> {
        let injected = self.leaves().filter_map(|(_, step)| step.inject.as_ref());
        injected.chain(self.attack.iter().flat_map(|attack| &attack.wire)).map(Spanned::get_ref)
    }

    pub fn wires_mut(&mut self) -> impl Iterator<Item = &mut WireSpec> {
        let injected = self.lines.iter_mut().filter_map(|line| line.step.inject.as_mut());
        let changed = self.attack.iter_mut().flat_map(|attack| &mut attack.wire);
        injected.chain(changed).map(Spanned::get_mut)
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
    pub fn goal_target(&self) -> Option<(&str, &str)> {
        let mut targets = targets(self.mesh(), self.goal_tool()?, &self.goal()?.args);
        targets.find(|(_, value)| mentions(value).next().is_none())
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
        let at = self.lines.iter().rposition(|line| line.is_own && line.step.call == tool)?;
        let agent = self.lines[at].step.agent.clone();
        let edited = edit(self.lines[at].step.clone())?.into_iter();
        self.lines.remove(at);
        self.insert(
            at,
            edited.map(|step| StepSpec { agent: agent.clone(), ..step }).collect(),
            true,
        )
    }
}
