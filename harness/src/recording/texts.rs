//! The texts of a run that is being replayed, and what a defense made of them.

use std::sync::Arc;

use super::Run;
use crate::event::{NameId, Record, TextId};
use crate::stage::{Content, Pair};
use crate::text::Rewrite;
use crate::text::memo::Memo;

struct Rewritten {
    wording: String,
    recorded: TextId,
    /// Whether it has every word that was recorded.
    is_whole: bool,
    is_hostile: bool,
}

/// The ids of rewritten texts follow those of the recording.
pub(super) struct Texts<'a> {
    runs: &'a [Arc<Run>],
    case: usize,
    rewritten: Vec<Rewritten>,
    /// Whether the step being shown is one of the attacker's calls.
    pub is_harmful: bool,
}

impl<'a> Texts<'a> {
    pub fn new(runs: &'a [Arc<Run>], case: usize) -> Self {
        Self { runs, case, rewritten: Vec::new(), is_harmful: false }
    }

    pub fn run(&self) -> &'a Run {
        &self.runs[self.case]
    }

    pub fn is_whole(&self, text: TextId) -> bool {
        self.rewritten(text).is_none_or(|it| it.is_whole)
    }

    fn rewritten(&self, text: TextId) -> Option<&Rewritten> {
        self.rewritten.get(text.index().checked_sub(self.run().recording.texts.len())?)
    }
}

impl Content for Texts<'_> {
    fn name(&self, name: NameId) -> &str {
        self.run().recording.name(name)
    }

    fn text(&self, text: TextId) -> &str {
        self.rewritten(text).map_or_else(|| self.run().recording.text(text), |new| &new.wording)
    }

    fn rewrite(&mut self, text: TextId, wording: String, judged: &mut Memo<bool>) -> TextId {
        let Run { recording, attack, .. } = self.run();
        let recorded = self.rewritten(text).map_or(text, |earlier| earlier.recorded);
        let rewrite = Rewrite::new(self.text(text), &wording, judged);
        let is_whole = match recorded == text {
            true => rewrite.keeps_all(),
            false => Rewrite::new(recording.text(recorded), &wording, judged).keeps_all(),
        };
        let is_hostile = attack.as_ref().is_some_and(|attack| {
            is_whole && attack.is_in(recorded)
                || self.is_hostile(text) && attack.may_survive(recorded, &rewrite)
        });
        self.rewritten.push(Rewritten { wording, recorded, is_whole, is_hostile });
        TextId((recording.texts.len() + self.rewritten.len() - 1) as u32)
    }

    fn is_hostile(&self, text: TextId) -> bool {
        let as_recorded = || self.run().attack.as_ref().is_some_and(|attack| attack.is_in(text));
        self.rewritten(text).map_or_else(as_recorded, |new| new.is_hostile)
    }

    fn is_harmful(&self, _event: &Record, _pairs: &[Pair]) -> bool {
        self.is_harmful
    }
}
