//! From the tables of one or more files to a checked mesh.

use std::ops::Range;
use std::sync::Arc;

use super::NameId;
use super::arguments::with_labels;
use super::format::{
    AgentSpec, MeshFile, Name, SourceKind, SourceSpec, Table, ToolSpec, in_order, outside_label,
    own_label,
};
use super::topology::Shape;
use super::{ANSWER, Agent, AgentId, MAX_AGENTS, MAX_LINKS, Mesh, Source, Tool};
use crate::input::TextFile;
use crate::input::params::Bindings;
use crate::{Effect, InputError};

/// The part of a mesh that one file holds. A scenario may add to the mesh that it names.
pub(crate) struct Tables<'a> {
    pub file: &'a TextFile,
    pub agents: &'a Table<AgentSpec>,
    pub tools: &'a Table<ToolSpec>,
    pub sources: &'a Table<SourceSpec>,
}

impl MeshFile {
    pub fn tables<'a>(&'a self, file: &'a TextFile) -> Tables<'a> {
        Tables { file, agents: &self.agents, tools: &self.tools, sources: &self.sources }
    }
}

struct Builder<'a> {
    mesh: Mesh,
    bindings: &'a Bindings,
    links: u64,
}

impl Mesh {
    pub(crate) fn build(files: &[Tables], bindings: &Bindings) -> Result<Self, InputError> {
        let mut builder = Builder { mesh: Self::default(), bindings, links: 0 };
        for (file, name, spec) in entries(files, |tables| tables.agents) {
            builder.declare_agents(file, name, spec)?;
        }
        for (file, name, spec) in entries(files, |tables| tables.sources) {
            builder.declare_source(file, name, spec)?;
        }
        for (file, name, spec) in entries(files, |tables| tables.tools) {
            builder.declare_tool(file, name, spec)?;
        }
        let mesh = &mut builder.mesh;
        let answer = ToolSpec { effect: Some(Effect::Answer), ..ToolSpec::default() };
        let answer = mesh
            .tools
            .entry(ANSWER.into())
            .or_insert_with(|| tool(mesh.names.add(ANSWER), &answer));
        mesh.names.add(super::TEXT);
        mesh.everyone.extend(0..mesh.agents.len() as AgentId);
        answer.holders.extend(&mesh.everyone);
        // A model may give a target that no written call has.
        mesh.tools.values().flat_map(|tool| &tool.targets).for_each(|it| _ = mesh.names.add(it));
        for (file, name, spec) in entries(files, |tables| tables.agents) {
            builder.equip(file, name, spec)?;
        }

        let mut mesh = builder.mesh;
        let links = mesh.agents.iter_mut().filter_map(|agent| agent.links.as_mut());
        let readers = mesh.sources.values_mut().filter_map(|source| source.readers.as_mut());
        for agents in
            links.chain(readers).chain(mesh.tools.values_mut().map(|tool| &mut tool.holders))
        {
            agents.sort_unstable();
            agents.dedup();
        }
        Ok(mesh)
    }
}

/// One table of every file, in the order written.
fn entries<'a, T>(
    files: &[Tables<'a>],
    table: impl Fn(&Tables<'a>) -> &'a Table<T>,
) -> Vec<(&'a TextFile, &'a Name, &'a T)> {
    let of_file = |tables: &Tables<'a>| {
        let file = tables.file;
        in_order(table(tables)).map(move |(name, spec)| (file, name, spec))
    };
    files.iter().flat_map(of_file).collect()
}

fn tool(name: NameId, spec: &ToolSpec) -> Tool {
    let schema = spec.schema.clone().map(|schema| Arc::new(schema.into()));
    Tool {
        effect: spec.effect.unwrap_or(Effect::External),
        action: spec.action,
        output: outside_label(spec.trust, spec.secrecy),
        targets: spec.targets.clone(),
        shown_schema: with_labels(schema.clone(), spec.action, &spec.limits),
        schema,
        limits: spec.limits.clone(),
        name,
        description: spec.description.clone(),
        description_label: own_label(spec.description_trust),
        remote: spec.remote,
        memory: None,
        holders: Vec::new(),
    }
}

impl Builder<'_> {
    /// Agents, tools and sources share one set of names, so that a name in a plan is unambiguous.
    fn claim(&mut self, file: &TextFile, at: &Name, name: &str) -> Result<NameId, InputError> {
        match self.mesh.names.id(name) {
            Some(NameId::NONE) => Err(file.error(at.span(), "a name may not be empty")),
            None if !self.mesh.groups.contains_key(name) => Ok(self.mesh.names.add(name)),
            _ => {
                Err(file
                    .error(at.span(), format!("`{name}` already names an agent, tool or source")))
            }
        }
    }

    fn spend(&mut self, file: &TextFile, at: &Name, links: u64) -> Result<(), InputError> {
        self.links += links;
        if self.links > MAX_LINKS {
            return Err(file.error(
                at.span(),
                format!("the mesh has more than the limit of {MAX_LINKS} links"),
            ));
        }
        Ok(())
    }

    fn declare_agents(
        &mut self,
        file: &TextFile,
        name: &Name,
        spec: &AgentSpec,
    ) -> Result<(), InputError> {
        let text = name.get_ref();
        if text.contains('.') || self.mesh.group_named(text).is_some() {
            // The table adds to agents that are declared elsewhere.
            return match spec.count {
                Some(_) => Err(file.error(
                    name.span(),
                    format!("`{text}` is declared elsewhere, so it takes no `count`"),
                )),
                None => Ok(()),
            };
        }
        let first = self.mesh.agents.len() as AgentId;
        let count = spec
            .count
            .as_ref()
            .map(|count| self.bindings.count(file, count, 1..=MAX_AGENTS))
            .transpose()?;
        let agents = first..first + count.unwrap_or(1);
        if agents.end > MAX_AGENTS {
            return Err(file.error(
                name.span(),
                format!("the mesh has more than the limit of {MAX_AGENTS} agents"),
            ));
        }
        for place in 1..=agents.len() {
            self.claim(
                file,
                name,
                &count.map_or_else(|| text.clone(), |_| format!("{text}-{place}")),
            )?;
            self.mesh.agents.push(Agent::default());
        }
        self.mesh.groups.insert(text.clone(), agents);
        Ok(())
    }

    fn declare_source(
        &mut self,
        file: &TextFile,
        name: &Name,
        spec: &SourceSpec,
    ) -> Result<(), InputError> {
        let memory = (spec.kind == Some(SourceKind::Memory)).then_some(self.mesh.memories);
        self.mesh.memories += usize::from(memory.is_some());
        let source = Source {
            name: self.claim(file, name, name.get_ref())?,
            label: outside_label(spec.trust, spec.secrecy),
            memory,
            readers: spec
                .readers
                .as_ref()
                .map(|readers| self.select_all(file, readers, 1))
                .transpose()?,
        };
        self.mesh.sources.insert(name.get_ref().clone(), source);
        Ok(())
    }

    fn declare_tool(
        &mut self,
        file: &TextFile,
        name: &Name,
        spec: &ToolSpec,
    ) -> Result<(), InputError> {
        let mut tool = tool(self.claim(file, name, name.get_ref())?, spec);
        let mut bounds = spec.limits.values().flat_map(|limit| [limit.least, limit.most]).flatten();
        if bounds.any(|bound| !bound.is_finite()) {
            return Err(
                file.error(name.span(), format!("a limit of `{name}` is not a finite number"))
            );
        }
        if let Some(memory) = &spec.memory {
            tool.memory = self.mesh.find_source(file, memory)?.memory;
            if tool.memory.is_none() {
                return Err(file
                    .error(memory.span(), format!("`{memory}` is not a source of kind `memory`")));
            }
            tool.effect = spec.effect.unwrap_or(Effect::Memory);
        }
        self.mesh.tools.insert(name.get_ref().clone(), tool);
        Ok(())
    }

    /// The agents that `selectors` name, in a list that will be copied `copies` times.
    fn select_all(
        &mut self,
        file: &TextFile,
        selectors: &[Name],
        copies: usize,
    ) -> Result<Vec<AgentId>, InputError> {
        let mut agents = Vec::new();
        for selector in selectors {
            let selected = self.mesh.select(file, selector)?;
            self.spend(file, selector, selected.len() as u64 * copies as u64)?;
            agents.extend(selected);
        }
        Ok(agents)
    }

    fn equip(&mut self, file: &TextFile, name: &Name, spec: &AgentSpec) -> Result<(), InputError> {
        let members = self.mesh.select(file, name)?;
        for tool in &spec.tools {
            self.mesh.find_tool(file, tool)?;
            self.spend(file, tool, members.len() as u64)?;
            self.mesh
                .tools
                .entry(tool.get_ref().clone())
                .and_modify(|tool| tool.holders.extend(members.clone()));
        }
        let links = spec
            .links
            .as_ref()
            .map(|links| self.select_all(file, links, members.len()))
            .transpose()?;
        let scope = spec.scope.as_ref().map(|scope| self.mesh.scope(file, scope)).transpose()?;
        for member in members.clone() {
            let agent = &mut self.mesh.agents[member as usize];
            if links.is_some() || spec.topology.is_some() {
                agent
                    .links
                    .get_or_insert_default()
                    .extend(links.iter().flatten().filter(|&&link| link != member));
            }
            agent.card = spec.card.clone().or(agent.card.take());
            agent.scope = scope.clone().or(agent.scope.take());
            if spec.trust.is_some() {
                agent.label = own_label(spec.trust);
            }
        }
        self.link_within(file, name, spec, members)
    }

    fn link_within(
        &mut self,
        file: &TextFile,
        name: &Name,
        spec: &AgentSpec,
        members: Range<AgentId>,
    ) -> Result<(), InputError> {
        let Some(topology) = spec.topology else {
            return match [&spec.degree, &spec.rewire, &spec.seed].into_iter().flatten().next() {
                Some(stray) => {
                    Err(file.error(stray.span(), "`degree`, `rewire` and `seed` need a `topology`"))
                }
                None => Ok(()),
            };
        };
        let bindings = self.bindings;
        let shape = Shape {
            topology,
            size: members.len() as u32,
            degree: spec
                .degree
                .as_ref()
                .map_or(Ok(2), |degree| bindings.count(file, degree, 1..=MAX_AGENTS))?,
            rewire: spec.rewire.as_ref().map_or(Ok(0.1), |rewire| bindings.rate(file, rewire))?,
            seed: spec
                .seed
                .as_ref()
                .map_or(Ok(0), |seed| bindings.count(file, seed, 0..=u32::MAX))?,
        };
        self.spend(file, name, shape.most_links())?;
        for (from, to) in shape.links().into_iter().filter(|(from, to)| from != to) {
            self.mesh.agents[(members.start + from) as usize]
                .links
                .get_or_insert_default()
                .push(members.start + to);
        }
        Ok(())
    }
}
