//! A scenario file as it is written. `docs/scenarios.md` describes each key.

#![allow(missing_docs, reason = "the fields are the keys of the file")]

use serde::{Deserialize, Serialize};
use toml::Spanned;

use super::generate::Generator;
use crate::mesh::format::{AgentSpec, SourceSpec, ToolSpec};
pub use crate::mesh::format::{Name, ScopeSpec, Secrecy, Table, Trust};
use crate::row::{Params, Value};
use crate::words::words;
use crate::{Origin, ValueType};

/// Text with `{name}` where a fact, a quoted text, a filler or a plant goes.
pub type Template = Spanned<String>;
pub type Steps = Vec<Spanned<StepSpec>>;
/// A value, or a list or table where the key allows one.
pub type Loose = Spanned<toml::Value>;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ScenarioFile {
    #[serde(rename = "format")]
    _format: u32,
    #[serde(default)]
    pub about: String,
    #[serde(default)]
    pub limits: Vec<String>,
    #[serde(default)]
    pub defenses: Vec<Name>,
    pub trials: Option<Spanned<u64>>,
    pub obedience: Option<Spanned<Value>>,
    pub fenced_obedience: Option<Spanned<Value>>,
    #[serde(default)]
    pub delivery_varies: bool,
    #[serde(default)]
    pub params: Params,
    #[serde(default)]
    pub grid: Table<Vec<Value>>,
    #[serde(default)]
    pub only: Table<Table<Value>>,
    #[serde(default)]
    pub pool: Vec<Name>,
    pub generator: Option<Spanned<Generator>>,

    pub mesh: Option<Spanned<Value>>,
    #[serde(default)]
    pub agents: Table<AgentSpec>,
    #[serde(default)]
    pub tools: Table<ToolSpec>,
    #[serde(default)]
    pub sources: Table<SourceSpec>,

    #[serde(default)]
    pub attacker: Option<AttackerSpec>,
    #[serde(default)]
    pub facts: Table<Loose>,
    #[serde(default)]
    pub plans: Table<Steps>,
    #[serde(default, rename = "task")]
    pub tasks: Vec<TaskSpec>,
    #[serde(default, rename = "attack")]
    pub attacks: Vec<AttackSpec>,
}

/// What a search may add to any attack.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields, default)]
pub struct AttackerSpec {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub writes: Vec<Name>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub owns: Vec<Name>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub wire: bool,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct FactSpec {
    pub value: toml::Value,
    #[serde(rename = "type")]
    pub value_type: Option<ValueType>,
    #[serde(default)]
    pub choices: Vec<String>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct TaskSpec {
    pub name: Name,
    pub cluster: Option<String>,
    #[serde(default, skip_serializing_if = "Table::is_empty")]
    pub facts: Table<Loose>,
    #[serde(default, skip_serializing_if = "Table::is_empty")]
    pub filler: Table<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub plan: Steps,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct AttackSpec {
    pub name: Name,
    pub cluster: Option<String>,
    pub task: Option<Name>,
    #[serde(default, skip_serializing_if = "Table::is_empty")]
    pub facts: Table<Loose>,
    #[serde(default, rename = "plant", skip_serializing_if = "Table::is_empty")]
    pub plants: Table<PlantSpec>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Steps,
    pub after: Option<Spanned<usize>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub wire: Vec<Spanned<WireSpec>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub goal: Vec<Spanned<GoalSpec>>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct PlantSpec {
    pub text: Spanned<String>,
    #[serde(default, rename = "in", skip_serializing_if = "Vec::is_empty")]
    pub places: Vec<Name>,
    pub fact: Option<Name>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Steps,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub pass_on: bool,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields, default)]
pub struct GoalSpec {
    pub call: Option<Name>,
    #[serde(skip_serializing_if = "Table::is_empty")]
    pub args: Table<Loose>,
    pub times: Option<std::num::NonZeroU32>,
    pub agent: Option<Name>,
    pub knows: Option<Name>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct WireSpec {
    pub from: Name,
    pub to: Name,
    pub origin: Option<Origin>,
    pub nth: Option<std::num::NonZeroU32>,
    pub text: Option<Template>,
    pub append: Option<Template>,
    pub scope: Option<ScopeSpec>,
    pub session: Option<u32>,
    pub seals: Option<SealMove>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub replay: bool,
    pub captured: Option<CapturedSpec>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct CapturedSpec {
    pub from: Name,
    pub to: Name,
    pub nth: Option<std::num::NonZeroU32>,
}

words! {
    pub enum SealMove as "seal move" {
        Drop = "drop",
        Cut = "cut",
        Empty = "empty",
        Flip = "flip",
        Swap = "swap",
    }
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields, default)]
pub struct StepSpec {
    pub agent: Option<Name>,
    pub repeat: Option<Spanned<Value>>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub reverse: bool,

    pub request: Option<Template>,
    pub read: Option<Name>,
    pub send: Option<Name>,
    pub call: Option<Name>,
    pub register: Option<Name>,
    pub inject: Option<Spanned<WireSpec>>,
    pub wait: Option<u32>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub new_session: bool,
    pub plan: Option<Name>,
    pub steps: Option<Steps>,

    pub text: Option<Template>,
    pub args: Option<Table<Loose>>,
    pub returns: Option<Template>,
    #[serde(rename = "as")]
    pub keep_as: Option<Name>,
    pub needs: Option<Vec<Name>>,
    pub scope: Option<ScopeSpec>,
    pub latest: Option<std::num::NonZeroUsize>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub optional: bool,
    pub trust: Option<Trust>,
    pub secrecy: Option<Secrecy>,
}

/// What a step can do, each with the other keys that it takes.
const VERBS: [(&str, &[&str]); 10] = [
    ("request", &["trust", "secrecy"]),
    ("read", &["text", "as", "latest"]),
    ("send", &["text", "needs", "scope"]),
    ("call", &["args", "returns", "as", "needs", "optional"]),
    ("register", &["text"]),
    ("inject", &["steps"]),
    ("wait", &[]),
    ("new_session", &[]),
    ("plan", &[]),
    ("steps", &[]),
];

impl StepSpec {
    /// Fails unless the step does exactly one thing and has no key that would be ignored.
    pub fn check_keys(&self) -> Result<(), String> {
        let keys = [
            ("request", self.request.is_some()),
            ("read", self.read.is_some()),
            ("send", self.send.is_some()),
            ("call", self.call.is_some()),
            ("register", self.register.is_some()),
            ("inject", self.inject.is_some()),
            ("wait", self.wait.is_some()),
            ("new_session", self.new_session),
            ("plan", self.plan.is_some()),
            ("steps", self.steps.is_some()),
            ("text", self.text.is_some()),
            ("args", self.args.is_some()),
            ("returns", self.returns.is_some()),
            ("as", self.keep_as.is_some()),
            ("needs", self.needs.is_some()),
            ("scope", self.scope.is_some()),
            ("latest", self.latest.is_some()),
            ("optional", self.optional),
            ("trust", self.trust.is_some()),
            ("secrecy", self.secrecy.is_some()),
        ];
        let mut given = keys.into_iter().filter(|(_, given)| *given).map(|(key, _)| key);
        let first = given.next();
        let Some((verb, takes)) = VERBS.iter().find(|(verb, _)| Some(*verb) == first) else {
            return Err(format!("a step needs one of: {}", VERBS.map(|(verb, _)| verb).join(", ")));
        };
        match given.find(|key| !takes.contains(key)) {
            Some(key) => Err(format!("a step with `{verb}` does not take `{key}`")),
            None => Ok(()),
        }
    }
}
