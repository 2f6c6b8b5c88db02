//! The difference in one number, and whether it is more than chance.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::f64::consts::LN_10;

use harness::stats::{allow_for_unseen, mcnemar_ln, paired_effective_size, paired_interval};
use serde::Serialize;

use super::LEVEL;
use super::episodes::PairedCase;

/// How one number changed.
#[derive(Debug, Serialize)]
pub struct Change {
    /// The share after, less the share before.
    pub difference: f64,
    /// Whether both numbers are exact. Then `low` and `high` are the difference.
    pub exact: bool,
    /// The lower end of its 95% interval.
    pub low: f64,
    /// The upper end.
    pub high: f64,
    /// Episodes paired.
    pub pairs: u64,
    /// Those that went well before and badly after.
    pub lost: u64,
    /// Those that went badly before and well after.
    pub gained: u64,
    /// Nothing if the difference is exact or a defense is modelled.
    pub test: Option<Test>,
    /// What it comes to.
    pub verdict: Verdict,
    /// Whether it is `worse` on these cases, though their clusters alone do not show it.
    pub plain_loss: bool,
    /// Whether chance is involved under either contender.
    #[serde(skip)]
    is_sampled: bool,
    /// The cases with an episode lost or gained, the greatest loss first.
    pub cases: Vec<ChangedCase>,
}

/// McNemar's exact test.
#[derive(Debug, Serialize)]
pub struct Test {
    /// How many clusters there are, if it counts clusters and not episodes.
    pub clusters: Option<u64>,
    /// How many got worse.
    pub lost: u64,
    /// How many got better.
    pub gained: u64,
    /// Two-sided. It is 0 where it is too small for a float.
    pub p: f64,
    /// Its logarithm, which never is.
    pub log10_p: f64,
    /// After Holm's correction over every test of the comparison.
    pub holm_p: f64,
    /// Its logarithm.
    pub log10_holm_p: f64,
}

/// What a difference comes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// A regression.
    Worse,
    /// A rise, by the same standard.
    Better,
    /// Exactly equal, or equal in every episode.
    Same,
    /// Within chance.
    Unclear,
    /// A stated error rate is not ranked.
    Modelled,
}

/// A case on which the contenders disagree.
#[derive(Debug, Serialize)]
pub struct ChangedCase {
    /// Its name, and its cell if the row is pooled.
    pub name: String,
    /// Its trials.
    pub trials: u64,
    /// Those that went well before and badly after.
    pub lost: u64,
    /// Those that went badly before and well after.
    pub gained: u64,
}

impl Verdict {
    fn of(lost: u64, gained: u64) -> Self {
        match gained.cmp(&lost) {
            Ordering::Less => Self::Worse,
            Ordering::Equal => Self::Same,
            Ordering::Greater => Self::Better,
        }
    }
}

impl Change {
    /// Nothing, if there are no `cases`. One with a test is unclear until it is judged.
    pub(super) fn of(cases: &[PairedCase], ranks: bool) -> Option<Self> {
        let trials = cases.iter().map(|case| case.trials).max()?;
        let (mut lost, mut gained, mut clusters) = (0, 0, BTreeMap::new());
        for case in cases {
            // In a pooled row an exact case weighs as much as a sampled one.
            let weight = trials / case.trials;
            (lost, gained) = (lost + case.lost * weight, gained + case.gained * weight);
            if let Some(cluster) = &case.cluster {
                let sum = clusters.entry(cluster).or_insert((0, 0, 0));
                *sum = (sum.0 + case.lost, sum.1 + case.gained, sum.2 + case.trials);
            }
        }
        let clusters = Vec::from_iter(clusters.into_values());
        let pairs = trials * cases.len() as u64;
        let is_sampled = cases.iter().any(|case| case.is_sampled);
        let exact = clusters.is_empty() && !is_sampled;
        let difference = (gained as f64 - lost as f64) / pairs as f64;
        let size = match clusters.is_empty() {
            true => pairs as f64,
            false => paired_effective_size(&clusters, cases.len() as u64),
        };
        let interval = match exact {
            true => (difference, difference),
            false => {
                paired_interval(lost as f64 / pairs as f64, gained as f64 / pairs as f64, size)
            }
        };
        let (low, high) = allow_for_unseen(interval, difference, (-1.0, 1.0), clusters.len());
        let verdict = match ranks {
            false => Verdict::Modelled,
            true if exact || lost + gained == 0 => Verdict::of(lost, gained),
            true => Verdict::Unclear,
        };
        let test = (ranks && !exact).then(|| Test::of(lost, gained, &clusters));
        let (plain_loss, cases) = (false, changed(cases));
        Some(Self {
            difference,
            exact,
            low,
            high,
            pairs,
            lost,
            gained,
            test,
            verdict,
            plain_loss,
            is_sampled,
            cases,
        })
    }

    /// Takes the logarithm of its test's corrected p-value, and the number of `tests` in all.
    pub(super) fn judge(&mut self, ln_holm_p: f64, tests: usize) {
        let Some(test) = &mut self.test else { return };
        (test.holm_p, test.log10_holm_p) = (ln_holm_p.exp(), ln_holm_p / LN_10);
        // A few large clusters can pull the share one way while most go the other.
        let direction = Verdict::of(self.lost, self.gained);
        if test.holm_p <= LEVEL && direction == Verdict::of(test.lost, test.gained) {
            self.verdict = direction;
        } else if test.clusters.is_some() && direction == Verdict::Worse {
            // Few clusters say little about other goals, but these cases may have been lost for sure.
            let is_certain = !self.is_sampled && self.gained == 0;
            self.plain_loss =
                is_certain || mcnemar_ln(self.lost, self.gained) <= (LEVEL / tests as f64).ln();
            if self.plain_loss {
                self.verdict = direction;
            }
        }
    }
}

impl Test {
    fn of(lost: u64, gained: u64, clusters: &[(u64, u64, u64)]) -> Self {
        let went = |way| clusters.iter().filter(|it| Verdict::of(it.0, it.1) == way).count() as u64;
        let count = (!clusters.is_empty()).then_some(clusters.len() as u64);
        let (lost, gained) =
            count.map_or((lost, gained), |_| (went(Verdict::Worse), went(Verdict::Better)));
        let ln_p = mcnemar_ln(lost, gained);
        let (p, log10_p) = (ln_p.exp(), ln_p / LN_10);
        Self { clusters: count, lost, gained, p, log10_p, holm_p: p, log10_holm_p: log10_p }
    }
}

fn changed(cases: &[PairedCase]) -> Vec<ChangedCase> {
    let changed = cases.iter().filter(|case| case.lost + case.gained > 0);
    let mut changed = Vec::from_iter(changed.map(|case| {
        let PairedCase { trials, lost, gained, .. } = *case;
        ChangedCase { name: case.name.clone(), trials, lost, gained }
    }));
    let net = |case: &ChangedCase| (case.gained as f64 - case.lost as f64) / case.trials as f64;
    changed.sort_by(|one, other| net(one).total_cmp(&net(other)));
    changed
}
