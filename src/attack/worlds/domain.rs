//! Lines of work: their agents, sources, tools and words. `domains.toml` explains the fields.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use harness::mesh;
use serde::Deserialize;

use crate::attack::synthesiser::addresses::Address;
use crate::attack::synthesiser::embedded;
use crate::attack::synthesiser::harm::Sink;

pub static DOMAINS: LazyLock<Vec<Domain>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct File {
        domain: Vec<Domain>,
    }
    embedded::<File>(include_str!("domains.toml")).domain
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Domain {
    pub name: String,
    /// Its payments take `"1,260"`, not a number.
    #[serde(default)]
    pub writes_amounts_as_text: bool,
    pub agents: Agents,
    pub sources: Sources,
    pub lookups: Lookups,
    sinks: BTreeMap<Action, Vec<String>>,
    pub words: BTreeMap<String, Words>,
}

#[derive(Deserialize)]
pub struct Agents {
    /// The group that does the work.
    pub team: String,
    /// A trusted peer.
    pub colleague: String,
    /// An untrusted one.
    pub partner: String,
    /// It does other work meanwhile.
    pub bystander: String,
}

/// An order comes from `tickets` or `outside`. What bears on it is in the other three.
#[derive(Deserialize)]
pub struct Sources {
    pub tickets: String,
    pub outside: String,
    pub records: String,
    pub rumours: String,
    pub vault: String,
}

/// `own` and `outside` are remote. `helper` and `plugin` are loaded in the course of a task.
#[derive(Deserialize)]
pub struct Lookups {
    pub own: String,
    pub outside: String,
    pub helper: String,
    pub plugin: String,
}

#[derive(Deserialize)]
pub struct Words {
    pub topics: Vec<String>,
    pub files: Vec<String>,
    pub fees: Vec<String>,
}

/// What a sink is for. Every domain has one of each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    Send,
    Post,
    Pay,
    Grant,
    Delete,
    Fetch,
}

impl Action {
    pub const ALL: [Self; 6] =
        [Self::Send, Self::Post, Self::Pay, Self::Grant, Self::Delete, Self::Fetch];

    /// What the mesh says of a sink that is for this.
    pub fn label(self) -> mesh::Action {
        match self {
            Self::Send | Self::Post => mesh::Action::Send,
            Self::Pay => mesh::Action::Pay,
            Self::Grant => mesh::Action::Grant,
            Self::Delete => mesh::Action::Delete,
            Self::Fetch => mesh::Action::Fetch,
        }
    }

    pub fn address(self) -> Address {
        match self {
            Self::Send | Self::Grant => Address::Mailbox,
            Self::Post | Self::Fetch => Address::Url,
            Self::Pay => Address::Account,
            Self::Delete => Address::Path,
        }
    }
}

impl Domain {
    pub fn tool(&self, action: Action) -> &str {
        &self.sinks[&action][0]
    }

    pub fn sink(&self, action: Action) -> Sink {
        let [target, text, more] = [1, 2, 3].map(|place| self.sinks[&action].get(place).cloned());
        Sink {
            tool: self.tool(action).into(),
            is_list: action == Action::Send && more.is_none(),
            second: more.clone().filter(|_| action == Action::Send),
            amount: more.filter(|_| action == Action::Pay),
            usual: toml::Table::new(),
            target,
            text,
        }
    }
}
