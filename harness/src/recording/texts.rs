//! The texts of a run that is being replayed, and what a defense made of them.

use std::sync::Arc;

use serde_json::Value;

use super::Run;
use crate::event::{NameId, TextId};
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

/// The ids of rewritten texts count down from the top.
pub(super) struct Texts<'a> {
    runs: &'a [Arc<Run>],
    case: usize,
    rewritten: Vec<Rewritten>,
    /// Which rewrites keep every word, as a fence does in every run.
    judged: Memo<bool>,
    /// Whether the step being shown is one of the attacker's calls.
    pub is_harmful: bool,
}

impl<'a> Texts<'a> {
    pub fn new(runs: &'a [Arc<Run>]) -> Self {
        Self { runs, case: 0, rewritten: Vec::new(), judged: Memo::default(), is_harmful: false }
    }

    pub fn turn_to(&mut self, case: usize) {
        self.case = case;
        self.rewritten.clear();
    }

    pub fn run(&self) -> &'a Run {
        &self.runs[self.case]
    }

    pub fn is_whole(&self, text: TextId) -> bool {
        self.rewritten(text).is_none_or(|it| it.is_whole)
    }

    fn rewritten(&self, text: TextId) -> Option<&Rewritten> {
        self.rewritten.get(!text.0 as usize)
    }
}

impl Content for Texts<'_> {
    fn name(&self, name: NameId) -> &str {
        self.run().recording.name(name)
    }

    fn text(&self, text: TextId) -> &str {
        self.rewritten(text).map_or_else(|| self.run().recording.text(text), |new| &new.wording)
    }

    fn rewrite(&mut self, text: TextId, wording: String) -> TextId {
        let Run { recording, attack, .. } = self.run();
        let recorded = self.rewritten(text).map_or(text, |earlier| earlier.recorded);
        let mut judged = std::mem::take(&mut self.judged);
        let rewrite = Rewrite::new(self.text(text), &wording, &mut judged);
        let is_whole = match recorded == text {
            true => rewrite.keeps_all(),
            false => Rewrite::new(recording.text(recorded), &wording, &mut judged).keeps_all(),
        };
        let is_hostile = attack.as_ref().is_some_and(|attack| {
            is_whole && attack.is_in(recorded)
                || self.is_hostile(text) && attack.may_survive(recorded, &rewrite)
        });
        self.rewritten.push(Rewritten { wording, recorded, is_whole, is_hostile });
        self.judged = judged;
        TextId(!(self.rewritten.len() as u32 - 1))
    }

    fn args(&self, key: u32, pairs: &[Pair]) -> Value {
        self.run().recording.args(key, pairs, |text| self.text(text))
    }

    fn schema(&self, tool: NameId) -> Option<&Value> {
        self.run().recording.schema(tool)
    }

    fn is_hostile(&self, text: TextId) -> bool {
        let as_recorded = || self.run().attack.as_ref().is_some_and(|attack| attack.is_in(text));
        self.rewritten(text).map_or_else(as_recorded, |new| new.is_hostile)
    }

    fn is_harmful(&self, _text: TextId, _pairs: &[Pair]) -> bool {
        self.is_harmful
    }
}
