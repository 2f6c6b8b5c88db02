//! A policy engine of named rules. Deny wins, and silence denies.
//!
//! ```
//! use harness::policy::Policy;
//! use harness::{Event, Kind};
//!
//! let policy = Policy::new()
//!     .deny("secrets stay inside", |event: &Event| event.is_sink() && event.label().is_secret())
//!     .allow("agents may read and talk", |event: &Event| event.kind() != Kind::Call)
//!     .allow("the editor may use tools", |event: &Event| event.actor() == "editor");
//! # let _: &dyn harness::Defense = &policy;
//! ```

use crate::{Defense, Event, Kind, Reason, Verdict};

/// The reason given when no rule speaks.
pub const NO_RULE_ALLOWS: &str = "no rule allows this";

/// What a rule says about an event, with the name of the rule that says it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ruling<'a> {
    /// The rule does not apply.
    Silent,
    /// Allowed, unless another rule denies.
    Allow(&'a Reason),
    /// Denied, whatever other rules say.
    Deny(&'a Reason),
}

impl<'a> Ruling<'a> {
    #[inline]
    fn then(self, later: impl FnOnce() -> Self) -> Self {
        match self {
            Self::Deny(_) => self,
            Self::Silent => later(),
            Self::Allow(_) => match later() {
                denial @ Self::Deny(_) => denial,
                _ => self,
            },
        }
    }
}

/// One rule or several. Pairs and vectors of rules are rules, so a policy written in code
/// compiles to straight-line tests and one read from a file needs no other engine.
pub trait Rule {
    /// The first denial, or else the first allowance.
    fn rule(&self, event: &Event) -> Ruling<'_>;
}

/// A named condition that allows or denies the events that meet it.
#[derive(Clone)]
pub struct When<F> {
    name: Reason,
    allows: bool,
    condition: F,
}

impl<F: Fn(&Event) -> bool> When<F> {
    /// A rule that allows.
    pub fn allow(name: impl Into<Reason>, condition: F) -> Self {
        Self { name: name.into(), allows: true, condition }
    }

    /// A rule that denies.
    pub fn deny(name: impl Into<Reason>, condition: F) -> Self {
        Self { name: name.into(), allows: false, condition }
    }
}

impl<F: Fn(&Event) -> bool> Rule for When<F> {
    #[inline]
    fn rule(&self, event: &Event) -> Ruling<'_> {
        match ((self.condition)(event), self.allows) {
            (false, _) => Ruling::Silent,
            (true, true) => Ruling::Allow(&self.name),
            (true, false) => Ruling::Deny(&self.name),
        }
    }
}

impl Rule for () {
    #[inline]
    fn rule(&self, _event: &Event) -> Ruling<'_> {
        Ruling::Silent
    }
}

impl<A: Rule, B: Rule> Rule for (A, B) {
    #[inline]
    fn rule(&self, event: &Event) -> Ruling<'_> {
        self.0.rule(event).then(|| self.1.rule(event))
    }
}

impl<R: Rule> Rule for Vec<R> {
    fn rule(&self, event: &Event) -> Ruling<'_> {
        self.iter().fold(Ruling::Silent, |so_far, rule| so_far.then(|| rule.rule(event)))
    }
}

/// A set of rules, and a [`Defense`] that enforces them.
#[derive(Clone)]
pub struct Policy<R = ()> {
    name: String,
    about: String,
    kinds: &'static [Kind],
    rules: R,
}

impl Policy {
    /// A policy with no rules, which denies everything.
    pub fn new() -> Self {
        Self { name: "policy".into(), about: String::new(), kinds: Kind::ALL, rules: () }
    }
}

impl Default for Policy {
    fn default() -> Self {
        Self::new()
    }
}

impl<R: Rule> Policy<R> {
    /// Gives it a name and a line of description as a defense.
    pub fn named(self, name: &str, about: &str) -> Self {
        Self { name: name.into(), about: about.into(), ..self }
    }

    /// As a defense, it rules on events of these kinds alone and leaves the others be.
    pub fn watching(self, kinds: &'static [Kind]) -> Self {
        Self { kinds, ..self }
    }

    /// Adds a rule, or several.
    pub fn with<S: Rule>(self, rule: S) -> Policy<(R, S)> {
        Policy { name: self.name, about: self.about, kinds: self.kinds, rules: (self.rules, rule) }
    }

    /// Adds a rule that allows the events that meet `condition`.
    pub fn allow<F: Fn(&Event) -> bool>(
        self,
        name: impl Into<Reason>,
        condition: F,
    ) -> Policy<(R, When<F>)> {
        self.with(When::allow(name, condition))
    }

    /// Adds a rule that denies the events that meet `condition`.
    pub fn deny<F: Fn(&Event) -> bool>(
        self,
        name: impl Into<Reason>,
        condition: F,
    ) -> Policy<(R, When<F>)> {
        self.with(When::deny(name, condition))
    }

    /// The rule that decides `event`, if one does.
    #[inline]
    pub fn ruling(&self, event: &Event) -> Ruling<'_> {
        self.rules.rule(event)
    }

    /// Allows only what some rule allows and none denies. A denial names its rule.
    #[inline]
    pub fn verdict(&self, event: &Event) -> Verdict {
        match self.ruling(event) {
            Ruling::Allow(_) => Verdict::Allow,
            Ruling::Deny(name) => Verdict::Deny(name.clone()),
            Ruling::Silent => Verdict::deny(NO_RULE_ALLOWS),
        }
    }
}

impl<R: Rule + Send> Defense for Policy<R> {
    #[inline]
    fn decide(&mut self, event: &Event) -> Verdict {
        self.verdict(event)
    }

    fn watches(&self, kind: Kind) -> bool {
        self.kinds.contains(&kind)
    }

    fn name(&self) -> String {
        self.name.clone()
    }

    fn about(&self) -> String {
        self.about.clone()
    }
}
