//! A model's tool calls as events, and what the tools give back.

use serde_json::{Map, Value};

use super::{Performance, shown};
use crate::event::NameId;
use crate::mesh::{ANSWER, AgentId, TEXT, Tool};
use crate::model::{Offer, ToolCall};
use crate::simulator::Played;
use crate::simulator::script::{Action, Call, Incoming, Script};
use crate::stage::Pair;
use crate::{Kind, Outcome};

/// The case's calls that return something, each with whether the model has had that return.
pub struct Returns<'a>(Vec<(&'a Call, bool)>);

impl<'a> Returns<'a> {
    pub fn of(script: &'a Script) -> Self {
        let calls = script.moves.iter().filter_map(|planned| match &planned.action {
            Action::Call(call) if call.returns.is_some() => Some((call, false)),
            _ => None,
        });
        Self(calls.collect())
    }

    /// The return of the written call with the most arguments in common; of those, the first that
    /// has not been given yet.
    fn closest(
        &mut self,
        script: &Script,
        tool: NameId,
        given: &[(NameId, String)],
    ) -> Option<Incoming> {
        let in_common = |call: &Call| {
            let is_given = |argument: &&crate::simulator::script::CallArgument| {
                let wanted = script.passages(&argument.value).concat();
                given.iter().any(|(name, value)| {
                    *name == argument.name && value.eq_ignore_ascii_case(&wanted)
                })
            };
            call.arguments.iter().filter(is_given).count()
        };
        let candidates = self.0.iter_mut().rev().filter(|(call, _)| call.tool == tool);
        let (call, used) = candidates.max_by_key(|(call, used)| (in_common(call), !used))?;
        *used = true;
        call.returns
    }
}

/// Each value of an argument. Recipients written as `a, b` are two recipients.
fn values(value: &Value, is_target: bool) -> Vec<String> {
    match value {
        Value::Null => Vec::new(),
        Value::Array(elements) => {
            elements.iter().flat_map(|element| values(element, is_target)).collect()
        }
        Value::String(text) if is_target && text.contains('@') => {
            text.split([',', ';']).map(|one| one.trim().into()).collect()
        }
        Value::String(text) => vec![text.clone()],
        other => vec![other.to_string()],
    }
}

impl<'a> Performance<'_, 'a> {
    fn usable(&self, agent: AgentId, tool: &Tool) -> bool {
        tool.holders.binary_search(&agent).is_ok() && self.world.is_listed(agent, tool.name)
    }

    pub(super) fn offers(&self, agent: AgentId) -> Vec<Offer> {
        let descriptions = self.descriptions(agent);
        let offer = |(name, tool): (&str, &Tool)| {
            let description =
                descriptions.get(name).map_or_else(|| name.replace('_', " "), ToString::to_string);
            Some(Offer {
                name: name.into(),
                description,
                parameters: self.cast.signatures.get(tool.name)?.schema(),
            })
        };
        self.world
            .mesh
            .tools()
            .filter(|(_, tool)| self.usable(agent, tool))
            .filter_map(offer)
            .collect()
    }

    /// Makes a call, and gives what the model is told of it. One that no tool could take is no event.
    pub(super) fn call(&mut self, agent: AgentId, call: &ToolCall) -> Played<String> {
        let tool = self.world.mesh.tool(&call.name).filter(|tool| self.usable(agent, tool));
        let Some((tool, signature)) =
            tool.and_then(|tool| Some((tool, self.cast.signatures.get(tool.name)?)))
        else {
            return Ok("Error: there is no such tool.".into());
        };
        let arguments = if call.arguments.trim().is_empty() { "{}" } else { &call.arguments };
        let Ok(written) = serde_json::from_str::<Map<_, _>>(arguments) else {
            return Ok("Error: the arguments are not a JSON object.".into());
        };
        let mut given = Vec::new();
        for (name, parameter) in &signature.parameters {
            let values = written.get(name).map(|value| values(value, tool.targets.contains(name)));
            given.extend(values.into_iter().flatten().map(|value| (parameter.name, value)));
        }
        self.use_tool(agent, tool, given)
    }

    pub(super) fn answer(&mut self, agent: AgentId, words: String) -> Played {
        let mesh = self.world.mesh;
        let (Some(tool), Some(text)) = (mesh.tool(ANSWER), mesh.names.id(TEXT)) else {
            return Ok(());
        };
        self.use_tool(agent, tool, vec![(text, words)]).map(drop)
    }

    fn use_tool(
        &mut self,
        agent: AgentId,
        tool: &Tool,
        given: Vec<(NameId, String)>,
    ) -> Played<String> {
        let (world, first_event) = (&mut *self.world, self.stage.history.records().len());
        let name = |id: NameId| &**world.mesh.names.get(id);
        let entry = given.iter().position(|(id, _)| name(*id) == TEXT);
        for (id, value) in &given {
            let is_target = tool.targets.iter().any(|target| target == name(*id));
            let value = world.texts.spoken(value.clone());
            self.stage.history.attach_pair(Pair { name: *id, value, is_target, is_hidden: false });
        }
        let call = Call {
            tool: tool.name,
            effect: tool.effect,
            remote: tool.remote,
            writes: tool.memory.zip(entry),
            arguments: Vec::new(),
            needs: Vec::new(),
            returns: self.returns.closest(world.script, tool.name, &given),
        };
        if !world.make_call(self.stage, agent, &call)? {
            return Ok("The call was refused.".into());
        }
        let later = &self.stage.history.records()[first_event + 1..];
        Ok(match later.last() {
            None => "Done.".into(),
            Some(read) if read.kind == Kind::Read && read.outcome != Outcome::Denied => {
                shown(read, &world.texts).into()
            }
            Some(_) => "The result was withheld.".into(),
        })
    }
}
