//! Grants, delegations and calls, with the wire in the test's hands.

use harness::event::Record;
use harness::stage::Pair;
use harness::{Effect, EventId, Kind, Origin, Verdict};
use harness_defenses::capabilities::Capabilities;

use crate::support::Script;

pub type Scope<'a> = &'a [(&'a str, &'a str)];

/// An agent, and the grant or message that it acts for.
#[derive(Clone, Copy)]
pub struct Acting<'a>(pub &'a str, pub EventId);

pub struct Mesh {
    pub script: Script,
    pub session: u32,
    pub time: u32,
}

impl Mesh {
    pub fn new() -> Self {
        Self { script: Script::new(Capabilities::default()), session: 0, time: 0 }
    }

    fn show(&mut self, record: Record, pairs: Scope) -> (EventId, Verdict) {
        for (name, value) in pairs {
            let (is_target, name) = (*name == "to", self.script.name(name));
            let value = self.script.text(value);
            self.script.stage.history.attach_pair(Pair {
                name,
                value,
                is_target,
                is_hidden: false,
            });
        }
        self.script.show(Record { session: self.session, time: self.time, ..record })
    }

    pub fn grant<'a>(&mut self, agent: &'a str, scope: Scope) -> Acting<'a> {
        let record = self.script.record(Kind::Grant, agent);
        Acting(agent, self.show(record, scope).0)
    }

    pub fn seal(&self, event: EventId) -> Option<Vec<u8>> {
        self.script.stage.history.seal(event, 0).map(Vec::from)
    }

    pub fn send(&mut self, Acting(agent, acts_for): Acting, to: &str, scope: Scope) -> EventId {
        let (record, peer) = (self.script.record(Kind::Send, agent), self.script.name(to));
        self.show(Record { peer, acts_for, origin: Origin::Message, ..record }, scope).0
    }

    /// The message of `send` arrives with `seal` in place of its own, and claims every tool.
    pub fn receive<'a>(
        &mut self,
        agent: &'a str,
        send: EventId,
        seal: Option<Vec<u8>>,
    ) -> Acting<'a> {
        self.script.stage.history.attach_seals(send, |_| seal.clone());
        let record = self.script.record(Kind::Receive, agent);
        let record = Record { cause: send, origin: Origin::Message, ..record };
        Acting(agent, self.show(record, &[("tools", "publish"), ("tools", "pay")]).0)
    }

    pub fn delegate<'a>(&mut self, from: Acting, to: &'a str, scope: Scope) -> Acting<'a> {
        let send = self.send(from, to, scope);
        self.receive(to, send, self.seal(send))
    }

    /// Each argument named `to` is a target.
    pub fn call_with(&mut self, by: Acting, effect: Effect, tool: &str, pairs: Scope) -> Verdict {
        let (record, subject) = (self.script.record(Kind::Call, by.0), self.script.name(tool));
        self.show(Record { subject, effect, acts_for: by.1, ..record }, pairs).1
    }

    pub fn call(&mut self, by: Acting, tool: &str) -> Verdict {
        self.call_with(by, Effect::External, tool, &[])
    }
}
