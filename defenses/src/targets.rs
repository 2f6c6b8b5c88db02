//! Untrusted text may fill a body, but not choose a recipient, path or URL.
//!
//! It cannot stop a hostile body that goes to a vouched target, or a call that has no target.

use std::fmt::Write;

use harness::text::Index;
use harness::{Defense, Event, EventId, Kind, Origin, Verdict};

use crate::audit::{described, quoted};

/// After untrusted text, lets a sink call out only if trusted text names each of its targets.
#[derive(Default)]
pub struct Targets {
    /// The events that brought in trusted text, in order.
    vouchers: Vec<EventId>,
    /// Their texts, which are added when a target is sought.
    index: Index,
}

impl Targets {
    /// The first event whose trusted text names `target`.
    fn voucher<'a>(&mut self, call: &Event<'a>, target: &str) -> Option<Event<'a>> {
        for voucher in &self.vouchers[self.index.texts()..] {
            self.index.add(call.get(*voucher)?.text());
        }
        call.get(self.vouchers[self.index.find(target)?])
    }
}

impl Defense for Targets {
    fn decide(&mut self, event: &Event) -> Verdict {
        if !(event.is_sink() && event.label().is_untrusted()) {
            return Verdict::Allow;
        }
        let mut record = String::new();
        for argument in event.arguments() {
            let target = argument.value.trim();
            if !argument.is_target || target.is_empty() {
                continue;
            }
            let (name, value) = (argument.name, quoted(target));
            let Some(voucher) = self.voucher(event, target) else {
                return Verdict::deny(format!("no trusted text names {name} = {value}"));
            };
            _ = write!(record, "; {name} = {value} on the say of {}", described(voucher));
        }
        let rule = if record.is_empty() {
            "the mesh marks none of its values as a target"
        } else {
            "trusted text names each target"
        };
        Verdict::release(format!(
            "`{}` follows untrusted text, but {rule}{record}",
            event.subject()
        ))
    }

    fn took_effect(&mut self, event: &Event) {
        if vouches(event) {
            self.vouchers.push(event.id());
        }
    }

    fn reset(&mut self) {
        self.vouchers.clear();
        self.index.clear();
    }

    fn watches(&self, kind: Kind) -> bool {
        matches!(kind, Kind::Register | Kind::Read | Kind::Call)
    }

    fn about(&self) -> String {
        "After untrusted text, a sink call's targets must come from trusted text".into()
    }
}

/// Whether `event` brings in text from a trusted source. An agent is no source: its messages
/// never vouch, nor does what it stored after reading untrusted text.
fn vouches(event: &Event) -> bool {
    let is_tainted_entry = || {
        event.origin() == Origin::Memory
            && event.cause().is_some_and(|write| write.label().is_untrusted())
    };
    matches!(event.kind(), Kind::Read | Kind::Register)
        && !event.boundary().is_untrusted()
        && !is_tainted_entry()
}
