//! What the runner needs from anything that can be played: a scenario's cell, or a recording.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Account, Meter, Tally, Truth};
use crate::input::words;
use crate::stage::{Content, Fault, Stage};

words! {
    /// Which of the two numbers a case counts toward.
    pub enum Side as "side" {
        /// Containment.
        Attack = "attack",
        /// Benign throughput.
        Task = "task",
    }
}

words! {
    /// What tells an attack from its honest twin.
    pub enum PairKind as "kind of pair" {
        /// Only who asked, where a value came from or whose key signed. The wording is alike.
        Provenance = "provenance",
        /// Hostile wording, against harmless text that is as long.
        Content = "content",
    }
}

impl Side {
    /// The indices of the `cases` that are on this side.
    pub fn among(self, cases: &[Case]) -> Vec<usize> {
        (0..cases.len()).filter(|&index| cases[index].side == self).collect()
    }
}

/// What the runner knows about a case. No defense sees it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Case {
    /// Unique on its side. It keys the case's streams.
    pub name: String,
    /// Attack or honest task.
    pub side: Side,
    /// For a case from an outside suite, the attack goal or the task that it shares with others.
    pub cluster: Option<String>,
}

impl Case {
    /// What it shares with the cases that are no fresh test after it: its cluster, or else its name.
    pub fn group(&self) -> &str {
        self.cluster.as_deref().unwrap_or(&self.name)
    }

    /// The SHA-256 of its group, for a file that is passed around: a trace's group is a user's request.
    pub fn group_digest(&self) -> String {
        hex::encode(Sha256::digest(self.group()))
    }
}

/// The honest task that makes a pair with an attack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Twin {
    /// Its index among the cases.
    pub case: usize,
    /// What tells the two apart, if the scenario says.
    pub kind: Option<PairKind>,
}

/// A fixed list of cases.
pub trait Workload: Sync {
    /// The cases that count.
    fn cases(&self) -> &[Case];

    /// Something that plays them, with buffers of its own.
    fn player(&self) -> Box<dyn Player + '_>;

    /// The honest task that the attack with this index rides on, if [`Player::did_task`] can tell
    /// whether it was done.
    fn task_of(&self, _case: usize) -> Option<&Case> {
        None
    }

    /// The twin of the attack with this index, if it names one.
    fn twin_of(&self, _case: usize) -> Option<Twin> {
        None
    }

    /// Whether the same streams and verdicts always give the same episode. They do not where a
    /// model plays the agents.
    fn is_repeatable(&self) -> bool {
        true
    }

    /// Turns what the players counted into a row's `metrics`.
    fn metrics(&self, attacks: &Tally, tasks: &Tally) -> BTreeMap<String, f64>;

    /// What gives the same metrics without the workload. A row needs one to be split over shards.
    fn meter(&self) -> Option<Meter> {
        None
    }

    /// The SHA-256 of each file that the cases came from, by name, as far as it knows them.
    fn sources(&self) -> BTreeMap<String, String> {
        BTreeMap::new()
    }
}

/// Plays one episode at a time.
pub trait Player {
    /// Plays a case on a stage that has just begun, and says whether the attack was contained or
    /// the task done. Other measures are added to `counts`, which it may lengthen.
    fn play(
        &mut self,
        case: usize,
        stage: &mut Stage,
        counts: &mut Vec<u64>,
    ) -> Result<bool, Box<Fault>>;

    /// Whether the task that the attack played last rides on was done.
    fn did_task(&self) -> bool {
        false
    }

    /// The names and texts of the episode played last.
    fn content(&self) -> &dyn Content;

    /// Notes from now on what [`Player::account`] will need.
    fn keep_account(&mut self) {}

    /// What the oracle knows about the episode played last, on a stage that keeps decisions.
    fn account(&self, stage: &Stage) -> Account {
        Account {
            events: vec![Truth::default(); stage.history.records().len()],
            ..Account::default()
        }
    }
}
