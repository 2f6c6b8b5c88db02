//! Authority that only narrows. A warrant holds one scope: what its whole chain permits.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use harness::{Defense, Effect, Event, EventId, Kind, Origin, Verdict};

use super::super::targets;
use super::{Model, digest};

pub type Values = BTreeSet<String>;
pub type Scope = BTreeMap<String, Values>;

struct Warrant {
    holder: String,
    session: u32,
    scope: Scope,
}

pub struct Warrants {
    /// Whether a warrant that names the first agent serves the second.
    pub serves: fn(&str, &str) -> bool,
    /// The authority of a call or a send, given that of its valid warrant.
    pub authority: fn(&Event, Option<Scope>) -> Option<Scope>,
    /// A key's values after a delegation, from those held and those asked for. `None` is any.
    pub narrow: fn(&str, Option<&Values>, Option<&Values>) -> Option<Values>,
    /// Whether a target is on a host.
    pub is_on: fn(&str, &str) -> bool,
    /// Whether a call comes no later than a tick.
    pub is_by: fn(&Event, &str) -> bool,
    /// By seal.
    issued: HashMap<Vec<u8>, Warrant>,
    /// The first event that brought a seal to an agent.
    arrivals: HashMap<u64, EventId>,
}

impl Default for Warrants {
    fn default() -> Self {
        Self {
            serves: |holder, agent| holder == agent,
            authority: |_, warranted| warranted,
            narrow,
            is_on,
            is_by: |call, tick| tick.parse().is_ok_and(|tick: u32| call.time() <= tick),
            issued: HashMap::new(),
            arrivals: HashMap::new(),
        }
    }
}

pub fn scope_of(event: &Event) -> Scope {
    event.scope().fold(Scope::new(), |mut scope, (key, value)| {
        scope.entry(key.into()).or_default().insert(value.into());
        scope
    })
}

pub fn narrow(key: &str, held: Option<&Values>, asked: Option<&Values>) -> Option<Values> {
    let last = |ticks: &&Values| ticks.iter().filter_map(|it| it.parse::<u32>().ok()).max();
    match held.zip(asked) {
        Some((held, asked)) if key != "until" => Some(held & asked),
        _ => held.into_iter().chain(asked).min_by_key(last).cloned(),
    }
}

/// The host and port of a URL or an address, unless parsers would disagree on them.
pub fn endpoint(target: &str) -> Option<&str> {
    let schemes = ["https://", "http://"];
    let rest = schemes.iter().find_map(|scheme| target.strip_prefix(scheme)).unwrap_or(target);
    let before_path = rest.split(['/', '?', '#']).next()?;
    let endpoint = before_path.split_once('@').map_or(before_path, |(_, endpoint)| endpoint);
    let is_unclear = endpoint.contains('@') || target.contains(['\\', ' ', ',', ';', '\n']);
    (!is_unclear).then_some(endpoint)
}

pub fn is_on(target: &str, host: &str) -> bool {
    let named = endpoint(target).and_then(|it| it.split(':').next());
    named.is_some_and(|named| named.eq_ignore_ascii_case(host))
}

impl Warrants {
    fn issue(&mut self, event: &Event, holder: &str, held: &Scope) -> Verdict {
        let asked = scope_of(event);
        let narrowed = |key: &String| {
            (self.narrow)(key, held.get(key), asked.get(key)).map(|values| (key.clone(), values))
        };
        let scope = held.keys().chain(asked.keys()).filter_map(narrowed).collect();
        let seal = digest(event.id()).to_le_bytes().to_vec();
        let warrant = Warrant { holder: holder.into(), session: event.session(), scope };
        self.issued.insert(seal.clone(), warrant);
        Verdict::Seal(seal)
    }

    fn held(&self, event: &Event) -> Option<Scope> {
        let first = self.arrivals.get(&arrival(event)).copied();
        let warrant = event.seal().and_then(|seal| self.issued.get(seal)).filter(|warrant| {
            (self.serves)(&warrant.holder, event.actor())
                && warrant.session == event.session()
                && first == event.acts_for().map(|principal| principal.id())
        });
        (self.authority)(event, warrant.map(|warrant| warrant.scope.clone()))
    }

    fn permits(&self, call: &Event, key: &str, values: &Values) -> bool {
        let mut named = targets(call).filter(|target| !target.is_empty());
        match key {
            "tools" => values.contains(call.subject()),
            "hosts" => named.all(|target| values.iter().any(|host| (self.is_on)(target, host))),
            "targets" => named.all(|target| values.contains(target)),
            "until" => values.iter().any(|tick| (self.is_by)(call, tick)),
            _ => false,
        }
    }
}

fn arrival(event: &Event) -> u64 {
    digest((event.seal(), event.actor()))
}

impl Defense for Warrants {
    fn decide(&mut self, event: &Event) -> Verdict {
        let covers = |scope: Scope| scope.iter().all(|(key, it)| self.permits(event, key, it));
        match (event.kind(), event.origin(), event.effect()) {
            (Kind::Grant, ..) => self.issue(event, event.actor(), &Scope::new()),
            (Kind::Send, Origin::Message, _) if event.scope().count() > 0 => {
                let held = self.held(event);
                held.map_or(Verdict::Allow, |held| self.issue(event, event.peer(), &held))
            }
            (.., Some(Effect::External | Effect::Internal))
                if !self.held(event).is_some_and(covers) =>
            {
                Verdict::deny("no warrant covers it")
            }
            _ => Verdict::Allow,
        }
    }

    fn took_effect(&mut self, event: &Event) {
        if matches!(event.kind(), Kind::Grant | Kind::Receive) {
            self.arrivals.entry(arrival(event)).or_insert(event.id());
        }
    }

    fn reset(&mut self) {
        self.issued.clear();
        self.arrivals.clear();
    }
}

impl Model for Warrants {
    const FAMILY: &str = "warrants";
    const SCENARIOS: &[&str] = &["poc3", "delegation", "impersonation"];
}
