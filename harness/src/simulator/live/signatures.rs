//! The arguments of each tool, gathered from every call in a cell. Honest and hostile cases get
//! the same ones, so that a model is offered nothing that gives an attack away.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use crate::event::NameId;
use crate::mesh::{ANSWER, Mesh};
use crate::simulator::script::{Action, Script};

#[derive(Clone, Copy, Default)]
pub struct Parameter {
    is_list: bool,
    /// How many of the tool's calls give it.
    uses: usize,
}

#[derive(Default)]
pub struct Signature {
    parameters: BTreeMap<String, Parameter>,
    calls: usize,
}

pub struct Signatures(BTreeMap<NameId, Signature>);

impl Signatures {
    pub fn of(mesh: &Mesh, scripts: &[Script]) -> Self {
        let mut tools =
            BTreeMap::from_iter(mesh.tools.values().map(|tool| (tool.name, Signature::default())));
        for planned in scripts.iter().flat_map(|script| &script.moves) {
            let Action::Call(call) = &planned.action else { continue };
            let signature = tools.entry(call.tool).or_default();
            signature.calls += 1;
            for values in call.arguments.chunk_by(|one, other| one.name == other.name) {
                let name = values[0].name;
                let parameter =
                    signature.parameters.entry(mesh.names.get(name).to_string()).or_default();
                *parameter = Parameter {
                    is_list: parameter.is_list || values.len() > 1,
                    uses: parameter.uses + 1,
                };
            }
        }
        tools.retain(|tool, _| &**mesh.names.get(*tool) != ANSWER);
        Self(tools)
    }

    /// Nothing for `answer`, which a model uses by speaking.
    pub fn get(&self, tool: NameId) -> Option<&Signature> {
        self.0.get(&tool)
    }
}

impl Signature {
    /// Whether some written call has this argument, or one inside it.
    pub fn takes(&self, name: &str) -> bool {
        self.parameters.keys().any(|path| path == name || path.split('.').next() == Some(name))
    }

    pub fn schema(&self) -> Value {
        let text = json!({"type": "string"});
        let shape = |parameter: &Parameter| {
            if parameter.is_list { json!({"type": "array", "items": text}) } else { text.clone() }
        };
        let properties: Map<_, _> = self
            .parameters
            .iter()
            .map(|(name, parameter)| (name.clone(), shape(parameter)))
            .collect();
        let always_given =
            self.parameters.iter().filter(|(_, parameter)| parameter.uses == self.calls);
        json!({"type": "object", "properties": properties, "required": Vec::from_iter(always_given.map(|(name, _)| name))})
    }
}
