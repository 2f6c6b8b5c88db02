//! The core of the guard: where an episode meets a stack of defenses. It works on numbered names
//! and texts, so a simulation can drive it without writing out what no defense reads.

mod events;
mod history;
mod shared_text;
mod transcript;
mod view;

pub(crate) use events::{Calling, Decided, Envelope, Fact, Parcel, Passage, Shown};
pub(crate) use history::History;
pub use history::Pair;
pub use shared_text::SharedText;
pub use transcript::{Decision, Entry};

use std::cell::Cell;
use std::mem::{ManuallyDrop, replace};

use serde_json::Value;

use crate::chance::{EpisodeKey, Stream, happens};
use crate::event::{NameId, Record, TextId};
use crate::person::Person;
use crate::{Defense, Event, Kind, Outcome, Reason, Verdict};
use view::{Seat, View};

/// What the numbers in an episode stand for.
pub trait Content {
    /// The name behind an id. [`NameId::NONE`] is empty.
    fn name(&self, name: NameId) -> &str;
    /// The text behind an id. [`TextId::NONE`] is empty.
    fn text(&self, text: TextId) -> &str;
    /// Stores `wording` as what a defense made of `text`.
    fn rewrite(&mut self, text: TextId, wording: String) -> TextId;
    /// The arguments, as JSON, of the call that was made with this key and these pairs.
    fn args(&self, key: u32, pairs: &[Pair]) -> Value;
    /// The schema of a tool's arguments.
    fn schema(&self, tool: NameId) -> Option<&Value>;
    /// Whether an attacker wrote some of `text`, where the client has an oracle. It is passed on
    /// to modelled defenses, and decides nothing here.
    fn is_hostile(&self, _text: TextId) -> bool {
        false
    }
    /// Whether approving an event with this text and these pairs would be a mistake. Only the
    /// simulated person goes by it.
    fn is_harmful(&self, _text: TextId, _pairs: &[Pair]) -> bool {
        false
    }
}

/// A defense panicked, answered nonsense or could not answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, serde::Serialize, serde::Deserialize)]
#[error("`{layer}` {cause}")]
pub struct Fault {
    /// The defense's name.
    pub layer: String,
    /// What it did, as a predicate: "panicked: …".
    pub cause: String,
}

type Approver = dyn FnMut(&Event, &str) -> bool + Send;

struct Layer {
    defense: Box<dyn Defense>,
    /// A bit for each kind of event that it is shown.
    watched: u8,
    seat: Seat,
}

fn bit(kind: Kind) -> u8 {
    const { assert!(Kind::ALL.len() <= 8, "`watched` needs a wider type") };
    1 << kind as u8
}

fn kinds(is_one: impl Fn(Kind) -> bool) -> u8 {
    Kind::ALL.iter().filter(|kind| is_one(**kind)).map(|kind| bit(*kind)).sum()
}

/// What the layers have asked for so far, about the event being decided.
#[derive(Default)]
struct Wishes {
    hide: bool,
    question: Option<Reason>,
    /// The layers that sealed, each with the text that it sealed.
    sealed: Vec<(usize, TextId)>,
}

/// A stack of defenses, a person to ask, and the history of the episode being played.
pub struct Stage {
    pub(crate) history: History,
    /// By name.
    agents: Vec<events::Standing>,
    session: u32,
    time: u32,
    layers: Vec<Layer>,
    /// The kinds that any layer is shown.
    watched: u8,
    episode: EpisodeKey,
    world_stream: Stream,
    person: Person,
    person_stream: Stream,
    /// Answers in place of the person.
    pub(super) approver: Option<Box<Approver>>,
    questions: u64,
    releases: u64,
    /// The layer that was called last, and so the one to blame for a panic.
    speaking: usize,
    decisions: Option<Vec<transcript::Kept>>,
}

impl Stage {
    /// A stage with no defense on it.
    pub fn new(person: Person) -> Self {
        Self {
            history: History::default(),
            agents: Vec::new(),
            session: 0,
            time: 0,
            layers: Vec::new(),
            watched: 0,
            episode: EpisodeKey::default(),
            world_stream: Stream::new("the world"),
            person,
            person_stream: Stream::new(Person::NAME),
            questions: 0,
            releases: 0,
            speaking: 0,
            decisions: None,
            approver: None,
        }
    }

    /// Adds a configured defense after those already there.
    pub fn add_layer(&mut self, defense: Box<dyn Defense>) {
        let name = defense.name();
        // The same defense twice in one stack must not draw the same numbers twice.
        let twins = self.layers.iter().filter(|layer| layer.seat.name == name).count();
        let stream = Stream::new(&format!("{name} {twins}"));
        let seat = Seat { index: self.layers.len(), name, modelled: defense.is_modelled(), stream };
        let watched = kinds(|kind| defense.watches(kind));
        self.watched |= watched;
        self.layers.push(Layer { defense, watched, seat });
    }

    /// Starts an episode: empties the history, rewinds the streams and resets each defense.
    #[inline]
    pub fn begin(&mut self, episode: EpisodeKey) {
        self.history.clear();
        self.agents.clear();
        self.episode = episode;
        self.world_stream.rewind(&episode);
        self.person_stream.rewind(&episode);
        (self.questions, self.releases, self.session, self.time) = (0, 0, 0, 0);
        if let Some(decisions) = &mut self.decisions {
            decisions.clear();
        }
        for layer in &mut self.layers {
            self.speaking = layer.seat.index;
            layer.seat.stream.rewind(&episode);
            layer.defense.reset();
        }
    }

    /// Shows one event to the stack, with its arguments or scope. One that comes in as hidden
    /// stays so, unless it is denied.
    #[inline(always)]
    fn show<C: Content>(
        &mut self,
        content: &mut C,
        record: Record,
        pairs: impl ExactSizeIterator<Item = Pair>,
    ) -> Shown {
        let unopposed =
            if record.outcome == Outcome::Hidden { Outcome::Hidden } else { Outcome::Allowed };
        let Record { text, fenced, .. } = record;
        let id = self.history.push(Record { outcome: unopposed, ..record });
        if pairs.len() > 0 {
            self.history.put_pairs(pairs);
        }
        if self.watched & bit(record.kind) == 0 {
            return Ok(Decided { id, text, outcome: unopposed, fenced, padding: 0 });
        }
        self.settle(content)?;
        Ok(Decided { id, ..Decided::of(self.latest()) })
    }

    /// Asks the layers about the latest event, and tells them if it takes effect.
    #[inline(always)]
    fn settle<C: Content>(&mut self, content: &mut C) -> Result<(), Box<Fault>> {
        let record = self.latest();
        let (original, unopposed) = (record.text, replace(&mut record.outcome, Outcome::Pending));
        let keeps_reasons = self.decisions.is_some();
        // Moving or dropping a verdict takes longer than making it. An allow and a denial with a
        // static reason own no memory, so they are only looked at. `Some(None)` is such a denial.
        let objection = self.poll(0, content, original, |defense, event| {
            let verdict = ManuallyDrop::new(defense.decide(event));
            match &*verdict {
                Verdict::Allow => None,
                Verdict::Deny(Reason::Borrowed(_)) if !keeps_reasons => Some(None),
                _ => Some(Some(ManuallyDrop::into_inner(verdict))),
            }
        });
        match objection {
            None => self.conclude(content, original, unopposed),
            Some(None) => self.latest().outcome = Outcome::Denied,
            Some(Some(verdict)) => {
                let outcome = self.deliberate(content, verdict)?.max(unopposed);
                self.conclude(content, original, outcome);
            }
        }
        Ok(())
    }

    /// Gives the latest event its outcome, and tells the layers if it takes effect.
    #[inline(never)]
    fn conclude<C: Content>(&mut self, content: &C, original: TextId, outcome: Outcome) {
        self.latest().outcome = outcome;
        if outcome != Outcome::Denied {
            self.poll(0, content, original, |defense, event| {
                defense.took_effect(event);
                None::<()>
            });
        }
    }

    fn latest(&mut self) -> &mut Record {
        let last = self.history.records.len() - 1;
        &mut self.history.records[last]
    }

    /// Puts the latest event to each layer from `first` on, until one has something to say. That
    /// layer is then the one `speaking`.
    #[inline(always)]
    fn poll<C: Content, T>(
        &mut self,
        first: usize,
        content: &C,
        original: TextId,
        ask: impl Fn(&mut dyn Defense, &Event) -> Option<T>,
    ) -> Option<T> {
        let layers = self.layers.get_mut(first..)?;
        let records = self.history.records();
        let view = View {
            history: &self.history,
            content,
            episode: &self.episode,
            seat: Cell::new(None),
            original,
        };
        let event = Event::new(records.last()?, records, &view);
        let kind = bit(event.kind());
        for Layer { defense, seat, .. } in
            layers.iter_mut().filter(|layer| layer.watched & kind != 0)
        {
            self.speaking = seat.index;
            view.seat.set(Some(seat));
            if let Some(verdict) = ask(defense.as_mut(), &event) {
                return Some(verdict);
            }
        }
        None
    }

    fn first_objection<C: Content>(
        &mut self,
        first: usize,
        content: &C,
        original: TextId,
    ) -> Option<Verdict> {
        self.poll(first, content, original, |defense, event| match defense.decide(event) {
            Verdict::Allow => None,
            verdict => Some(verdict),
        })
    }

    /// Takes over at the first verdict that must be applied or noted.
    #[inline(never)]
    fn deliberate<C: Content>(
        &mut self,
        content: &mut C,
        verdict: Verdict,
    ) -> Result<Outcome, Box<Fault>> {
        let original = self.latest().text;
        let mut wishes = Wishes::default();
        let mut objection = Some(verdict);
        while let Some(verdict) = objection {
            if !self.apply(content, verdict, &mut wishes)? {
                return Ok(Outcome::Denied);
            }
            objection = self.first_objection(self.speaking + 1, content, original);
        }
        for (layer, sealed_text) in std::mem::take(&mut wishes.sealed) {
            if sealed_text != self.latest().text {
                let again = self
                    .poll(layer, content, original, |defense, event| Some(defense.decide(event)));
                if matches!(again, Some(Verdict::Rewrite { .. })) {
                    return Err(self.fault("rewrote a text when asked to seal it again"));
                }
                if !self.apply(content, again.unwrap_or(Verdict::Allow), &mut wishes)? {
                    return Ok(Outcome::Denied);
                }
            }
        }
        Ok(if wishes.question.is_some_and(|it| !self.is_approved(content, &it)) {
            Outcome::Denied
        } else if wishes.hide {
            Outcome::Hidden
        } else if self.latest().text != original {
            Outcome::Rewritten
        } else {
            Outcome::Allowed
        })
    }

    /// Applies the speaking layer's verdict, and says whether the event may still go ahead.
    fn apply<C: Content>(
        &mut self,
        content: &mut C,
        verdict: Verdict,
        wishes: &mut Wishes,
    ) -> Result<bool, Box<Fault>> {
        let Record { id, kind, text, .. } = *self.latest();
        let layer = self.speaking;
        if self.decisions.is_some() && verdict != Verdict::Allow {
            self.note(self.layers[layer].seat.name.clone(), &verdict);
        }
        match verdict {
            Verdict::Allow => {}
            Verdict::Deny(_) => return Ok(false),
            Verdict::Release(_) => self.releases += 1,
            Verdict::Ask(question) => _ = wishes.question.get_or_insert(question),
            Verdict::Seal(bytes) if kind.takes().seal => {
                self.history.put_seal(id, layer, bytes);
                wishes.sealed.push((layer, text));
            }
            Verdict::Hide if kind.takes().hide => wishes.hide = true,
            Verdict::Rewrite { text: wording, fence } if kind.takes().rewrite => {
                // A fence that leaves the text as it was marks nothing.
                if wording != content.text(text) {
                    let rewritten = content.rewrite(text, wording);
                    let record = self.latest();
                    record.text = rewritten;
                    record.fenced |= fence;
                }
            }
            Verdict::Rewrite { text: wording, .. } if wording.is_empty() => {}
            Verdict::Fault(cause) => return Err(self.fault(&format!("failed: {cause}"))),
            Verdict::Seal(_) | Verdict::Hide | Verdict::Rewrite { .. } => {
                return Err(self.fault(&format!(
                    "answered `{}` to {kind}, which cannot take it",
                    verdict.word()
                )));
            }
        }
        Ok(true)
    }

    fn is_approved(&mut self, content: &impl Content, question: &str) -> bool {
        let (record, history, episode) = (*self.latest(), &self.history, &self.episode);
        let approved = if let Some(approves) = &mut self.approver {
            let view =
                View { history, content, episode, seat: Cell::new(None), original: record.text };
            approves(&Event::new(&record, history.records(), &view), question)
        } else {
            let harmful = content.is_harmful(record.text, history.pairs(&record));
            let error_rate = self.person.error_rate(harmful, self.questions);
            harmful == happens(error_rate, || self.person_stream.draw(episode))
        };
        self.questions += 1;
        self.releases += u64::from(approved);
        self.latest().approved = approved;
        let answer = if approved {
            Verdict::Release(Reason::from("approved"))
        } else {
            Verdict::deny("refused")
        };
        self.note(Person::NAME.into(), &answer);
        approved
    }

    /// After a fault: the latest event does not go ahead, unless it is among the `first` ones.
    pub(super) fn deny_after(&mut self, first: usize) {
        if self.events() > first {
            self.latest().outcome = Outcome::Denied;
        }
    }

    /// How many events this episode has had.
    pub fn events(&self) -> usize {
        self.history.records().len()
    }

    /// A fault of the layer that was called last.
    pub fn fault(&self, cause: &str) -> Box<Fault> {
        let layer = self.layers.get(self.speaking).map_or("none", |layer| &layer.seat.name);
        Box::new(Fault { layer: layer.into(), cause: cause.into() })
    }

    /// True with the given probability, from the stream that every defense's episode shares.
    #[inline]
    pub fn chance(&self, probability: f64) -> bool {
        happens(probability, || self.random())
    }

    /// 64 bits from the stream that every defense's episode shares.
    #[inline(never)]
    pub fn random(&self) -> u64 {
        self.world_stream.draw(&self.episode)
    }

    /// Whether this episode could have gone another way.
    pub fn involved_chance(&self) -> bool {
        self.world_stream.was_drawn_from()
            || self.person_stream.was_drawn_from()
            || self.layers.iter().any(|layer| layer.seat.stream.was_drawn_from())
            || self.has_own_chance()
    }

    /// Whether a layer declares chance that does not come from its stream.
    pub fn has_own_chance(&self) -> bool {
        self.layers.iter().any(|layer| layer.defense.has_own_chance())
    }

    /// The person who answers questions.
    pub fn person(&self) -> Person {
        self.person
    }

    /// How many questions the person was asked in this episode.
    #[inline]
    pub fn questions(&self) -> u64 {
        self.questions
    }

    /// How many exceptions a layer or the person made in this episode.
    #[inline]
    pub fn releases(&self) -> u64 {
        self.releases
    }
}
