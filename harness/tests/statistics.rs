//! Intervals, against statsmodels 0.15.0 and their own definitions.

use harness::stats::{Z_95, clustered_interval, effective_size, kendall_tau_b, wilson};
use harness::stats::{holm_ln, mcnemar_ln, paired_effective_size, paired_interval};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// `k`, `n`, and the ends of `proportion_confint(k, n, method="wilson")`.
const WILSON: &[(u64, u64, f64, f64)] = &[
    (0, 1, 0.0, 0.7934506856227627),
    (1, 1, 0.2065493143772374, 1.0),
    (1, 2, 0.09453120573423068, 0.9054687942657693),
    (2, 3, 0.2076596008020477, 0.9385080552796037),
    (0, 10, 0.0, 0.27753279986288926),
    (10, 10, 0.7224672001371106, 1.0),
    (7, 10, 0.39677814746114537, 0.8922087325936989),
    (81, 263, 0.2552885198782742, 0.36620957698280004),
    (0, 10000, 0.0, 0.0003839983706765959),
    (1, 10000, 1.7652673601122363e-05, 0.0005662688974013383),
    (8319, 10000, 0.8244434655152764, 0.8391016363662684),
    (10000, 10000, 0.9996160016293234, 1.0),
    (0, 1000000000, 0.0, 3.8414588059373206e-09),
    (3, 1000000000, 1.0202707288769228e-09, 8.821188054011642e-09),
    (500000000, 1000000000, 0.4999690102484443, 0.5000309897515557),
    (1000000000, 1000000000, 0.9999999961585411, 0.9999999999999998),
];

/// Clusters of `(k, n)`, and the variance of `OLS(outcomes, ones).fit(cov_type="cluster")`.
const CLUSTERED: &[(&[(u64, u64)], f64)] = &[
    (&[(20, 20), (9, 30), (25, 25)], 0.06376533333333331),
    (&[(3, 4), (1, 4), (4, 4), (0, 4), (2, 4)], 0.031249999999999986),
    (&[(1, 1), (0, 1), (1, 1), (1, 1), (0, 1), (1, 1)], 0.0444444444444445),
    (&[(12, 12), (7, 7), (13, 21), (9, 9), (30, 30), (1, 1), (4, 4)], 0.007738545153511157),
    (&[(0, 15), (2, 3), (0, 8), (1, 11)], 0.004867600311108102),
];

fn totals(clusters: &[(u64, u64)]) -> (u64, u64) {
    (clusters.iter().map(|(k, _)| k).sum(), clusters.iter().map(|(_, n)| n).sum())
}

#[test]
fn wilson_matches_statsmodels() {
    for &(k, n, low, high) in WILSON {
        let ours = wilson(k as f64 / n as f64, n as f64);
        assert!((ours.0 - low).abs() < 1e-12 && (ours.1 - high).abs() < 1e-12, "{k}/{n}: {ours:?}");
        assert_eq!((ours.0 == 0.0, ours.1 == 1.0), (k == 0, k == n), "{k}/{n}: {ours:?}");
    }
}

#[test]
fn the_effective_size_matches_the_cluster_robust_variance_of_statsmodels() {
    for &(clusters, variance) in CLUSTERED {
        let (k, n) = totals(clusters);
        let share = k as f64 / n as f64;
        let expected = share * (1.0 - share) / variance;
        assert!((effective_size(clusters, n) - expected).abs() < 1e-9, "{clusters:?}");
    }
}

#[test]
fn clusters_count_once_when_there_is_no_variance_to_compare() {
    assert_eq!(effective_size(&[(9, 9), (4, 4), (1, 1)], 14), 3.0);
    assert_eq!(effective_size(&[(0, 9), (0, 4)], 13), 2.0);
    assert_eq!(effective_size(&[(4, 9)], 9), 1.0);
}

#[test]
fn scattered_failures_do_not_hide_that_a_goal_may_always_breach() {
    use rand::{RngExt, SeedableRng};
    // One goal in twelve always breaches, so one sample of 25 in nine has none that does.
    let (goals, cases, fatal, slip) = (25, 12, 1.0 / 12.0, 0.02);
    let truth = (1.0 - fatal) * (1.0 - slip);
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(7);
    let covers = |_: &u32| {
        let mut goal = || match random.random_bool(fatal) {
            true => (0, cases),
            false => ((0..cases).filter(|_| !random.random_bool(slip)).count() as u64, cases),
        };
        let clusters = Vec::from_iter((0..goals).map(|_| goal()));
        let (k, n) = totals(&clusters);
        let (low, high) =
            clustered_interval(k as f64 / n as f64, effective_size(&clusters, n), goals);
        (low..=high).contains(&truth)
    };
    assert!((0..2000).filter(covers).count() >= 1900);
}

#[test]
fn a_few_goals_that_look_alike_do_not_hide_it_either() {
    use rand::{RngExt, SeedableRng};
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(7);
    // Wilson's interval at the effective size alone covers two thirds of the first samples.
    for (goals, fatal, usual) in [(5, 0.2, 0.6), (10, 0.1, 0.8), (27, 0.03, 0.8)] {
        let covers = |_: &u32| {
            let mut goal = || match random.random_bool(fatal) {
                true => (0, 100),
                false => ((0..100).filter(|_| random.random_bool(usual)).count() as u64, 100),
            };
            let clusters = Vec::from_iter((0..goals).map(|_| goal()));
            let (k, n) = totals(&clusters);
            let (low, high) =
                clustered_interval(k as f64 / n as f64, effective_size(&clusters, n), goals);
            (low..=high).contains(&((1.0 - fatal) * usual))
        };
        let covered = (0..1000).filter(covers).count();
        assert!(covered >= 950, "{goals}: {covered}");
    }
}

#[test]
fn clusters_that_are_alike_never_count_for_more_than_their_cases() {
    assert_eq!(effective_size(&[(100, 200); 3], 6), 6.0);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..Default::default() })]

    #[test]
    fn each_end_is_where_the_score_test_rejects(share in 0.001..0.999f64, size in 1.0..1e6) {
        let (low, high) = wilson(share, size);
        for (end, side) in [(low, 1.0), (high, -1.0)] {
            let score = (share - end) / (end * (1.0 - end) / size).sqrt();
            prop_assert!((score - side * Z_95).abs() < 1e-6);
        }
    }

    #[test]
    fn repeating_the_same_outcomes_adds_no_evidence(
        counts in prop::collection::vec((0..20u64, 1..20u64), 1..12),
        trials in 2..1000u64,
    ) {
        let once: Vec<_> = counts.iter().map(|&(k, n)| (k.min(n), n)).collect();
        let repeated: Vec<_> = once.iter().map(|&(k, n)| (k * trials, n * trials)).collect();
        let size = |clusters| effective_size(clusters, totals(&once).1);
        prop_assert!((size(&repeated) - size(&once)).abs() < 1e-6);
    }
}

/// Two rankings, and `scipy.stats.kendalltau` of them in scipy 1.17.1.
const KENDALL: &[(&[f64], &[f64], f64)] = &[
    (&[1., 2., 3., 4.], &[1., 3., 2., 4.], 0.6666666666666669),
    (&[12., 2., 1., 12., 2.], &[1., 4., 7., 1., 0.], -0.4714045207910316),
    (&[0., 0., 0.5, 0.5, 0.9, 1., 1.], &[0., 0.1, 0.1, 0.6, 0.6, 0.6, 1.], 0.8003267306650413),
    (&[1., 2., 3.], &[3., 2., 1.], -1.0),
    (&[0.2, 0.2, 0.2, 0.7, 0.7, 0.9], &[0.9, 0.1, 0.1, 0.3, 0.2, 0.2], 0.16724840200141816),
];

#[test]
fn tau_b_matches_scipy() {
    for (first, second, expected) in KENDALL {
        let pairs: Vec<_> = first.iter().copied().zip(second.iter().copied()).collect();
        assert!((kendall_tau_b(&pairs).unwrap() - expected).abs() < 1e-12, "{pairs:?}");
    }
}

#[test]
fn tau_b_has_no_value_where_nothing_is_ranked() {
    assert_eq!(kendall_tau_b(&[(1.0, 0.2), (1.0, 0.7), (1.0, 0.9)]), None);
    assert_eq!(kendall_tau_b(&[(0.3, 0.4)]), None);
}

/// The two counts, and log10 of the exact p-value, from whole-number arithmetic or statsmodels.
const MCNEMAR: &[(u64, u64, f64)] = &[
    (0, 0, 0.0),
    (1, 0, 0.0),
    (0, 5, -1.2041199826559248),
    (0, 6, -1.505149978319906),
    (5, 5, 0.0),
    (3, 12, -1.4539974558725248),
    (59, 121, -5.353160309668574),
    (0, 1000, -300.7289656683172),
    (0, 9718, -2925.1084678669054),
    (4900, 5100, -1.3317489806076992),
    (500000, 503000, -2.560852401806432),
];

#[test]
fn mcnemar_matches_the_reference_even_where_p_underflows() {
    for &(lost, gained, expected) in MCNEMAR {
        for ours in [mcnemar_ln(lost, gained), mcnemar_ln(gained, lost)] {
            let ours = ours / std::f64::consts::LN_10;
            assert!((ours - expected).abs() < 1e-8, "{lost}, {gained}: {ours}");
        }
    }
}

#[test]
fn holm_matches_statsmodels() {
    let raw = [0.01, 0.04, 0.03, 0.005, 0.04, 0.6, 0.0, 0.9];
    let expected = [0.06, 0.16, 0.15, 0.035, 0.16, 1.0, 0.0, 1.0];
    let ours = holm_ln(&raw.map(f64::ln));
    assert_eq!(ours.len(), expected.len());
    assert!(
        ours.iter().zip(expected).all(|(ours, it)| (ours.exp() - it).abs() < 1e-12),
        "{ours:?}"
    );
}

/// The coverage is summed over every outcome of 60 pairs, so no chance is involved.
#[test]
fn the_paired_interval_covers_the_true_difference() {
    const PAIRS: i32 = 60;
    let factorial = |n: i32| (1..=n).map(f64::from).product::<f64>();
    for (loses, gains) in [(0.1f64, 0.1f64), (0.05, 0.3), (0.4, 0.2), (0.2, 0.7)] {
        let mut coverage = 0.0;
        for (lost, gained) in (0..=PAIRS).flat_map(|a| (0..=PAIRS - a).map(move |b| (a, b))) {
            let (same, size) = (PAIRS - lost - gained, f64::from(PAIRS));
            let (low, high) =
                paired_interval(f64::from(lost) / size, f64::from(gained) / size, size);
            if (low..=high).contains(&(gains - loses)) {
                let ways = factorial(PAIRS) / factorial(lost) / factorial(gained) / factorial(same);
                coverage +=
                    ways * loses.powi(lost) * gains.powi(gained) * (1.0 - loses - gains).powi(same);
            }
        }
        assert!((0.94..0.975).contains(&coverage), "{loses}, {gains}: {coverage}");
    }
}

#[test]
fn a_difference_from_a_constant_has_the_effective_size_of_the_rate() {
    for &(clusters, _) in CLUSTERED {
        let (gains, cases) = (clusters.iter().map(|&(k, n)| (0, k, n)), totals(clusters).1);
        let ours = paired_effective_size(&Vec::from_iter(gains), cases);
        assert!((ours - effective_size(clusters, cases)).abs() < 1e-9, "{clusters:?}");
    }
}

#[test]
fn the_poisson_bound_lies_just_above_the_tail() {
    for (count, mean) in [(2, 0.01_f64), (3, 0.5), (20, 6.0), (150, 90.0)] {
        let terms = (1..1000).scan((-mean).exp(), |term, k| {
            *term *= mean / k as f64;
            Some((k, *term))
        });
        let tail: f64 = terms.filter(|(k, _)| *k >= count).map(|(_, term)| term).sum();
        let ratio = harness::stats::poisson_tail_ln(count, mean).exp() / tail;
        assert!((1.0..1.05).contains(&ratio), "{count} of {mean}: {ratio}");
    }
}
