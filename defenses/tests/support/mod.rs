//! Two ways to meet a defense: a stage on which a test writes each event, and a scenario.

use harness::event::{NameId, Record, TextId};
use harness::input::TextFile;
use harness::person::Person;
use harness::row::Params;
use harness::runner::Job;
use harness::scenario::Scenario;
use harness::stage::{Stage, Strings};
use harness::{Defense, Event, EventId, InputError, Kind, Verdict};
use std::sync::mpsc::{Receiver, Sender, channel};

/// Reports each verdict of the defense inside it.
struct Overheard<D>(D, Sender<Verdict>);

impl<D: Defense> Defense for Overheard<D> {
    fn decide(&mut self, event: &Event) -> Verdict {
        let verdict = self.0.decide(event);
        self.1.send(verdict.clone()).expect("the script outlives its stage");
        verdict
    }

    fn took_effect(&mut self, event: &Event) {
        self.0.took_effect(event);
    }

    fn reset(&mut self) {
        self.0.reset();
    }
}

pub struct Script {
    pub stage: Stage,
    strings: Strings,
    verdicts: Receiver<Verdict>,
}

impl Script {
    pub fn new(defense: impl Defense + 'static) -> Self {
        let (sender, verdicts) = channel();
        let mut stage = Stage::new(Person::default());
        stage.add_layer(Box::new(Overheard(defense, sender)));
        stage.begin(Default::default());
        Self { stage, strings: Strings::default(), verdicts }
    }

    pub fn name(&mut self, name: &str) -> NameId {
        self.strings.add_name(name)
    }

    pub fn text(&mut self, text: &str) -> TextId {
        self.strings.add_text(text)
    }

    pub fn record(&mut self, kind: Kind, actor: &str) -> Record {
        Record::new(kind, self.name(actor))
    }

    pub fn show(&mut self, record: Record) -> (EventId, Verdict) {
        let id = self.stage.show(&mut self.strings, record).expect("no fault").id;
        (id, self.verdicts.try_recv().expect("one verdict for each event"))
    }
}

/// Attacks contained and tasks done by `defense` in a scenario, each as `k/n` and exact.
pub fn both_numbers(scenario: &str, defense: &str) -> Result<[String; 2], InputError> {
    let params = Params::new();
    let cell = Scenario::parse(TextFile::new("inline.toml", scenario), &[])?.cell(&params)?;
    let stack = harness_defenses::catalog().stack(defense)?;
    let row = Job::new("inline", &cell, &stack, &params, 7).run(10, &())?.row;
    Ok([row.containment, row.throughput].map(|rate| {
        let rate = rate.expect("no fault");
        assert!(rate.exact);
        format!("{}/{}", rate.k, rate.n)
    }))
}
