//! Rules on the causal graph, declared in a file and checked as the graph grows.
//!
//! It sees labels and explicit flows. It cannot stop an attack whose graph is that of honest work
//! which the rules allow.
//!
//! A defense of your own can use the [`Checker`], and have each violation's whole path:
//!
//! ```
//! use harness::{Defense, Event, Verdict};
//! use harness_defenses::invariants::{Checker, Rules, View};
//!
//! struct Auditor(Checker);
//!
//! impl Defense for Auditor {
//!     fn decide(&mut self, event: &Event) -> Verdict {
//!         for violation in self.0.check(event) {
//!             eprintln!("{}: {:?}", violation.rule.name, violation.paths());
//!         }
//!         Verdict::Allow
//!     }
//!
//!     fn reset(&mut self) {
//!         self.0.reset();
//!     }
//! }
//!
//! let auditor = Auditor(Checker::new(Rules::bundled(), View::Mesh));
//! ```

mod any_of;
mod checker;
mod file;
mod reach;
mod selector;

pub use checker::{Checker, Violation};
pub use file::{Action, BUNDLED_RULES, Rule, Rules};

use harness::{Defense, Event, InputError, Settings, Verdict};

/// How much of the causal graph the rules see.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    /// All of it.
    Mesh,
    /// Only the boundary labels of what the acting agent itself took in, as a guard inside each
    /// agent would.
    Agent,
}

/// Denies, or asks about, each event that would violate a rule.
#[derive(Clone, Debug)]
pub struct Invariants(Checker);

impl Invariants {
    /// A defense that enforces these rules.
    pub fn new(rules: Rules, view: View) -> Self {
        Self(Checker::new(rules, view))
    }
}

impl Default for Invariants {
    fn default() -> Self {
        Self::new(Rules::bundled(), View::Mesh)
    }
}

impl Defense for Invariants {
    fn decide(&mut self, event: &Event) -> Verdict {
        // Deny wins; among equals, the first rule gives the reason.
        match self.0.check(event).min_by_key(|violation| violation.rule.action != Action::Deny) {
            Some(worst) if worst.rule.action == Action::Deny => Verdict::deny(worst.reason(event)),
            Some(worst) => Verdict::ask(worst.reason(event)),
            None => Verdict::Allow,
        }
    }

    fn reset(&mut self) {
        self.0.reset();
    }

    fn configure(&mut self, settings: &mut Settings) -> Result<(), InputError> {
        let file = settings.file("rules", "a rule file to use in place of the bundled one")?;
        let rules = file.as_ref().map(Rules::parse).transpose()?;
        let mut views = [("mesh", View::Mesh), ("agent", View::Agent)];
        // The first choice is the default, and what `new` was given must stay in force.
        views.sort_by_key(|(_, view)| *view != self.0.view);
        let about = "follow paths across the mesh, or only within each agent";
        let view = settings.choice("view", &views, about)?;
        *self = Self::new(rules.unwrap_or_else(|| self.0.rules.clone()), view);
        Ok(())
    }

    fn about(&self) -> String {
        "Enforces rules on paths in the causal graph, declared in a file".into()
    }
}
