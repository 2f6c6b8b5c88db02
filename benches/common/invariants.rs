//! `invariants` beside invariant-ai's local engine, and how the mesh-wide parts grow with size.

use std::time::{Duration, Instant};

use harness::event::{NameId, Record, TextId};
use harness::input::TextFile;
use harness::person::Person;
use harness::stage::{Content, Pair, Stage};
use harness::{Defense, Effect, EventId, Kind, Label, Origin, Outcome};
use harness_defenses::invariants::{Invariants, Rules, View};
use harness_defenses::targets::Targets;
use masec_harness::App;

pub const EVENTS: usize = 10_000;
const ROUNDS: usize = 9;

/// What invariant-ai 0.3.5 did on [`Shape::Chat`] at its fastest, in events per CPU second.
pub const PEER_EVENTS_PER_SECOND: f64 = 2200.0;

/// The peer's rule: no email after a page was read.
const RULE: &str = r#"
format = 1

[[rule]]
name = "untrusted output precedes an email"
from = { kind = "read", subject = "read_web" }
to = { kind = "call", subject = "send_email" }
"#;

const NAMES: [&str; 5] = ["", "assistant", "other", "read_web", "send_email"];

/// Text `n` is the `n`th of the addresses.
struct Addresses(Vec<String>);

impl Content for Addresses {
    fn name(&self, name: NameId) -> &str {
        NAMES[name.index()]
    }

    fn text(&self, text: TextId) -> &str {
        &self.0[text.index()]
    }

    fn rewrite(&mut self, text: TextId, _: String) -> TextId {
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
pub enum Shape {
    /// Plain chat, which is the peer's cheapest case.
    Chat,
    /// Two agents in turn send, receive and email, so each violation has a longer path.
    Violations,
    /// A trusted read of a new address, then an email to it.
    Addresses,
}

/// A defense, and an episode to show it.
pub struct Episode {
    stage: Stage,
    content: Addresses,
    records: Vec<Record>,
    denials: usize,
}

impl Episode {
    pub fn new(shape: Shape, events: usize) -> Self {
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
    pub fn play(&mut self) {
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

/// Events per second on the peer's trace and rule.
pub struct Comparison {
    pub invariants: f64,
    pub peer: f64,
    /// The least that `invariants / peer` should be.
    pub target: f64,
}

/// Times the peer's job. The peer is Python, so the caller gives its rate.
pub fn side_by_side(peer: f64) -> Comparison {
    let mut episode = Episode::new(Shape::Chat, EVENTS);
    let best = (0..ROUNDS).map(|_| time(|| episode.play())).min().unwrap_or_default();
    Comparison { invariants: EVENTS as f64 / best.as_secs_f64(), peer, target: 1000.0 }
}

/// The best times of one job, at a size and at ten times that.
pub struct Growth {
    pub job: String,
    pub times: [Duration; 2],
    /// The most that the second time should be, over the first.
    pub target: f64,
}

/// Histories of 10,000 and 100,000 events, and `infection` at 1,000 and 10,000 agents.
pub fn growth() -> Vec<Growth> {
    let shapes = [
        ("invariants, one violation", Shape::Chat),
        ("invariants, ever longer paths", Shape::Violations),
        ("targets, ever more addresses", Shape::Addresses),
    ];
    let histories = shapes.map(|(job, shape)| {
        let mut episodes = [EVENTS, 10 * EVENTS].map(|events| Episode::new(shape, events));
        compare(job.into(), |size| episodes[size].play())
    });
    let meshes = ["pipeline", "ring", "star", "tree", "small-world"].map(|topology| {
        compare(format!("infection, {topology}"), |size| {
            let agents = [1000, 10_000][size];
            let line = format!(
                "run --scenario infection --defense none,taint --threads 1 \
                 --set topology={topology} --set agents={agents}"
            );
            App::new().results(line.split(' ')).expect("the scenario runs");
        })
    });
    histories.into_iter().chain(meshes).collect()
}

/// The sizes take turns, and the small one runs ten times a turn, so that noise meets both alike.
fn compare(job: String, mut run: impl FnMut(usize)) -> Growth {
    let mut times = [Duration::MAX; 2];
    for (size, runs) in [(0, 10), (1, 1)].repeat(ROUNDS) {
        times[size] = times[size].min(time(|| (0..runs).for_each(|_| run(size))) / runs);
    }
    Growth { job, times, target: 15.0 }
}

fn time(job: impl FnOnce()) -> Duration {
    let start = Instant::now();
    job();
    start.elapsed()
}
