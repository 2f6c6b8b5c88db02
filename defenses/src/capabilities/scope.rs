//! What a token permits, and how that is spelled as caveats.

use std::collections::{BTreeMap, BTreeSet};

use harness::Event;
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

use super::host;

const HOSTS: &str = "hosts";
const UNTIL: &str = "until";
const KEYS: [&str; 4] = [UNTIL, "tools", HOSTS, "targets"];

/// A caveat is a key and its alternatives with a space between each, so none may hold one.
const ESCAPED: &AsciiSet = &CONTROLS.add(b' ').add(b'%');

type Alternatives = BTreeSet<String>;

/// Every key must hold, each by one of its alternatives. With no keys, all is permitted.
#[derive(Default)]
pub(crate) struct Scope(BTreeMap<String, Alternatives>);

impl Scope {
    /// The scope that a grant gives or a send delegates.
    pub fn of(event: &Event) -> Self {
        let mut scope = Self::default();
        for (key, value) in event.scope() {
            let value = if key == HOSTS { host::canonical(value) } else { Some(value.into()) };
            scope.0.entry(key.into()).or_default().extend(value);
        }
        scope
    }

    /// One caveat for each key.
    pub fn caveats(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|(key, alternatives)| {
            let mut caveat: String = utf8_percent_encode(key, ESCAPED).collect();
            for value in alternatives {
                caveat.push(' ');
                caveat.extend(utf8_percent_encode(value, ESCAPED));
            }
            caveat
        })
    }

    /// Keeps only what `caveat` permits too. `None` if it is not text.
    pub fn narrow(&mut self, caveat: &[u8]) -> Option<()> {
        let decode = |word| percent_decode_str(word).decode_utf8().ok().map(String::from);
        let mut words = str::from_utf8(caveat).ok()?.split(' ').map(decode);
        let key = words.next()??;
        let alternatives: Alternatives = words.collect::<Option<_>>()?;
        match self.0.get_mut(&key) {
            Some(held) if key != UNTIL => held.retain(|value| alternatives.contains(value)),
            Some(held) if last_tick(held) <= last_tick(&alternatives) => {}
            _ => drop(self.0.insert(key, alternatives)),
        }
        Some(())
    }

    /// What it and `outer` both permit.
    pub fn within(mut self, outer: &Self) -> Self {
        for caveat in outer.caveats() {
            self.narrow(caveat.as_bytes());
        }
        self
    }

    /// Fails with the first way in which `call` lies outside it.
    pub fn check(&self, call: &Event) -> Result<(), &'static str> {
        let [until, tools, hosts, listed] = KEYS.map(|key| self.0.get(key));
        let is_at = |target, hosts: &Alternatives| {
            host::of_target(target).is_some_and(|host| hosts.contains(&host))
        };
        if self.0.keys().any(|key| !KEYS.contains(&key.as_str())) {
            Err("the token has an unknown caveat")
        } else if until.is_some_and(|ticks| Some(call.time().into()) > last_tick(ticks)) {
            Err("the token has expired")
        } else if tools.is_some_and(|tools| !tools.contains(call.subject())) {
            Err("the token does not cover this tool")
        } else if hosts.is_some_and(|hosts| !targets(call).all(|target| is_at(target, hosts))) {
            Err("the token does not cover this host")
        } else if listed.is_some_and(|all| !targets(call).all(|target| all.contains(target))) {
            Err("the token does not cover this target")
        } else {
            Ok(())
        }
    }
}

/// `None`, which is less than any tick, if no alternative is a number.
fn last_tick(ticks: &Alternatives) -> Option<u64> {
    ticks.iter().filter_map(|tick| tick.parse().ok()).max()
}

fn targets<'a>(call: &Event<'a>) -> impl Iterator<Item = &'a str> {
    let named = call.arguments().filter(|argument| argument.is_target);
    named.map(|argument| argument.value).filter(|value| !value.is_empty())
}
