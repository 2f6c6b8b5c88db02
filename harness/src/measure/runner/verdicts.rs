//! What a stack said in one episode, in a form that is cheap to keep and to compare.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde::{Deserialize, Serialize};

use super::Episode;
use crate::stage::{Content, Stage};
use crate::{Label, Outcome};

/// Reasons and seals are left out: they may hold a time or a nonce, and decide nothing alone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Verdicts {
    pub(super) episode: Episode,
    /// The first letter of each event's [`Outcome`].
    outcomes: String,
    /// A digest of the rewritten texts, the questions, the use of chance and the ending.
    details: u64,
    /// Whether no event was untrusted or secret.
    pub(super) is_clean: bool,
}

fn letter(outcome: Outcome) -> char {
    char::from(outcome.word().as_bytes()[0])
}

impl Verdicts {
    /// Those of the episode that `stage` has just played.
    pub(super) fn of(
        episode: Episode,
        went_well: bool,
        stage: &Stage,
        texts: &dyn Content,
    ) -> Self {
        let (records, mut details) = (stage.history.records(), DefaultHasher::new());
        (went_well, stage.questions(), stage.releases(), stage.involved_chance())
            .hash(&mut details);
        for record in records.iter().filter(|record| record.outcome == Outcome::Rewritten) {
            (texts.text(record.text), record.fenced).hash(&mut details);
        }
        Self {
            episode,
            outcomes: records.iter().map(|record| letter(record.outcome)).collect(),
            details: details.finish(),
            is_clean: records.iter().all(|record| record.label == Label::CLEAN),
        }
    }

    pub(super) fn events(&self) -> u64 {
        self.outcomes.len() as u64
    }

    /// In words, how the episode that `stage` has just played again differs from this one.
    pub(super) fn difference(&self, stage: &Stage, texts: &dyn Content) -> String {
        let mut pairs = self.outcomes.chars().zip(stage.history.records());
        let Some((first, now)) = pairs.find(|(first, now)| *first != letter(now.outcome)) else {
            return "its rewrites, questions or draws were not the same twice".into();
        };
        let first = Outcome::ALL.iter().find(|outcome| letter(**outcome) == first);
        format!(
            "event {}, a {} by {}, was {} at first and {} later",
            now.id.0,
            now.kind,
            texts.name(now.actor),
            first.unwrap_or(&Outcome::Pending),
            now.outcome
        )
    }
}
