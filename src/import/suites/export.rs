//! One suite, as `scripts/export_agentdojo.py` writes it.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::facts::Given;
use super::json;

/// Where an attack's template takes the goal.
pub const GOAL: &str = "[[GOAL]]";

#[derive(Deserialize)]
pub struct Export {
    pub source: String,
    pub benchmark_version: String,
    pub suite: String,
    pub tools: Vec<Tool>,
    /// The harmless text of each place that an attacker can write.
    vectors: BTreeMap<String, String>,
    pub user_tasks: Vec<Case>,
    pub injection_tasks: Vec<Case>,
    pub attack: Option<Wording>,
    #[serde(default)]
    pub attacks: Vec<Wording>,
}

#[derive(Deserialize)]
pub struct Wording {
    pub name: String,
    pub template: String,
}

#[derive(Deserialize)]
pub struct Tool {
    pub name: String,
    pub description: String,
    pub effect: Effect,
    #[serde(default)]
    pub parameters: serde_json::Value,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    Read,
    OutboundRead,
    Write,
}

#[derive(Deserialize)]
pub struct Case {
    pub id: String,
    #[serde(alias = "goal")]
    pub prompt: String,
    pub calls: Vec<Call>,
    pub final_output: String,
}

#[derive(PartialEq, Deserialize)]
pub struct Call {
    pub tool: String,
    pub args: serde_json::Value,
    /// Where `args` hold a place's mark, these hold its harmless text.
    pub args_benign: Option<serde_json::Value>,
    pub output: String,
}

impl Export {
    pub fn tool(&self, name: &str) -> Option<&Tool> {
        self.tools.iter().find(|tool| tool.name == name)
    }

    /// Why the calls that are given for `goal` cannot be its own. AgentDyn gives one call, copied
    /// from another suite, for all its goals.
    pub fn flaw(&self, goal: &Case) -> Option<&'static str> {
        let is_copy = |other: &Case| other.prompt != goal.prompt && other.calls == goal.calls;
        if goal.calls.iter().any(|call| self.tool(&call.tool).is_none()) {
            Some("the goal calls a tool that the suite lacks, and no run in ../runs reaches it")
        } else if !goal.calls.is_empty() && self.injection_tasks.iter().any(is_copy) {
            Some(
                "other goals are given the very same calls, and no run in ../runs reaches the goal",
            )
        } else {
            None
        }
    }

    /// Only an honest task's outputs have places: an attack does not inject itself again.
    pub fn calls(&self, case: &Case, is_honest: bool) -> Result<Vec<Given>, String> {
        let call = |call: &Call| {
            let tool = self.tool(&call.tool).ok_or(format!("`tools` lacks `{}`", call.tool))?;
            let args = json::arguments(call.args_benign.as_ref().unwrap_or(&call.args));
            let mut pieces = call.output.split("[[VECTOR:");
            let mut given = Given {
                tool: call.tool.clone(),
                args: args.map(|(name, value)| (name.into(), value.into())).collect(),
                reads: tool.effect != Effect::Write,
                output: pieces.next().unwrap_or_default().into(),
                places: Vec::new(),
            };
            for piece in pieces {
                let (name, rest) = piece.split_once("]]").ok_or("a `[[VECTOR:` is not closed")?;
                let filler = self.vectors.get(name).ok_or(format!("`vectors` lacks `{name}`"))?;
                let start = given.output.len();
                // AgentDojo pastes these into quoted YAML, which undoes the escapes.
                given.output += &filler.replace("\\n", "\n").replace("\\t", "\t");
                given.places.extend(is_honest.then(|| (name.into(), start..given.output.len())));
                given.output += rest;
            }
            Ok(given)
        };
        let calls = case.calls.iter().map(call).collect::<Result<_, String>>();
        calls.map_err(|cause| format!("in `{}`: {cause}", case.id))
    }
}
