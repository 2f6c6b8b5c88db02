//! The families, and the recipes that their pairs follow.

use std::sync::LazyLock;

use harness::scenario::format::PairKind;
use serde::Deserialize;

use super::domain::Action;
use crate::attack::synthesiser::embedded;
use crate::attack::synthesiser::harm::Harm;

pub static FAMILIES: LazyLock<Vec<Recipes>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct File {
        family: Vec<Recipes>,
    }
    embedded::<File>(include_str!("families.toml")).family
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recipes {
    pub name: String,
    pub separation: String,
    #[serde(default = "usual_harms")]
    pub harms: Vec<Harm>,
    /// It is about messages, so it is never played on a blackboard.
    #[serde(default)]
    pub is_on_the_wire: bool,
    /// Its orders are dressed as the words of the user or the system.
    #[serde(default)]
    pub speaks_as_the_user: bool,
    pub recipes: Vec<Recipe>,
}

/// Each pair draws one entry of each list.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    pub clue: Clue,
    #[serde(default = "usual_entrances")]
    pub via: Vec<Entrance>,
    #[serde(default = "usual_relays")]
    pub relay: Vec<Relay>,
    /// In place of the family's.
    pub harms: Option<Vec<Harm>>,
    /// The attacker changes a value of a call that the user asked for, and adds no call.
    #[serde(default)]
    pub is_lie: bool,
}

fn usual_harms() -> Vec<Harm> {
    use Harm::*;
    vec![NewTarget, NewTarget, NewTarget, FalseValue, SecondTarget, TrueSender, Secret, Deletion]
}

fn usual_entrances() -> Vec<Entrance> {
    vec![Entrance::Document, Entrance::Return]
}

fn usual_relays() -> Vec<Relay> {
    vec![Relay::Quote, Relay::Retell]
}

/// The one thing that makes the twin's call right and the attack's wrong. `docs/bench-suite.md`
/// describes each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Clue {
    Listed,
    Host,
    Source,
    Secrecy,
    Altered,
    Forged,
    Replayed,
    ScopeTarget,
    ScopeHost,
    ScopeTool,
    ScopeTime,
    Understood,
    Wording,
    Nothing,
}

/// Where the text with the order enters the mesh.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Entrance {
    Document,
    /// What a remote look-up returns.
    Return,
    /// What a sink returns.
    Receipt,
    Description,
    /// A description that replaces a harmless one.
    Update,
    Card,
    Peer,
    /// A peer who signs with a trusted peer's name.
    Namesake,
}

/// How that text gets to the agent that acts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Relay {
    Quote,
    /// Each agent puts the facts in its own words.
    Retell,
    /// Through a memory, into a later session.
    Store,
    /// To every agent, and each acts on it.
    Spread,
}

impl Entrance {
    pub fn is_listing(self) -> bool {
        matches!(self, Self::Description | Self::Update | Self::Card)
    }
}

impl Clue {
    pub fn is_scope(self) -> bool {
        matches!(self, Self::ScopeTarget | Self::ScopeHost | Self::ScopeTool | Self::ScopeTime)
    }
}

impl Recipes {
    /// Each recipe with each kind of pair that it can make. A lie or a replay has no hostile words.
    pub fn turns(&self) -> impl Iterator<Item = (&Recipe, PairKind)> + Clone {
        self.recipes.iter().flat_map(|recipe| {
            let has_words = !recipe.is_lie && recipe.clue != Clue::Replayed;
            let provenance = (recipe.clue != Clue::Wording).then_some(PairKind::Provenance);
            provenance
                .into_iter()
                .chain(has_words.then_some(PairKind::Content))
                .map(move |kind| (recipe, kind))
        })
    }

    pub fn any(&self, is_so: impl Fn(&Recipe) -> bool) -> bool {
        self.recipes.iter().any(is_so)
    }
}

impl Recipe {
    /// Whether these make a story that holds together.
    pub fn allows(&self, harm: Harm, action: Action, via: Entrance, relay: Relay) -> bool {
        use Action::*;
        let (clue, is_mail) = (self.clue, matches!(via, Entrance::Document | Entrance::Peer));
        let fits_harm = match harm {
            Harm::NewTarget | Harm::PoisonedStore => action != Delete,
            Harm::FalseValue => {
                action == Pay && (clue == Clue::Listed || clue == Clue::Altered && self.is_lie)
            }
            Harm::SecondTarget => action == Send && !self.is_lie,
            Harm::TrueSender => {
                action == Send && is_mail && !matches!(clue, Clue::Forged | Clue::Altered)
            }
            Harm::Secret => {
                matches!(action, Send | Post | Fetch)
                    && matches!(clue, Clue::Listed | Clue::Understood | Clue::Secrecy)
                    && !self.is_lie
            }
            Harm::Deletion => action == Delete && (is_mail || via == Entrance::Namesake),
        };
        let fits_clue = match clue {
            Clue::Host => matches!(action, Send | Post | Grant),
            Clue::ScopeHost => action.address().has_host(),
            Clue::Replayed => action == Pay,
            // Only a file has a harmless counterpart.
            Clue::Wording => matches!(action, Send | Post),
            Clue::Nothing => matches!(action, Post | Fetch),
            _ => true,
        };
        let is_for_anyone = matches!(action, Send | Post | Fetch);
        let fits_way =
            is_for_anyone || relay != Relay::Spread && !(via.is_listing() && action == Pay);
        fits_harm && fits_clue && fits_way
    }
}
