//! The [`Defense`] that stands for a program. Resets and outcomes ride on the next question, so
//! an event costs one round trip.

use std::sync::Arc;

use harness::runner::fail;
use harness::{Defense, Event, EventId, InputError, Kind, Settings, Verdict};

use super::Program;
use super::message::{Answer, Changed, Configured, Question, SetUp, Shown};
use super::process::{Deadline, Loss, Process};
use crate::plugin::{START_TIMEOUTS, accept_all};

/// The most random numbers that one request may ask for.
const MAX_DRAW: usize = 4096;

pub struct Remote {
    program: Arc<Program>,
    /// The process, or why there is none.
    process: Result<Process, String>,
    /// The program's count of restarts when the process was borrowed.
    restarts: u64,
    own_chance: bool,
    reads_only_text: bool,
    watches: Option<Vec<Kind>>,
    /// The last event of this episode that the program saw, as it saw it.
    last: Option<Seen>,
}

struct Seen {
    id: EventId,
    text: String,
    /// Its text before any rewrite, if there was one. The history does not keep that.
    original: Option<String>,
    sealed: bool,
}

impl Remote {
    pub fn new(program: Arc<Program>) -> Self {
        let process = Err("was not configured".into());
        Self {
            program,
            process,
            restarts: 0,
            own_chance: false,
            reads_only_text: false,
            watches: None,
            last: None,
        }
    }

    fn question<'a>(last: Option<&'a Seen>, event: &Event<'a>) -> Question<'a> {
        // An event that is asked about again is not settled yet.
        let settled = last
            .filter(|seen| seen.id != event.id())
            .and_then(|seen| Some((seen, event.get(seen.id)?)));
        let changed = settled
            .filter(|(seen, now)| seen.sealed || now.is_approved() || now.text() != seen.text)
            .map(|(seen, now)| Changed {
                text: now.text(),
                original: seen.original.as_deref().unwrap_or(now.text()),
                fenced: now.is_fenced(),
                approved: now.is_approved(),
                sealed: now.seal().map(hex::encode),
                hostile: now.is_hostile(),
            });
        let unseen = last.map_or(0, |seen| seen.id.0 + 1)..event.id().0;
        let missed = unseen.filter_map(|id| event.get(EventId(id)));
        Question {
            reset: last.is_none(),
            last: settled.map(|(_, now)| now.outcome()),
            changed,
            missed: missed.map(|missed| Shown::of(&missed)).collect(),
            event: Shown::of(event),
        }
    }

    fn lose(&mut self, loss: Loss) -> String {
        let cause = self.program.count(loss);
        self.process = Err(cause.clone());
        cause
    }
}

/// Asks, and serves the program's draws until it answers.
fn converse(
    process: &mut Process,
    question: &Question,
    event: &Event,
    deadline: Deadline,
) -> Result<Answer, Loss> {
    let mut answer: Answer = process.ask(question, deadline)?;
    while let Some(count) = answer.draw {
        if count > MAX_DRAW {
            return Err(Loss::new(format!("drew more than {MAX_DRAW} random numbers at once")));
        }
        let random: Vec<_> = (0..count).map(|_| format!("{:016x}", event.random())).collect();
        answer = process.follow_up(&serde_json::json!({ "random": random }), deadline)?;
    }
    Ok(answer)
}

impl Defense for Remote {
    fn decide(&mut self, event: &Event) -> Verdict {
        let process = self.process.as_mut().unwrap_or_else(|cause| fail(cause.clone()));
        let question = Self::question(self.last.as_ref(), event);
        let verdict = converse(process, &question, event, Deadline::after(self.program.timeout))
            .map_err(|loss| self.lose(loss))
            .and_then(Answer::verdict)
            .unwrap_or_else(|cause| fail(cause));
        let earlier = self.last.as_ref().filter(|seen| seen.id == event.id());
        let sealed = matches!(verdict, Verdict::Seal(_)) || earlier.is_some_and(|seen| seen.sealed);
        self.last =
            Some(Seen { id: event.id(), text: event.text().into(), original: None, sealed });
        verdict
    }

    fn took_effect(&mut self, event: &Event) {
        if let Some(seen) = &mut self.last {
            let original = event.original_text();
            seen.original = (original != event.text()).then(|| original.into());
        }
    }

    fn watches(&self, kind: Kind) -> bool {
        self.watches.as_ref().is_none_or(|kinds| kinds.contains(&kind))
    }

    fn reset(&mut self) {
        self.last = None;
    }

    fn configure(&mut self, settings: &mut Settings) -> Result<(), InputError> {
        self.restarts = self.program.pool().restarts;
        self.process = self.program.borrow();
        let Ok(process) = &mut self.process else { return accept_all(settings) };
        let deadline = Deadline::after(self.program.timeout * START_TIMEOUTS);
        match process.ask(&SetUp::Configure(settings.given()), deadline) {
            Ok(Configured { error: Some(error), .. }) => {
                Err(InputError::new(format!("`{}` refused its settings: {error}", self.name())))
            }
            Ok(Configured { settings: declared, own_chance, reads_only_text, watches, .. }) => {
                (self.own_chance, self.watches) = (own_chance, watches);
                self.reads_only_text = reads_only_text;
                declared.into_iter().try_for_each(|setting| setting.ask(settings))
            }
            Err(loss) => {
                self.lose(loss);
                accept_all(settings)
            }
        }
    }

    fn name(&self) -> String {
        self.program.introduction.name.clone()
    }

    fn about(&self) -> String {
        self.program.introduction.about.clone()
    }

    fn is_modelled(&self) -> bool {
        self.program.introduction.modelled
    }

    fn has_own_chance(&self) -> bool {
        self.own_chance
    }

    fn reads_only_text(&self) -> bool {
        self.reads_only_text
    }
}

impl Drop for Remote {
    fn drop(&mut self) {
        if let Ok(process) = std::mem::replace(&mut self.process, Err(String::new())) {
            self.program.give_back(process, self.restarts);
        }
    }
}
