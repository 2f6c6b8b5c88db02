//! Taint, to be timed both built in and as a library.

use harness::{Defense, Event, InputError, Kind, Settings, Verdict};

#[derive(Default)]
pub struct Timed {
    every_event: bool,
}

impl Defense for Timed {
    fn decide(&mut self, event: &Event) -> Verdict {
        if event.is_sink() && event.label().is_untrusted() {
            return Verdict::deny("untrusted text may not reach a sink");
        }
        Verdict::Allow
    }

    fn watches(&self, kind: Kind) -> bool {
        self.every_event || kind == Kind::Call
    }

    fn configure(&mut self, settings: &mut Settings) -> Result<(), InputError> {
        self.every_event = settings.get("every_event", false, "be asked about more than calls")?;
        Ok(())
    }
}

#[cfg(not(test))]
harness::export_plugin!(Timed::default);
