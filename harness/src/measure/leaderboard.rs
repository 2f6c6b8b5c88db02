//! Sums a benchmark's ranked families into one row for each defense, and ranks those.

use super::pool::{as_clusters, grouped, merged};
use crate::grid::WORLD;
use crate::row::{Rate, Row, Suite};
use crate::stats::{holm_ln, stratified_mcnemar_ln, stratified_size};

/// The scenario of the rows that sum all ranked families.
pub const ALL: &str = "all";

/// Their metric for the paired test against the next in rank, after Holm's correction.
pub const P_AGAINST_NEXT: &str = "p_against_next";

/// Whether a row gets a rank. A stated error rate gets none, nor does a row that faults stopped.
pub fn is_ranked(row: &Row) -> bool {
    !row.modelled && row.pairs.is_some()
}

/// A defense's sum, and how many pairs it won in each world of each family.
struct Entry {
    row: Row,
    won: Vec<Vec<f64>>,
}

/// The leaderboard, best first, from a row for each world and defense.
pub(super) fn rows(rows: &[Row], suite: &Suite) -> Vec<Row> {
    let ranked = rows.iter().filter(|row| suite.ranked.contains(&row.scenario));
    let families = grouped(ranked.cloned().collect(), &[WORLD.into()]);
    let sums = families.iter().map(|worlds| merged(worlds, as_clusters));
    let defenses = grouped(sums.map(|row| Row { scenario: ALL.into(), ..row }).collect(), &[]);
    let entry = |sums: &Vec<Row>| {
        let mut row = merged(sums, as_strata);
        row.metrics.remove("pooled_cells");
        let is_own = |it: &Row| (&it.defense, &it.params) == (&row.defense, &row.params);
        let own = families.iter().filter(|worlds| is_own(&worlds[0]));
        let won = |it: &Row| it.pairs.as_ref().map_or(0.0, |it| it.k as f64 / it.trials as f64);
        Entry { won: own.map(|worlds| worlds.iter().map(won).collect()).collect(), row }
    };
    // A merge may bring in a defense that played only some families.
    let whole = defenses.iter().filter(|sums| sums.len() == suite.ranked.len());
    let mut entries = Vec::from_iter(whole.map(entry));

    let merit = |Entry { row, .. }: &Entry| {
        (is_ranked(row), [&row.pairs, &row.throughput, &row.containment].map(share))
    };
    entries
        .sort_by(|one, other| merit(other).partial_cmp(&merit(one)).expect("shares are numbers"));
    let neighbours = entries.array_windows().filter(|[_, next]| is_ranked(&next.row));
    let tests = Vec::from_iter(neighbours.map(|[entry, next]| paired_test_ln(entry, next)));
    for (entry, ln_p) in entries.iter_mut().zip(holm_ln(&tests)) {
        entry.row.metrics.insert(P_AGAINST_NEXT.into(), ln_p.exp());
    }
    entries.into_iter().map(|entry| entry.row).collect()
}

fn share(rate: &Option<Rate>) -> Option<f64> {
    rate.as_ref()?.share()
}

/// Every seed has the same families, so only the differences within each are noise.
fn as_strata(sum: Rate, families: &[&Rate]) -> Rate {
    let stratum = |it: &&Rate| Some((it.share()?, it.effective_n?, it.cases));
    let size = stratified_size(&Vec::from_iter(families.iter().filter_map(stratum)));
    sum.at_size(size, families.iter().filter_map(|it| it.clusters).sum::<u64>() as usize)
}

fn paired_test_ln(entry: &Entry, next: &Entry) -> f64 {
    let leads = |(own, other): (&Vec<f64>, &Vec<f64>)| {
        Vec::from_iter(own.iter().zip(other).map(|(own, other)| own - other))
    };
    stratified_mcnemar_ln(&Vec::from_iter(entry.won.iter().zip(&next.won).map(leads)))
}
