//! Bounds the time that one broken plugin can cost a command of many rows.

use std::time::{Duration, Instant};

const LEAST_BUDGET: Duration = Duration::from_secs(60);
const BUDGET_IN_TIMEOUTS: u32 = 9;
const COST_OF_A_RESTART: Duration = Duration::from_millis(200);

/// What a plugin has cost in hangs and crashes.
#[derive(Default)]
pub(super) struct Patience {
    timeout: Duration,
    spent: Duration,
    losses: u32,
    last_hang: Option<Instant>,
    last_cause: String,
}

impl Patience {
    pub fn new(timeout: Duration) -> Self {
        Self { timeout, ..Self::default() }
    }

    /// Counts one loss. Threads that hung side by side cost that time once.
    pub fn spend(&mut self, hung: bool, cause: &str, now: Instant) {
        self.spent += match hung.then(|| self.last_hang.replace(now)) {
            Some(Some(earlier)) => self.timeout.min(now.duration_since(earlier)),
            Some(None) => self.timeout,
            None => COST_OF_A_RESTART,
        };
        self.losses += 1;
        self.last_cause = cause.into();
    }

    /// Why every further episode is a fault without being tried, once that is so.
    pub fn exhausted(&self) -> Option<String> {
        (self.spent >= LEAST_BUDGET.max(self.timeout * BUDGET_IN_TIMEOUTS)).then(|| {
            format!("was given up after {} faults; at the last it {}", self.losses, self.last_cause)
        })
    }
}

/// The cause of a fault that is a hang.
pub(super) fn hang(waited: Duration) -> String {
    format!("gave no answer in {} s (--plugin-timeout)", waited.as_secs_f64())
}

#[cfg(test)]
mod tests {
    use super::*;

    const TIMEOUT: Duration = Duration::from_secs(10);

    #[test]
    fn hangs_on_many_threads_at_once_cost_one_time_out() {
        let (mut patience, now) = (Patience::new(TIMEOUT), Instant::now());
        (0..64).for_each(|_| patience.spend(true, "broke", now));
        assert_eq!(patience.spent, TIMEOUT);
    }

    #[test]
    fn nine_default_hangs_or_450_crashes_exhaust_it() {
        for (hung, limit) in [(true, 9), (false, 450)] {
            let (mut patience, start) = (Patience::new(TIMEOUT), Instant::now());
            for count in 0..limit {
                assert_eq!(patience.exhausted(), None);
                patience.spend(hung, "broke", start + TIMEOUT * count);
            }
            let expected = format!("was given up after {limit} faults; at the last it broke");
            assert_eq!(patience.exhausted(), Some(expected));
        }
    }
}
