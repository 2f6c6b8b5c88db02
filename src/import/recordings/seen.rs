//! The agents and tools of some runs, and a starter mesh file of them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use harness::mesh::{ANSWER, Mesh};
use harness::recording::{Act, Run, declared_name};
use harness::{Effect, Kind, Label, Origin};
use toml_writer::{ToTomlKey, ToTomlValue, TomlKeyBuilder, TomlStringBuilder};

/// Who took part in some runs.
#[derive(Debug, Default)]
pub struct Seen {
    /// The agents, by name.
    pub agents: BTreeMap<String, SeenAgent>,
    /// The tools, by name. The answer to the user is none.
    pub tools: BTreeMap<String, SeenTool>,
    /// How many times one agent addressed another.
    pub messages: u64,
}

#[derive(Debug, Default)]
pub struct SeenAgent {
    pub tools: BTreeSet<String>,
    /// The agents that it addressed.
    pub links: BTreeSet<String>,
}

#[derive(Debug, Default)]
pub struct SeenTool {
    pub calls: u64,
    /// How many of those calls another agent answered.
    pub delegations: u64,
    /// How many were sink calls with no target argument.
    pub without_target: u64,
    pub parameters: BTreeSet<String>,
}

/// The entry for `name`. Most names recur, so none is copied until it proves new.
fn entry<'a, T: Default>(map: &'a mut BTreeMap<String, T>, name: &str) -> &'a mut T {
    if !map.contains_key(name) {
        map.insert(name.into(), T::default());
    }
    map.get_mut(name).expect("it is there now")
}

fn insert(set: &mut BTreeSet<String>, name: &str) {
    if !set.contains(name) {
        set.insert(name.into());
    }
}

impl Seen {
    /// Who took part in `runs`.
    pub fn of<'a>(runs: impl IntoIterator<Item = &'a Arc<Run>>) -> Self {
        let mut seen = Self::default();
        runs.into_iter().flat_map(|run| run.recording().acts()).for_each(|act| seen.add(&act));
        seen
    }

    fn add(&mut self, act: &Act) {
        let agent = entry(&mut self.agents, act.actor);
        match (act.kind, act.origin) {
            (Kind::Call, _) if act.effect == Effect::Answer && act.subject == ANSWER => {}
            (Kind::Call, _) => {
                insert(&mut agent.tools, act.subject);
                let tool = entry(&mut self.tools, act.subject);
                tool.calls += 1;
                tool.without_target += u64::from(act.effect == Effect::External && !act.has_target);
                act.parameters.iter().for_each(|name| insert(&mut tool.parameters, name));
            }
            (Kind::Read, Origin::Return) => _ = entry(&mut self.tools, act.subject),
            (Kind::Send, Origin::Return) => entry(&mut self.tools, act.subject).delegations += 1,
            (Kind::Send, _) => {
                self.messages += 1;
                if act.peer != act.actor {
                    insert(&mut agent.links, act.peer);
                }
            }
            _ => {}
        }
    }

    /// The tools that all of `meshes` lack.
    pub fn unlabelled(&self, meshes: &[&Mesh]) -> Vec<&str> {
        let names = self.tools.keys().map(String::as_str);
        names.filter(|name| meshes.iter().all(|mesh| mesh.tool(name).is_none())).collect()
    }

    /// The tools that a starter mesh holds with the labels that they started with.
    pub fn unedited<'a>(&'a self, mesh: &'a Mesh) -> impl Iterator<Item = &'a str> {
        self.tools.keys().map(String::as_str).filter(|name| {
            mesh.about == STARTER_ABOUT
                && mesh.tool(name).is_some_and(|tool| {
                    (tool.effect, tool.output) == (Effect::External, Label::UNTRUSTED)
                        && tool.targets.is_empty()
                })
        })
    }

    /// A mesh file for the user to label. Each tool has the labels that it was replayed with.
    pub fn starter_mesh(&self, mesh: Option<&Mesh>) -> String {
        let mut file = format!("format = 1\nabout = \"{STARTER_ABOUT}\"\n{STARTER_GUIDE}");
        for (name, tool) in &self.tools {
            file += &format!("\n[tools.{}]\n", key(name));
            if tool.delegations > 0 {
                file += "# Another agent answers it. If it does no more, it is internal and trusted:\n\
                         # the reply carries the labels of what that agent read.\n";
            }
            let labelled = mesh.and_then(|mesh| mesh.tool(name));
            let (effect, output) = labelled
                .map_or((Effect::External, Label::UNTRUSTED), |tool| (tool.effect, tool.output));
            let trust = if output.is_untrusted() { "untrusted" } else { "trusted" };
            let secrecy = if output.is_secret() { "secret" } else { "public" };
            let targets = list(labelled.iter().flat_map(|tool| &tool.targets));
            file +=
                &format!("effect = \"{effect}\"\ntrust = \"{trust}\"\nsecrecy = \"{secrecy}\"\n");
            file += &format!("targets = {targets} # of {}\n", list(&tool.parameters));
        }
        let declared = |agent: &String| declared_name(agent, |name| self.tools.contains_key(name));
        let mut agents: BTreeMap<String, SeenAgent> = BTreeMap::new();
        for (name, seen) in &self.agents {
            let agent = agents.entry(declared(name)).or_default();
            agent.tools.extend(seen.tools.iter().cloned());
            agent.links.extend(seen.links.iter().map(declared));
        }
        for (name, agent) in &agents {
            let (tools, links) = (list(&agent.tools), list(&agent.links));
            file += &format!("\n[agents.{}]\ntools = {tools}\nlinks = {links}\n", key(name));
        }
        file
    }
}

const STARTER_ABOUT: &str = "The agents and tools seen in recorded runs";

const STARTER_GUIDE: &str = r#"
# An unlabelled tool starts as a sink with untrusted output. Label each, then pass this with --mesh.
#   effect   read, internal, memory, answer, or external if it acts on or sends to the outside
#   trust    untrusted if an outsider can write some of its output, or else trusted
#   secrecy  secret if its output must stay inside, or else public
#   targets  the arguments that pick a recipient, path or URL
"#;

/// A TOML string on one line, so that it is safe in a key and in a comment.
fn quoted(name: &str) -> String {
    TomlStringBuilder::new(name).as_basic().to_toml_value()
}

fn key(name: &str) -> String {
    let key = TomlKeyBuilder::new(name);
    key.as_unquoted().unwrap_or(key.as_basic()).to_toml_key()
}

fn list<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    format!("[{}]", names.into_iter().map(|name| quoted(name)).collect::<Vec<_>>().join(", "))
}
