//! A mesh: agents, who may address whom, their tools, the sources they read, and the labels at
//! the boundary.

mod arguments;
mod build;
pub(crate) mod format;
mod label;
mod names;
pub(crate) mod schema;
mod survey;
mod topology;

pub use arguments::{ACTION, LIMITS, fits, is_within, leaves, mistyped_warning};
pub(crate) use arguments::{edit_leaves, joined, with_labels};
pub use format::{Limit, Secrecy, Trust};
pub use label::{Action, Effect, Label, Origin};
pub use names::NameId;
pub(crate) use names::Names;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

pub(crate) use build::Tables;
use format::{MeshFile, Name, ScopeSpec};
pub use survey::{Listing, Place};

use crate::InputError;
use crate::input::params::Bindings;
use crate::input::{TextFile, unknown};

/// The version of the mesh format that this build reads.
pub const FORMAT: i64 = 1;
/// The most agents in a mesh.
pub const MAX_AGENTS: u32 = 100_000;
/// The most links between agents, tools held and readers named, together.
pub const MAX_LINKS: u64 = 5_000_000;
/// The tool that every agent has for answering the user, with one argument, `text`.
pub const ANSWER: &str = "answer";

/// The tool that stands for what agents wrote before their guard began.
pub const EARLIER_AGENTS: &str = "earlier agents";

/// The argument that holds an answer, or the entry that a memory tool stores.
pub(crate) const TEXT: &str = "text";

/// An agent's place in its mesh. The members of a group are consecutive.
pub(crate) type AgentId = u32;

/// Agents are the first names in a mesh's table, so their two ids convert without a lookup.
#[inline]
pub(crate) fn name_of(agent: AgentId) -> NameId {
    NameId(agent + 1)
}

/// Keys and values, as [`Event::scope`](crate::Event::scope) gives them.
pub(crate) type Scope = Vec<(&'static str, String)>;

#[derive(Clone, Debug, Default)]
pub(crate) struct Agent {
    /// Sorted. `None` where the mesh does not limit whom it addresses.
    pub links: Option<Vec<AgentId>>,
    pub card: Option<String>,
    /// The boundary label of its card and its messages.
    pub label: Label,
    pub scope: Option<Scope>,
}

/// A tool, as the mesh labels it.
#[derive(Clone, Debug)]
pub struct Tool {
    /// What a call does to the world.
    pub effect: Effect,
    /// What kind of sink it is, if the mesh says.
    pub action: Option<Action>,
    /// The boundary label of what it returns.
    pub output: Label,
    /// The arguments that pick a recipient, path or URL.
    pub targets: Vec<String>,
    /// The JSON Schema of its arguments.
    pub schema: Option<Arc<serde_json::Value>>,
    /// The limits on its arguments, by path.
    pub(crate) limits: BTreeMap<String, Limit>,
    /// What defenses are shown: the schema, with the action and the limits in it.
    pub(crate) shown_schema: Option<Arc<serde_json::Value>>,
    /// What its holders are told of it.
    pub description: Option<String>,
    pub(crate) name: NameId,
    pub(crate) description_label: Label,
    pub(crate) remote: bool,
    /// The index of the memory that it writes.
    pub(crate) memory: Option<usize>,
    /// Sorted.
    pub(crate) holders: Vec<AgentId>,
}

#[derive(Clone, Debug)]
pub(crate) struct Source {
    pub name: NameId,
    pub label: Label,
    /// Its index among the memories, if it is one.
    pub memory: Option<usize>,
    /// Sorted. `None` where every agent may read it.
    pub readers: Option<Vec<AgentId>>,
}

/// A mesh with its parameters filled in.
#[derive(Clone, Debug, Default)]
pub struct Mesh {
    /// One line on what it is.
    pub about: String,
    pub(crate) names: Names,
    pub(crate) agents: Vec<Agent>,
    /// The links of an agent that has no limit on them.
    everyone: Vec<AgentId>,
    /// Each agent or group as the file declares it.
    groups: BTreeMap<String, Range<AgentId>>,
    pub(crate) tools: BTreeMap<String, Tool>,
    pub(crate) sources: BTreeMap<String, Source>,
    pub(crate) memories: usize,
}

impl Mesh {
    /// Reads a mesh file, with its parameters at their defaults.
    pub fn parse(file: &TextFile) -> Result<Self, InputError> {
        let written: MeshFile = file.parse_versioned(FORMAT)?;
        let mut bindings = Bindings::default();
        bindings.add_defaults(&written.params);
        Ok(Self {
            about: written.about.clone(),
            ..Self::build(&[written.tables(file)], &bindings)?
        })
    }

    /// The tool of this name, if the mesh labels it.
    pub fn tool(&self, name: &str) -> Option<&Tool> {
        self.tools.get(name)
    }

    /// Every tool, in order of name.
    pub fn tools(&self) -> impl Iterator<Item = (&str, &Tool)> {
        self.tools.iter().map(|(name, tool)| (name.as_str(), tool))
    }

    /// The label of what a tool returns. That of one which the mesh lacks is untrusted, and
    /// [`EARLIER_AGENTS`] may also have read any of the mesh's secrets.
    pub fn output_of(&self, tool: &str) -> Label {
        let has_secrets = || {
            let tools = self.tools.values().map(|tool| tool.output);
            let sources = self.sources.values().map(|source| source.label);
            tools.chain(sources).chain(self.agents.iter().map(|it| it.label)).any(Label::is_secret)
        };
        match self.tool(tool) {
            Some(tool) => tool.output,
            None => Label::new(true, tool == EARLIER_AGENTS && has_secrets()),
        }
    }

    /// Whether this agent has authority of its own.
    pub fn has_grant(&self, agent: &str) -> bool {
        self.group_named(agent)
            .into_iter()
            .flatten()
            .any(|id| self.agents[id as usize].scope.is_some())
    }

    /// Whether some agent's grant lists this host.
    pub fn grants_host(&self, host: &str) -> bool {
        let mut grants = self.agents.iter().flat_map(|agent| agent.scope.iter().flatten());
        grants.any(|(key, value)| *key == "hosts" && value.eq_ignore_ascii_case(host))
    }

    /// Each agent's name, with the names of those that it is linked to. An agent that the mesh
    /// does not limit lists none.
    pub fn links(&self) -> impl Iterator<Item = (&str, Vec<&str>)> {
        (0..).zip(&self.agents).map(|(id, agent)| {
            (
                self.agent_name(id),
                agent.links.iter().flatten().map(|&link| self.agent_name(link)).collect(),
            )
        })
    }

    pub(crate) fn agent_name(&self, agent: AgentId) -> &str {
        self.names.get(name_of(agent))
    }

    pub(crate) fn agent_named(&self, name: NameId) -> Option<AgentId> {
        name.0.checked_sub(1).filter(|&agent| (agent as usize) < self.agents.len())
    }

    /// The agents that `from` may address, in order: all of them, or those in `range`.
    #[inline(always)]
    pub(crate) fn links_within(
        &self,
        from: AgentId,
        range: Option<Range<AgentId>>,
    ) -> impl Iterator<Item = AgentId> {
        let mut links = self.agents[from as usize].links.as_deref().unwrap_or(&self.everyone);
        if let Some(range) = range {
            let place = |agent| links.partition_point(|&link| link < agent);
            links = &links[place(range.start)..place(range.end)];
        }
        links.iter().copied().filter(move |&to| to != from)
    }

    /// The group or the one agent of this name.
    fn group_named(&self, name: &str) -> Option<Range<AgentId>> {
        let member = || {
            self.names.id(name).and_then(|id| self.agent_named(id)).map(|agent| agent..agent + 1)
        };
        self.groups.get(name).cloned().or_else(member)
    }

    /// The agents that `selector` names: one, a group, or `group.first`, `.last` or `.rest`.
    pub(crate) fn select(
        &self,
        file: &TextFile,
        selector: &Name,
    ) -> Result<Range<AgentId>, InputError> {
        let text = selector.get_ref();
        let (name, part) = text.rsplit_once('.').unwrap_or((text, ""));
        let failed = |cause| file.error(selector.span(), cause);
        let all = self
            .group_named(name)
            .ok_or_else(|| failed(unknown("agent", name, self.groups.keys())))?;
        match part {
            "" => Ok(all),
            "first" => Ok(all.start..all.start + 1),
            "last" => Ok(all.end - 1..all.end),
            "rest" => Ok(all.start + 1..all.end),
            _ => Err(failed(unknown("part of a group", part, ["first", "last", "rest"]))),
        }
    }

    pub(crate) fn select_one(
        &self,
        file: &TextFile,
        selector: &Name,
    ) -> Result<AgentId, InputError> {
        let agents = self.select(file, selector)?;
        let cause = || format!("`{selector}` names {} agents where one is needed", agents.len());
        if agents.len() == 1 { Ok(agents.start) } else { Err(file.error(selector.span(), cause())) }
    }

    pub(crate) fn find_tool(&self, file: &TextFile, name: &Name) -> Result<&Tool, InputError> {
        find("tool", &self.tools, file, name)
    }

    pub(crate) fn find_source(&self, file: &TextFile, name: &Name) -> Result<&Source, InputError> {
        find("source", &self.sources, file, name)
    }

    pub(crate) fn scope(&self, file: &TextFile, written: &ScopeSpec) -> Result<Scope, InputError> {
        let mut scope = Scope::new();
        for (key, values) in
            [("tools", &written.tools), ("hosts", &written.hosts), ("targets", &written.targets)]
        {
            let Some(values) = values else { continue };
            // A key without values would vanish from the scope, and so allow everything.
            if values.get_ref().is_empty() {
                return Err(file
                    .error(values.span(), format!("`{key}` is empty; leave it out to allow any")));
            }
            for value in values.get_ref() {
                if key == "tools" {
                    self.find_tool(file, value)?;
                }
                scope.push((key, value.get_ref().clone()));
            }
        }
        scope.extend(written.until.map(|tick| ("until", tick.to_string())));
        Ok(scope)
    }
}

/// The entry that `name` refers to, or an error on its line.
pub(crate) fn find<'a, T>(
    what: &str,
    table: &'a BTreeMap<String, T>,
    file: &TextFile,
    name: &Name,
) -> Result<&'a T, InputError> {
    table
        .get(name.get_ref())
        .ok_or_else(|| file.error(name.span(), unknown(what, name.get_ref(), table.keys())))
}

/// Whether a file has the keys of a mesh and no others.
pub fn is_mesh_file(file: &TextFile) -> bool {
    file.parse_versioned::<MeshFile>(FORMAT).is_ok()
}
