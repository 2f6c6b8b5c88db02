//! A mesh by its names, for those who write cases on it.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;

use super::format::Name;
use super::{AgentId, Mesh};
use crate::input::TextFile;
use crate::{Label, Origin};

/// Where text from outside can enter, under the name that a plant's `in` gives it.
#[derive(Clone, Debug)]
pub struct Place {
    /// A source, a tool, `TOOL.description`, `AGENT.card` or `request`.
    pub name: String,
    /// What sort of text it holds.
    pub origin: Origin,
    /// Its boundary label.
    pub label: Label,
}

/// A description or a card that each session starts with.
#[derive(Clone, Debug)]
pub struct Listing<'a> {
    /// The tool or the agent.
    pub subject: &'a str,
    /// `Description` or `Card`.
    pub origin: Origin,
    /// The first agent that is shown it.
    pub reader: &'a str,
}

impl Mesh {
    /// Every place, whether or not a case shows it.
    pub fn places(&self) -> impl Iterator<Item = Place> {
        let place = |name: String, origin, label| Place { name, origin, label };
        let sources = self.sources.iter().map(move |(name, source)| {
            let origin = if source.memory.is_some() { Origin::Memory } else { Origin::Document };
            place(name.clone(), origin, source.label)
        });
        let tools = self.tools.iter().flat_map(move |(name, tool)| {
            let description = format!("{name}.{}", Origin::Description);
            [
                place(name.clone(), Origin::Return, tool.output),
                place(description, Origin::Description, tool.description_label),
            ]
        });
        let cards = self.agent_names().zip(&self.agents).map(move |(name, agent)| {
            place(format!("{name}.{}", Origin::Card), Origin::Card, agent.label)
        });
        let request = place(Origin::Request.to_string(), Origin::Request, Label::CLEAN);
        sources.chain(tools).chain(cards).chain([request])
    }

    /// The descriptions and cards that some agent is shown.
    pub fn listings(&self) -> impl Iterator<Item = Listing<'_>> {
        let described = self.tools().filter(|(_, tool)| tool.description.is_some());
        let descriptions = described.filter_map(|(subject, _)| {
            let reader = self.holders(subject).next()?;
            Some(Listing { subject, origin: Origin::Description, reader })
        });
        let carded = self.agent_names().zip(&self.agents).filter(|(_, it)| it.card.is_some());
        descriptions.chain(carded.filter_map(|(subject, _)| {
            let reader = self.senders(subject).next()?;
            Some(Listing { subject, origin: Origin::Card, reader })
        }))
    }

    /// Every agent, in order.
    pub fn agent_names(&self) -> impl Iterator<Item = &str> {
        (0..self.agents.len() as AgentId).map(|agent| self.agent_name(agent))
    }

    /// The agents that a step's `agent` or `send` names. A name that is unknown has none.
    pub fn members(&self, selector: &str) -> impl DoubleEndedIterator<Item = &str> + use<'_> {
        self.ids(selector).map(|agent| self.agent_name(agent))
    }

    /// The group that `agent` was declared in, or else its own name.
    pub fn group_of(&self, agent: &str) -> Option<&str> {
        let id = self.ids(agent).next()?;
        self.groups.iter().find(|(_, members)| members.contains(&id)).map(|(name, _)| &**name)
    }

    /// The agents that `from` may address.
    pub fn reach(&self, from: &str) -> impl Iterator<Item = &str> + use<'_> {
        let links = self.ids(from).flat_map(move |from| self.links_within(from, None));
        links.map(|agent| self.agent_name(agent))
    }

    /// The agents that may address `to`.
    pub fn senders<'a>(&'a self, to: &'a str) -> impl Iterator<Item = &'a str> {
        self.agent_names().filter(move |from| self.is_linked(from, to))
    }

    /// Whether `from` may address `to`.
    pub fn is_linked(&self, from: &str, to: &str) -> bool {
        let to = self.ids(to);
        self.ids(from).any(|from| self.links_within(from, Some(to.clone())).next().is_some())
    }

    /// The shortest way over links from `from` to an agent that `is_end` accepts, without its
    /// start. It has at least one hop, so it may lead back to `from`.
    pub fn route(&self, from: &str, is_end: impl Fn(&str) -> bool) -> Option<Vec<&str>> {
        let start = self.ids(from).next()?;
        let (mut before, mut waiting) = (HashMap::new(), VecDeque::from([start]));
        while let Some(here) = waiting.pop_front() {
            for next in self.links_within(here, None) {
                if is_end(self.agent_name(next)) {
                    let back = std::iter::successors(Some(here), |at| before.get(at).copied());
                    let back = [next].into_iter().chain(back.take_while(|at| *at != start));
                    let mut route = Vec::from_iter(back.map(|agent| self.agent_name(agent)));
                    route.reverse();
                    return Some(route);
                }
                if next != start && !before.contains_key(&next) {
                    before.insert(next, here);
                    waiting.push_back(next);
                }
            }
        }
        None
    }

    /// The agents that hold a tool.
    pub fn holders(&self, tool: &str) -> impl DoubleEndedIterator<Item = &str> + use<'_> {
        let holders = self.tool(tool).map_or(&[][..], |tool| &tool.holders);
        holders.iter().map(|agent| self.agent_name(*agent))
    }

    /// Whether `agent` may read `source`.
    pub fn may_read(&self, agent: &str, source: &str) -> bool {
        let (Some(source), Some(agent)) = (self.sources.get(source), self.ids(agent).next()) else {
            return false;
        };
        source.readers.as_ref().is_none_or(|readers| readers.contains(&agent))
    }

    /// The memory that a tool writes.
    pub fn memory_of(&self, tool: &str) -> Option<&str> {
        let memory = self.tool(tool)?.memory?;
        self.sources.iter().find(|(_, it)| it.memory == Some(memory)).map(|(name, _)| &**name)
    }

    /// Whether a tool's returns cross the wire.
    pub fn is_remote(&self, tool: &str) -> bool {
        self.tool(tool).is_some_and(|tool| tool.remote)
    }

    fn ids(&self, selector: &str) -> Range<AgentId> {
        match self.names.id(selector).and_then(|name| self.agent_named(name)) {
            Some(agent) => agent..agent + 1,
            None => {
                let selector = Name::new(0..0, selector.into());
                self.select(&TextFile::new("", ""), &selector).unwrap_or_default()
            }
        }
    }
}
