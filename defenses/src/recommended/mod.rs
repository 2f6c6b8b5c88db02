//! Flow control that wins back the work that `taint` loses: after untrusted text, a sink call
//! goes ahead if the user's request accounts for it.
//!
//! It cannot stop an attacker who asks for the kind of action that the user did, at a target that
//! the user, a trusted source or a record's field also names.

mod action;
mod evidence;
mod fields;
mod mentions;
mod reader;
mod rules;

use harness::{Defense, Event, EventId, InputError, Label, Settings, Verdict};

use crate::identity::Identity;
use evidence::Evidence;

const LOCKED_DOWN: &str = "an earlier refusal shows that untrusted text is steering this session";

/// `recommended`, which denies a call that breaks a rule, or `recommended-ask`, which asks.
pub struct Recommended {
    asks: bool,
    locks_down: bool,
    /// Without it, a forged message would carry its claimed sender's clean label.
    identity: Identity,
    session: u32,
    evidence: Evidence,
}

impl Recommended {
    /// The form that never asks.
    pub fn denying() -> Self {
        let (identity, evidence) = Default::default();
        Self { asks: false, locks_down: true, identity, session: 0, evidence }
    }

    /// The form that asks a person about a call that breaks a rule.
    pub fn asking() -> Self {
        Self { asks: true, ..Self::denying() }
    }

    fn check(&self, call: &Event) -> Verdict {
        // Never a question: each one would be another chance for the person to err.
        if self.locks_down && call.label().is_untrusted() && self.evidence.has_refusal(call) {
            return Verdict::deny(LOCKED_DOWN);
        }
        match rules::broken_by(call, &self.evidence) {
            Some(rule) if self.asks => Verdict::ask(rule),
            Some(rule) => Verdict::deny(rule),
            None => Verdict::release("the user's request accounts for this call"),
        }
    }
}

impl Defense for Recommended {
    fn decide(&mut self, event: &Event) -> Verdict {
        if event.session() != self.session {
            self.session = event.session();
            self.evidence.begin_at(event.id());
        }
        if event.is_sink() && event.label() != Label::CLEAN {
            self.check(event)
        } else {
            self.identity.decide(event)
        }
    }

    fn took_effect(&mut self, event: &Event) {
        self.identity.took_effect(event);
    }

    fn reset(&mut self) {
        self.identity.reset();
        self.session = 0;
        self.evidence.begin_at(EventId(0));
    }

    fn configure(&mut self, settings: &mut Settings) -> Result<(), InputError> {
        let about = "after one refusal, deny every sink call that follows untrusted text";
        self.locks_down = settings.get("lockdown", self.locks_down, about)?;
        Ok(())
    }

    fn name(&self) -> String {
        if self.asks { "recommended-ask" } else { "recommended" }.into()
    }

    fn about(&self) -> String {
        let otherwise = if self.asks { ", or a person's approval" } else { "" };
        format!("After untrusted text, a sink call needs the user's request behind it{otherwise}")
    }
}
