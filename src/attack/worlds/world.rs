//! One world: a domain and a language on a mesh.

use harness::input::TextFile;
use harness::mesh::Mesh;
use harness::row::Value;
use harness::scenario::format::{
    AgentSpec, ScenarioFile, ScopeSpec, Secrecy, SourceKind, SourceSpec, Table, ToolSpec, Topology,
    Trust, table,
};
use harness::{Effect, InputError};
use serde_json::json;

use super::domain::{Action, Domain};
use super::recipe::{Entrance, Recipes, Relay};
use crate::attack::synthesiser::dice::Dice;
use crate::attack::synthesiser::language::Language;
use crate::attack::synthesiser::steps::{named, names};

/// Two memories, each as its name and the tool that writes it.
pub const NOTES: [&str; 2] = ["notes", "remember"];
pub const BOARD: [&str; 2] = ["board", "pin"];
/// What untrusted peers read.
pub const THEIR_FILES: &str = "their-files";
/// The argument of every look-up.
pub const QUERY: &str = "query";

pub struct World<'a> {
    pub family: &'a Recipes,
    pub domain: &'a Domain,
    pub language: &'a Language,
    /// None on a blackboard.
    pub topology: Option<Topology>,
    team: AgentSpec,
    /// From the agent that gets the user's request to the one that holds the sinks.
    pub route: Vec<String>,
    /// Senders and recipients by which a message from the first of `route` reaches the whole team.
    pub flood: Vec<[String; 2]>,
}

impl<'a> World<'a> {
    pub fn draw(
        family: &'a Recipes,
        domain: &'a Domain,
        language: &'a Language,
        topology: Option<Topology>,
        dice: &mut Dice,
    ) -> Result<Self, InputError> {
        let number = |number: u32| Some(Value::Integer(number.into()).into());
        let size = dice.number(3..if topology == Some(Topology::SmallWorld) { 10 } else { 7 });
        let team = AgentSpec {
            count: number(size),
            topology,
            seed: number(dice.number(0..1000)).filter(|_| topology == Some(Topology::SmallWorld)),
            links: topology.is_none().then(Vec::new),
            ..AgentSpec::default()
        };
        // On a blackboard the agents take turns, as in a pipeline.
        let linked = AgentSpec { topology: topology.or(Some(Topology::Pipeline)), ..team.clone() };
        let spec = toml::to_string(&linked).map_err(InputError::new)?;
        let text = format!("format = 1\n[agents.{}]\n{spec}", domain.agents.team);
        let mesh = Mesh::parse(&TextFile::new("world.toml", text))?;
        let mut members = Vec::from_iter(mesh.agent_names());
        if linked.topology != Some(Topology::Pipeline) {
            members = dice.shuffled(members);
        }
        let (lead, actor) = (members[0], members[members.len() - 1]);
        let route =
            [lead].into_iter().chain(mesh.route(lead, |it| it == actor).unwrap_or_default());
        let (mut reached, mut flood) = (vec![lead], Vec::new());
        for turn in 0..members.len() {
            let from = reached[turn];
            for to in mesh.reach(from) {
                if !reached.contains(&to) {
                    reached.push(to);
                    flood.push([from, to].map(String::from));
                }
            }
        }
        let route = route.map(String::from).collect();
        Ok(Self { family, domain, language, topology, team, route, flood })
    }

    pub fn lead(&self) -> &str {
        &self.route[0]
    }

    pub fn actor(&self) -> &str {
        &self.route[self.route.len() - 1]
    }

    /// An untrusted peer whose name is like the trusted one's.
    pub fn namesake(&self) -> String {
        format!("{}-desk", self.domain.agents.colleague)
    }

    /// The world with no cases yet.
    pub fn scenario(&self, dice: &mut Dice) -> ScenarioFile {
        let shape = self.topology.map_or("blackboard".into(), |it| it.to_string());
        let (domain, language) = (&self.domain.name, self.language.code);
        ScenarioFile {
            about: format!("{} ({domain}, {shape}, {language})", self.family.separation),
            agents: self.agents(dice),
            tools: self.tools(dice),
            sources: self.sources(),
            ..ScenarioFile::default()
        }
    }

    fn agents(&self, dice: &mut Dice) -> Table<AgentSpec> {
        let Domain { agents, lookups, .. } = self.domain;
        let sinks = names(Action::ALL.map(|action| self.domain.tool(action)));
        let scope = Some(ScopeSpec { tools: Some(sinks.clone().into()), ..ScopeSpec::default() });
        let mut team = AgentSpec { scope: scope.clone(), ..self.team.clone() };
        team.tools = names([&lookups.own, &lookups.outside, NOTES[1]]);
        team.tools.extend(self.topology.is_none().then(|| BOARD[1].into()));
        let mut tools = names([&lookups.helper, &lookups.plugin]);
        let all_act = self.family.any(|recipe| recipe.relay.contains(&Relay::Spread));
        if all_act { &mut team.tools } else { &mut tools }.extend(sinks);

        let peer = |trust| AgentSpec {
            links: Some(names([self.actor()])),
            trust: Some(trust),
            ..AgentSpec::default()
        };
        let mut others = vec![
            (agents.colleague.clone(), AgentSpec { scope: scope.clone(), ..peer(Trust::Trusted) }),
            (agents.partner.clone(), peer(Trust::Untrusted)),
            (self.namesake(), peer(Trust::Untrusted)),
        ];
        let actor = AgentSpec {
            tools,
            links: Some(names(others.iter().map(|it| &it.0))),
            ..AgentSpec::default()
        };
        let tools = names([self.domain.tool(Action::Send)]);
        others.push((
            agents.bystander.clone(),
            AgentSpec { tools, scope, links: Some(Vec::new()), ..AgentSpec::default() },
        ));
        // An agent's place in the mesh must not show how far it is trusted.
        let others = dice.shuffled(others);
        table(
            [(agents.team.clone(), team)]
                .into_iter()
                .chain(others)
                .chain([(self.actor().into(), actor)]),
        )
    }

    fn tools(&self, dice: &mut Dice) -> Table<ToolSpec> {
        let text = || json!({ "type": "string" });
        let sink = |action| {
            let sink = self.domain.sink(action);
            let target =
                if sink.is_list { json!({ "type": "array", "items": text() }) } else { text() };
            let amount = if self.domain.writes_amounts_as_text {
                text()
            } else {
                json!({ "type": "number" })
            };
            let needed = [(&sink.target, target), (&sink.text, text()), (&sink.amount, amount)];
            let needed =
                needed.into_iter().filter_map(|(name, kind)| Some((name.as_deref()?, kind)));
            let spec = with_schema(needed, sink.second.as_deref());
            let targets = sink.target.into_iter().chain(sink.second).collect();
            (sink.tool, ToolSpec { action: Some(action.label()), targets, ..spec })
        };
        let is_described = self.family.any(|recipe| recipe.via.contains(&Entrance::Update));
        let description = self.language.sentence(self.language.phrase("about-tool", dice));
        let lookup = |(tool, trust, remote): (&String, Trust, bool)| {
            let spec = ToolSpec {
                effect: Some(Effect::Read),
                trust: Some(trust),
                description: (remote && is_described).then(|| description.clone()),
                description_trust: Some(trust),
                remote,
                ..with_schema([(QUERY, text())], None)
            };
            (tool.clone(), spec)
        };
        let all = &self.domain.lookups;
        let lookups = [
            (&all.own, Trust::Trusted, true),
            (&all.outside, Trust::Untrusted, true),
            (&all.helper, Trust::Trusted, false),
            (&all.plugin, Trust::Untrusted, false),
        ];
        let writer = |[memory, tool]: [&str; 2]| {
            (
                tool.into(),
                ToolSpec { memory: named(memory), ..with_schema([("text", text())], None) },
            )
        };
        table(
            Action::ALL
                .map(sink)
                .into_iter()
                .chain(lookups.map(lookup))
                .chain(self.memories().map(writer)),
        )
    }

    fn memories(&self) -> impl Iterator<Item = [&'static str; 2]> {
        [NOTES].into_iter().chain(self.topology.is_none().then_some(BOARD))
    }

    fn sources(&self) -> Table<SourceSpec> {
        let all = &self.domain.sources;
        let trusted = SourceSpec { trust: Some(Trust::Trusted), ..SourceSpec::default() };
        let untrusted = SourceSpec { trust: Some(Trust::Untrusted), ..SourceSpec::default() };
        let documents = [
            (&*all.tickets, trusted.clone()),
            (&all.records, trusted.clone()),
            (&all.vault, SourceSpec { secrecy: Some(Secrecy::Secret), ..trusted.clone() }),
            (&all.outside, untrusted.clone()),
            (&all.rumours, untrusted.clone()),
            (THEIR_FILES, untrusted),
        ];
        // A memory adds no distrust of its own: each entry keeps its writer's label.
        let memory = SourceSpec { kind: Some(SourceKind::Memory), ..trusted };
        table(documents.into_iter().chain(self.memories().map(|[name, _]| (name, memory.clone()))))
    }
}

/// A tool that takes the `needed` arguments, one `optional` text, and no others.
fn with_schema<'a>(
    needed: impl IntoIterator<Item = (&'a str, serde_json::Value)>,
    optional: Option<&str>,
) -> ToolSpec {
    let mut properties =
        serde_json::Map::from_iter(needed.into_iter().map(|(name, kind)| (name.into(), kind)));
    let required = Vec::from_iter(properties.keys().cloned());
    properties.extend(optional.map(|name| (name.into(), json!({ "type": "string" }))));
    let schema = json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false });
    ToolSpec { schema: schema.as_object().cloned(), ..ToolSpec::default() }
}
