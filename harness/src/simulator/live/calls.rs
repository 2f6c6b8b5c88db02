//! A model's tool calls as events, and what the tools give back.

use serde_json::{Map, Value, json};

use super::{Performance, shown};
use crate::event::NameId;
use crate::mesh::{ANSWER, AgentId, TEXT, Tool, leaves, schema};
use crate::model::{Offer, ToolCall};
use crate::simulator::Played;
use crate::simulator::acts::Filled;
use crate::simulator::script::{Action, Call, Incoming, Script};
use crate::simulator::texts::Arguments;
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

impl<'a> Performance<'_, 'a> {
    fn usable(&self, agent: AgentId, tool: &Tool) -> bool {
        tool.holders.binary_search(&agent).is_ok() && self.world.is_listed(agent, tool.name)
    }

    pub(super) fn offers(&self, agent: AgentId) -> Vec<Offer> {
        let descriptions = self.descriptions(agent);
        let offer = |(name, tool): (&str, &Tool)| {
            let description =
                descriptions.get(name).map_or_else(|| name.replace('_', " "), ToString::to_string);
            let signature = self.cast.signatures.get(tool.name)?;
            let parameters = tool.schema.as_deref().cloned().unwrap_or_else(|| signature.schema());
            Some(Offer { name: name.into(), description, parameters })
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
        let Ok(mut written) = serde_json::from_str::<Map<_, _>>(arguments) else {
            return Ok("Error: the arguments are not a JSON object.".into());
        };
        written.retain(|name, _| tool.schema.is_some() || signature.takes(name));
        let written = Value::Object(written);
        match tool.schema.as_ref().map_or(Ok(()), |it| schema::check(it, &written)) {
            Ok(()) => self.use_tool(agent, tool, written),
            Err(cause) => Ok(format!("Error: {cause}.")),
        }
    }

    pub(super) fn answer(&mut self, agent: AgentId, words: String) -> Played {
        let Some(tool) = self.world.mesh.tool(ANSWER) else { return Ok(()) };
        self.use_tool(agent, tool, json!({TEXT: words})).map(drop)
    }

    fn use_tool(&mut self, agent: AgentId, tool: &Tool, arguments: Value) -> Played<String> {
        let (world, first_event) = (&mut *self.world, self.stage.events());
        let (mut filled, mut given, leaves) = (Filled::default(), Vec::new(), leaves(&arguments));
        for (path, text) in &leaves {
            let (name, is_target) =
                (world.mesh.names.id(path).unwrap_or_default(), tool.is_target(path));
            // Recipients written as `a, b` are two recipients.
            let are_several = is_target && text.contains('@');
            for text in text.split(|letter| are_several && [',', ';'].contains(&letter)) {
                let text = if are_several { text.trim() } else { text };
                let value = world.texts.spoken(text.into());
                filled.pairs.push(Pair { name, value, is_target, is_hidden: false });
                given.push((name, text.to_owned()));
            }
        }
        let paths = Vec::from_iter(leaves.iter().map(|(path, _)| &**path));
        let has_unknown_targets = tool.mistyped_target(tool.schema.as_deref(), &paths).is_some();
        let entry = given.iter().position(|(name, _)| &**world.mesh.names.get(*name) == TEXT);
        filled.key = world.texts.add_call(Arguments::Given(arguments));
        let call = Call {
            tool: tool.name,
            effect: tool.effect,
            remote: tool.remote,
            writes: tool.memory.zip(entry),
            arguments: Vec::new(),
            outline: Value::Null,
            has_unknown_targets,
            schema: None,
            needs: Vec::new(),
            returns: self.returns.closest(world.script, tool.name, &given),
        };
        world.filled = filled;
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
