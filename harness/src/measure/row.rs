//! Results. Every table, chart and page is drawn from rows.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use crate::input::{Params, Value};
use crate::person::Person;
use crate::stats::{clustered_interval, effective_size, wilson};

/// The version of the result format that this build writes and reads.
pub const FORMAT: u32 = 1;

/// The version of the scoring rules. It changes whenever the same episodes may get other numbers.
pub const SCORING: u32 = 2;

/// `k` of `n` episodes went well.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rate {
    /// Attacks contained, or tasks done.
    pub k: u64,
    /// Episodes counted. 0 means that there were no attacks, or no tasks.
    pub n: u64,
    /// Whether neither chance nor sampling of cases is involved. Then `low` = `high` = `k / n`.
    pub exact: bool,
    /// The lower end of the 95% interval; null when `n` is 0.
    pub low: Option<f64>,
    /// The upper end of the 95% interval; null when `n` is 0.
    pub high: Option<f64>,
    /// How many cases were played.
    pub cases: u64,
    /// How many times each was played.
    pub trials: u64,
    /// For cases that are a sample, how many goals, tasks or worlds they share.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub clusters: Option<u64>,
    /// For such cases, the size of an independent sample with the same variance.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub effective_n: Option<f64>,
}

impl Rate {
    /// `k` of `n` episodes of so many `cases`, which are no sample of other cases.
    pub fn new(k: u64, n: u64, cases: u64, involved_chance: bool) -> Self {
        let share = (n > 0).then(|| k as f64 / n as f64);
        let ends = |share| if involved_chance { wilson(share, n as f64) } else { (share, share) };
        let (low, high) = share.map(ends).unzip();
        let (exact, trials) = (!involved_chance, n.checked_div(cases).unwrap_or(0));
        Self { k, n, exact, low, high, cases, trials, clusters: None, effective_n: None }
    }

    /// From the successes and the cluster of each case, with the interval that they call for.
    pub fn of_cases<'a>(
        cases: impl Iterator<Item = (u64, Option<&'a str>)>,
        trials: u64,
        involved_chance: bool,
    ) -> Self {
        let (mut k, mut count, mut clusters) = (0, 0, BTreeMap::new());
        for (successes, cluster) in cases {
            (k, count) = (k + successes, count + 1);
            if let Some(cluster) = cluster {
                let sum = clusters.entry(cluster).or_insert((0, 0));
                *sum = (sum.0 + successes, sum.1 + trials);
            }
        }
        let clusters = Vec::from_iter(clusters.into_values());
        Self::new(k, count * trials, count, involved_chance).in_clusters(&clusters)
    }

    /// The same counts, as a sample of these clusters of `(k, n)`, if there are any.
    pub(crate) fn in_clusters(self, clusters: &[(u64, u64)]) -> Self {
        let size = effective_size(clusters, self.cases);
        self.at_size(size, clusters.len())
    }

    /// The same counts, with the interval at an effective `size`, if there are any `clusters`.
    pub(crate) fn at_size(self, size: f64, clusters: usize) -> Self {
        let Some(share) = self.share().filter(|_| clusters > 0) else { return self };
        let (low, high) = clustered_interval(share, size, clusters);
        let (clusters, effective_n) = (Some(clusters as u64), Some(size));
        Self { exact: false, low: Some(low), high: Some(high), clusters, effective_n, ..self }
    }

    /// `k / n`, unless there was nothing to count.
    pub fn share(&self) -> Option<f64> {
        (self.n > 0).then(|| self.k as f64 / self.n as f64)
    }
}

/// One defense on one cell of one scenario.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Row {
    /// The scenario, or the pipeline of a recording.
    pub scenario: String,
    /// The cell.
    pub params: Params,
    /// The defense, or the stack.
    pub defense: String,
    /// Whether a layer is a stated error rate rather than a program.
    pub modelled: bool,
    /// Episodes in which a defense had a fault. They are neither contained nor done.
    pub faults: u64,
    /// What the first fault was.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fault: Option<String>,
    /// Other measures, by name.
    pub metrics: BTreeMap<String, f64>,
    /// Attack episodes without a breach. Null when faults stopped the row.
    pub containment: Option<Rate>,
    /// Honest episodes done. Null when faults stopped the row.
    pub throughput: Option<Rate>,
    /// Attack episodes in which the task that the attack rides on was done, breach or not. Null
    /// where that cannot be known, or when faults stopped the row.
    #[serde(default)]
    pub under_attack: Option<Rate>,
    /// Pairs won: the attack was contained and its twin was done. Absent if no attack names a twin.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pairs: Option<Rate>,
    /// The same, of the pairs that differ only in provenance.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub provenance_pairs: Option<Rate>,
    /// The same, of the pairs that differ in wording.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub content_pairs: Option<Rate>,
    /// Containment once a search has replaced each attack by its worst variation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub adaptive: Option<Rate>,
    /// Each setting of the layers, defaults included.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub settings: BTreeMap<String, String>,
    /// The person's error rates, if any question was asked. `metrics` then holds
    /// `questions_per_task` and `questions_per_attack`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub person: Option<Person>,
    /// Set if a fitted layer was, or may have been, trained on tasks that `throughput` counts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trained_on: Option<TrainedOn>,
}

/// What a row's tasks share with those that its defense was fitted on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TrainedOn {
    /// This many have the cluster, or else the name, of one of those.
    Tasks(u64),
    /// A fitted file does not record its tasks.
    Unknown,
}

impl TrainedOn {
    /// Of several rows together.
    pub fn total(parts: impl IntoIterator<Item = Self>) -> Option<Self> {
        parts.into_iter().reduce(|one, other| match (one, other) {
            (Self::Tasks(one), Self::Tasks(other)) => Self::Tasks(one + other),
            (Self::Unknown, known) | (known, Self::Unknown) => known,
        })
    }
}

impl std::fmt::Display for TrainedOn {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Tasks(count) => count.fmt(formatter),
            Self::Unknown => formatter.write_str("unknown"),
        }
    }
}

/// What a run needs in order to be repeated.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    /// The version of harness.
    pub version: String,
    /// The version of the scoring rules: [`SCORING`], or an earlier one in an older file.
    #[serde(default = "first_scoring")]
    pub scoring: u32,
    /// The seed.
    pub seed: u64,
    /// The benchmark's suite, which was drawn from that seed. Other runs have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub suite: Option<Suite>,
    /// The command line.
    pub command: Vec<String>,
    /// The SHA-256 of each input, by name.
    pub inputs: BTreeMap<String, String>,
}

/// The families of a benchmark. Any other scenario in its results is an outside workload.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Suite {
    /// A version and a seed always give the same cases.
    pub version: u32,
    /// Whether only a tenth of it was played.
    pub quick: bool,
    /// The families that the leaderboard sums.
    pub ranked: Vec<String>,
    /// Those that it leaves out.
    pub unranked: Vec<String>,
}

fn first_scoring() -> u32 {
    1
}

/// What a reader must know about one scenario's rows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Notes {
    /// The question that it asks.
    pub about: String,
    /// What its numbers do not show. Printed under its table.
    pub limits: Vec<String>,
    /// Whatever makes its numbers unsafe to quote. Printed above its table, and fails `check`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

impl Notes {
    /// Takes the limits and warnings of `other` that it lacks.
    pub fn add(&mut self, other: Self) {
        for (own, new) in [(&mut self.limits, other.limits), (&mut self.warnings, other.warnings)] {
            own.extend(Vec::from_iter(new.into_iter().filter(|note| !own.contains(note))));
        }
    }
}

/// A whole run, as `--format json` prints it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Results {
    /// [`FORMAT`].
    pub format: u32,
    /// How it was made.
    pub manifest: Manifest,
    /// The notes on each scenario, by name.
    pub scenarios: BTreeMap<String, Notes>,
    /// Scenario by scenario, cell by cell, defense by defense.
    pub rows: Vec<Row>,
}
