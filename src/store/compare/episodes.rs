//! Walks the logs of two rows side by side, and counts the episodes on which they disagree.

use std::collections::BTreeMap;

use harness::InputError;
use harness::row::Rate;
use harness::runner::{Side, Span};

use super::matching::Kept;
use super::{Contender, place};
use crate::store::{Header, Reader, changed_inputs};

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

/// The attacks and the tasks of two rows that faults did not stop. `cell` ends each case's name.
pub(super) fn pair(
    contenders: [Contender; 2],
    rows: [Kept; 2],
    cell: &str,
) -> Result<[Vec<PairedCase>; 2], InputError> {
    let open = |side: usize| Reader::open(&contenders[side].run.folder, rows[side].key);
    let mut readers = [open(0)?, open(1)?];
    let sides = same_episodes(&readers[0].header, &readers[1].header).and_then(|()| {
        let attacks = rows.map(|kept| kept.row.containment.as_ref());
        let tasks = rows.map(|kept| kept.row.throughput.as_ref());
        let attacks = pair_side(&mut readers, Side::Attack, attacks, cell)?;
        Ok([attacks, pair_side(&mut readers, Side::Task, tasks, cell)?])
    });
    sides.map_err(|error| match error.file {
        Some(_) => error,
        None => InputError::new(format!(
            "the runs did not play the same episodes of {}: {}",
            place(rows[0].row),
            error.cause
        )),
    })
}

fn same_episodes(before: &Header, after: &Header) -> Result<(), InputError> {
    // A file may have moved between the runs.
    let contents = |header: &Header| {
        let mut digests = Vec::from_iter(header.world.values().cloned());
        digests.sort_unstable();
        digests
    };
    let cause = if before.seed != after.seed {
        format!("their seeds are {} and {}", before.seed, after.seed)
    } else if contents(before) != contents(after) {
        changed_inputs(&before.world, &after.world).join("; ")
    } else if before.cases != after.cases {
        "their cases differ".into()
    } else {
        return Ok(());
    };
    Err(InputError::new(cause))
}

fn pair_side(
    readers: &mut [Reader; 2],
    side: Side,
    rates: [Option<&Rate>; 2],
    cell: &str,
) -> Result<Vec<PairedCase>, InputError> {
    let opening = Span::opening(side);
    let openings = [readers[0].piece(&opening)?.tally, readers[1].piece(&opening)?.tally];
    let sampled = openings.each_ref().map(|tally| tally.involved_chance);
    let trials = match (sampled, readers.each_ref().map(|reader| reader.header.trials)) {
        ([true, true], [before, after]) if before != after => {
            return Err(InputError::new(format!("they have {before} and {after} trials")));
        }
        ([true, _], [trials, _]) | ([_, true], [_, trials]) => trials,
        _ => 1,
    };
    let failed_at_first = |which: usize, case| openings[which].failures.contains_key(&case);
    let mut cases = BTreeMap::new();
    for index in side.among(&readers[0].header.cases) {
        let case = &readers[0].header.cases[index];
        let [before, after] = [0, 1].map(|which| failed_at_first(which, index));
        let paired = PairedCase {
            name: format!("{}{cell}", case.name),
            cluster: case.cluster.clone(),
            is_sampled: sampled.contains(&true),
            trials,
            lost: u64::from(after && !before),
            gained: u64::from(before && !after),
        };
        cases.insert(index, paired);
    }

    let mut successes = openings.each_ref().map(|tally| tally.successes);
    for span in Span::later(side, &readers[0].header.cases, trials) {
        let index = span.case.expect("a later span is of one case");
        let mut read = |which: usize| sampled[which].then(|| readers[which].piece(&span));
        let pieces = [read(0).transpose()?, read(1).transpose()?];
        // With no chance involved, every trial would have ended as the first did.
        let length = span.trials.end - span.trials.start;
        let [before, after] = [0, 1].map(|which| match &pieces[which] {
            Some(piece) => {
                successes[which] += piece.tally.successes;
                piece.failures()
            }
            None => length * u64::from(failed_at_first(which, index)),
        });
        let both = match &pieces {
            [Some(one), Some(other)] => one.failures_shared_with(other),
            _ => before.min(after),
        };
        cases.entry(index).and_modify(|case| {
            case.lost += after - both;
            case.gained += before - both;
        });
    }
    match (0..2).find(|&which| rates[which].map(|rate| rate.k) != Some(successes[which])) {
        Some(which) => Err(readers[which].damaged()),
        None => Ok(cases.into_values().collect()),
    }
}
