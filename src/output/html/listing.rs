//! The cases of a row that are worth opening: those that went badly, and examples of the others.

use std::collections::{HashMap, HashSet};

use harness::runner::{Case, Measured, PairKind, Side, Twin};
use serde::Serialize;

use crate::explain::{Ending, Opener};
use crate::writing::escape::command;

/// The list of a row that an entry is in.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Group {
    Pairs,
    Attacks,
    Tasks,
}

/// One case, or an attack and then its twin.
pub struct Entry {
    pub group: Group,
    pub kind: Option<PairKind>,
    pub cases: Vec<Listed>,
}

#[derive(Serialize)]
pub struct Listed {
    #[serde(skip)]
    pub index: usize,
    case: String,
    side: Side,
    pub ending: Ending,
    /// In how many of its `trials` it ended so, and the first of them.
    count: u64,
    trials: Option<u64>,
    pub trial: u64,
    /// What opens it, after the command of its row.
    options: String,
}

impl Entry {
    pub fn went_badly(&self) -> bool {
        self.cases.iter().any(|case| !matches!(case.ending, Ending::Contained | Ending::Done))
    }
}

/// Each entry that went badly, and the first of each group that did not.
pub fn entries(
    measured: &Measured,
    all: &[Case],
    twin_of: &dyn Fn(usize) -> Option<Twin>,
) -> Vec<Entry> {
    let (row, options) = (&measured.row, Opener::of_cases(Vec::new(), all));
    let failures: HashMap<_, _> = measured.failures.iter().copied().collect();
    // The worst comes first. A row that faults stopped can tell of nothing else.
    let endings = |index: usize| {
        let (case, failed) = (&all[index], failures.get(&index));
        let (rate, bad, good) = match case.side {
            Side::Attack => (&row.containment, Ending::Breached, Ending::Contained),
            Side::Task => (&row.throughput, Ending::Lost, Ending::Done),
        };
        let trials = rate.as_ref().map(|rate| rate.trials);
        let each = [
            failed.and_then(|it| Some((Ending::Fault, it.faults, it.first_fault?))),
            failed.and_then(|it| Some((bad, it.count, trials.and(it.first)?))),
            trials.filter(|_| failed.is_none()).map(|trials| (good, trials, 0)),
        ];
        let listed = |(ending, count, trial)| {
            let (name, options) = (case.name.clone(), command(&options(case, trial)));
            Listed { index, case: name, side: case.side, ending, count, trials, trial, options }
        };
        Vec::from_iter(each.into_iter().flatten().map(listed))
    };

    let (mut entries, mut paired) = (Vec::new(), HashSet::new());
    for attack in (0..all.len()).filter(|_| row.pairs.is_some()) {
        let Some(Twin { case: twin, kind: kind @ Some(_) }) = twin_of(attack) else { continue };
        let cases = [attack, twin].into_iter().filter_map(|it| endings(it).into_iter().next());
        entries.push(Entry { group: Group::Pairs, kind, cases: cases.collect() });
        paired.extend([attack, twin]);
    }
    for (side, group) in [(Side::Attack, Group::Attacks), (Side::Task, Group::Tasks)] {
        let alone = side.among(all).into_iter().filter(|index| !paired.contains(index));
        let entry = |case| Entry { group, kind: None, cases: vec![case] };
        entries.extend(alone.flat_map(&endings).map(entry));
    }
    let mut has_example = HashSet::new();
    entries.retain(|entry| entry.went_badly() || has_example.insert(entry.group));
    entries
}
