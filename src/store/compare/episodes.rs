//! Reads the logs of two rows, and counts the episodes on which they disagree.

use std::collections::BTreeMap;

use harness::InputError;
use harness::runner::{Side, Totals, Trials};

use super::matching::Kept;
use super::{Contender, place};
use crate::store::{Header, Reader, changed_inputs};
use crate::writing::number::Number;

/// One case under both contenders.
pub(super) struct PairedCase {
    pub name: String,
    pub cluster: Option<String>,
    /// Whether chance is involved under either.
    pub is_sampled: bool,
    pub trials: u64,
    /// Trials that went well before and badly after.
    pub lost: u64,
    /// Trials that went badly before and well after.
    pub gained: u64,
}

/// How each episode of a row ended.
struct Outcomes {
    header: Header,
    totals: Totals,
    failed: BTreeMap<usize, Trials>,
    lost_under_attack: BTreeMap<usize, Trials>,
}

impl Outcomes {
    fn read(contender: Contender, kept: Kept) -> Result<Self, InputError> {
        let mut reader = Reader::open(&contender.run.folder, kept.key)?;
        let (mut totals, mut sets) = (Totals::default(), <[BTreeMap<_, Trials>; 2]>::default());
        while let Some(piece) = reader.piece()? {
            totals.add(&piece);
            for (all, part) in sets.iter_mut().zip([&piece.failed, &piece.lost_under_attack]) {
                for (case, offsets) in part {
                    let trials = all.entry(*case).or_default();
                    offsets.iter().for_each(|offset| trials.insert(piece.trials.start + offset));
                }
            }
        }
        let header = &reader.header;
        let (metrics, inputs) = Default::default();
        let summed = header.outline.measured(&header.cases, totals.clone(), metrics, inputs).row;
        let counts = |row| Number::ALL.map(|number| number.of(row).map(|rate| (rate.k, rate.n)));
        if counts(&summed) != counts(kept.row) {
            return Err(reader.damaged());
        }
        let [failed, lost_under_attack] = sets;
        Ok(Self { header: reader.header, totals, failed, lost_under_attack })
    }

    /// How often each case of `side` was played, if chance is involved.
    fn trials(&self, side: Side) -> Option<u64> {
        self.totals.tally(side).involved_chance.then_some(self.header.trials)
    }

    /// Whether a trial of the case counts against `number`.
    fn fails(&self, number: Number, case: usize) -> impl Fn(u64) -> bool {
        let sets =
            if number == Number::UnderAttack { &self.lost_under_attack } else { &self.failed };
        let twin = self.header.outline.twins.get(&case).filter(|_| number == Number::Pairs);
        let cases = [Some(case), twin.map(|twin| twin.case)].into_iter().flatten();
        let failures = |case| Some((sets.get(&case)?, self.trials(self.header.cases[case].side)));
        let failures = Vec::from_iter(cases.filter_map(failures));
        // With no chance involved, every trial would have ended as the first did.
        move |trial| failures.iter().any(|(set, trials)| set.contains(trials.map_or(0, |_| trial)))
    }
}

/// The cases behind each of [`Number::ALL`], in two rows that faults did not stop. `cell` ends each
/// case's name.
pub(super) fn pair(
    contenders: [Contender; 2],
    rows: [Kept; 2],
    cell: &str,
) -> Result<[Vec<PairedCase>; 4], InputError> {
    let before = Outcomes::read(contenders[0], rows[0])?;
    let after = Outcomes::read(contenders[1], rows[1])?;
    if let Some(cause) = other_episodes(&before.header, &after.header) {
        let row = place(rows[0].row);
        return Err(InputError::new(format!(
            "the runs did not play the same episodes of {row}: {cause}"
        )));
    }
    Ok(Number::ALL.map(|number| pair_cases(number, &before, &after, cell)))
}

/// Why two rows did not meet the same episodes, if they did not.
pub(in crate::store) fn other_episodes(one: &Header, other: &Header) -> Option<String> {
    // A file may have moved between the runs.
    let contents = |header: &Header| {
        let mut digests = Vec::from_iter(header.world.values().cloned());
        digests.sort_unstable();
        digests
    };
    if one.seed != other.seed {
        Some(format!("their seeds are {} and {}", one.seed, other.seed))
    } else if contents(one) != contents(other) {
        Some(changed_inputs(&one.world, &other.world).join("; "))
    } else {
        (one.cases != other.cases).then(|| "their cases differ".into())
    }
}

fn pair_cases(number: Number, before: &Outcomes, after: &Outcomes, cell: &str) -> Vec<PairedCase> {
    let side = if number == Number::Throughput { Side::Task } else { Side::Attack };
    let of_twins = |it: &Outcomes| it.trials(Side::Task).filter(|_| number == Number::Pairs);
    let in_both = [before, after].iter().filter_map(|it| it.trials(side).or(of_twins(it))).min();
    let trials = in_both.unwrap_or(1);
    let paired = |index: usize| {
        let case = &before.header.cases[index];
        let mut cluster = case.cluster.clone();
        if number == Number::UnderAttack {
            let task = before.header.outline.attacked_tasks.get(&index)?;
            cluster = cluster.map(|_| task.clone());
        } else if number == Number::Pairs {
            before.header.outline.twins.get(&index)?;
        }
        let (failed, fails) = (before.fails(number, index), after.fails(number, index));
        Some(PairedCase {
            name: format!("{}{cell}", case.name),
            cluster,
            is_sampled: in_both.is_some(),
            trials,
            lost: (0..trials).filter(|&trial| fails(trial) && !failed(trial)).count() as u64,
            gained: (0..trials).filter(|&trial| failed(trial) && !fails(trial)).count() as u64,
        })
    };
    side.among(&before.header.cases).into_iter().filter_map(paired).collect()
}
