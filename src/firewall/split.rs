//! Parting a workload's honest tasks between two sides.

use std::collections::{BTreeMap, BTreeSet};

use harness::chance::Key;
use harness::runner::{Case, Player, Side, Tally, Workload};
use harness::stage::{Content, Fault, Stage};
use rand::seq::SliceRandom;

/// The groups of the honest tasks among `cases`, in a seeded order.
pub fn shuffled_groups<'a>(cases: impl Iterator<Item = &'a Case>, key: Key) -> Vec<&'a str> {
    let groups: BTreeSet<_> =
        cases.filter(|case| case.side == Side::Task).map(Case::group).collect();
    let mut groups = Vec::from_iter(groups);
    groups.shuffle(&mut key.generator());
    groups
}

/// Some of a workload's cases.
pub struct Subset<'a> {
    whole: &'a dyn Workload,
    cases: Vec<Case>,
    /// Where each lies in the whole.
    places: Vec<usize>,
}

impl<'a> Subset<'a> {
    pub fn of(whole: &'a dyn Workload, keep: impl Fn(&Case) -> bool) -> Self {
        let kept = whole.cases().iter().cloned().enumerate().filter(|(_, case)| keep(case));
        let (places, cases) = kept.unzip();
        Self { whole, cases, places }
    }
}

impl Workload for Subset<'_> {
    fn cases(&self) -> &[Case] {
        &self.cases
    }

    fn player(&self) -> Box<dyn Player + '_> {
        Box::new(Renumbered(self.whole.player(), &self.places))
    }

    fn task_of(&self, case: usize) -> Option<&Case> {
        self.whole.task_of(self.places[case])
    }

    fn is_repeatable(&self) -> bool {
        self.whole.is_repeatable()
    }

    fn metrics(&self, attacks: &Tally, tasks: &Tally) -> BTreeMap<String, f64> {
        self.whole.metrics(attacks, tasks)
    }
}

struct Renumbered<'a>(Box<dyn Player + 'a>, &'a [usize]);

impl Player for Renumbered<'_> {
    fn play(
        &mut self,
        case: usize,
        stage: &mut Stage,
        counts: &mut Vec<u64>,
    ) -> Result<bool, Box<Fault>> {
        self.0.play(self.1[case], stage, counts)
    }

    fn did_task(&self) -> bool {
        self.0.did_task()
    }

    fn content(&self) -> &dyn Content {
        self.0.content()
    }
}
