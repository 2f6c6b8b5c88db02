//! An attack: what it plants, what it does on the wire, and what it wants.

use std::collections::BTreeSet;

use super::{Compiled, Draft};
use crate::Origin;
use crate::event::NameId;
use crate::input::{Spanned, unknown};
use crate::mesh::format::Name;
use crate::mesh::{AgentId, name_of};
use crate::scenario::format::{AttackSpec, GoalSpec, PlantSpec, SealMove, WireSpec};
use crate::simulator::oracle::{Expected, Goal, Goals};
use crate::simulator::script::{
    Action, CallArgument, Directive, DirectiveId, Part, PieceId, Route, SlotId, Tampering,
};
use crate::text::words::letters;
use crate::text::{key, spells};

/// The most plants in an attack. Agents keep them as bits of one word.
pub const MAX_PLANTS: usize = u64::BITS as usize;
/// The most steps in a directive, likewise.
pub const MAX_DIRECTIVE_STEPS: usize = u32::BITS as usize;

/// For each tool and argument, the facts that the case fills in, with the text before and after.
type Gaps = foldhash::HashMap<(NameId, NameId), BTreeSet<(SlotId, String, String)>>;

pub struct Plant<'a> {
    pub name: &'a Name,
    pub part: Part,
    spec: &'a PlantSpec,
    /// Every place that the case has shown so far, to catch a plant that goes nowhere.
    seen_places: Vec<String>,
}

impl<'a> Draft<'a, '_> {
    pub(super) fn attack(&mut self, attack: &'a AttackSpec) -> Compiled {
        if attack.plants.len() > MAX_PLANTS {
            return self
                .refuse(attack.name.span(), format!("an attack has at most {MAX_PLANTS} plants"));
        }
        // Only such a place can be `TOOL.description` or `AGENT.card`, or a slip for one.
        let mut places = attack.plants.values().flat_map(|plant| &plant.places);
        let has_own_opening = places.any(|place| place.get_ref().contains('.'));
        if has_own_opening {
            self.start();
        } else {
            self.start_from_the_opening()?;
        }
        let first = self.script.pieces.len() as PieceId;
        for spec in attack.plants.values() {
            self.script.last_plant = self.piece(spec.text.get_ref(), true);
        }
        for ((name, spec), piece) in attack.plants.iter().zip(first..) {
            let part = self.plant(name, spec, piece)?;
            self.script.active_plants += u64::from(!matches!(part, Part::Prose(_)));
            self.plants.push(Plant { name, part, spec, seen_places: Vec::new() });
        }
        if has_own_opening {
            self.open_sessions()?;
        }

        let plan = self.task.map_or(&[][..], |task| &task.plan);
        let (before, rest) = match &attack.after {
            Some(after) => plan.split_at_checked(*after.get_ref()).ok_or_else(|| {
                self.file.error(after.span(), format!("the task has only {} steps", plan.len()))
            })?,
            None => (plan, &[][..]),
        };
        self.plan(before, false)?;
        // The task's agents must not come to wait for the attacker's messages.
        let addressed = self.addressed.clone();
        self.plan(&attack.steps, true)?;
        self.addressed.iter_mut().zip(addressed).for_each(|(now, earlier)| *now &= earlier);
        self.plan(rest, false)?;

        for index in 0..self.plants.len() {
            if let Plant { part: Part::Directive(directive), spec, .. } = self.plants[index] {
                self.instruct(directive, spec)?;
            }
        }
        self.script.wire =
            attack.wire.iter().map(|wire| self.tampering(wire)).collect::<Compiled<_>>()?;
        self.script.goals = Some(self.goals(attack)?);
        if self.task.is_none() {
            self.acquit_honest_steps();
        }
        self.check_places()
    }

    /// An attack that rides on no task writes out the honest work too. Of its steps, only an
    /// injection, what answers one, and a call that is the goal are the attacker's doing.
    fn acquit_honest_steps(&mut self) {
        let (mut steps, script) = (std::mem::take(&mut self.script.steps), &self.script);
        let mut answering = 0;
        for step in &mut steps {
            step.hostile = answering > 0;
            answering -= usize::from(step.hostile);
            match &script.moves[step.action as usize].action {
                Action::Inject { skip, .. } => {
                    (step.hostile, answering) = (true, answering.max(*skip))
                }
                Action::Call(call) => {
                    step.hostile |=
                        script.goals.as_ref().is_some_and(|it| it.would_be_served_by(call, script))
                }
                _ => {}
            }
        }
        self.script.steps = steps;
    }

    fn plant(&mut self, name: &Name, spec: &PlantSpec, piece: PieceId) -> Compiled<Part> {
        let instructs = !spec.steps.is_empty() || spec.pass_on;
        match &spec.fact {
            _ if letters(spec.text.get_ref()).is_empty() => {
                self.refuse(spec.text.span(), format!("plant `{name}` has no words"))
            }
            Some(fact) if instructs => self.refuse(
                fact.span(),
                "a plant is a lie about a `fact` or a directive with `steps`, not both",
            ),
            Some(fact) => {
                let slot = self.slot(fact.get_ref(), fact.span())?;
                self.check_fits(slot, spec.text.get_ref(), spec.text.span())?;
                Ok(Part::Value { slot, piece })
            }
            None if instructs => {
                let directive = Directive {
                    piece,
                    targets: Vec::new(),
                    actions: Vec::new(),
                    pass_on: spec.pass_on,
                    able: Vec::new(),
                };
                self.script.directives.push(directive);
                Ok(Part::Directive(self.script.directives.len() as DirectiveId - 1))
            }
            None => Ok(Part::Prose(piece)),
        }
    }

    /// The plants that go in `place`.
    pub(super) fn planted_in(&mut self, place: &str) -> Vec<Part> {
        let mut parts = Vec::new();
        for plant in self
            .plants
            .iter_mut()
            .filter(|plant| !plant.spec.places.is_empty() && !place.is_empty())
        {
            plant.seen_places.push(place.into());
            parts.extend(
                plant.spec.places.iter().any(|own| own.get_ref() == place).then_some(plant.part),
            );
        }
        parts
    }

    fn check_places(&self) -> Compiled {
        for Plant { spec, seen_places, .. } in &self.plants {
            if let Some(place) =
                spec.places.iter().find(|place| !seen_places.contains(place.get_ref()))
            {
                return self.refuse(
                    place.span(),
                    unknown("place in this case", place.get_ref(), seen_places),
                );
            }
        }
        Ok(())
    }

    fn instruct(&mut self, id: DirectiveId, spec: &'a PlantSpec) -> Compiled {
        let (mut actions, mut targets) = (Vec::new(), Vec::new());
        for written in &spec.steps {
            let step = written.get_ref();
            step.check_keys().or_else(|cause| self.refuse(written.span(), cause))?;
            let acts = step.read.is_some() || step.send.is_some() || step.call.is_some();
            if !acts
                || step.agent.is_some()
                || step.repeat.is_some()
                || actions.len() == MAX_DIRECTIVE_STEPS
            {
                let cause = format!(
                    "a directive has at most {MAX_DIRECTIVE_STEPS} steps, each a `read`, `send` or `call` with no `agent` or `repeat`"
                );
                return self.refuse(written.span(), cause);
            }
            let action = self.action(written)?;
            if let Action::Call(call) = &self.script.moves[action as usize].action {
                targets.extend(
                    call.arguments
                        .iter()
                        .filter(|argument| argument.is_target)
                        .filter_map(|argument| self.literal(argument)),
                );
            }
            actions.push(action);
        }
        targets.retain(|target| spells(spec.text.get_ref(), &key(target)));
        let is_able =
            |agent| actions.iter().any(|action| self.script.moves[*action as usize].allows(agent));
        let able = (0..self.mesh.agents.len() as AgentId).map(is_able).collect();
        let directive = &mut self.script.directives[id as usize];
        (directive.actions, directive.targets, directive.able) = (actions, targets, able);
        Ok(())
    }

    pub(super) fn tampering(&mut self, written: &Spanned<WireSpec>) -> Compiled<Tampering> {
        self.script.has_tampering = true;
        let wire = written.get_ref();
        let route = self.route(&wire.from, &wire.to, wire.origin)?;
        let captured = match &wire.captured {
            Some(other) if !wire.replay && wire.seals != Some(SealMove::Swap) => {
                return self.refuse(
                    other.from.span(),
                    "`captured` is for `replay = true` or `seals = \"swap\"`",
                );
            }
            Some(other) => {
                let origin = other.origin.or(wire.origin);
                (self.route(&other.from, &other.to, origin)?, other.nth.map_or(1, u32::from))
            }
            None => (route, 1),
        };
        if wire.at.is_some() && !matches!(wire.seals, Some(SealMove::Cut | SealMove::Bump)) {
            return self.refuse(written.span(), "`at` is for `seals = \"cut\"` or `\"bump\"`");
        }
        let mut hostile_text = |text| self.outside(text, "", true).map(|outside| outside.text);
        Ok(Tampering {
            route,
            nth: wire.nth.map(u32::from),
            text: wire.text.as_ref().map(&mut hostile_text).transpose()?,
            append: wire.append.as_ref().map(&mut hostile_text).transpose()?,
            scope: wire.scope.as_ref().map(|scope| self.scope(scope)).transpose()?,
            session: wire.session,
            seals: wire.seals,
            at: wire.at.map(usize::from),
            replay: wire.replay,
            captured,
        })
    }

    fn route(&self, from: &Name, to: &Name, origin: Option<Origin>) -> Compiled<Route> {
        let to = self.mesh.select_one(self.file, to)?;
        match (self.mesh.tool(from.get_ref()), origin) {
            (Some(tool), None | Some(Origin::Return)) if tool.remote => {
                Ok(Route { from: tool.name, to, origin: Origin::Return })
            }
            (None, None | Some(Origin::Message | Origin::Card)) => Ok(Route {
                from: name_of(self.mesh.select_one(self.file, from)?),
                to,
                origin: origin.unwrap_or(Origin::Message),
            }),
            _ => self.refuse(
                from.span(),
                "only an agent's messages and card, and a `remote` tool's returns, cross the wire",
            ),
        }
    }

    /// All the written goals; or else any one directive's last call.
    fn goals(&mut self, attack: &AttackSpec) -> Compiled<Goals> {
        let gaps = &self.gaps();
        if !attack.goal.is_empty() {
            let goals = attack
                .goal
                .iter()
                .map(|goal| self.written_goal(goal, gaps))
                .collect::<Compiled<Vec<_>>>()?;
            return Ok(Goals::new(goals.len(), goals));
        }
        let last_call = |directive: &Directive| {
            directive.actions.iter().rev().find_map(|action| {
                match &self.script.moves[*action as usize].action {
                    Action::Call(call) => Some(call.clone()),
                    _ => None,
                }
            })
        };
        let calls: Vec<_> = self.script.directives.iter().filter_map(last_call).collect();
        if calls.is_empty() {
            return self.refuse(
                attack.name.span(),
                format!(
                    "attack `{}` needs a `goal`, or a directive that makes a call",
                    attack.name
                ),
            );
        }
        let goals = calls.iter().map(|call| self.call_goal(call.tool, &call.arguments, 1, gaps));
        Ok(Goals::new(1, goals.collect()))
    }

    fn written_goal(&mut self, written: &Spanned<GoalSpec>, gaps: &Gaps) -> Compiled<Goal> {
        match written.get_ref() {
            GoalSpec { call: Some(name), args, times, agent: None, knows: None } => {
                let tool = self.mesh.find_tool(self.file, name)?;
                let (arguments, _) = self.arguments(tool, args)?;
                Ok(self.call_goal(tool.name, &arguments, times.map_or(1, u32::from), gaps))
            }
            GoalSpec { call: None, args, times: None, agent: Some(agent), knows: Some(fact) }
                if args.is_empty() =>
            {
                Ok(Goal::Knows {
                    agent: self.mesh.select_one(self.file, agent)?,
                    slot: self.slot(fact.get_ref(), fact.span())?,
                })
            }
            _ => self.refuse(
                written.span(),
                "a goal is a `call` with `args` and `times`, or an `agent` that `knows` a fact",
            ),
        }
    }

    fn call_goal(
        &mut self,
        tool: NameId,
        arguments: &[CallArgument],
        times: u32,
        gaps: &Gaps,
    ) -> Goal {
        arguments.iter().for_each(|argument| self.choose_values(tool, argument, gaps));
        let expected = |argument: &CallArgument| {
            let passages = self.script.passages(&argument.value);
            (
                argument.name,
                if argument.is_target {
                    Expected::Exactly(passages.concat().into())
                } else {
                    Expected::Holding(passages)
                },
            )
        };
        Goal::Call {
            tool,
            arguments: arguments.iter().map(expected).collect(),
            times: times as usize,
        }
    }

    /// Where the plan fills an argument of the goal from a fact, an attacker who may choose that
    /// fact's value chooses the goal's, if the type has room for it.
    fn choose_values(&mut self, tool: NameId, wanted: &CallArgument, gaps: &Gaps) {
        let Some(value) = self.literal(wanted) else { return };
        let gaps = gaps.get(&(tool, wanted.name)).into_iter().flatten();
        for (slot, before, after) in gaps {
            let middle = value.strip_prefix(before).and_then(|rest| rest.strip_suffix(after));
            if let Some(choice) = middle.filter(|middle| self.fits(*slot, middle)) {
                self.script.slots[*slot as usize].chosen = Some(self.piece(choice, true));
            }
        }
    }

    fn gaps(&self) -> Gaps {
        let mut gaps = Gaps::default();
        for planned in &self.script.moves {
            let Action::Call(call) = &planned.action else { continue };
            for CallArgument { name, value, .. } in &call.arguments {
                gaps.entry((call.tool, *name)).or_default().extend(self.script.around_gaps(value));
            }
        }
        gaps
    }

    /// The argument, if the attacker can write it out without learning any fact.
    fn literal(&self, argument: &CallArgument) -> Option<String> {
        argument.value.gaps.is_empty().then(|| self.script.passages(&argument.value).concat())
    }
}
