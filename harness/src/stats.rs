//! Intervals for rates.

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
