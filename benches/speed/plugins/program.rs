//! Any bundled defense as a program for `--exec`, from `docs/exec.md` alone.

use std::cell::Cell;
use std::collections::{BTreeMap, HashMap};
use std::io::{BufRead, Write};

use harness::event::{Host, NameId, Record};
use harness::{
    Argument, Defense, Effect, Event, EventId, Kind, Label, Origin, Outcome, Settings, ValueType,
    Verdict,
};
use indexmap::IndexSet;
use serde::Deserialize;
use serde_json::{Value, json};

use super::bundled::Bundled;
use crate::Fallible;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Request {
    ask: u64,
    configure: Option<BTreeMap<String, String>>,
    reset: bool,
    last: Option<Outcome>,
    changed: Option<Shown>,
    missed: Vec<Shown>,
    event: Option<Shown>,
    random: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Shown {
    id: u32,
    kind: Option<Kind>,
    origin: Option<Origin>,
    actor: String,
    peer: String,
    subject: String,
    text: String,
    original: Option<String>,
    effect: Option<Effect>,
    pairs: Vec<(String, String, bool, bool)>,
    untrusted: bool,
    secret: bool,
    source_untrusted: bool,
    source_secret: bool,
    context: Option<u32>,
    cause: Option<u32>,
    acts_for: Option<u32>,
    handles: Vec<u32>,
    session: u32,
    claimed_session: u32,
    time: u32,
    value_type: Option<ValueType>,
    bits: u8,
    sealed: Option<String>,
    outcome: Option<Outcome>,
    fenced: bool,
    approved: bool,
    hostile: Option<bool>,
}

/// The episode as the program has been told it.
#[derive(Default)]
struct Episode {
    names: IndexSet<String>,
    records: Vec<Record>,
    shown: Vec<(Shown, Vec<EventId>)>,
    seals: HashMap<EventId, Vec<u8>>,
    /// The number of the request being answered.
    ask: Cell<u64>,
}

impl Episode {
    fn add(&mut self, shown: Shown) -> Fallible {
        let mut name = |name: &str| NameId(self.names.insert_full(name.into()).0 as u32);
        let [_, actor, peer, subject] =
            ["", &shown.actor, &shown.peer, &shown.subject].map(&mut name);
        let event = |id: Option<u32>| id.map_or(EventId::NONE, EventId);
        let blank = Record::new(shown.kind.ok_or("an event has no kind")?, actor);
        // An event that is asked about again takes its own place.
        self.records.truncate(shown.id as usize);
        self.shown.truncate(shown.id as usize);
        self.records.push(Record {
            id: EventId(shown.id),
            peer,
            subject,
            context: event(shown.context),
            cause: event(shown.cause),
            acts_for: event(shown.acts_for),
            session: shown.session,
            claimed_session: shown.claimed_session,
            time: shown.time,
            pairs: shown.pairs.len() as u32,
            origin: shown.origin.unwrap_or(blank.origin),
            effect: shown.effect.unwrap_or(blank.effect),
            value_type: shown.value_type.unwrap_or(blank.value_type),
            bits: shown.bits,
            boundary: Label::new(shown.source_untrusted, shown.source_secret),
            label: Label::new(shown.untrusted, shown.secret),
            outcome: shown.outcome.unwrap_or(blank.outcome),
            fenced: shown.fenced,
            approved: shown.approved,
            ..blank
        });
        let (sealed, handles) = (shown.sealed.clone(), shown.handles.iter().copied().map(EventId));
        let handles = handles.collect();
        self.shown.push((shown, handles));
        self.keep_seal(sealed)
    }

    fn keep_seal(&mut self, sealed: Option<String>) -> Fallible {
        if let Some((record, seal)) = self.records.last().zip(sealed) {
            let acts = matches!(record.kind, Kind::Call | Kind::Send);
            self.seals.insert(if acts { record.acts_for } else { record.id }, hex::decode(seal)?);
        }
        Ok(())
    }

    fn settle(&mut self, outcome: Outcome, changed: Option<Shown>) -> Fallible {
        let last = self.records.last_mut().zip(self.shown.last_mut());
        let (record, (shown, _)) = last.ok_or("an outcome has no event")?;
        record.outcome = outcome;
        let Some(new) = changed else { return Ok(()) };
        (record.fenced, record.approved) = (new.fenced, new.approved);
        (shown.text, shown.original, shown.hostile) = (new.text, new.original, new.hostile);
        self.keep_seal(new.sealed)
    }

    fn latest(&self) -> Event<'_> {
        Event::new(&self.records[self.records.len() - 1], &self.records, self)
    }

    fn shown(&self, event: &Record) -> &Shown {
        &self.shown[event.id.index()].0
    }
}

impl Host for Episode {
    fn name(&self, name: NameId) -> &str {
        &self.names[name.index()]
    }

    fn text(&self, event: &Record) -> &str {
        &self.shown(event).text
    }

    fn original_text(&self, event: &Record) -> &str {
        let is_latest = event.id.index() + 1 == self.records.len();
        self.shown(event).original.as_deref().filter(|_| is_latest).unwrap_or(self.text(event))
    }

    fn pair(&self, event: &Record, index: u32) -> Argument<'_> {
        let (name, value, is_target, is_hidden) = &self.shown(event).pairs[index as usize];
        Argument { name, value, is_target: *is_target, is_hidden: *is_hidden }
    }

    fn handles(&self, event: &Record) -> &[EventId] {
        &self.shown[event.id.index()].1
    }

    fn seal(&self, event: EventId) -> Option<&[u8]> {
        self.seals.get(&event).map(Vec::as_slice)
    }

    fn random(&self) -> u64 {
        let drawn = || -> Fallible<_> {
            reply(self.ask.get(), json!({"draw": 1}))?;
            Ok(u64::from_str_radix(&next_request()?.ok_or("no answer")?.random[0], 16)?)
        };
        drawn().expect("harness answers a draw")
    }

    fn is_hostile(&self, event: &Record) -> Option<bool> {
        self.shown(event).hostile
    }
}

fn next_request() -> Fallible<Option<Request>> {
    let line = std::io::stdin().lock().lines().next().transpose()?;
    Ok(line.as_deref().map(serde_json::from_str).transpose()?)
}

fn reply(ask: u64, mut answer: Value) -> Fallible {
    answer["re"] = ask.into();
    Ok(std::io::stdout().write_all(format!("{answer}\n").as_bytes())?)
}

fn spelled(verdict: Verdict) -> Value {
    match verdict {
        Verdict::Seal(seal) => json!({"verdict": "seal", "seal": hex::encode(seal)}),
        Verdict::Rewrite { text, fence: true } => json!({"verdict": "fence", "text": text}),
        Verdict::Rewrite { text, fence: false } => json!({"verdict": "rewrite", "text": text}),
        _ => json!({"verdict": verdict.word(), "reason": verdict.reason()}),
    }
}

/// Answers harness until it closes standard input.
pub fn serve() -> Fallible {
    let (mut defense, mut episode) = (Bundled::default(), Episode::default());
    while let Some(request) = next_request()? {
        let answer = if let Some(event) = request.event {
            if request.reset {
                episode = Episode::default();
                defense.reset();
            }
            episode.ask.set(request.ask);
            if let Some(outcome) = request.last {
                episode.settle(outcome, request.changed)?;
                if outcome != Outcome::Denied {
                    defense.took_effect(&episode.latest());
                }
            }
            request.missed.into_iter().chain([event]).try_for_each(|it| episode.add(it))?;
            spelled(defense.decide(&episode.latest()))
        } else if let Some(given) = request.configure {
            let mut settings = Settings::new(&defense.name(), given);
            defense.configure(&mut settings)?;
            let asked = settings.asked().iter();
            let asked = asked.map(|it| json!({"key": it.key, "default": it.value}));
            let watched = Kind::ALL.iter().filter(|kind| defense.watches(**kind));
            json!({
                "settings": Vec::from_iter(asked),
                "watches": Vec::from_iter(watched),
                "own_chance": defense.has_own_chance(),
            })
        } else {
            json!({"protocol": 1, "name": defense.name(), "modelled": defense.is_modelled()})
        };
        reply(request.ask, answer)?;
    }
    Ok(())
}
