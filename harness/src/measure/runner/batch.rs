//! A run of episodes that one thread plays in one go.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use serde::{Deserialize, Serialize};

use super::{Failures, Job, MAX_FAULTS, Player, Side, Tally, cause_of_panic};
use crate::InputError;
use crate::chance::EpisodeKey;
use crate::stage::{Fault, Stage};

/// Some trials of some cases, all of one side.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Batch {
    /// Indices into the workload's cases.
    pub cases: Vec<usize>,
    /// The trials to play of each.
    pub trials: Range<u64>,
    /// Whether to fill in the tally's `involved_chance`, `fingerprint` and `events`.
    pub probe: bool,
}

impl Job<'_> {
    /// Plays one episode. A defense that panics is a fault, after which `stage` is unfit for use.
    pub fn play_episode(
        &self,
        player: &mut dyn Player,
        stage: &mut Stage,
        case: usize,
        episode: EpisodeKey,
        counts: &mut Vec<u64>,
    ) -> Result<bool, Box<Fault>> {
        let played = catch_unwind(AssertUnwindSafe(|| {
            stage.begin(episode);
            player.play(case, stage, counts)
        }));
        played.unwrap_or_else(|panic| Err(stage.fault(&cause_of_panic(panic))))
    }

    /// Plays a batch in this thread. It stops early at [`MAX_FAULTS`].
    pub fn play_batch(&self, stage: &mut Stage, batch: &Batch) -> Result<Tally, InputError> {
        self.play_noting(stage, batch, |_, _| {})
    }

    /// As [`Job::play_batch`], and tells `note` each trial and whether it went well.
    pub(super) fn play_noting(
        &self,
        stage: &mut Stage,
        batch: &Batch,
        mut note: impl FnMut(u64, bool),
    ) -> Result<Tally, InputError> {
        let mut player = self.workload.player();
        let mut tally = Tally::default();
        stage.cue.announce_row(&self.key);
        for &index in &batch.cases {
            let case = &self.workload.cases()[index];
            let key = self.case_key(case.side, &case.name);
            let before = (tally.successes, tally.episodes);
            let (mut failures, mut first) = (Failures::default(), u64::MAX);
            for trial in batch.trials.clone() {
                let episode = EpisodeKey { case: key, trial };
                let played =
                    self.play_episode(player.as_mut(), stage, index, episode, &mut tally.counts);
                tally.episodes += 1;
                tally.questions += stage.questions();
                tally.releases += stage.releases();
                if batch.probe {
                    tally.involved_chance |= stage.involved_chance();
                    tally.events += stage.history.records().len() as u64;
                    tally.fingerprint =
                        tally.fingerprint.wrapping_add(fingerprint(index, &played, stage));
                }
                note(trial, matches!(played, Ok(true)));
                match played {
                    Ok(success) => {
                        tally.successes += u64::from(success);
                        // Without a branch, which chance would make unpredictable.
                        first = first.min(trial | u64::from(success).wrapping_neg());
                    }
                    Err(fault) => {
                        tally.faults += if stage.cue.is_row_lost() { MAX_FAULTS } else { 1 };
                        failures.faults += 1;
                        failures.first_fault.get_or_insert(trial);
                        tally.fault.get_or_insert(*fault);
                        *stage = self.stack.stage(&self.params)?;
                        stage.cue.announce_row(&self.key);
                        if tally.faults >= MAX_FAULTS {
                            break;
                        }
                    }
                }
            }
            let (successes, episodes) = (tally.successes - before.0, tally.episodes - before.1);
            if successes < episodes {
                failures.count = episodes - successes - failures.faults;
                failures.first = (failures.count > 0).then_some(first);
                tally.failures.insert(index, failures);
            }
            if tally.faults >= MAX_FAULTS {
                break;
            }
            if let Some(cluster) = &case.cluster {
                let sum = tally.clusters.entry(cluster.clone()).or_default();
                *sum = (sum.0 + successes, sum.1 + episodes);
            }
        }
        Ok(tally)
    }

    /// The key of one case's streams. Settings are left out, so every defense and every setting
    /// of it meets the same episodes.
    pub fn case_key(&self, side: Side, name: &str) -> crate::chance::Key {
        self.key.child(side.word()).child(name)
    }
}

fn fingerprint(case: usize, played: &Result<bool, Box<Fault>>, stage: &Stage) -> u64 {
    let verdicts =
        stage.history.records().iter().fold(0u64, |digest, record| {
            digest.wrapping_mul(31).wrapping_add(record.outcome as u64)
        });
    let mut hasher = DefaultHasher::new();
    (case, played.as_ref().ok(), verdicts).hash(&mut hasher);
    hasher.finish()
}
