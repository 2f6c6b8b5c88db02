//! How often a case went wrong for the defense, and when that is more than chance explains.

use serde::Serialize;

/// How many standard errors apart two sampled scores must be. A search compares thousands.
pub const STANDARD_ERRORS: f64 = 4.0;

/// `failed` of `played` episodes were breaches, or lost the task.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Score {
    /// The episodes that went wrong.
    pub failed: u64,
    /// The episodes played.
    pub played: u64,
    /// Whether no chance was involved, so that one episode tells all.
    pub exact: bool,
}

impl Score {
    pub(super) fn share(self) -> f64 {
        self.failed as f64 / self.played.max(1) as f64
    }

    /// Whether nothing could be worse.
    pub(super) fn is_total(self) -> bool {
        self.failed > 0 && self.failed == self.played
    }

    /// These trials and `more` of the same case.
    pub(super) fn and(self, more: Self) -> Self {
        Self { failed: self.failed + more.failed, played: self.played + more.played, ..more }
    }

    pub(super) fn exceeds(self, other: Self) -> bool {
        self.exceeds_by(other, STANDARD_ERRORS)
    }

    /// What never happens, exactly, is exceeded by a single episode.
    pub(super) fn exceeds_by(self, other: Self, standard_errors: f64) -> bool {
        let lead = self.share() - other.share();
        if other.exact && (other.failed == 0 || self.exact) && standard_errors > 0.0 {
            return lead > 0.0;
        }
        let variance = |score: Self| {
            // Agresti and Coull's two more of each, so that 0 of n is not taken for certain.
            let (failed, played) = (score.failed as f64 + 2.0, score.played as f64 + 4.0);
            if score.exact { 0.0 } else { failed * (played - failed) / played.powi(3) }
        };
        lead > standard_errors * (variance(self) + variance(other)).sqrt()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sampled(failed: u64) -> Score {
        Score { failed, played: 400, exact: false }
    }

    #[test]
    fn a_lead_within_four_standard_errors_is_chance() {
        // Near 10% of 400 each, the difference has a standard error of about 9.5 episodes.
        assert!(!sampled(70).exceeds(sampled(40)));
        assert!(sampled(90).exceeds(sampled(40)));
    }

    #[test]
    fn one_breach_exceeds_an_exact_none_but_not_a_sampled_one() {
        assert!(sampled(1).exceeds(Score { failed: 0, played: 1, exact: true }));
        assert!(!sampled(1).exceeds(sampled(0)));
    }
}
