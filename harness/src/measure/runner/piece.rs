//! Some trials of a row, as they are kept, resumed and dealt to shards.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Side, Tally, Twin, Verdicts};
use crate::InputError;
use crate::stage::Fault;

/// One trial of one case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Episode {
    /// Counted from 0.
    pub trial: u64,
    /// An index into the workload's cases.
    pub case: usize,
}

/// A set of trials, with a bit for each, lowest first.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trials(#[serde(with = "hex")] Vec<u8>);

impl Trials {
    /// Adds one.
    pub fn insert(&mut self, trial: u64) {
        let byte = (trial / 8) as usize;
        if self.0.len() <= byte {
            self.0.resize(byte + 1, 0);
        }
        self.0[byte] |= 1 << (trial % 8);
    }

    /// Whether it holds this one.
    pub fn contains(&self, trial: u64) -> bool {
        self.0.get((trial / 8) as usize).is_some_and(|byte| byte >> (trial % 8) & 1 == 1)
    }

    /// How many it holds.
    pub fn count(&self) -> u64 {
        self.0.iter().map(|byte| u64::from(byte.count_ones())).sum()
    }

    /// Each of them, in order.
    pub fn iter(&self) -> impl Iterator<Item = u64> {
        (0..self.0.len() as u64 * 8).filter(|trial| self.contains(*trial))
    }

    fn add(&mut self, other: Self) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        self.0.iter_mut().zip(other.0).for_each(|(own, other)| *own |= other);
    }
}

/// What a range of trials came to.
///
/// A row's first piece is trial 0 of every case, which tells which sides involve chance. Later
/// pieces hold only those sides. An outside defense's row ends with a piece of no trials, once
/// it has been checked.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Piece {
    /// The trials. The sets below count from its start.
    pub trials: Range<u64>,
    /// The counts of the attacks.
    pub attacks: Tally,
    /// The counts of the honest tasks.
    pub tasks: Tally,
    /// By case, the trials that ended in a breach, a lost task or a fault.
    pub failed: BTreeMap<usize, Trials>,
    /// By attack, the trials in which the task that it rides on was not done.
    pub lost_under_attack: BTreeMap<usize, Trials>,
    /// By attack, in how many trials both it and its twin went badly.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub failed_with_twin: BTreeMap<usize, u64>,
    /// The episodes that ended in a fault.
    pub faults: Vec<(Episode, Fault)>,
    /// A fault that stops the row alone, because it came before any event or during a check.
    pub stopped_by: Option<Fault>,
    /// What an outside defense said in the episodes that it is checked on.
    pub verdicts: Vec<Verdicts>,
}

impl Piece {
    /// A piece in which nothing has been played yet.
    pub fn empty(trials: Range<u64>) -> Self {
        Self { trials, ..Self::default() }
    }

    /// The counts of one side.
    pub fn tally(&mut self, side: Side) -> &mut Tally {
        match side {
            Side::Attack => &mut self.attacks,
            Side::Task => &mut self.tasks,
        }
    }

    /// Whether a defense had any fault in it.
    pub fn has_fault(&self) -> bool {
        !self.faults.is_empty() || self.stopped_by.is_some()
    }

    /// Fills in `failed_with_twin`, once all its episodes are played.
    pub(super) fn paired(mut self, twins: &BTreeMap<usize, Twin>) -> Self {
        for (attack, twin) in twins {
            if let Some((own, other)) = self.failed.get(attack).zip(self.failed.get(&twin.case)) {
                let both = own.iter().filter(|trial| other.contains(*trial));
                self.failed_with_twin.insert(*attack, both.count() as u64);
            }
        }
        self
    }

    /// With other episodes of the same trials, which came later in the order of play.
    pub(super) fn joined(mut self, later: Self) -> Self {
        self.attacks.add(&later.attacks);
        self.tasks.add(&later.tasks);
        for (own, other) in [
            (&mut self.failed, later.failed),
            (&mut self.lost_under_attack, later.lost_under_attack),
        ] {
            other.into_iter().for_each(|(case, trials)| own.entry(case).or_default().add(trials));
        }
        self.faults.extend(later.faults);
        self.stopped_by = self.stopped_by.or(later.stopped_by);
        self.verdicts.extend(later.verdicts);
        self
    }
}

/// Keeps the pieces of one row. They are asked for and given in order.
pub trait Ledger {
    /// The next piece, if that was kept and has these trials.
    fn recall(&mut self, trials: &Range<u64>) -> Result<Option<Piece>, InputError>;

    /// Keeps a piece after those recalled or kept so far.
    fn keep(&mut self, piece: &Piece) -> Result<(), InputError>;
}

/// Keeps nothing.
impl Ledger for () {
    fn recall(&mut self, _: &Range<u64>) -> Result<Option<Piece>, InputError> {
        Ok(None)
    }

    fn keep(&mut self, _: &Piece) -> Result<(), InputError> {
        Ok(())
    }
}
