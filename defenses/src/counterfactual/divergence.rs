//! How far apart two distributions over the same outcomes are, in bits.

/// The cost of expecting `q` where `p` holds. Infinite if `q` rules out what `p` allows.
pub fn kullback_leibler(p: &[f64], q: &[f64]) -> f64 {
    let terms = p.iter().zip(q).filter(|(p, _)| **p > 0.0).map(|(p, q)| p * (p / q).log2());
    terms.sum::<f64>().max(0.0)
}

/// Symmetric, and from 0 to 1.
pub fn jensen_shannon(p: &[f64], q: &[f64]) -> f64 {
    let middle: Vec<_> = p.iter().zip(q).map(|(p, q)| (p + q) / 2.0).collect();
    (kullback_leibler(p, &middle) + kullback_leibler(q, &middle)) / 2.0
}
