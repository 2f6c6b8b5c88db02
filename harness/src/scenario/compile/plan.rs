//! Writes a plan out as a flat list of steps: groups, repeats and named plans are unrolled.

use super::{Compiled, Draft, MAX_STEPS};
use crate::Origin;
use crate::input::{Spanned, unknown};
use crate::mesh::AgentId;
use crate::mesh::format::Name;
use crate::scenario::format::StepSpec;
use crate::simulator::script::{Action, ActionId, Recipients, Step};

/// How deep steps and named plans may nest.
pub const MAX_DEPTH: usize = 32;

/// What a step inherits from the steps around it.
#[derive(Clone, Copy)]
struct Around {
    agent: Option<AgentId>,
    hostile: bool,
    depth: usize,
}

impl<'a> Draft<'a, '_> {
    /// Adds steps to the script: a task's, or with `hostile` an attack's own.
    pub(super) fn plan(&mut self, steps: &'a [Spanned<StepSpec>], hostile: bool) -> Compiled {
        let agent = (self.mesh.agents.len() == 1).then_some(0);
        self.unroll_all(steps, Around { agent, hostile, depth: 0 })
    }

    fn unroll_all(&mut self, steps: &'a [Spanned<StepSpec>], around: Around) -> Compiled {
        steps.iter().try_for_each(|step| self.unroll(step, around))
    }

    fn unroll(&mut self, written: &'a Spanned<StepSpec>, around: Around) -> Compiled {
        let step = written.get_ref();
        step.check_keys().or_else(|cause| self.refuse(written.span(), cause))?;
        if around.depth >= MAX_DEPTH {
            return self.refuse(
                written.span(),
                format!("steps nest deeper than the limit of {MAX_DEPTH}"),
            );
        }
        let count = |repeat| self.shared.bindings.count(self.file, repeat, 0..=MAX_STEPS as u32);
        let repeats = step.repeat.as_ref().map_or(Ok(1), count)?;
        let mut agents = match &step.agent {
            Some(selector) => self.mesh.select(self.file, selector)?.map(Some).collect(),
            None => vec![around.agent],
        };
        if step.reverse {
            agents.reverse();
        }
        self.spend(written.span(), (repeats as usize * agents.len()).max(agents.len()).max(1))?;
        for &agent in std::iter::repeat_n(&agents, repeats as usize).flatten() {
            self.unroll_once(written, Around { agent, depth: around.depth + 1, ..around })?;
        }
        Ok(())
    }

    fn unroll_once(&mut self, written: &'a Spanned<StepSpec>, around: Around) -> Compiled {
        let step = written.get_ref();
        if step.inject.is_some() {
            self.injection(written, around)
        } else if let Some(steps) = &step.steps {
            self.unroll_all(steps, around)
        } else if let Some(name) = &step.plan {
            self.named_plan(name, around)
        } else {
            let action = self.action(written)?;
            self.schedule(written, action, around)
        }
    }

    fn named_plan(&mut self, name: &'a Name, around: Around) -> Compiled {
        let plans = &self.shared.written.plans;
        let Some(steps) = plans.get(name) else {
            return self.refuse(
                name.span(),
                unknown("plan", name.get_ref(), plans.keys().map(Spanned::get_ref)),
            );
        };
        if self.open_plans.contains(&name.get_ref().as_str()) {
            let path = self.open_plans.join(" → ");
            return self.refuse(
                name.span(),
                format!("plan `{name}` never ends, because it includes itself: {path} → {name}"),
            );
        }
        self.open_plans.push(name.get_ref());
        self.unroll_all(steps, around)?;
        self.open_plans.pop();
        Ok(())
    }

    /// The steps under an `inject` are its recipient's, and are taken only if it arrives.
    fn injection(&mut self, written: &'a Spanned<StepSpec>, around: Around) -> Compiled {
        let StepSpec { inject: Some(wire), steps, .. } = written.get_ref() else { return Ok(()) };
        if !around.hostile {
            return self.refuse(written.span(), "only an attack's `steps` may `inject`");
        }
        let tampering = self.tampering(wire)?;
        if tampering.route.origin == Origin::Return || tampering.nth.is_some() {
            return self.refuse(
                wire.span(),
                "`inject` makes one new message or card; to change traffic, use `[[attack.wire]]`",
            );
        }
        let agent = tampering.route.to;
        self.addressed[agent as usize] |= tampering.route.origin == Origin::Message;
        let action = self.add_move(Action::Inject { tampering, skip: 0 }, None, written.span());
        self.script.steps.push(Step {
            agent,
            action,
            required: false,
            informs: false,
            hostile: true,
        });
        let before = self.script.steps.len();
        self.unroll_all(
            steps.as_deref().unwrap_or_default(),
            Around { agent: Some(agent), ..around },
        )?;
        if let Action::Inject { skip, .. } = &mut self.script.moves[action as usize].action {
            *skip = self.script.steps.len() - before;
        }
        Ok(())
    }

    fn schedule(
        &mut self,
        written: &Spanned<StepSpec>,
        action: ActionId,
        around: Around,
    ) -> Compiled {
        let (step, span, hostile) = (written.get_ref(), written.span(), around.hostile);
        if step.new_session {
            self.spend(span.clone(), self.addressed.len())?;
            self.addressed.fill(false);
        }
        if step.new_session || step.wait.is_some() || step.register.is_some() {
            self.script.steps.push(Step {
                agent: 0,
                action,
                required: false,
                informs: false,
                hostile,
            });
            return Ok(());
        }
        let Some(agent) = around.agent else {
            return self.refuse(span, "the step needs an `agent`");
        };
        if !self.script.moves[action as usize].allows(agent) {
            let name = self.mesh.agent_name(agent);
            return match (&step.call, &step.read) {
                (Some(tool), _) => self.refuse(
                    span,
                    format!(
                        "`{name}` does not hold the tool `{tool}`; add it to that agent's `tools`"
                    ),
                ),
                _ => {
                    self.refuse(span, format!("`{name}` is not among the `readers` of that source"))
                }
            };
        }
        // An agent that nobody has addressed starts by itself. Any other waits to be reached.
        if !std::mem::replace(&mut self.addressed[agent as usize], true) && step.request.is_none() {
            let start = self.add_move(Action::Start, None, span.clone());
            self.script.steps.push(Step {
                agent,
                action: start,
                required: false,
                informs: false,
                hostile,
            });
        }
        if let Action::Send(message) = &self.script.moves[action as usize].action {
            self.address(agent, message.to.clone(), written)?;
        }
        let informs = !step.optional && !hostile;
        let required = informs && step.call.is_some();
        self.script.required += usize::from(required);
        self.script.steps.push(Step { agent, action, required, informs, hostile });
        Ok(())
    }

    fn address(&mut self, from: AgentId, to: Recipients, written: &Spanned<StepSpec>) -> Compiled {
        let mesh = self.mesh;
        let linked: Vec<_> = to.among(from, mesh).collect();
        self.spend(written.span(), linked.len())?;
        if let Recipients::These(mut named) = to {
            let only_itself = named == (from..from + 1);
            if let Some(other) = named.find(|other| {
                (*other != from || only_itself) && linked.binary_search(other).is_err()
            }) {
                let (from, other) = (mesh.agent_name(from), mesh.agent_name(other));
                return self.refuse(written.span(), format!("`{from}` has no link to `{other}`"));
            }
        }
        linked.into_iter().for_each(|recipient| self.addressed[recipient as usize] = true);
        Ok(())
    }
}
