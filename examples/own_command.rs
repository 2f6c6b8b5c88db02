//! The whole `harness` command, with taint added as a built-in defense.
//!
//!     cargo run --release --example own_command -- run --scenario poc1

use std::process::ExitCode;

use harness::{Defense, Event, InputError, Kind, Verdict};
use masec_harness::App;

struct TaintOwn;

impl Defense for TaintOwn {
    fn decide(&mut self, event: &Event) -> Verdict {
        if event.is_sink() && event.label().is_untrusted() {
            return Verdict::deny("untrusted text may not reach a sink");
        }
        Verdict::Allow
    }

    fn watches(&self, kind: Kind) -> bool {
        kind == Kind::Call
    }
}

fn main() -> Result<ExitCode, InputError> {
    Ok(App::new().with(|| TaintOwn)?.main())
}
