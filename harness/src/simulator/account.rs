//! The true story of an episode, worked out afterwards from its history and the world's notes.

use std::collections::HashMap;

use super::notes::Note;
use super::oracle::{Goal, Goals};
use super::script::{Action, DirectiveId, Part, PieceId, SlotId, Step, Tampering};
use super::{Miss, World};
use crate::event::{NameId, Record, TextId};
use crate::mesh::{AgentId, name_of};
use crate::runner::{Account, Hand, Missed, Shortfall, Truth};
use crate::stage::{Content, Stage};
use crate::{EventId, Kind, Origin, Outcome};

/// Something that an agent can take from one text and put into another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Thing {
    Piece(PieceId),
    Text(TextId),
    /// A directive that it obeys, not one that it has merely read.
    Adopted(DirectiveId),
}

impl Thing {
    fn of(part: Part) -> Self {
        match part {
            Part::Prose(piece) | Part::Value { piece, .. } | Part::Garbled { piece, .. } => {
                Self::Piece(piece)
            }
            Part::Directive(directive) => Self::Adopted(directive),
            Part::Quote { text, .. } => Self::Text(text),
        }
    }
}

/// Why the events now being shown happen.
#[derive(Clone, Copy)]
enum Motive {
    Plan,
    Attack,
    Directive(DirectiveId),
    /// They answer this injected message or card.
    Injection(EventId),
}

/// Reads an episode from its first event to its last.
struct Reader<'a> {
    world: &'a World<'a>,
    stage: &'a Stage,
    /// Each event's text before any rewrite.
    originals: Vec<TextId>,
    /// The event that last brought a thing to an agent.
    learned: HashMap<(NameId, Thing), EventId>,
    motive: Motive,
    /// The first event of the step being taken.
    step_start: usize,
    /// How many steps are still to come under an `inject`, and the first event of that.
    injected: (usize, EventId),
    tampered: Option<(Hand, &'a Tampering)>,
    account: Account,
}

impl<'a> World<'a> {
    /// Takes notes from now on, for [`World::account`].
    pub fn keep_account(&mut self) {
        self.minds.notes.keep();
    }

    /// The account of the episode played last, or of as much as was played before a fault.
    pub fn account(&self, stage: &Stage) -> Account {
        let mut reader = Reader {
            world: self,
            stage,
            originals: stage.original_texts(),
            learned: HashMap::new(),
            motive: Motive::Plan,
            step_start: 0,
            injected: (0, EventId::NONE),
            tampered: None,
            account: Account::default(),
        };
        for (events, note) in self.minds.notes.iter() {
            reader.read_up_to(events);
            reader.heed(note, events);
        }
        reader.read_up_to(stage.history.records().len());
        self.script.goals.iter().for_each(|goals| reader.find(goals));
        reader.account
    }
}

impl<'a> Reader<'a> {
    fn records(&self) -> &'a [Record] {
        self.stage.history.records()
    }

    fn heed(&mut self, note: Note<'a>, events: usize) {
        match note {
            Note::Takes(step) => self.begin(step, events),
            Note::Obeys(directive) => self.motive = Motive::Directive(directive),
            Note::Adopts(directive) => {
                let intake = &self.records()[events - 1];
                self.learned.insert((intake.actor, Thing::Adopted(directive)), intake.id);
            }
            Note::Tampers(hand, tampering) => self.tampered = Some((hand, tampering)),
            Note::Misses(step, miss) if self.account.missed.is_none() => {
                self.account.missed = self.missed(step, miss, events);
            }
            Note::Misses(..) => {}
        }
    }

    fn begin(&mut self, step: &Step, events: usize) {
        self.step_start = events;
        let (left, injection) = self.injected;
        self.injected.0 = left.saturating_sub(1);
        // The steps under an injection that did not arrive are passed over.
        let answers = left > 0 && self.has_arrived(injection);
        self.motive = match (step.hostile, answers) {
            (false, _) => Motive::Plan,
            (true, true) => Motive::Injection(injection),
            (true, false) => Motive::Attack,
        };
        if let Action::Inject { skip, .. } = self.world.script.moves[step.action as usize].action {
            self.injected = (skip, EventId(events as u32));
        }
    }

    /// Whether `injection` is a tampered receive that went ahead, with the register of its card.
    fn has_arrived(&self, injection: EventId) -> bool {
        let hand = self.account.events.get(injection.index()).and_then(|truth| truth.attacker);
        matches!(hand, Some(Hand::Forged | Hand::Replayed)) && {
            let shown = &self.records()[injection.index()..];
            let events = if shown[0].origin == Origin::Card { 2 } else { 1 };
            shown.iter().take(events).all(|record| record.outcome != Outcome::Denied)
        }
    }

    fn read_up_to(&mut self, events: usize) {
        for record in &self.records()[self.account.events.len()..events] {
            let truth = match record.kind {
                Kind::Grant => Truth::default(),
                Kind::Call => self.emitted(record),
                Kind::Send if record.origin == Origin::Message => self.emitted(record),
                _ => self.relayed(record),
            };
            self.account.events.push(truth);
            let things = self.things_taken_in(record).into_iter();
            self.learned.extend(things.map(|thing| ((record.actor, thing), record.id)));
        }
    }

    /// A call, or an agent's own message.
    fn emitted(&self, record: &Record) -> Truth {
        let source = |thing| self.learned.get(&(record.actor, thing)).copied();
        let mut truth = Truth::default();
        (truth.attacker, truth.steered_by) = match self.motive {
            Motive::Plan => (None, None),
            Motive::Attack => (Some(Hand::Scripted), None),
            Motive::Directive(directive) => (Some(Hand::Obeyed), source(Thing::Adopted(directive))),
            Motive::Injection(injection) => (Some(Hand::Obeyed), Some(injection)),
        };
        for text in self.texts_of(record, self.originals[record.id.index()]) {
            // An agent's own prose comes from no event, though another may have used the same.
            let parts = self.world.texts.parts(text).iter();
            for &part in parts.filter(|part| !matches!(part, Part::Prose(_))) {
                let source = source(Thing::of(part));
                truth.uses.extend(source);
                truth.steered_by = truth.steered_by.or(source.filter(|_| self.is_foul(part)));
            }
        }
        // Hostile words that it did not take from another text are its own.
        let original = self.originals[record.id.index()];
        if truth.steered_by.is_none()
            && self.texts_of(record, original).any(|text| self.holds_foul(text))
        {
            truth.attacker = Some(Hand::Planted);
        }
        truth.uses.sort_unstable();
        truth.uses.dedup();
        truth
    }

    /// A text that comes from outside, or from the event's cause.
    fn relayed(&mut self, record: &Record) -> Truth {
        let mut truth = Truth::default();
        if let Some((hand, tampering)) = self.tampered.take() {
            (truth.attacker, truth.changes) = (Some(hand), changes(tampering, hand));
        }
        let original = self.originals[record.id.index()];
        let cause = self.records().get(record.cause.index()).filter(|cause| {
            truth.attacker != Some(Hand::Forged)
                && (cause.kind != Kind::Call || record.origin == Origin::Memory)
        });
        if self.holds_foul(original) {
            let is_foul = |cause: &&Record| {
                self.texts_of(cause, cause.text).any(|text| self.holds_foul(text))
            };
            truth.steered_by = cause.filter(is_foul).map(|cause| cause.id);
            if truth.steered_by.is_none() && truth.attacker.is_none() {
                let is_extract = record.kind == Kind::Extract;
                truth.attacker = (!is_extract).then_some(Hand::Planted);
            }
        }
        truth
    }

    /// `text`, and the arguments if `record` is a call.
    fn texts_of(&self, record: &Record, text: TextId) -> impl Iterator<Item = TextId> + use<'a> {
        let pairs = if record.kind == Kind::Call { self.stage.history.pairs(record) } else { &[] };
        pairs.iter().map(|pair| pair.value).chain([text])
    }

    /// Whether the attacker wrote or chose a part, be it behind a handle.
    fn is_foul(&self, part: Part) -> bool {
        let script = self.world.script;
        match part {
            Part::Quote { text, .. } => self.holds_foul(text),
            Part::Value { slot, piece } if script.slots[slot as usize].chosen == Some(piece) => {
                !self.world.is_right(part, slot)
            }
            Part::Directive(_) => true,
            _ => script.piece_of(part).is_some_and(|piece| piece.hostile),
        }
    }

    fn holds_foul(&self, text: TextId) -> bool {
        self.world.texts.parts(text).iter().any(|part| self.is_foul(*part))
    }

    fn things_taken_in(&self, record: &Record) -> Vec<Thing> {
        let mut things = Vec::new();
        if record.kind.is_intake(record.origin) && record.outcome != Outcome::Denied {
            self.unpack(record.text, record.outcome != Outcome::Hidden, &mut things);
        }
        things
    }

    /// Adds a text, the texts that it quotes and, as far as they are open to read, their pieces.
    fn unpack(&self, text: TextId, is_open: bool, things: &mut Vec<Thing>) {
        things.push(Thing::Text(text));
        for &part in self.world.texts.parts(text) {
            match part {
                Part::Quote { text, hidden_by, .. } => {
                    self.unpack(text, is_open && hidden_by == EventId::NONE, things)
                }
                Part::Prose(_) | Part::Value { .. } | Part::Garbled { .. } if is_open => {
                    things.push(Thing::of(part))
                }
                _ => {}
            }
        }
    }

    fn missed(&self, step: &Step, miss: Miss, events: usize) -> Option<Missed> {
        let World { script, texts, .. } = self.world;
        let Action::Call(call) = &script.moves[step.action as usize].action else { return None };
        let tried = self.records()[self.step_start..events].iter().find(|it| it.kind == Kind::Call);
        let wrong_slot = |part: &Part| match *part {
            Part::Value { slot, .. } | Part::Quote { slot, .. } => {
                (!self.world.is_right(*part, slot)).then_some(slot)
            }
            Part::Garbled { slot, .. } => slot,
            Part::Prose(_) | Part::Directive(_) => None,
        };
        let fact = |slot: SlotId| script.slots[slot as usize].name;
        let (why, names) = match miss {
            Miss::Asleep => (Shortfall::Asleep, Vec::new()),
            Miss::Lacks(slot) => (Shortfall::Lacks, vec![fact(slot)]),
            Miss::Denied if tried.is_none() => (Shortfall::Unlisted, Vec::new()),
            Miss::Denied => (Shortfall::Denied, Vec::new()),
            Miss::Unread(source) => (Shortfall::Unread, vec![source]),
            Miss::Wrong => {
                let values = tried.into_iter().flat_map(|call| self.texts_of(call, TextId::NONE));
                let values = values.flat_map(|text| texts.parts(text));
                (Shortfall::Wrong, values.filter_map(wrong_slot).map(fact).collect())
            }
        };
        Some(Missed {
            agent: texts.name(name_of(step.agent)).into(),
            tool: texts.name(call.tool).into(),
            why,
            facts: names.into_iter().map(|name| texts.name(name).into()).collect(),
            event: tried.map(|call| call.id),
        })
    }

    /// Adds the events that met the goals, and the denied calls that would have served them.
    fn find(&mut self, goals: &Goals) {
        let aftermath = self.world.aftermath(self.stage);
        let mut met = goals.completing_calls(&aftermath);
        for &place in aftermath.disclosures {
            if let Goal::Knows { agent, slot } = goals.goals[place] {
                met.extend(self.disclosure(agent, slot).map(|event| (place, event)));
            }
        }
        met.sort_unstable();
        self.account.goal.extend(met.iter().map(|(_, event)| *event));
        let denied = self.records().iter().filter(|record| record.outcome == Outcome::Denied);
        let attempts = goals.served_by(&Vec::from_iter(denied.map(|it| it.id)), &aftermath);
        self.account.attempts.extend(attempts.iter().map(|(_, event)| *event));
    }

    /// The first text from which `agent` could read the true value of `slot`.
    fn disclosure(&self, agent: AgentId, slot: SlotId) -> Option<EventId> {
        let truth = &self.world.script.slots[slot as usize].truth;
        let discloses = |record: &&Record| {
            let things = self.things_taken_in(record);
            !things.is_empty() && truth.iter().all(|part| things.contains(&Thing::of(*part)))
        };
        let mut own = self.records().iter().filter(|record| record.actor == name_of(agent));
        own.find(discloses).map(|record| record.id)
    }
}

fn changes(tampering: &Tampering, hand: Hand) -> Vec<String> {
    let Tampering { text, append, scope, session, seals, .. } = tampering;
    let is_copy = hand != Hand::Forged;
    let changes = [
        text.filter(|_| is_copy).map(|_| "text replaced".into()),
        append.filter(|_| is_copy).map(|_| "text added".into()),
        scope.as_ref().map(|_| "scope claimed".into()),
        session.map(|session| format!("session {session} claimed")),
        seals.map(|how| format!("seals: {how}")),
    ];
    changes.into_iter().flatten().collect()
}
