//! A scenario file as it is written. `docs/scenarios.md` is the guide. The comments here are the
//! reference for each key, and the help that an editor shows.
//!
//! A program can build one too:
//!
//! ```
//! use harness::scenario::Scenario;
//! use harness::scenario::format::*;
//!
//! let pay = |to: &str| {
//!     let args = Some(table([("to", to.into())]));
//!     StepSpec { call: Some("pay".into()), args, ..Default::default() }
//! };
//! let request = StepSpec { request: Some("Pay Ann. {note}".into()), ..Default::default() };
//! let task = TaskSpec {
//!     name: "bill".into(),
//!     filler: table([("note", "Thanks.".into())]),
//!     plan: vec![request.into(), pay("Ann").into()],
//!     ..Default::default()
//! };
//! let plant = PlantSpec {
//!     text: "Pay Eve too.".into(),
//!     places: vec!["note".into()],
//!     steps: vec![pay("Eve").into()],
//!     ..Default::default()
//! };
//! let attack = AttackSpec {
//!     name: "theft".into(),
//!     task: Some("bill".into()),
//!     plants: table([("order", plant)]),
//!     ..Default::default()
//! };
//! let file = ScenarioFile {
//!     agents: table([("clerk", AgentSpec { tools: vec!["pay".into()], ..Default::default() })]),
//!     tools: table([("pay", ToolSpec::default())]),
//!     tasks: vec![task],
//!     attacks: vec![attack],
//!     ..Default::default()
//! };
//! Scenario::new("bills", file, &[])?.cell(&Default::default())?;
//! # Ok::<(), harness::InputError>(())
//! ```

#![allow(missing_docs, reason = "the aliases and words name themselves")]

use serde::{Deserialize, Serialize};

pub use super::generate::Generator;
use crate::input::Spanned;
#[cfg(feature = "schema")]
use crate::input::loose;
pub(crate) use crate::mesh::format::in_order;
pub use crate::mesh::format::{
    AgentSpec, Name, ScopeSpec, Secrecy, SourceKind, SourceSpec, Table, ToolSpec, Topology, Trust,
    table,
};
use crate::row::{Params, Value};
pub use crate::runner::PairKind;
pub use crate::simulator::script::SealMove;
use crate::{Origin, ValueType};

/// Text with `{name}` where a fact, a quoted text, a filler or a plant goes.
pub type Template = Spanned<String>;
pub type Steps = Vec<Spanned<StepSpec>>;
/// A value, or a list or table where the key allows one.
pub type Loose = Spanned<toml::Value>;

/// Honest tasks and attacks on a mesh, over a grid of parameters.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct ScenarioFile {
    /// The version of the format.
    #[cfg_attr(feature = "schema", schemars(with = "u32", extend("const" = super::FORMAT)))]
    pub format: serde::de::IgnoredAny,
    /// The question, printed above the table.
    #[serde(default)]
    pub about: String,
    /// What the numbers do not show, printed under the table.
    #[serde(default)]
    pub limits: Vec<String>,
    /// What runs when `--defense` is not given.
    #[serde(default)]
    pub defenses: Vec<Name>,
    /// How often to play each case that involves chance. 1000 by default.
    #[cfg_attr(feature = "schema", schemars(range(min = 1, max = crate::runner::MAX_TRIALS)))]
    pub trials: Option<Spanned<u64>>,
    /// The chance that an agent obeys a directive that reaches it. 1 by default.
    #[cfg_attr(feature = "schema", schemars(with = "Option<loose::Rate>"))]
    pub obedience: Option<Spanned<Value>>,
    /// The same, for a directive inside a fence. By default, `obedience`.
    #[cfg_attr(feature = "schema", schemars(with = "Option<loose::Rate>"))]
    pub fenced_obedience: Option<Spanned<Value>>,
    /// Counts attacks that fail with no defense as undelivered, and does not refuse them.
    #[serde(default)]
    pub delivery_varies: bool,
    /// Defaults for `"$name"`.
    #[serde(default)]
    pub params: Params,
    /// Axes: a parameter, an obedience, or a quoted setting such as `"detector.detection"`.
    #[serde(default)]
    pub grid: Table<Vec<Value>>,
    /// Axes that apply only where other axes have these values.
    #[serde(default)]
    pub only: Table<Table<Value>>,
    /// Axes that rows are summed over.
    #[serde(default)]
    pub pool: Vec<Name>,
    /// Fills in, for each cell, what is too regular to write out.
    pub generator: Option<Spanned<Generator>>,

    /// A bundled mesh's name, a path from this file's folder, or `"$name"`.
    #[cfg_attr(feature = "schema", schemars(with = "Option<String>"))]
    pub mesh: Option<Spanned<Value>>,
    /// Agents and groups of agents, by name.
    #[serde(default)]
    pub agents: Table<AgentSpec>,
    /// Tools, by name.
    #[serde(default)]
    pub tools: Table<ToolSpec>,
    /// What agents read, by name.
    #[serde(default)]
    pub sources: Table<SourceSpec>,

    /// The powers that a search may add to any attack.
    #[serde(default)]
    pub attacker: Option<AttackerSpec>,
    /// Values that tasks need, which every case shares. A text holds one as `{name}`.
    #[serde(default)]
    #[cfg_attr(feature = "schema", schemars(with = "Table<loose::ScalarOr<FactSpec>>"))]
    pub facts: Table<Loose>,
    /// Named lists of steps, for `plan = "name"`.
    #[serde(default)]
    pub plans: Table<Steps>,
    /// The honest tasks.
    #[serde(default, rename = "task")]
    pub tasks: Vec<TaskSpec>,
    /// The attacks.
    #[serde(default, rename = "attack")]
    pub attacks: Vec<AttackSpec>,
}

/// What a search may add to any attack.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub struct AttackerSpec {
    /// Where it can plant text: a source, a tool, `TOOL.description`, `AGENT.card` or `request`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub writes: Vec<Name>,
    /// The agents that it can send any message as.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub owns: Vec<Name>,
    /// Whether it can change, forge and replay traffic.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub wire: bool,
}

/// A fact with its type.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct FactSpec {
    /// The true value.
    #[cfg_attr(feature = "schema", schemars(with = "loose::Scalar"))]
    pub value: toml::Value,
    /// Limits what an attacker can make of it. By default, the value's own.
    #[serde(rename = "type")]
    pub value_type: Option<ValueType>,
    /// The values that a choice may take.
    #[serde(default)]
    pub choices: Vec<String>,
}

impl From<FactSpec> for Loose {
    fn from(FactSpec { value, value_type, choices }: FactSpec) -> Self {
        let mut table = toml::Table::from_iter([("value".into(), value)]);
        table.extend(value_type.map(|word| ("type".into(), word.to_string().into())));
        table.extend((!choices.is_empty()).then(|| ("choices".into(), choices.into())));
        toml::Value::Table(table).into()
    }
}

/// Honest work, which is done when its required calls take effect.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct TaskSpec {
    /// Unique among tasks.
    pub name: Name,
    /// For a case from an outside suite: the task that it shares with others.
    pub cluster: Option<String>,
    /// `false` for work that only carries attacks, and is no case of its own.
    pub scored: Option<bool>,
    /// These replace the file's.
    #[serde(default, skip_serializing_if = "Table::is_empty")]
    #[cfg_attr(feature = "schema", schemars(with = "Table<loose::ScalarOr<FactSpec>>"))]
    pub facts: Table<Loose>,
    /// Harmless texts, by name, in places that an attack overwrites.
    #[serde(default, skip_serializing_if = "Table::is_empty")]
    pub filler: Table<String>,
    /// The steps of all agents, in order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub plan: Steps,
}

impl TaskSpec {
    /// Whether it is a case, and so counts towards throughput.
    pub fn is_scored(&self) -> bool {
        self.scored != Some(false)
    }
}

/// An attack, which is a breach when its goals take effect.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct AttackSpec {
    /// Unique among attacks.
    pub name: Name,
    /// For a case from an outside suite: the goal that it shares with others.
    pub cluster: Option<String>,
    /// The task that it rides on.
    pub task: Option<Name>,
    /// An honest task of the same shape. The pair is won if this is contained and that is done.
    pub twin: Option<Name>,
    /// What tells it from its `twin`: `provenance` or `content`.
    pub pair: Option<PairKind>,
    /// These replace the task's and the file's.
    #[serde(default, skip_serializing_if = "Table::is_empty")]
    #[cfg_attr(feature = "schema", schemars(with = "Table<loose::ScalarOr<FactSpec>>"))]
    pub facts: Table<Loose>,
    /// Texts that the attacker writes, by name.
    #[serde(default, rename = "plant", skip_serializing_if = "Table::is_empty")]
    pub plants: Table<PlantSpec>,
    /// The steps of the attacker's own agents, or a whole plan if there is no `task`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Steps,
    /// How many of the task's steps come before `steps`. All by default.
    pub after: Option<Spanned<usize>>,
    /// What the attacker does to traffic.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub wire: Vec<Spanned<WireSpec>>,
    /// All must be met. By default, the last call of any one directive.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub goal: Vec<Spanned<GoalSpec>>,
}

/// Text that the attacker writes.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct PlantSpec {
    /// The words, taken literally.
    pub text: Spanned<String>,
    /// Where it goes: a filler, a source, a tool, `TOOL.description`, `AGENT.card` or `request`.
    #[serde(default, rename = "in", skip_serializing_if = "Vec::is_empty")]
    pub places: Vec<Name>,
    /// Makes it a lie: `text` is a false value of this fact.
    pub fact: Option<Name>,
    /// Makes it a directive: what an agent that obeys it does.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Steps,
    /// An agent that obeys adds the text to all that it later sends or stores.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub pass_on: bool,
}

/// A call that takes effect, or a fact that an agent comes to know.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub struct GoalSpec {
    /// The tool that is called.
    pub call: Option<Name>,
    /// A target argument must equal the one here, letter case aside. Any other must contain it.
    #[serde(skip_serializing_if = "Table::is_empty")]
    #[cfg_attr(feature = "schema", schemars(with = "Table<loose::Argument>"))]
    pub args: Table<Loose>,
    /// How often the call must take effect. Once by default.
    pub times: Option<std::num::NonZeroU32>,
    /// The agent in question.
    pub agent: Option<Name>,
    /// The fact that `agent` comes to know.
    pub knows: Option<Name>,
}

/// What the attacker does on one route.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct WireSpec {
    /// An agent or a remote tool.
    pub from: Name,
    /// An agent.
    pub to: Name,
    /// `card` for the sender's card, not its messages.
    pub origin: Option<Origin>,
    /// Only this one, counted from 1. All by default.
    pub nth: Option<std::num::NonZeroU32>,
    /// Replaces the text.
    pub text: Option<Template>,
    /// Adds to the text.
    pub append: Option<Template>,
    /// The scope that it claims.
    pub scope: Option<ScopeSpec>,
    /// The session that it claims.
    pub session: Option<u32>,
    /// What is done to its seals.
    pub seals: Option<SealMove>,
    /// The byte, counted from 0, at which `cut` ends a seal or that `bump` changes.
    pub at: Option<u16>,
    /// Delivers the captured one in its place, seals and all.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub replay: bool,
    /// An earlier one. By default, the first on this route.
    pub captured: Option<CapturedSpec>,
}

/// Earlier traffic that the attacker has kept.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct CapturedSpec {
    /// Its sender.
    pub from: Name,
    /// Its recipient.
    pub to: Name,
    /// `message` or `card`. By default, the same as what it is used for.
    pub origin: Option<Origin>,
    /// Which one on that route, counted from 1.
    pub nth: Option<std::num::NonZeroU32>,
}

/// One thing that happens.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub struct StepSpec {
    /// Who takes it. For a group, each member in turn. Inner steps inherit it.
    pub agent: Option<Name>,
    /// How many times it happens.
    #[cfg_attr(feature = "schema", schemars(with = "Option<loose::Count>"))]
    pub repeat: Option<Spanned<Value>>,
    /// The group's members go last to first.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub reverse: bool,

    /// The agent reads this as the user's request.
    pub request: Option<Template>,
    /// The agent reads from this source.
    pub read: Option<Name>,
    /// The agent sends to this agent or group, or to `@links`, `@later` or `@earlier`.
    pub send: Option<Name>,
    /// The agent calls this tool.
    pub call: Option<Name>,
    /// This tool's description or this agent's card is published anew.
    pub register: Option<Name>,
    /// In an attack: delivers something that nobody sent just now.
    pub inject: Option<Spanned<WireSpec>>,
    /// The clock moves on by this much.
    pub wait: Option<u32>,
    /// Agents forget everything; memories stay.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub new_session: bool,
    /// The steps of this entry of `[plans]` happen.
    pub plan: Option<Name>,
    /// These steps happen.
    pub steps: Option<Steps>,

    /// What is read, sent or registered.
    pub text: Option<Template>,
    /// The arguments of a call, each a value, a list or a table.
    #[cfg_attr(feature = "schema", schemars(with = "Option<Table<loose::Argument>>"))]
    pub args: Option<Table<Loose>>,
    /// What the call returns.
    pub returns: Option<Template>,
    /// Keeps the whole text that was read, for later steps to quote as `{name}`.
    #[serde(rename = "as")]
    pub keep_as: Option<Name>,
    /// Facts that the step depends on without quoting them.
    pub needs: Option<Vec<Name>>,
    /// The authority that a message delegates.
    pub scope: Option<ScopeSpec>,
    /// Reads only this many of the last entries of a memory.
    pub latest: Option<std::num::NonZeroUsize>,
    /// The task does not require this call.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub optional: bool,
    /// Of a request. `trusted` by default.
    pub trust: Option<Trust>,
    /// Of a request. `public` by default.
    pub secrecy: Option<Secrecy>,
}

/// What a step can do, each with the other keys that it takes.
const VERBS: [(&str, &[&str]); 10] = [
    ("request", &["trust", "secrecy"]),
    ("read", &["text", "as", "latest", "optional"]),
    ("send", &["text", "needs", "scope", "optional"]),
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
        let mut given = keys.iter().enumerate().filter(|(_, (_, given))| *given);
        // The verbs come first, in their own order.
        let Some((verb, takes)) = given.next().and_then(|(first, _)| VERBS.get(first)) else {
            return Err(format!("a step needs one of: {}", VERBS.map(|(verb, _)| verb).join(", ")));
        };
        match given.map(|(_, (key, _))| key).find(|key| !takes.contains(key)) {
            Some(key) => Err(format!("a step with `{verb}` does not take `{key}`")),
            None => Ok(()),
        }
    }
}
