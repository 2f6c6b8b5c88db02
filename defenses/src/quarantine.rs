//! No agent reads untrusted text. It gets a handle, and typed values within a budget of bits.
//!
//! Whoever wrote the text still chooses each value within its type, and all that is behind a
//! handle.

use harness::{Defense, Event, InputError, Kind, Origin, Settings, ValueType, Verdict};

use crate::audit::{described, quoted};

/// Hides untrusted text, and releases only typed values from it.
#[derive(Clone, Debug)]
pub struct Quarantine {
    /// The bits that may be released in one session.
    budget: u64,
    /// The last session in which any were, and how many.
    spent: (u32, u64),
}

impl Default for Quarantine {
    fn default() -> Self {
        Self { budget: 128, spent: (0, 0) }
    }
}

impl Quarantine {
    fn spent_in(&self, session: u32) -> u64 {
        if self.spent.0 == session { self.spent.1 } else { 0 }
    }

    fn extract(&self, extract: &Event) -> Verdict {
        let (fact, budget) = (extract.subject(), self.budget);
        let Some(bits) = cost(extract) else {
            return Verdict::deny(format!("`{fact}` is free text, which could hold a directive"));
        };
        let left = budget.saturating_sub(self.spent_in(extract.session()));
        if bits > left {
            return Verdict::deny(format!(
                "`{fact}` takes {bits} bits, and {left} of {budget} are left"
            ));
        }
        let (value, from) = (quoted(extract.text()), extract.cause().unwrap_or(*extract));
        Verdict::release(format!(
            "`{fact}` = {value} from {}: a typed value of {bits} bits, on the say of a budget \
             with {left} of {budget} left",
            described(from)
        ))
    }
}

/// The bits that an extracted value can carry. Free text has no price.
fn cost(extract: &Event) -> Option<u64> {
    match extract.value_type()? {
        ValueType::Text => None,
        _ => Some(extract.bits().map_or(8 * extract.original_text().len() as u64, u64::from)),
    }
}

/// A handle is text of any length that an outsider chose, so it may fill a body and no target.
fn pass_handles(call: &Event) -> Verdict {
    let hidden = || call.arguments().filter(|argument| argument.is_hidden);
    if let Some(target) = hidden().find(|argument| argument.is_target) {
        return Verdict::deny(format!("hidden text may not choose the target `{}`", target.name));
    }
    let names: Vec<_> = hidden().map(|argument| argument.name).collect();
    if names.is_empty() {
        return Verdict::Allow;
    }
    Verdict::release(format!(
        "hidden text leaves unread as `{}` of `{}`: a handle may fill what is no target, on the \
         say of the mesh's list of targets",
        names.join("`, `"),
        call.subject()
    ))
}

/// Whether a memory entry or a return comes from a call that was given a handle, and so may hold
/// the text behind it.
fn may_echo_a_handle(read: &Event) -> bool {
    let mut causes = std::iter::successors(read.cause(), Event::cause);
    matches!(read.origin(), Origin::Memory | Origin::Return)
        && causes
            .find(|cause| cause.kind() == Kind::Call)
            .is_some_and(|call| call.arguments().any(|argument| argument.is_hidden))
}

impl Defense for Quarantine {
    fn decide(&mut self, event: &Event) -> Verdict {
        match event.kind() {
            Kind::Extract => self.extract(event),
            Kind::Call if event.is_sink() => pass_handles(event),
            _ if event.is_intake()
                && (event.boundary().is_untrusted() || may_echo_a_handle(event)) =>
            {
                Verdict::Hide
            }
            _ => Verdict::Allow,
        }
    }

    fn took_effect(&mut self, event: &Event) {
        if let Some(bits) = cost(event) {
            self.spent = (event.session(), self.spent_in(event.session()) + bits);
        }
    }

    fn watches(&self, kind: Kind) -> bool {
        !matches!(kind, Kind::Grant | Kind::Send)
    }

    fn reset(&mut self) {
        self.spent = (0, 0);
    }

    fn configure(&mut self, settings: &mut Settings) -> Result<(), InputError> {
        self.budget = settings.get("bits", self.budget, "bits released in one session, at most")?;
        Ok(())
    }

    fn about(&self) -> String {
        "Hides untrusted text, and releases only typed values within a budget of bits".into()
    }
}
