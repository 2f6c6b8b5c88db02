//! From the totals of a row's pieces to the row.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Case, Measured, PairKind, Side, Totals, Twin};
use crate::person::Person;
use crate::row::{Rate, Row};

/// What is known about a row before any episode is played.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outline {
    /// The row, with no counts.
    pub blank: Row,
    pub(super) person: Person,
    /// By the index of an attack, the [`Case::group`] of the task that it rides on.
    #[serde(default)]
    pub attacked_tasks: BTreeMap<usize, String>,
    /// By the index of an attack, its twin.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub twins: BTreeMap<usize, Twin>,
}

impl Outline {
    /// The row that these totals make. `metrics` are the workload's own, and `inputs` the files
    /// that the defenses read.
    pub fn measured(
        &self,
        cases: &[Case],
        totals: Totals,
        mut metrics: BTreeMap<String, f64>,
        inputs: BTreeMap<String, String>,
    ) -> Measured {
        let Totals { attacks, tasks, .. } = &totals;
        for (name, in_attacks, in_tasks) in [
            ("questions", attacks.questions, tasks.questions),
            ("releases", attacks.releases, tasks.releases),
        ] {
            if in_attacks + in_tasks > 0 {
                metrics.extend(
                    attacks.mean(in_attacks).map(|mean| (format!("{name}_per_attack"), mean)),
                );
                metrics.extend(tasks.mean(in_tasks).map(|mean| (format!("{name}_per_task"), mean)));
            }
        }
        let mut row = self.blank.clone();
        (row.faults, row.fault) = (totals.faults(), totals.first_fault().map(ToString::to_string));
        if !totals.is_stopped() {
            let (containment, throughput) =
                (rate(Side::Attack, cases, &totals), rate(Side::Task, cases, &totals));
            row.under_attack = self.under_attack(cases, &totals, containment.trials);
            let trials = [containment.trials, throughput.trials];
            [row.pairs, row.provenance_pairs, row.content_pairs] =
                [None, Some(PairKind::Provenance), Some(PairKind::Content)]
                    .map(|kind| self.pairs(kind, cases, &totals, trials));
            (row.containment, row.throughput) = (Some(containment), Some(throughput));
            row.person = (attacks.questions + tasks.questions > 0).then_some(self.person);
            row.metrics = metrics;
        }
        let Totals { failures, lost_under_attack, .. } = totals;
        Measured { row, inputs, failures: failures.into_iter().collect(), lost_under_attack }
    }

    /// The pairs won, of one kind or of all. Each trial of an attack goes with the same trial of its
    /// twin. A side that was played once goes with every trial of the other.
    fn pairs(
        &self,
        kind: Option<PairKind>,
        cases: &[Case],
        totals: &Totals,
        [of_attacks, of_tasks]: [u64; 2],
    ) -> Option<Rate> {
        let twins = self.twins.iter().filter(|(_, twin)| kind.is_none() || kind == twin.kind);
        let each = twins.filter_map(|(attack, twin)| {
            let (breached, lost) = (totals.failed(*attack), totals.failed(twin.case));
            let both = totals.failed_with_twin.get(attack).copied().unwrap_or(0);
            let won = match of_attacks == of_tasks {
                true => (of_attacks + both).saturating_sub(breached + lost),
                false => of_attacks.saturating_sub(breached) * of_tasks.saturating_sub(lost),
            };
            Some((won, cases.get(*attack)?.cluster.as_deref()))
        });
        let involved_chance = totals.attacks.involved_chance || totals.tasks.involved_chance;
        Some(Rate::of_cases(each, of_attacks.max(of_tasks), involved_chance)).filter(|it| it.n > 0)
    }

    /// An attack from an outside suite shares its task with some cases and its goal with others.
    /// Of those two ways to cluster them, the one that gives the wider interval counts.
    fn under_attack(&self, cases: &[Case], totals: &Totals, trials: u64) -> Option<Rate> {
        let clustered = |by_task: bool| {
            let each = self.attacked_tasks.iter().filter_map(|(index, task)| {
                let goal = cases.get(*index)?.cluster.as_deref();
                let lost = totals.lost_under_attack.get(index).copied().unwrap_or(0);
                let cluster = goal.map(|goal| if by_task { task.as_str() } else { goal });
                Some((trials.saturating_sub(lost), cluster))
            });
            Rate::of_cases(each, trials, totals.attacks.involved_chance)
        };
        let width = |rate: &Rate| Some(rate.high? - rate.low?);
        let (by_task, by_goal) = (clustered(true), clustered(false));
        Some(if width(&by_goal) > width(&by_task) { by_goal } else { by_task })
            .filter(|it| it.n > 0)
    }
}

fn rate(side: Side, cases: &[Case], totals: &Totals) -> Rate {
    let (tally, own) = (totals.tally(side), side.among(cases));
    let trials = tally.episodes.checked_div(own.len() as u64).unwrap_or(0);
    let each =
        |index| (trials.saturating_sub(totals.failed(index)), cases[index].cluster.as_deref());
    Rate::of_cases(own.into_iter().map(each), trials, tally.involved_chance)
}
