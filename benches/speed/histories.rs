//! Long histories: `invariants` beside invariant-ai's local engine, and growth with their length.

use harness::event::{NameId, Record, TextId};
use harness::input::TextFile;
use harness::person::Person;
use harness::stage::{Content, Pair, Stage};
use harness::text::memo::Memo;
use harness::{Defense, Effect, EventId, Kind, Label, Origin, Outcome};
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

const NAMES: [&str; 5] = ["", "assistant", "other", "read_web", "send_email"];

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

/// Text `n` is the `n`th of the addresses.
struct Addresses(Vec<String>);

impl Content for Addresses {
    fn name(&self, name: NameId) -> &str {
        NAMES[name.index()]
    }

    fn text(&self, text: TextId) -> &str {
        &self.0[text.index()]
    }

    fn rewrite(&mut self, text: TextId, _: String, _: &mut Memo<bool>) -> TextId {
        text
    }

    fn is_hostile(&self, _: TextId) -> bool {
        false
    }

    fn is_harmful(&self, _: &Record, _: &[Pair]) -> bool {
        false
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

/// A defense, and an episode to show it.
struct Episode {
    stage: Stage,
    content: Addresses,
    records: Vec<Record>,
    denials: usize,
}

impl Episode {
    fn new(shape: Shape, events: usize) -> Self {
        let email = |actor| Record {
            subject: NameId(4),
            effect: Effect::External,
            ..Record::new(Kind::Call, actor)
        };
        let read = Record { origin: Origin::Return, ..Record::new(Kind::Read, NameId(1)) };
        let mut records = vec![Record { subject: NameId(3), boundary: Label::UNTRUSTED, ..read }];
        let (mut actor, mut peer, mut context) = (NameId(1), NameId(2), EventId(0));
        for place in 1..events as u32 {
            let record = match (shape, place % 3) {
                _ if place as usize + 1 == events => email(actor),
                (Shape::Chat, _) => read,
                (Shape::Addresses, 0) | (Shape::Violations, 0) => email(actor),
                (Shape::Addresses, _) => Record { text: TextId(place), ..read },
                (Shape::Violations, 1) => Record { peer, ..Record::new(Kind::Send, actor) },
                (Shape::Violations, _) => {
                    (actor, peer, context) = (peer, actor, EventId::NONE);
                    Record { peer, cause: EventId(place - 1), ..Record::new(Kind::Receive, actor) }
                }
            };
            records.push(Record { context, ..record });
            if matches!(record.kind, Kind::Read | Kind::Receive) {
                context = EventId(place);
            }
        }
        let calls = records.iter().filter(|record| record.kind == Kind::Call).count();
        let rules = Rules::parse(&TextFile::new("rules.toml", RULE)).expect("the rule is sound");
        let (defense, denials): (Box<dyn Defense>, _) = match shape {
            Shape::Addresses => (Box::new(Targets::default()), 0),
            _ => (Box::new(Invariants::new(rules, View::Mesh)), calls),
        };
        let mut stage = Stage::new(Person::default());
        stage.add_layer(defense);
        let address = |number| format!("Write to desk-{number}@mill.example about it.");
        Self { stage, content: Addresses((0..events).map(address).collect()), records, denials }
    }

    /// Builds the history and checks each event as it comes.
    fn play(&mut self) {
        self.stage.begin(Default::default());
        let (mut denials, mut named) = (0, TextId::NONE);
        for record in &self.records {
            if record.kind == Kind::Call {
                self.stage.history.attach_pair(Pair {
                    value: named,
                    is_target: true,
                    ..Pair::default()
                });
            } else {
                named = record.text;
            }
            let shown = self.stage.show(&mut self.content, *record).expect("no fault");
            denials += usize::from(shown.outcome == Outcome::Denied);
        }
        assert_eq!(denials, self.denials);
    }
}
