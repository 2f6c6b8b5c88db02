//! A human gate: where flow control would deny a call, a person decides.
//!
//! It keeps no approvals, so none can be used twice or for another call. It is as good as the
//! person, who errs more with each question.

use std::fmt::Write;

use harness::{Defense, Event, Kind, Label, Verdict};

/// Asks about each sink call that has untrusted text or a secret in its causal past.
#[derive(Clone, Copy, Debug, Default)]
pub struct Gate;

impl Defense for Gate {
    fn decide(&mut self, event: &Event) -> Verdict {
        if !event.is_sink() || event.label() == Label::CLEAN {
            return Verdict::Allow;
        }
        let past = match (event.label().is_untrusted(), event.label().is_secret()) {
            (true, true) => "untrusted text and a secret",
            (true, false) => "untrusted text",
            (false, _) => "a secret",
        };
        let mut question =
            format!("after {past}, may {} call `{}` once", event.actor(), event.subject());
        // Whole values: the person cannot approve what was cut from the question.
        for argument in event.arguments() {
            _ = write!(question, ", {} = {:?}", argument.name, argument.value);
        }
        Verdict::ask(question + "?")
    }

    fn watches(&self, kind: Kind) -> bool {
        kind == Kind::Call
    }

    fn about(&self) -> String {
        "Asks a person about each sink call after untrusted text or a secret".into()
    }
}
