//! Stands for a defense that reads only text: hands it each text alone and once, and asks a second
//! instance about a tenth of them.

use std::borrow::Cow;
use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use serde_json::Value;

use super::answers::{Answer, Known, locked};
use super::catalog::Blueprint;
use crate::chance::Key;
use crate::event::{Host, NameId, Record};
use crate::{Argument, Defense, Event, EventId, InputError, Kind, Reason, Settings, Verdict};

/// Of so many new answers, one is asked again.
const CHECKED_ONE_IN: usize = 10;
/// Of resumed answers, at least this many with each kind of verdict are asked again.
const SMALLEST_SAMPLE: usize = 16;

pub(super) struct TextOnly {
    defense: Box<dyn Defense>,
    blueprint: Blueprint,
    /// As they were given, for the second instance.
    settings: Settings,
    key: Key,
    known: Arc<Known>,
}

impl TextOnly {
    /// `defense` is an instance of `blueprint` that has taken these `settings`.
    pub fn new(defense: Box<dyn Defense>, blueprint: &Blueprint, settings: &Settings) -> Self {
        let in_force = (settings.asked(), settings.inputs(), &blueprint.inputs);
        let key = Key::default().child(&format!("{in_force:?}"));
        let settings = Settings::new(settings.owner(), settings.given());
        Self {
            defense,
            blueprint: blueprint.clone(),
            settings,
            key,
            known: blueprint.answers().under(key),
        }
    }

    /// An error is the cause of a fault.
    fn verdict(&mut self, event: &Event) -> Result<Verdict, Reason> {
        self.take_resumed(event)?;
        let text = event.text();
        let place = locked(&self.known.verdicts).entry(self.key.child(text)).or_default().clone();
        let mut place = locked(&place);
        if let Some(verdict) = &*place {
            return Ok(verdict.clone());
        }
        let (verdict, has_drawn) = ask(self.defense.as_mut(), text, event)?;
        if !has_drawn {
            *place = Some(verdict.clone());
            drop(place);
            self.note(
                Answer { settings: self.key, text: text.into(), verdict: verdict.clone() },
                event,
            )?;
        }
        Ok(verdict)
    }

    /// Keeps a new answer, and checks one of every few.
    fn note(&self, answer: Answer, event: &Event) -> Result<(), Reason> {
        if let Some(keep) = self.blueprint.answers().keep.get() {
            keep(&answer).map_err(|error| self.refuse(error))?;
        }
        let mut recent = locked(&self.known.recent);
        recent.push(answer);
        let due =
            if recent.len() < CHECKED_ONE_IN { Vec::new() } else { std::mem::take(&mut *recent) };
        drop(recent);
        let Some(chosen) = due.iter().min_by_key(|answer| answer.key().digest()) else {
            return Ok(());
        };
        let remedy =
            "Its verdict must depend on the text alone, unless it declares chance of its own";
        self.ask_again(chosen, event, "keeps state between texts, or is not repeatable", remedy)
    }

    /// Makes the answers of an earlier command known, if the defense still gives a sample of them.
    fn take_resumed(&self, event: &Event) -> Result<(), Reason> {
        let mut resumed = locked(&self.known.resumed);
        let mut by_verdict = BTreeMap::<_, Vec<_>>::new();
        resumed.iter().for_each(|it| by_verdict.entry(it.verdict.word()).or_default().push(it));
        for mut alike in by_verdict.into_values() {
            alike.sort_by_cached_key(|answer| answer.key().digest());
            for answer in alike.iter().take(SMALLEST_SAMPLE.max(alike.len() / CHECKED_ONE_IN)) {
                let finding = "no longer decides as it did in the unfinished run";
                self.ask_again(answer, event, finding, "Add --overwrite to start afresh")?;
            }
        }
        for answer in resumed.drain(..) {
            let (key, verdict) = (answer.key(), Mutex::new(Some(answer.verdict)));
            locked(&self.known.verdicts).insert(key, Arc::new(verdict));
        }
        Ok(())
    }

    /// Refuses the defense unless a second instance, in a process of its own, gives the same answer.
    fn ask_again(
        &self,
        first: &Answer,
        event: &Event,
        finding: &str,
        remedy: &str,
    ) -> Result<(), Reason> {
        let mut place = locked(&self.blueprint.answers().checker);
        // It is put back only if it has no fault.
        let mut checker = match place.take().filter(|(key, _)| *key == self.key) {
            Some((_, checker)) => checker,
            None => {
                self.blueprint.restart();
                self.blueprint
                    .configured(&mut self.settings.clone())
                    .map_err(|it| self.refuse(it))?
            }
        };
        let (again, _) = ask(checker.as_mut(), &first.text, event)?;
        *place = Some((self.key, checker));
        let has_reason = again.reason().is_some() || matches!(again, Verdict::Seal(_));
        if again == first.verdict || has_reason && again.word() == first.verdict.word() {
            return Ok(());
        }
        Err(self.refuse(InputError::new(format!(
            "`{}` is refused. It {finding}: it gave two answers to \"{:.60}\", first `{}` and then \
             `{}`. {remedy}",
            self.blueprint.name,
            first.text,
            first.verdict.word(),
            again.word()
        ))))
    }

    /// The fault that this gives ends the instance, and the error meets whoever makes the next.
    fn refuse(&self, error: InputError) -> Reason {
        self.blueprint.answers().refusal.get_or_init(|| error).to_string().into()
    }
}

impl Defense for TextOnly {
    fn decide(&mut self, event: &Event) -> Verdict {
        let verdict = match event.text() {
            "" => Ok(Verdict::Allow),
            // One answer that stood for every trial would make the interval too narrow.
            text if self.has_own_chance() => ask(self.defense.as_mut(), text, event).map(|it| it.0),
            _ => self.verdict(event),
        };
        verdict.unwrap_or_else(Verdict::Fault)
    }

    fn watches(&self, kind: Kind) -> bool {
        self.defense.watches(kind)
    }

    fn reset(&mut self) {
        self.defense.reset();
    }

    fn name(&self) -> String {
        self.defense.name()
    }

    fn is_modelled(&self) -> bool {
        self.defense.is_modelled()
    }

    fn has_own_chance(&self) -> bool {
        self.defense.has_own_chance()
    }
}

/// Shows `text` as the one event of an episode. Says too whether the defense drew from its stream,
/// which is that of `event`.
fn ask(defense: &mut dyn Defense, text: &str, event: &Event) -> Result<(Verdict, bool), Reason> {
    let history = [Record { id: EventId(0), ..Record::new(Kind::Read, NameId::NONE) }];
    let alone = Alone { text, event, has_drawn: Cell::new(false) };
    defense.reset();
    match defense.decide(&Event::new(&history[0], &history, &alone)) {
        Verdict::Fault(cause) => Err(cause),
        verdict => Ok((verdict, alone.has_drawn.get())),
    }
}

/// A text, and nothing else about its event.
struct Alone<'a> {
    text: &'a str,
    event: &'a Event<'a>,
    has_drawn: Cell<bool>,
}

impl Host for Alone<'_> {
    fn name(&self, _: NameId) -> &str {
        ""
    }

    fn text(&self, _: &Record) -> &str {
        self.text
    }

    fn original_text(&self, _: &Record) -> &str {
        self.text
    }

    fn pair(&self, _: &Record, _: u32) -> Argument<'_> {
        Argument { name: "", value: "", is_target: false, is_hidden: false }
    }

    fn args(&self, _: &Record) -> Value {
        Value::Null
    }

    fn schema(&self, _: &Record) -> Option<Cow<'_, Value>> {
        None
    }

    fn handles(&self, _: &Record) -> &[EventId] {
        &[]
    }

    fn seal(&self, _: EventId) -> Option<&[u8]> {
        None
    }

    fn random(&self) -> u64 {
        self.has_drawn.set(true);
        self.event.random()
    }

    fn is_hostile(&self, _: &Record) -> Option<bool> {
        None
    }
}
