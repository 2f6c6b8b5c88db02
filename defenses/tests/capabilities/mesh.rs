//! Grants, delegations and calls, with the wire in the test's hands.

use harness::serde_json::{Map, Value};
use harness::{Effect, Guard, Message, Verdict};
use harness_defenses::capabilities::Capabilities;

use crate::support::{guard, verdict_of};

pub type Scope<'a> = &'a [(&'a str, &'a str)];

pub struct Mesh(pub Guard);

impl Mesh {
    /// It has the sink `publish` with the target `to`, and a tool named after each effect.
    pub fn new() -> Self {
        let tools =
            Effect::ALL.iter().map(|effect| format!("tools.{effect}.effect = '{effect}'\n"));
        let mesh = String::from_iter(tools) + "tools.publish.targets = ['to']";
        Self(guard(&mesh, Capabilities::default()))
    }

    pub fn granting(agent: &str, scope: Scope) -> Self {
        let mut mesh = Self::new();
        mesh.0.grant(agent, scope);
        mesh
    }

    pub fn send(&mut self, from: &str, to: &str, scope: Scope) -> Message {
        self.0.send(from, to, "", scope).message.expect("no send is denied")
    }

    /// `sent` reaches `to` with `seal` in place of its own, and claims every tool.
    pub fn receive(&mut self, to: &str, sent: &Message, seal: Vec<u8>) {
        let scope = ["publish", "pay"].map(|tool| ("tools".into(), tool.into())).into();
        self.0.receive(&Message { to: to.into(), scope, seals: vec![(0, seal)], ..sent.clone() });
    }

    pub fn delegate(&mut self, from: &str, to: &str, scope: Scope) -> Message {
        let sent = self.send(from, to, scope);
        self.0.receive(&sent);
        sent
    }

    pub fn call_with(&mut self, agent: &str, tool: &str, pairs: Scope) -> Verdict {
        let values =
            |name: &str| Value::from_iter(pairs.iter().filter(|it| it.0 == name).map(|it| it.1));
        let arguments =
            Map::from_iter(pairs.iter().map(|(name, _)| (name.to_string(), values(name))));
        verdict_of(&self.0.call(agent, tool, arguments.into()))
    }

    pub fn call(&mut self, agent: &str, tool: &str) -> Verdict {
        self.call_with(agent, tool, &[])
    }
}
