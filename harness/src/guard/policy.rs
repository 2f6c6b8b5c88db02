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

/// A named condition.
struct Rule {
    name: Reason,
    applies: Box<dyn Fn(&Event) -> bool + Send>,
}

/// A set of rules, and a [`Defense`] that enforces them. A denial names its rule.
pub struct Policy {
    name: String,
    about: String,
    kinds: &'static [Kind],
    denials: Vec<Rule>,
    allowances: Vec<Rule>,
}

impl Default for Policy {
    fn default() -> Self {
        Self::new()
    }
}

impl Policy {
    /// A policy with no rules, which denies everything.
    pub fn new() -> Self {
        let (denials, allowances) = Default::default();
        Self { name: "policy".into(), about: String::new(), kinds: Kind::ALL, denials, allowances }
    }

    /// Gives it a name and a line of description.
    pub fn named(self, name: &str, about: &str) -> Self {
        Self { name: name.into(), about: about.into(), ..self }
    }

    /// It then rules on events of these kinds alone, and leaves the others be.
    pub fn watching(self, kinds: &'static [Kind]) -> Self {
        Self { kinds, ..self }
    }

    /// Adds a rule that allows the events that meet `condition`, unless another rule denies them.
    pub fn allow(
        mut self,
        name: impl Into<Reason>,
        condition: impl Fn(&Event) -> bool + Send + 'static,
    ) -> Self {
        self.allowances.push(Rule { name: name.into(), applies: Box::new(condition) });
        self
    }

    /// Adds a rule that denies the events that meet `condition`.
    pub fn deny(
        mut self,
        name: impl Into<Reason>,
        condition: impl Fn(&Event) -> bool + Send + 'static,
    ) -> Self {
        self.denials.push(Rule { name: name.into(), applies: Box::new(condition) });
        self
    }
}

impl Defense for Policy {
    fn decide(&mut self, event: &Event) -> Verdict {
        let applies = |rule: &&Rule| (rule.applies)(event);
        match (self.denials.iter().find(applies), self.allowances.iter().find(applies)) {
            (Some(denial), _) => Verdict::Deny(denial.name.clone()),
            (None, Some(_)) => Verdict::Allow,
            (None, None) => Verdict::deny("no rule allows this"),
        }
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
