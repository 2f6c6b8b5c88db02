//! Flow control by value. After untrusted text, a sink call goes ahead if its targets came from
//! sources that are good enough for the harm that its tool can do.
//!
//! It cannot stop an attacker who asks for harm at a target that the user, a trusted source or a
//! record's field also names.

mod authority;
mod evidence;
mod mentions;
mod reader;
mod records;
mod rules;
mod statement;
mod topic;

use harness::{Defense, Effect, Event, EventId, Kind, Label, Verdict};

use crate::identity::Identity;
use authority::Authority;
use evidence::Evidence;
use reader::Reader;

/// `recommended`, which denies a call that breaks a rule, or `recommended-ask`, which asks.
#[derive(Default)]
pub struct Recommended {
    asks: bool,
    /// Without it, a forged message would carry its claimed sender's clean label and any scope.
    identity: Identity,
    session: u32,
    authority: Authority,
    evidence: Evidence,
    reader: Reader,
}

impl Recommended {
    /// The form that never asks.
    pub fn denying() -> Self {
        Self::default()
    }

    /// The form that asks a person about a call that breaks a rule.
    pub fn asking() -> Self {
        Self { asks: true, ..Self::default() }
    }

    fn begin(&mut self, session: u32, first: EventId) {
        (self.session, self.evidence) = (session, Evidence::starting_at(first));
        self.authority = Authority::default();
    }

    fn check(&mut self, call: &Event) -> Verdict {
        // Never a question: the operator has answered it.
        if !self.authority.covers(call) {
            return Verdict::deny("the call lies outside a scope that was granted or delegated");
        }
        if !call.is_sink() || call.label() == Label::CLEAN {
            return Verdict::Allow;
        }
        self.evidence.catch_up(call, &mut self.reader);
        match rules::broken_by(call, &self.evidence, &mut self.reader) {
            Some(rule) if self.asks => Verdict::ask(rule),
            Some(rule) => Verdict::deny(rule),
            None => Verdict::release("its values came from sources that may choose them"),
        }
    }
}

impl Defense for Recommended {
    fn decide(&mut self, event: &Event) -> Verdict {
        if event.session() != self.session {
            self.begin(event.session(), event.id());
        }
        match event.effect() {
            Some(Effect::External | Effect::Internal) => self.check(event),
            _ => self.identity.decide(event),
        }
    }

    fn took_effect(&mut self, event: &Event) {
        self.identity.took_effect(event);
        if event.kind() == Kind::Grant {
            self.authority.add_grant(event);
        }
    }

    fn reset(&mut self) {
        self.identity.reset();
        self.begin(0, EventId(0));
    }

    fn name(&self) -> String {
        if self.asks { "recommended-ask" } else { "recommended" }.into()
    }

    fn about(&self) -> String {
        let otherwise = if self.asks { ", or a person's approval" } else { "" };
        format!("The more harm a call can do, the better a source its targets need{otherwise}")
    }
}
