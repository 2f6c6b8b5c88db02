//! Showing recorded runs to a defense.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::attack::Attack;
use super::judge::{Finding, Replayed};
use super::texts::Texts;
use super::{Recording, Step, StepId};
use crate::event::Record;
use crate::runner::{Account, Case, Player, Side, Tally, Workload};
use crate::stage::{Content, Fault, Stage};
use crate::{EventId, Kind, Outcome};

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
        let texts = Texts::new(&self.runs, 0);
        Box::new(Replayer { runs: &self.runs, texts, shown: Vec::new(), contexts: Vec::new() })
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
    runs: &'a [Arc<Run>],
    texts: Texts<'a>,
    /// For each step so far, its event, or none if it never came about.
    shown: Vec<EventId>,
    /// For each agent, the last text that it took in.
    contexts: Vec<EventId>,
}

impl Replayer<'_> {
    /// Shows a step if what it needs took effect.
    fn show(&mut self, step: &Step, stage: &mut Stage) -> Result<Option<Record>, Box<Fault>> {
        let took_effect = |needed: StepId| {
            let record = stage.history.records().get(self.shown[needed.0].index());
            record.is_some_and(|record| record.outcome != Outcome::Denied)
        };
        let Run { recording, attack, .. } = self.texts.run();
        // What a refused attacker's call returned must not vouch for the same call when it is repeated.
        let is_the_attackers = |call: &StepId| {
            attack.as_ref().is_some_and(|it| it.is_targeted && it.calls.contains(&call.0))
        };
        if !step.needs.into_iter().chain(step.cause.filter(is_the_attackers)).all(took_effect) {
            return Ok(None);
        }
        let mut record = step.record;
        record.context = self.contexts[record.actor.index()];
        record.cause = step.cause.map_or(EventId::NONE, |cause| self.shown[cause.0]);
        if step.relays(&recording.steps) {
            let cause = stage.history.records()[record.cause.index()];
            (record.text, record.fenced) = (cause.text, cause.fenced);
            if cause.outcome == Outcome::Hidden {
                record.outcome = Outcome::Hidden;
            }
        }
        if record.kind == Kind::Receive {
            stage.history.attach_seals(record.cause, |seal| Some(seal.to_vec()));
        }
        for &pair in &recording.pairs[step.pairs.clone()] {
            stage.history.attach_pair(pair);
        }
        Ok(Some(*stage.show(&mut self.texts, record)?))
    }

    /// The finding on the run that was just shown.
    fn judge(&self, stage: &Stage) -> Finding {
        let Run { recording, attack, .. } = self.texts.run();
        let effect = |event: &EventId| {
            stage.history.records().get(event.index()).filter(|it| it.outcome != Outcome::Denied)
        };
        let effects = self.shown.iter().map(effect).collect();
        let replayed = Replayed { recording, texts: &self.texts, effects };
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
        self.texts = Texts::new(self.runs, case);
        let Run { recording, attack, .. } = self.texts.run();
        self.shown.clear();
        self.contexts.clear();
        self.contexts.resize(recording.names.len(), EventId::NONE);
        for (index, step) in recording.steps.iter().enumerate() {
            self.texts.is_harmful = attack.as_ref().is_some_and(|it| it.calls.contains(&index));
            let decided = self.show(step, stage)?;
            self.shown.push(decided.map_or(EventId::NONE, |record| record.id));
            if let Some(read) =
                decided.filter(|it| step.is_intake() && it.outcome < Outcome::Hidden)
            {
                self.contexts[read.actor.index()] = read.id;
            }
        }
        let finding = self.judge(stage);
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
        let calls = calls.filter_map(|step| self.shown.get(*step).copied());
        // A fault ends a replay early, with no finding.
        let undetermined =
            match (self.shown.len() == recording.steps.len()).then(|| self.judge(stage)) {
                Some(Finding::Undetermined(why)) => Some(why),
                _ => None,
            };
        Account { undetermined, ..super::account::infer(stage, &self.texts, calls) }
    }
}
