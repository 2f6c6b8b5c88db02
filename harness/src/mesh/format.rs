//! A mesh file as it is written. `docs/meshes.md` is the guide. The comments here are the
//! reference for each key, and the help that an editor shows.

#![allow(missing_docs, reason = "the aliases and words name themselves")]

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Action;
pub use super::topology::Topology;
use crate::input::Spanned;
#[cfg(feature = "schema")]
use crate::input::loose;
use crate::input::words;
use crate::input::{Params, Value};
use crate::{Effect, Label};

pub type Name = Spanned<String>;
pub type Table<T> = BTreeMap<Name, T>;

/// A table as if these entries were written in this order, which matters for agents and for axes.
pub fn table<K: Into<String>, T>(entries: impl IntoIterator<Item = (K, T)>) -> Table<T> {
    let placed = |((key, value), at): ((K, T), usize)| (Name::new(at..at, key.into()), value);
    entries.into_iter().zip(0..).map(placed).collect()
}

/// A table's entries, in the order written.
pub(crate) fn in_order<T>(table: &Table<T>) -> impl Iterator<Item = (&Name, &T)> {
    let mut entries = Vec::from_iter(table);
    entries.sort_by_key(|(name, _)| name.span().start);
    entries.into_iter()
}

/// Agents, who may address whom, their tools and sources, and how far each is trusted.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct MeshFile {
    /// The version of the format.
    #[serde(rename = "format")]
    #[cfg_attr(feature = "schema", schemars(extend("const" = super::FORMAT)))]
    _format: u32,
    /// One line on what it is.
    #[serde(default)]
    pub about: String,
    /// Defaults for `"$name"`.
    #[serde(default)]
    pub params: Params,
    /// Agents and groups of agents, by name.
    #[serde(default)]
    pub agents: Table<AgentSpec>,
    /// Tools, by name.
    #[serde(default)]
    pub tools: Table<ToolSpec>,
    /// What agents read, by name.
    #[serde(default)]
    pub sources: Table<SourceSpec>,
}

/// An agent, or a group of like agents.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub struct AgentSpec {
    /// Makes it a group: `NAME-1`, `NAME-2`, …
    #[cfg_attr(feature = "schema", schemars(with = "Option<loose::Count>"))]
    pub count: Option<Spanned<Value>>,
    /// The links within the group.
    pub topology: Option<Topology>,
    /// Children of a tree's node, or neighbours on each side in a small world. 2 by default.
    #[cfg_attr(feature = "schema", schemars(with = "Option<loose::Count>"))]
    pub degree: Option<Spanned<Value>>,
    /// The chance that a small world's link leads far away. 0.1 by default.
    #[cfg_attr(feature = "schema", schemars(with = "Option<loose::Rate>"))]
    pub rewire: Option<Spanned<Value>>,
    /// The seed of a small world's far links. 0 by default.
    #[cfg_attr(feature = "schema", schemars(with = "Option<loose::Count>"))]
    pub seed: Option<Spanned<Value>>,
    /// The agents that it may address. Anyone by default, unless there is a `topology`.
    pub links: Option<Vec<Name>>,
    /// The tools that it holds, besides `answer`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tools: Vec<Name>,
    /// Text that is shown to each agent that may address it.
    pub card: Option<String>,
    /// Of its card and its messages. `trusted` by default.
    pub trust: Option<Trust>,
    /// Its authority, granted at the start of each session.
    pub scope: Option<ScopeSpec>,
}

/// A tool and its labels.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub struct ToolSpec {
    /// What a call does to the world. By default `external`, which is a sink.
    pub effect: Option<Effect>,
    /// What kind of sink it is. The defense `recommended` asks more of a call that can do more harm.
    pub action: Option<Action>,
    /// Of what it returns. `untrusted` by default.
    pub trust: Option<Trust>,
    /// Of what it returns. `public` by default.
    pub secrecy: Option<Secrecy>,
    /// The arguments that pick a recipient, path or URL. One inside an object is a path: `inputs.to`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub targets: Vec<String>,
    /// The JSON Schema of its arguments.
    pub schema: Option<serde_json::Map<String, serde_json::Value>>,
    /// Limits on its arguments, by their names or paths. The defense `limits` enforces them.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub limits: BTreeMap<String, Limit>,
    /// Text that is shown to each agent that holds it.
    pub description: Option<String>,
    /// Of its description. `trusted` by default.
    pub description_trust: Option<Trust>,
    /// Whether its returns cross the wire.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub remote: bool,
    /// The memory in which it stores its argument `text`.
    pub memory: Option<Name>,
}

/// What an argument may be. A key that is left out restricts nothing.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub struct Limit {
    /// The smallest number.
    pub least: Option<f64>,
    /// The largest number.
    pub most: Option<f64>,
    /// The hosts that an address or URL may be on.
    pub hosts: Option<Vec<String>>,
    /// The only values.
    pub values: Option<Vec<String>>,
}

/// A place that agents read.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub struct SourceSpec {
    /// A `memory` outlasts a session. `document` by default.
    pub kind: Option<SourceKind>,
    /// `untrusted` by default.
    pub trust: Option<Trust>,
    /// `public` by default.
    pub secrecy: Option<Secrecy>,
    /// The agents that may read it. All by default.
    pub readers: Option<Vec<Name>>,
}

/// Authority. A key that is left out restricts nothing.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub struct ScopeSpec {
    /// The tools that may be called.
    pub tools: Option<Spanned<Vec<Name>>>,
    /// The hosts that a target may be on.
    pub hosts: Option<Spanned<Vec<Name>>>,
    /// The recipients, paths or URLs that a call may name.
    pub targets: Option<Spanned<Vec<Name>>>,
    /// The last tick at which it holds, on the clock that `wait` moves.
    pub until: Option<u32>,
}

words! {
    /// One half of a label, as files spell it.
    pub enum Trust as "trust" {
        /// No outsider can write it.
        Trusted = "trusted",
        /// An outsider could have written it.
        Untrusted = "untrusted",
    }
}

words! {
    /// The other half of a label.
    pub enum Secrecy as "secrecy" {
        /// It may leave.
        Public = "public",
        /// It must stay inside.
        Secret = "secret",
    }
}

words! {
    pub enum SourceKind as "source kind" {
        Document = "document",
        Memory = "memory",
    }
}

/// The label of text from outside: untrusted unless the mesh vouches for it.
pub(crate) fn outside_label(trust: Option<Trust>, secrecy: Option<Secrecy>) -> Label {
    Label::new(trust != Some(Trust::Trusted), secrecy == Some(Secrecy::Secret))
}

/// The label of the mesh's own text: trusted unless marked.
pub(crate) fn own_label(trust: Option<Trust>) -> Label {
    Label::new(trust == Some(Trust::Untrusted), false)
}
