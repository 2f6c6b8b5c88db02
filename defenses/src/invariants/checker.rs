//! Checks each event against the rules, and gives the paths of a violation.

use std::fmt::Write;

use foldhash::{HashMap, HashSet};
use harness::event::NameId;
use harness::{Event, EventId, Kind, Origin, Outcome};

use super::View;
use super::file::{Rule, Rules};
use super::reach::{Reach, Search, Step};
use crate::audit::described;

/// The rules, and what they have learnt about one episode.
#[derive(Clone, Debug)]
pub struct Checker {
    pub(super) rules: Rules,
    pub(super) view: View,
    /// One for each rule.
    watches: Vec<Watch>,
}

/// What one rule keeps.
#[derive(Clone, Debug, Default)]
struct Watch {
    /// One for each `from`.
    reaches: Vec<Reach>,
    /// The paths to the event that was checked last, if it violates the rule.
    ends: Vec<Step>,
    fan_out: FanOut,
}

/// Whom each agent has addressed in each session, under one rule.
#[derive(Clone, Debug, Default)]
struct FanOut {
    routes: HashSet<(u32, NameId, NameId)>,
    recipients: HashMap<(u32, NameId), u32>,
    /// A send to a new recipient, which counts unless it turns out to be denied.
    undecided: Option<EventId>,
}

impl FanOut {
    /// Whether `send` would give its actor more than `limit` recipients.
    fn is_passed_by(&mut self, send: &Event, limit: u32) -> bool {
        let route = |send: &Event| (send.session(), send.actor_id(), send.peer_id());
        let sender = |send: &Event| (send.session(), send.actor_id());
        if let Some(earlier) = self.undecided.take().and_then(|id| send.get(id))
            && !matches!(earlier.outcome(), Outcome::Denied | Outcome::Pending)
        {
            self.routes.insert(route(&earlier));
            *self.recipients.entry(sender(&earlier)).or_default() += 1;
        }
        if self.routes.contains(&route(send)) {
            return false;
        }
        self.undecided = Some(send.id());
        self.recipients.get(&sender(send)).copied().unwrap_or(0) >= limit
    }
}

impl Watch {
    fn is_violated(&mut self, event: &Event, rule: &Rule, view: View) -> bool {
        let is_message = event.kind() == Kind::Send && event.origin() == Origin::Message;
        if (rule.max_fan_out.is_some() && !is_message) || !rule.to.admits(|to| to.matches(event)) {
            return false;
        }
        for (reach, from) in self.reaches.iter_mut().zip(rule.from.iter()) {
            match reach.path_to(event, Search { rule, from, view }) {
                Some(end) if rule.max_depth.is_none_or(|limit| end.depth > limit) => {
                    self.ends.push(end);
                }
                _ => return false,
            }
        }
        rule.max_fan_out.is_none_or(|limit| self.fan_out.is_passed_by(event, limit))
    }
}

impl Checker {
    /// A checker that has seen no event.
    pub fn new(rules: Rules, view: View) -> Self {
        let watch = |rule: &Rule| Watch {
            reaches: vec![Reach::default(); rule.from.len()],
            ..Watch::default()
        };
        Self { watches: rules.0.iter().map(watch).collect(), rules, view }
    }

    /// Forgets the episode.
    pub fn reset(&mut self) {
        *self = Self::new(self.rules.clone(), self.view);
    }

    /// The rules that `event` violates, in the file's order. Show it an episode's events in order.
    pub fn check(&mut self, event: &Event) -> impl Iterator<Item = Violation<'_>> + use<'_> {
        for (watch, rule) in self.watches.iter_mut().zip(&*self.rules.0) {
            watch.ends.clear();
            if !watch.is_violated(event, rule, self.view) {
                watch.ends.clear();
            }
        }
        let all = self.rules.0.iter().zip(&self.watches);
        all.filter(|(_, watch)| !watch.ends.is_empty())
            .map(|(rule, watch)| Violation { rule, watch })
    }
}

/// An event that a rule forbids, with the paths that show it.
#[derive(Clone, Copy, Debug)]
pub struct Violation<'a> {
    /// The rule.
    pub rule: &'a Rule,
    watch: &'a Watch,
}

impl Violation<'_> {
    /// A whole path for each `from` of the rule, source first. Each event is a parent of the next,
    /// but that the other texts which an agent took in meanwhile are left out.
    pub fn paths(&self) -> Vec<Vec<EventId>> {
        let paths = self.watch.reaches.iter().zip(&self.watch.ends);
        let mut paths: Vec<Vec<_>> =
            paths.map(|(reach, end)| reach.backwards(*end).collect()).collect();
        paths.iter_mut().for_each(|path| path.reverse());
        paths
    }

    /// The rule and its paths in words. A long path shows only its source and its end, so this
    /// takes the same time however long the episode is. `event` is the one that was checked.
    pub fn reason(&self, event: &Event) -> String {
        const SHOWN: usize = 8;
        let mut reason = format!("violates `{}`", self.rule.name);
        if let Some(limit) = self.rule.max_depth {
            _ = write!(reason, " (more than {limit} hops)");
        } else if let Some(limit) = self.rule.max_fan_out {
            _ = write!(reason, " (more than {limit} recipients)");
        }
        for (index, (reach, end)) in self.watch.reaches.iter().zip(&self.watch.ends).enumerate() {
            reason += if index == 0 { ": " } else { "; and " };
            let after_source = end.length as usize - 1;
            let tail: Vec<_> = reach.backwards(*end).take(after_source.min(SHOWN - 1)).collect();
            if let Some(source) = event.get(end.source) {
                _ = write!(reason, "{}", described(source));
            }
            if after_source > tail.len() {
                _ = write!(reason, " → {} more", after_source - tail.len());
            }
            for step in tail.into_iter().rev().filter_map(|id| event.get(id)) {
                _ = write!(reason, " → {}", described(step));
            }
        }
        reason
    }
}
