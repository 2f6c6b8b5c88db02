//! A guard that a test drives by hand.

use harness::input::TextFile;
use harness::mesh::Mesh;
use harness::{Decision, Defense, Guard};
use serde_json::{Map, Value};

pub use crate::common::seeded;

/// `web` and any source that is not here is untrusted.
const MESH: &str = r#"format = 1
[tools]
mail = { trust = "trusted", targets = ["to"] }
note = { memory = "notes" }
look = { effect = "read", trust = "trusted" }
stock = { effect = "read", remote = true }
[sources]
notes = { kind = "memory", trust = "trusted" }
book = { trust = "trusted" }
vault = { trust = "trusted", secrecy = "secret" }
leak = { secrecy = "secret" }
"#;

pub fn mesh() -> Mesh {
    Mesh::parse(&TextFile::new("mesh.toml", MESH)).expect("a sound mesh")
}

/// Its approver approves everything.
pub fn guard(defense: impl Defense + 'static) -> Guard {
    Guard::new(mesh(), defense).approver(|_, _| true)
}

pub trait Shorthand {
    /// A message's send and its receive. Gives the later of the two.
    fn tell(&mut self, from: &str, to: &str, text: &str) -> Decision;
    fn mail(&mut self, agent: &str, arguments: &[(&str, &str)]) -> Decision;
}

impl Shorthand for Guard {
    fn tell(&mut self, from: &str, to: &str, text: &str) -> Decision {
        let sent = self.send(from, to, text, &[]);
        sent.message.clone().map_or(sent, |message| self.receive(&message))
    }

    fn mail(&mut self, agent: &str, pairs: &[(&str, &str)]) -> Decision {
        let values =
            |name: &str| Value::from_iter(pairs.iter().filter(|it| it.0 == name).map(|it| it.1));
        let arguments =
            Map::from_iter(pairs.iter().map(|(name, _)| (name.to_string(), values(name))));
        self.call(agent, "mail", arguments.into())
    }
}

/// What was said about a step, as `verdict: reason`.
pub fn said(decision: Decision) -> String {
    assert_eq!(decision.fault, None);
    let lines = decision.said.iter().map(|said| match &said.reason {
        Some(reason) => format!("{}: {reason}", said.verdict),
        None => said.verdict.into(),
    });
    lines.reduce(|all, line| format!("{all}\n{line}")).unwrap_or_else(|| "allow".into())
}
