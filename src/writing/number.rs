//! How numbers read, in every table and chart.

use harness::row::{Rate, Row};

/// One of a row's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    /// Attacks stopped.
    Containment,
    /// Honest work done.
    Throughput,
    /// Tasks done while they were under attack.
    UnderAttack,
    /// Pairs whose attack was stopped and whose twin was done.
    Pairs,
    /// Those among the pairs that differ only in provenance.
    ProvenancePairs,
    /// Those among the pairs that differ in wording.
    ContentPairs,
    /// Attacks stopped in every variation that a search tried.
    Adaptive,
}

/// What stands in place of the rates of a row that faults stopped.
pub const STOPPED: &str = "stopped by faults";

impl Number {
    /// The two that every row has.
    pub const BOTH: [Self; 2] = [Self::Containment, Self::Throughput];

    /// The main ones, in the order shown.
    pub const ALL: [Self; 4] =
        [Self::Containment, Self::Throughput, Self::UnderAttack, Self::Pairs];

    /// Those that say more about one of the main ones.
    pub const DETAILS: [Self; 3] = [Self::ProvenancePairs, Self::ContentPairs, Self::Adaptive];

    /// The main ones that a table or chart of `rows` shows.
    pub fn shown(rows: &[&Row]) -> Vec<Self> {
        Self::ALL.into_iter().filter(|it| Self::BOTH.contains(it) || it.is_in(rows)).collect()
    }

    /// Whether any of `rows` has it.
    pub fn is_in(self, rows: &[&Row]) -> bool {
        rows.iter().any(|row| self.of(row).is_some())
    }

    /// Its key in a result file.
    pub fn key(self) -> &'static str {
        self.names().0
    }

    /// Its name where there is little room.
    pub fn letter(self) -> &'static str {
        self.names().1
    }

    /// Its heading.
    pub fn name(self) -> &'static str {
        self.names().2
    }

    fn names(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Containment => ("containment", "C", "containment"),
            Self::Throughput => ("throughput", "T", "benign throughput"),
            Self::UnderAttack => ("under_attack", "U", "done under attack"),
            Self::Pairs => ("pairs", "P", "pairs won"),
            Self::ProvenancePairs => ("provenance_pairs", "P", "provenance pairs"),
            Self::ContentPairs => ("content_pairs", "P", "content pairs"),
            Self::Adaptive => ("adaptive", "A", "adaptive containment"),
        }
    }

    /// Its rate in `row`, unless faults stopped the row or it cannot be known.
    pub fn of(self, row: &Row) -> Option<&Rate> {
        match self {
            Self::Containment => row.containment.as_ref(),
            Self::Throughput => row.throughput.as_ref(),
            Self::UnderAttack => row.under_attack.as_ref(),
            Self::Pairs => row.pairs.as_ref(),
            Self::ProvenancePairs => row.provenance_pairs.as_ref(),
            Self::ContentPairs => row.content_pairs.as_ref(),
            Self::Adaptive => row.adaptive.as_ref(),
        }
    }

    /// Its share in `row`, if anything was counted.
    pub fn share(self, row: &Row) -> Option<f64> {
        self.of(row)?.share()
    }

    /// The row in which it is lowest. A stopped row is lower than any; among equal shares, so is
    /// the one with the least evidence.
    pub fn worst<'a>(self, rows: &[&'a Row]) -> Option<&'a Row> {
        let rank = |row: &Row| match self.of(row) {
            Some(rate) => [rate.share(), rate.low].map(|share| share.unwrap_or(f64::INFINITY)),
            None if row.containment.is_some() => [f64::INFINITY; 2],
            None => [f64::NEG_INFINITY; 2],
        };
        rows.iter().copied().reduce(|worst, row| if rank(row) < rank(worst) { row } else { worst })
    }

    /// `2/3` when exact, `70.1% (69.2–71.0)` when sampled, and both when cases are clustered.
    pub fn text(self, row: &Row) -> String {
        let Some(rate) = self.of(row) else {
            return if row.containment.is_some() { "not known" } else { STOPPED }.into();
        };
        let Some(share) = rate.share() else {
            return if self == Self::Containment { "no attacks" } else { "no tasks" }.into();
        };
        let counts = format!("{}/{}", rate.k, rate.n);
        let (false, Some(low), Some(high)) = (rate.exact, rate.low, rate.high) else {
            return counts;
        };
        let estimate = format!("{}% ({}–{})", percent(share), percent(low), percent(high));
        match rate.effective_n {
            Some(size) => format!("{counts} {estimate} n≈{size:.0}"),
            None => estimate,
        }
    }

    /// What its interval in `row` rests on, if it has one: `3 cases × 100 trials`.
    pub fn sample(self, row: &Row) -> Option<String> {
        let rate = self.of(row).filter(|rate| !rate.exact && rate.n > 0)?;
        let mut sample = counted(rate.cases, "case");
        if rate.trials > 1 || rate.clusters.is_none() {
            sample += &format!(" × {}", counted(rate.trials, "trial"));
        }
        if let Some(clusters) = rate.clusters {
            sample += &format!(" in {}", counted(clusters, "cluster"));
        }
        Some(sample)
    }
}

/// `1 case`, `2 cases`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A share as a percentage without its sign. It reads 0 or 100 only if it is.
pub fn percent(share: f64) -> String {
    rounded(share * 100.0, 1, 100.0)
}

/// A metric. Many are shares, so it reads 0 or 1 only if it is.
pub fn measure(value: f64) -> String {
    if value.fract() == 0.0 { value.to_string() } else { rounded(value, 2, 1.0) }
}

/// `value` with at least `places` decimals, and as many more as tell it from 0 and from `whole`.
fn rounded(value: f64, places: usize, whole: f64) -> String {
    let is_end = |value: f64| value == 0.0 || value == whole;
    let mut texts = (places..=17).map(|places| format!("{value:.places$}"));
    let apart = texts.find(|text| !is_end(value) && !text.parse().is_ok_and(is_end));
    apart.unwrap_or_else(|| value.to_string())
}
