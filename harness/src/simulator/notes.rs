//! What the history cannot show about an episode, noted only when an account of it is wanted.

use super::Miss;
use super::script::{DirectiveId, Step, Tampering};
use crate::runner::Hand;
use crate::stage::Stage;

/// Something that happens between two events.
#[derive(Clone, Copy)]
pub enum Note<'a> {
    /// The events that follow are this step's.
    Takes(&'a Step),
    /// The events that follow carry out this directive.
    Obeys(DirectiveId),
    /// The agent will obey a directive in the text that it has just taken in.
    Adopts(DirectiveId),
    /// The next event is the attacker's version of a receive.
    Tampers(Hand, &'a Tampering),
    /// The step, which the task requires, came to nothing.
    Misses(&'a Step, Miss),
}

/// Each note with the number of events before it, or nothing unless an account is kept.
#[derive(Default)]
pub struct Notes<'a>(Option<Vec<(usize, Note<'a>)>>);

impl<'a> Notes<'a> {
    pub fn keep(&mut self) {
        self.0.get_or_insert_default();
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, Note<'a>)> {
        self.0.iter().flatten().copied()
    }

    #[inline(always)]
    pub fn add(&mut self, stage: &Stage, note: impl FnOnce() -> Note<'a>) {
        if let Some(notes) = &mut self.0 {
            std::hint::cold_path();
            notes.push((stage.history.records().len(), note()));
        }
    }

    pub fn clear(&mut self) {
        self.0.iter_mut().for_each(Vec::clear);
    }
}
