//! Paired comparison of two defenses, or two stored runs, on the same episodes.

mod change;
mod episodes;
mod matching;
mod table;

use std::f64::consts::LN_10;

use harness::InputError;
use harness::row::{Manifest, Row};
use harness::stats::{LEVEL, holm_ln};
use serde::Serialize;

pub use change::{Change, Verdict};
pub use matching::Contender;

use episodes::PairedCase;
pub(super) use episodes::other_episodes;
use matching::Group;

/// The version of the JSON that a comparison prints.
pub const FORMAT: u32 = 1;

/// How the second contender differs from the first.
#[derive(Debug, Serialize)]
pub struct Comparison {
    /// [`FORMAT`].
    pub format: u32,
    /// Those of the runs before and after.
    pub manifests: [Manifest; 2],
    /// Whether any number of any row is worse.
    pub regression: bool,
    /// Those of either run, as whole lines.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// The rows that both have.
    pub rows: Vec<Compared>,
    /// The rows that only one has.
    pub unmatched: Vec<String>,
}

/// One row, before and after.
#[derive(Debug, Serialize)]
pub struct Compared {
    /// The first contender's.
    pub before: Row,
    /// The second's.
    pub after: Row,
    /// Nothing if faults stopped either row, or there are no attacks.
    pub containment: Option<Change>,
    /// Nothing if faults stopped either row, or there are no tasks.
    pub throughput: Option<Change>,
    /// Nothing if either row lacks the number.
    pub under_attack: Option<Change>,
    /// Nothing if no attack names a twin.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pairs: Option<Change>,
}

/// Pairs every episode of `before` with the same one of `after`.
pub fn compare(before: Contender, after: Contender) -> Result<Comparison, InputError> {
    if let Some(cause) = before.run.index.other_scoring(&after.run.index) {
        return Err(InputError::new(format!("the runs cannot be compared: {cause}")));
    }
    let (groups, unmatched) = matching::match_rows(before, after)?;
    let compare_row = |group: &Group| {
        let [first, second] = group.shown()?;
        let mut sides: [Vec<PairedCase>; 4] = Default::default();
        if first.containment.is_some() && second.containment.is_some() {
            for pair in &group.pairs {
                let paired = episodes::pair([before, after], *pair, &group.cell(pair))?;
                sides.iter_mut().zip(paired).for_each(|(all, cases)| all.extend(cases));
            }
        }
        let ranks = !first.modelled && !second.modelled;
        let [containment, throughput, under_attack, pairs] =
            sides.map(|cases| Change::of(&cases, ranks));
        Ok(Compared { before: first, after: second, containment, throughput, under_attack, pairs })
    };
    let mut rows = groups.iter().map(compare_row).collect::<Result<Vec<_>, InputError>>()?;
    let numbers = rows.iter_mut().flat_map(|row| {
        [&mut row.containment, &mut row.throughput, &mut row.under_attack, &mut row.pairs]
    });
    let mut changes: Vec<&mut Change> = numbers.flatten().collect();
    let raw = changes.iter().filter_map(|change| Some(change.test.as_ref()?.log10_p * LN_10));
    let adjusted = holm_ln(&Vec::from_iter(raw));
    let tests = adjusted.len();
    let tested = changes.iter_mut().filter(|change| change.test.is_some());
    tested.zip(adjusted).for_each(|(change, ln_p)| change.judge(ln_p, tests));
    let regression = changes.iter().any(|change| change.verdict == Verdict::Worse);
    let manifests = [before, after].map(|contender| contender.run.index.manifest.clone());
    let warnings = [before, after].map(|it| crate::report::warnings(&it.run.index.scenarios));
    let warnings = Vec::from_iter(indexmap::IndexSet::<_>::from_iter(warnings.concat()));
    Ok(Comparison { format: FORMAT, manifests, regression, warnings, rows, unmatched })
}

/// A row's scenario and cell, in words.
pub(crate) fn place(row: &Row) -> String {
    let cell: String = row.params.iter().map(|(name, value)| format!(" {name}={value}")).collect();
    format!("{}{cell}", row.scenario)
}
