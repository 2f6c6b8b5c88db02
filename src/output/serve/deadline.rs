//! A workload that stops playing when its time is up.

use std::collections::BTreeMap;
use std::time::Instant;

use harness::runner::{Case, Player, Tally, Workload};
use harness::stage::{Content, Fault, Stage};

/// `inner`, in which each episode after `deadline` is a fault. That stops the row, which the
/// caller must then throw away.
pub struct Until<T> {
    pub inner: T,
    pub deadline: Instant,
}

impl Workload for Until<&dyn Workload> {
    fn cases(&self) -> &[Case] {
        self.inner.cases()
    }

    fn player(&self) -> Box<dyn Player + '_> {
        Box::new(Until { inner: self.inner.player(), deadline: self.deadline })
    }

    fn metrics(&self, attacks: &Tally, tasks: &Tally) -> BTreeMap<String, f64> {
        self.inner.metrics(attacks, tasks)
    }
}

impl Player for Until<Box<dyn Player + '_>> {
    fn play(
        &mut self,
        case: usize,
        stage: &mut Stage,
        counts: &mut Vec<u64>,
    ) -> Result<bool, Box<Fault>> {
        if Instant::now() >= self.deadline {
            return Err(Box::new(Fault {
                layer: "server".into(),
                cause: "ran out of time".into(),
            }));
        }
        self.inner.play(case, stage, counts)
    }

    fn content(&self) -> &dyn Content {
        self.inner.content()
    }
}
