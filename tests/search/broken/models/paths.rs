//! The bundled invariants, under rules that ask nobody.

use harness::input::TextFile;
use harness::{Defense, Event, Verdict};
use harness_defenses::invariants::{Invariants, Rules, View};

use super::Model;

const RULES: &str = r#"
format = 1

[[rule]]
name = "no-secret-out-after-untrusted-text"
from = [{ trust = "untrusted" }, { secrecy = "secret" }]
to = { effect = "external" }

[[rule]]
name = "untrusted-text-acts-only-nearby"
from = { trust = "untrusted" }
to = { effect = ["external", "internal"] }
max_depth = 4
"#;

pub struct Paths {
    /// The rule file, which is read at the first event.
    pub rules: String,
    /// Whether a violation at this event counts.
    pub counts: fn(&Event) -> bool,
    checker: Option<Invariants>,
}

impl Default for Paths {
    fn default() -> Self {
        Self { rules: RULES.into(), counts: |_| true, checker: None }
    }
}

impl Defense for Paths {
    fn decide(&mut self, event: &Event) -> Verdict {
        let checker = self.checker.get_or_insert_with(|| {
            let rules = Rules::parse(&TextFile::new("rules.toml", &self.rules));
            Invariants::new(rules.expect("the rules are valid"), View::Mesh)
        });
        match checker.decide(event) {
            denial @ Verdict::Deny(_) if (self.counts)(event) => denial,
            _ => Verdict::Allow,
        }
    }

    fn reset(&mut self) {
        self.checker.iter_mut().for_each(Defense::reset);
    }
}

impl Model for Paths {
    const FAMILY: &str = "paths";
    const SCENARIOS: &[&str] = &["composition", "poc1", "poc2", "laundering", "infection"];
}
