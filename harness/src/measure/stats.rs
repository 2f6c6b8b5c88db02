//! Intervals for rates.

/// The chance of calling any difference real when none is.
pub const LEVEL: f64 = 0.05;

/// The 97.5th percentile of the standard normal distribution.
pub const Z_95: f64 = 1.959_963_984_540_054;

/// The 95% Wilson interval for a `share` seen in a sample of `size`, which need not be whole.
pub fn wilson(share: f64, size: f64) -> (f64, f64) {
    let pull = Z_95 * Z_95 / size;
    let centre = (share + pull / 2.0) / (1.0 + pull);
    let half = Z_95 * (share * (1.0 - share) / size + pull / (4.0 * size)).sqrt() / (1.0 + pull);
    // Rounding must not move an end that is exactly 0 or 1.
    (if share <= 0.0 { 0.0 } else { centre - half }, if share >= 1.0 { 1.0 } else { centre + half })
}

/// Wilson's interval at an [`effective_size`], widened to [`allow_for_unseen`] clusters.
pub fn clustered_interval(share: f64, effective_size: f64, clusters: usize) -> (f64, f64) {
    allow_for_unseen(wilson(share, effective_size), share, (0.0, 1.0), clusters)
}

/// Widens the `interval` of a `mean` over so many `clusters`, if there are any. It then holds the
/// mean as it would be with 1.96² more clusters, all at one of the `extremes`.
///
/// Clusters that look alike have little variance, but they do not rule out a kind that always fails.
/// By Wilson's interval, that is how common such a kind can be without showing in the sample.
pub fn allow_for_unseen(
    interval: (f64, f64),
    mean: f64,
    extremes: (f64, f64),
    clusters: usize,
) -> (f64, f64) {
    if clusters == 0 {
        return interval;
    }
    let unseen = wilson(0.0, clusters as f64).1;
    let towards = |extreme: f64| mean + (extreme - mean) * unseen;
    (interval.0.min(towards(extremes.0)), interval.1.max(towards(extremes.1)))
}

/// The size of an independent sample that would be as precise as these clusters of `(k, n)`.
///
/// It is the binomial variance over the cluster-robust variance of the pooled share, and lies
/// between 1 and `cases`. Where all outcomes agree there is no variance to compare, and each
/// cluster counts once.
pub fn effective_size(clusters: &[(u64, u64)], cases: u64) -> f64 {
    let count = clusters.len() as f64;
    let (k, n) = clusters.iter().fold((0, 0), |sum, (k, n)| (sum.0 + k, sum.1 + n));
    if k == 0 || k == n || clusters.len() < 2 {
        return count;
    }
    let share = k as f64 / n as f64;
    let squares: f64 = clusters.iter().map(|&(k, n)| (k as f64 - share * n as f64).powi(2)).sum();
    let variance = count / (count - 1.0) * squares / (n as f64).powi(2);
    (share * (1.0 - share) / variance).clamp(1.0, cases as f64)
}

/// As [`effective_size`], for strata that are fixed and each sampled on its own. Each is its share,
/// its effective size and its cases. Differences between strata are no noise, so they add nothing.
pub fn stratified_size(strata: &[(f64, f64, u64)]) -> f64 {
    let cases = strata.iter().map(|stratum| stratum.2 as f64).sum::<f64>();
    let (mut pooled, mut variance) = (0.0, 0.0);
    for &(share, size, own) in strata {
        let weight = own as f64 / cases;
        pooled += weight * share;
        variance += weight * weight * share * (1.0 - share) / size;
    }
    match strata.iter().any(|stratum| stratum.0 > 0.0)
        && strata.iter().any(|stratum| stratum.0 < 1.0)
    {
        true => (pooled * (1.0 - pooled) / variance).clamp(1.0, cases),
        false => strata.iter().map(|stratum| stratum.1).sum(),
    }
}

/// Kendall's tau-b: how alike the first and the second values of `pairs` rank them, from −1 to 1,
/// allowing for ties. It has no value if either ranks them all the same.
pub fn kendall_tau_b(pairs: &[(f64, f64)]) -> Option<f64> {
    let order = |a: f64, b: f64| i64::from(a > b) - i64::from(a < b);
    let (mut agreement, mut untied_first, mut untied_second) = (0, 0, 0);
    for (index, a) in pairs.iter().enumerate() {
        for b in &pairs[..index] {
            let (first, second) = (order(a.0, b.0), order(a.1, b.1));
            agreement += first * second;
            untied_first += first.abs();
            untied_second += second.abs();
        }
    }
    let scale = (untied_first as f64 * untied_second as f64).sqrt();
    (scale > 0.0).then(|| agreement as f64 / scale)
}

/// The natural logarithm of the two-sided p-value of McNemar's exact test, for pairs that
/// disagree one way and the other. The p-value itself underflows from about a thousand pairs.
pub fn mcnemar_ln(lost: u64, gained: u64) -> f64 {
    let (n, k) = (lost + gained, lost.min(gained));
    if n - 2 * k <= 1 {
        return 0.0;
    }
    // The binomial tail, in units of its largest term.
    let (mut tail, mut term) = (1.0, 1.0);
    for index in (1..=k).rev() {
        term *= index as f64 / (n - index + 1) as f64;
        tail += term;
        if term < f64::EPSILON {
            break;
        }
    }
    let ways = ln_factorial(n) - ln_factorial(k) - ln_factorial(n - k);
    (ways + tail.ln() - (n - 1) as f64 * std::f64::consts::LN_2).min(0.0)
}

/// As [`mcnemar_ln`], from the cases gained less those lost in each cluster of some fixed strata.
///
/// In McNemar's test the variance of the lead is the number of disagreements. Here that number is
/// raised to the variance that the clusters show within their strata.
pub fn stratified_mcnemar_ln(strata: &[Vec<f64>]) -> f64 {
    let spread = |leads: &Vec<f64>| {
        let count = leads.len() as f64;
        let mean = if count > 1.0 { leads.iter().sum::<f64>() / count } else { 0.0 };
        leads.iter().map(|lead| (lead - mean).powi(2)).sum::<f64>() * count / (count - 1.0).max(1.0)
    };
    let lead = strata.iter().flatten().sum::<f64>().abs();
    let disagreements: f64 = strata.iter().flatten().map(|lead| lead.abs()).sum();
    let lost = (disagreements.max(strata.iter().map(spread).sum()) - lead) / 2.0;
    mcnemar_ln(lost.round() as u64, lost.round() as u64 + lead.round() as u64)
}

/// The natural logarithm of an upper bound on the chance that a Poisson count with this `mean`
/// reaches `count`. It bounds a sum of independent trials with that mean too.
pub fn poisson_tail_ln(count: u64, mean: f64) -> f64 {
    let k = count as f64;
    if k < mean + 1.0 {
        return 0.0;
    }
    // Each later term is at most mean / (k + 1) times the one before.
    k * mean.ln() - mean - ln_factorial(count) - (1.0 - mean / (k + 1.0)).ln()
}

fn ln_factorial(n: u64) -> f64 {
    if n < 64 {
        return (2..=n).map(|factor| factor as f64).product::<f64>().ln();
    }
    // Stirling's series, whose next term is below the precision of an f64 from here on.
    let n = n as f64;
    let series = 1.0 / (12.0 * n) - 1.0 / (360.0 * n.powi(3)) + 1.0 / (1260.0 * n.powi(5));
    n * n.ln() - n + (std::f64::consts::TAU * n).ln() / 2.0 + series
}

/// Holm's adjustment of p-values, all as natural logarithms, in the order given.
pub fn holm_ln(raw: &[f64]) -> Vec<f64> {
    let mut order = Vec::from_iter(0..raw.len());
    order.sort_by(|&one, &other| raw[one].total_cmp(&raw[other]));
    let (mut adjusted, mut highest) = (vec![0.0; raw.len()], f64::NEG_INFINITY);
    for (rank, index) in order.into_iter().enumerate() {
        highest = highest.max(raw[index] + ((raw.len() - rank) as f64).ln());
        adjusted[index] = highest.min(0.0);
    }
    adjusted
}

/// Bonett and Price's 95% interval for `gained - lost`, the shares of `size` pairs that disagree
/// one way and the other.
pub fn paired_interval(lost: f64, gained: f64, size: f64) -> (f64, f64) {
    let [lost, gained] = [lost, gained].map(|share| (share * size + 1.0) / (size + 2.0));
    let centre = gained - lost;
    let half = Z_95 * ((lost + gained - centre * centre) / (size + 2.0)).sqrt();
    ((centre - half).max(-1.0), (centre + half).min(1.0))
}

/// As [`effective_size`], for the difference in clusters of `(lost, gained, pairs)`.
pub fn paired_effective_size(clusters: &[(u64, u64, u64)], cases: u64) -> f64 {
    let count = clusters.len() as f64;
    let (lost, gained, pairs) =
        clusters.iter().fold((0, 0, 0), |sum, it| (sum.0 + it.0, sum.1 + it.1, sum.2 + it.2));
    if lost + gained == 0 || lost.max(gained) == pairs || clusters.len() < 2 {
        return count;
    }
    let difference = (gained as f64 - lost as f64) / pairs as f64;
    let residual = |&(lost, gained, pairs): &(u64, u64, u64)| {
        gained as f64 - lost as f64 - difference * pairs as f64
    };
    let squares: f64 = clusters.iter().map(|cluster| residual(cluster).powi(2)).sum();
    let variance = count / (count - 1.0) * squares / (pairs as f64).powi(2);
    let of_one_pair = (lost + gained) as f64 / pairs as f64 - difference * difference;
    (of_one_pair / variance).clamp(1.0, cases as f64)
}
