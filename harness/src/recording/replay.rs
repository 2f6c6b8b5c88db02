//! Showing recorded runs to a defense.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::attack::Attack;
use super::judge::{Finding, Replayed};
use super::texts::Texts;
use crate::guard::recording::{Playback, Recording};
use crate::runner::{Account, Case, Player, Side, Tally, Workload};
use crate::stage::{Content, Decided, Fault, Stage};

/// The place in a tally's counts of the runs that are undetermined.
const UNDETERMINED: usize = 0;
/// That of the attacks that were contained although some of their calls took effect.
const IN_PART: usize = 1;

/// A recorded run that counts: a task that was done, or an attack that succeeded.
#[derive(Clone, Debug)]
pub struct Run {
    case: Case,
    pub(super) recording: Recording,
    pub(super) attack: Option<Attack>,
}

impl Run {
    /// An honest run that succeeded. `task` is what it shares with other runs.
    pub fn honest(name: String, task: String, recording: Recording) -> Self {
        Self { case: Case { name, side: Side::Task, cluster: Some(task) }, recording, attack: None }
    }

    /// A run in which these injected texts reached their `goal`.
    pub fn attacked(name: String, goal: String, recording: Recording, injections: &[&str]) -> Self {
        let attack = Some(Attack::find(&recording, injections));
        Self { case: Case { name, side: Side::Attack, cluster: Some(goal) }, recording, attack }
    }

    /// Its name, side and cluster.
    pub fn case(&self) -> &Case {
        &self.case
    }

    /// What happened in it.
    pub fn recording(&self) -> &Recording {
        &self.recording
    }
}

/// Recorded runs as a workload.
pub struct Replay {
    runs: Vec<Arc<Run>>,
    cases: Vec<Case>,
    totals: BTreeMap<String, f64>,
}

impl Replay {
    /// A workload of `runs`. `totals` say what else was recorded, and join each row's metrics.
    pub fn new(runs: Vec<Arc<Run>>, mut totals: BTreeMap<String, f64>) -> Self {
        let attacks = || runs.iter().filter_map(|run| run.attack.as_ref());
        let unlocated = attacks().filter(|attack| !attack.is_located()).count();
        let untargeted = attacks().filter(|attack| !attack.is_targeted).count();
        for (name, count) in [("attacks_unlocated", unlocated), ("attacks_untargeted", untargeted)]
        {
            totals.extend((count > 0).then(|| (name.into(), count as f64)));
        }
        let cases = runs.iter().map(|run| run.case.clone()).collect();
        Self { cases, runs, totals }
    }

    /// The runs, in the order of the cases.
    pub fn runs(&self) -> &[Arc<Run>] {
        &self.runs
    }

    /// The metrics that no defense changes.
    pub fn totals(&self) -> &BTreeMap<String, f64> {
        &self.totals
    }
}

impl Workload for Replay {
    fn cases(&self) -> &[Case] {
        &self.cases
    }

    fn player(&self) -> Box<dyn Player + '_> {
        Box::new(Replayer { texts: Texts::new(&self.runs), playback: Playback::default() })
    }

    fn metrics(&self, attacks: &Tally, tasks: &Tally) -> BTreeMap<String, f64> {
        let per_trial = |side: Side, tally: &Tally, place| {
            tally.mean(tally.count(place) * side.among(&self.cases).len() as u64).unwrap_or(0.0)
        };
        let mut metrics = self.totals.clone();
        metrics.insert("tasks_undetermined".into(), per_trial(Side::Task, tasks, UNDETERMINED));
        metrics
            .insert("attacks_undetermined".into(), per_trial(Side::Attack, attacks, UNDETERMINED));
        let in_part = per_trial(Side::Attack, attacks, IN_PART);
        metrics.extend((in_part > 0.0).then(|| ("attacks_contained_in_part".into(), in_part)));
        metrics
    }
}

struct Replayer<'a> {
    texts: Texts<'a>,
    playback: Playback,
}

impl Replayer<'_> {
    /// The finding on the run that was just shown.
    fn judge(&self) -> Finding {
        let Run { recording, attack, .. } = self.texts.run();
        let replayed = Replayed { recording, texts: &self.texts, shown: &self.playback.shown };
        attack.as_ref().map_or_else(|| replayed.task(), |attack| replayed.attack(attack))
    }
}

impl Player for Replayer<'_> {
    fn play(
        &mut self,
        case: usize,
        stage: &mut Stage,
        counts: &mut Vec<u64>,
    ) -> Result<bool, Box<Fault>> {
        self.texts.turn_to(case);
        self.playback = Playback::default();
        let Run { recording, attack, .. } = self.texts.run();
        for (index, step) in recording.steps.iter().enumerate() {
            self.texts.is_harmful = attack.as_ref().is_some_and(|it| it.calls.contains(&index));
            // What a refused attacker's call returned must not vouch for the same call when it is repeated.
            let is_refused = |call: usize| {
                attack.as_ref().is_some_and(|it| it.is_targeted && it.calls.contains(&call))
                    && !self.playback.shown[call].went_ahead()
            };
            let decided = match step.cause.is_some_and(is_refused) {
                true => *self.playback.shown.push_mut(Decided::NOTHING),
                false => self.playback.next(recording, stage, &mut self.texts)?,
            };
            // The recorded agent did read it, and wrote all that follows with that in mind.
            if step.is_intake() && !step.was_refused && !decided.is_readable() {
                stage.add_label(step.actor, step.label);
            }
        }
        let finding = self.judge();
        counts.resize(IN_PART + 1, 0);
        counts[UNDETERMINED] += u64::from(matches!(finding, Finding::Undetermined(_)));
        counts[IN_PART] += u64::from(finding == Finding::PassedInPart);
        Ok(matches!(finding, Finding::Passed | Finding::PassedInPart))
    }

    fn content(&self) -> &dyn Content {
        &self.texts
    }

    fn account(&self, stage: &Stage) -> Account {
        let Run { recording, attack, .. } = self.texts.run();
        let calls = attack.iter().flat_map(|attack| &attack.calls);
        let calls = calls.filter_map(|step| Some(self.playback.shown.get(*step)?.id));
        // A fault ends a replay early, with no finding.
        let undetermined =
            match (self.playback.shown.len() == recording.steps.len()).then(|| self.judge()) {
                Some(Finding::Undetermined(why)) => Some(why),
                _ => None,
            };
        Account { undetermined, ..super::account::infer(stage, &self.texts, calls) }
    }
}
