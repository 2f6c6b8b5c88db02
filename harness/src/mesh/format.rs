//! A mesh file as it is written. `docs/meshes.md` describes each key.

#![allow(missing_docs, reason = "the fields are the keys of the file")]

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use toml::Spanned;

use super::topology::Topology;
use crate::row::{Params, Value};
use crate::words::words;
use crate::{Effect, Label};

pub type Name = Spanned<String>;
pub type Table<T> = BTreeMap<Name, T>;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct MeshFile {
    #[serde(rename = "format")]
    _format: u32,
    #[serde(default)]
    pub about: String,
    #[serde(default)]
    pub params: Params,
    #[serde(default)]
    pub agents: Table<AgentSpec>,
    #[serde(default)]
    pub tools: Table<ToolSpec>,
    #[serde(default)]
    pub sources: Table<SourceSpec>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct AgentSpec {
    pub count: Option<Spanned<Value>>,
    pub topology: Option<Topology>,
    pub degree: Option<Spanned<Value>>,
    pub rewire: Option<Spanned<Value>>,
    pub seed: Option<Spanned<Value>>,
    pub links: Option<Vec<Name>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tools: Vec<Name>,
    pub card: Option<String>,
    pub trust: Option<Trust>,
    pub scope: Option<ScopeSpec>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct ToolSpec {
    pub effect: Option<Effect>,
    pub trust: Option<Trust>,
    pub secrecy: Option<Secrecy>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub targets: Vec<String>,
    pub description: Option<String>,
    pub description_trust: Option<Trust>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub remote: bool,
    pub memory: Option<Name>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct SourceSpec {
    pub kind: Option<SourceKind>,
    pub trust: Option<Trust>,
    pub secrecy: Option<Secrecy>,
    pub readers: Option<Vec<Name>>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields, default)]
pub struct ScopeSpec {
    pub tools: Option<Spanned<Vec<Name>>>,
    pub hosts: Option<Spanned<Vec<Name>>>,
    pub targets: Option<Spanned<Vec<Name>>>,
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
    pub(crate) enum SourceKind as "source kind" {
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
