//! Taint as a Rust shared library.
//!
//!     cargo build --release --example taint_plugin
//!     harness run --scenario poc1 --plugin target/release/examples/libtaint_plugin.so

use harness::{Defense, Event, Kind, Verdict};

struct TaintRust;

impl Defense for TaintRust {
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

harness::export_plugin!(|| TaintRust);
