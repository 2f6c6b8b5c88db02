//! A stage on which a test writes each event itself.

use harness::event::{NameId, Record, TextId};
use harness::person::Person;
use harness::stage::{Content, Pair, Stage, Strings};
use harness::{Defense, Effect, EventId, Kind, Label, Origin};

pub use crate::common::seeded;

pub struct Script {
    pub stage: Stage,
    strings: Strings,
}

impl Script {
    /// Its person approves everything.
    pub fn new(defense: impl Defense + 'static) -> Self {
        let mut stage = Stage::new(Person { refuses_honest: 0.0, ..Person::default() });
        stage.add_layer(Box::new(defense));
        stage.keep_decisions();
        stage.begin(Default::default());
        Self { stage, strings: Strings::default() }
    }

    pub fn name(&mut self, name: &str) -> NameId {
        self.strings.add_name(name)
    }

    pub fn text(&mut self, text: &str) -> TextId {
        self.strings.add_text(text)
    }

    /// An event of `actor`, after the last text that entered it.
    pub fn record(&mut self, kind: Kind, actor: &str) -> Record {
        use harness::Outcome::{Denied, Hidden};
        let actor = self.name(actor);
        let last_intake = self.stage.history.records().iter().rfind(|earlier| {
            let enters = matches!(earlier.kind, Kind::Read | Kind::Extract | Kind::Receive);
            earlier.actor == actor && enters && !matches!(earlier.outcome, Denied | Hidden)
        });
        Record {
            context: last_intake.map_or(EventId::NONE, |intake| intake.id),
            ..Record::new(kind, actor)
        }
    }

    /// Arguments or a scope for the next event. Each one named `to` is a target.
    pub fn attach(&mut self, pairs: &[(&str, &str)]) {
        for (key, value) in pairs {
            let (name, value) = (self.name(key), self.text(value));
            let pair = Pair { name, value, is_target: *key == "to", is_hidden: false };
            self.stage.history.attach_pair(pair);
        }
    }

    pub fn show(&mut self, record: Record) -> Record {
        *self.stage.show(&mut self.strings, record).expect("no fault")
    }

    /// A read that is yet to be shown.
    pub fn reading(&mut self, actor: &str, source: &str, boundary: Label, text: &str) -> Record {
        let (subject, text) = (self.name(source), self.text(text));
        let record = self.record(Kind::Read, actor);
        Record { origin: Origin::Document, subject, boundary, text, ..record }
    }

    pub fn read(&mut self, actor: &str, source: &str, boundary: Label, text: &str) -> Record {
        let record = self.reading(actor, source, boundary, text);
        self.show(record)
    }

    /// A send that is yet to be shown.
    pub fn sending(&mut self, from: &str, to: &str, text: &str) -> Record {
        let (peer, text) = (self.name(to), self.text(text));
        Record { origin: Origin::Message, peer, text, ..self.record(Kind::Send, from) }
    }

    /// The faithful receive of `send`, yet to be shown.
    pub fn receiving(&mut self, send: Record) -> Record {
        let recipient = self.strings.name(send.peer).to_owned();
        let Record { actor, context, .. } = self.record(Kind::Receive, &recipient);
        let (kind, outcome) = (Kind::Receive, harness::Outcome::Pending);
        Record { kind, actor, context, outcome, peer: send.actor, cause: send.id, ..send }
    }

    /// Shows a message's send and its receive, and gives the receive.
    pub fn tell(&mut self, from: &str, to: &str, text: &str) -> Record {
        let send = self.sending(from, to, text);
        let send = self.show(send);
        let receive = self.receiving(send);
        self.show(receive)
    }

    /// Calls the sink `mail`.
    pub fn mail(&mut self, actor: &str, arguments: &[(&str, &str)]) -> Record {
        self.attach(arguments);
        let (record, subject) = (self.record(Kind::Call, actor), self.name("mail"));
        self.show(Record { subject, effect: Effect::External, ..record })
    }

    /// What was said about the latest event, as `verdict: reason`.
    pub fn said(&self) -> String {
        let decisions = self.stage.transcript(&self.strings).pop().expect("an event").decisions;
        let lines = decisions.iter().map(|decision| match &decision.reason {
            Some(reason) => format!("{}: {reason}", decision.verdict),
            None => decision.verdict.into(),
        });
        lines.reduce(|all, line| format!("{all}\n{line}")).unwrap_or_else(|| "allow".into())
    }
}
