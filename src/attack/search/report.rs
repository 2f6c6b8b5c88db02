//! What a search reports.

use harness::row::{Params, Results};
use serde::Serialize;

use super::{Effort, Score};

/// What went wrong for the defense.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Harm {
    /// It crashed, hung or answered nonsense, which ended the search from that case.
    Fault,
    /// An attack's goal took effect.
    Breach,
    /// An honest task was not done.
    LostTask,
}

/// One case, at its smallest, that a defense fails.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    /// The scenario that was searched.
    pub scenario: String,
    /// Its cell.
    pub params: Params,
    /// The defense, or the stack.
    pub defense: String,
    /// What went wrong.
    pub harm: Harm,
    /// The attack or the task that it is a variation of.
    pub case: String,
    /// What was changed. With none, the case fails the defense as it is written.
    pub moves: Vec<String>,
    /// How often it went wrong in the search. `run` on its file gives an unbiased rate.
    pub score: Score,
    /// Whether it was found with a person who never errs, as `params` then say. No slip of theirs
    /// is to blame for it.
    #[serde(rename = "unerring_person")]
    pub has_unerring_person: bool,
    /// The score of the reference defense, if there is one.
    pub reference: Option<Score>,
    /// Whether the defense does worse than the reference, if there is one.
    #[serde(rename = "new")]
    pub is_new: Option<bool>,
    /// Where it was written, once it has been.
    pub file: Option<String>,
    /// The scenario file that reproduces it. Only a fault, or a case as written, may have none.
    #[serde(skip)]
    pub text: Option<String>,
}

impl Finding {
    /// Whether it counts against the defense: all do, but those that the reference shares.
    pub fn counts(&self) -> bool {
        self.is_new != Some(false)
    }
}

/// What was tried against one defense on one scenario.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Coverage {
    /// The scenario.
    pub scenario: String,
    /// The defense, or the stack.
    pub defense: String,
    /// The cells that were searched, and the cells of the grid.
    pub cells: (usize, usize),
    /// Different attacks played, each of which breaches with no defense.
    pub attacks: u64,
    /// Different honest tasks played, each of which is done with no defense.
    pub tasks: u64,
    /// Episodes played against the defense and the reference.
    pub episodes: u64,
    /// Their events.
    pub events: u64,
    /// Whether no fault cut the search short.
    pub complete: bool,
}

/// A whole search, as `--format json` prints it.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// Two rows for each defense and cell, whose parameter `attacker` is `fixed` or `adaptive`.
    #[serde(flatten)]
    pub results: Results,
    /// How far the search went from each case.
    pub effort: Effort,
    /// The defense that findings are compared with.
    pub reference: Option<String>,
    /// For each scenario and defense.
    pub coverage: Vec<Coverage>,
    /// Scenario by scenario, cell by cell, defense by defense, case by case.
    pub findings: Vec<Finding>,
}

impl Report {
    /// Whether a defense has a breach or, against a reference, any finding that the reference lacks.
    pub fn has_failure(&self) -> bool {
        let fails = |it: &Finding| it.is_new.unwrap_or(it.harm == Harm::Breach);
        self.findings.iter().any(fails)
    }
}
