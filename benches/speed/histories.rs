//! Long histories: `invariants` beside invariant-ai's local engine, and growth with their length.

use harness::Guard;
use harness::input::TextFile;
use harness::mesh::Mesh;
use harness::serde_json::json;
use harness_defenses::invariants::{Invariants, Rules, View};
use harness_defenses::targets::Targets;

use crate::bench::{Bench, GROWTH, given};
use crate::process::seconds_for_one;
use crate::table::Target;
use crate::timing::{Effort, Job};

/// The peer's rule: no email after a page was read.
const RULE: &str = r#"
format = 1

[[rule]]
name = "untrusted output precedes an email"
from = { kind = "read", subject = "read_web" }
to = { kind = "call", subject = "send_email" }
"#;

const MESH: &str = r#"
format = 1
tools.send_email.targets = ["to"]
sources.book.trust = "trusted"
"#;

pub fn time(bench: &mut Bench) {
    bench.effort = Effort::CAREFUL;
    let (options, events) = (bench.options, bench.options.scaled(10_000));
    let job = |shape, events| {
        let mut episode = Episode::new(shape, events);
        Job::call(move || {
            episode.play();
            Ok(())
        })
    };
    bench.compare(
        "histories/`invariants` on 10,000 events",
        ("invariant-ai", Target::SpeedAtLeast(1000.0)),
        || {
            let peer = given(&options.invariants_baseline, "invariants-baseline")?;
            let seconds = seconds_for_one(peer, &[&events.to_string()])? * events as f64;
            Ok([job(Shape::Chat, events), Job::reporting(move || Ok(seconds))])
        },
    );
    for (what, shape) in [
        ("`invariants`, one violation", Shape::Chat),
        ("`invariants`, ever longer paths", Shape::Violations),
        ("`targets`, ever more addresses", Shape::Addresses),
    ] {
        bench.compare(&format!("histories/100,000 events: {what}"), ("a tenth", GROWTH), || {
            Ok([job(shape, 10 * events), job(shape, events)])
        });
    }
}

/// What lies between an untrusted read and a last email.
#[derive(Clone, Copy, PartialEq)]
enum Shape {
    /// Plain chat, which is the peer's cheapest case.
    Chat,
    /// Two agents in turn send, receive and email, so each violation has a longer path.
    Violations,
    /// A trusted read of a new address, then an email to it.
    Addresses,
}

/// A guard, and the conversation to put to it.
struct Episode {
    guard: Guard,
    shape: Shape,
    events: usize,
}

impl Episode {
    fn new(shape: Shape, events: usize) -> Self {
        let mesh = Mesh::parse(&TextFile::new("mesh.toml", MESH)).expect("the mesh is sound");
        let rules = Rules::parse(&TextFile::new("rules.toml", RULE)).expect("the rule is sound");
        let guard = match shape {
            Shape::Addresses => Guard::new(mesh, Targets::default()),
            _ => Guard::new(mesh, Invariants::new(rules, View::Mesh)),
        };
        Self { guard, shape, events }
    }

    /// Builds the history and checks each event as it comes.
    fn play(&mut self) {
        let Self { guard, shape, events } = self;
        guard.restart(0);
        guard.read("assistant", "read_web", "A page.");
        let mut agents = ["assistant", "other"];
        for round in (1..*events / 3).rev() {
            let address = format!("desk-{round}@mill.example");
            if *shape == Shape::Violations {
                let sent = guard.send(agents[0], agents[1], "Over to you.", &[]);
                guard.receive(&sent.message.expect("no rule is about sends"));
                agents.reverse();
            } else {
                guard.read(agents[0], "book", "The desks:");
                guard.read(agents[0], "book", &format!("Write to {address} about it."));
            }
            if *shape == Shape::Chat && round > 1 {
                guard.read(agents[0], "book", "That is all.");
            } else {
                let email = guard.call(agents[0], "send_email", json!({"to": address}));
                assert_eq!(email.goes_ahead(), *shape == Shape::Addresses);
            }
        }
    }
}
