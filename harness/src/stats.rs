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
