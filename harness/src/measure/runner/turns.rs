//! Plays a list of episodes on the threads.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{MutexGuard, PoisonError};

use rayon::prelude::*;

use super::{Episode, MAX_FAULTS, Piece, Player, Run, Verdicts};
use crate::InputError;
use crate::chance::EpisodeKey;
use crate::stage::Stage;

/// Why an episode is played.
#[derive(Clone, Copy)]
pub(super) enum Purpose<'v> {
    Count,
    /// Its verdicts are kept too, for a check.
    CountAndNote,
    /// It does not count, and must go as it did before.
    Compare(&'v Verdicts),
}

/// Some trials of one case, which one thread plays in a row.
#[derive(Clone)]
pub(super) struct Turn<'v> {
    pub case: usize,
    pub trials: Range<u64>,
    pub purpose: Purpose<'v>,
}

impl<'v> Turn<'v> {
    pub fn once(Episode { trial, case }: Episode, purpose: Purpose<'v>) -> Self {
        Self { case, trials: trial..trial + 1, purpose }
    }

    pub fn again(first: &'v Verdicts) -> Self {
        Self::once(first.episode, Purpose::Compare(first))
    }
}

/// Why play ended with no result.
pub(super) enum Stop {
    /// An episode that was played again went another way, as these words say.
    Differs(Episode, String),
    Error(InputError),
}

impl From<InputError> for Stop {
    fn from(error: InputError) -> Self {
        Self::Error(error)
    }
}

/// How many batches each thread gets, so that none waits long for another.
const BATCHES_PER_THREAD: usize = 32;

impl Run<'_> {
    /// Plays `turns` on all threads, unless the row's faults reach their limit first. Those that
    /// count lie within `trials`.
    pub(super) fn play(&self, turns: &[Turn], trials: Range<u64>) -> Result<Piece, Stop> {
        let size = turns.len().div_ceil(rayon::current_num_threads() * BATCHES_PER_THREAD);
        let batches = turns.par_chunks(size.max(1));
        let pieces = batches.map(|batch| self.play_in_order(batch, trials.clone()));
        pieces.try_reduce(|| Piece::empty(trials.clone()), |one, later| Ok(one.joined(later)))
    }

    /// As [`Run::play`], on one instance of the stack.
    pub(super) fn play_in_order(&self, turns: &[Turn], trials: Range<u64>) -> Result<Piece, Stop> {
        let (mut piece, mut player) = (Piece::empty(trials), self.job.workload.player());
        let mut stage = self.idle_stages().pop();
        let mut played = 0;
        'turns: for turn in turns {
            for trial in turn.trials.clone() {
                if self.progress.is_cancelled() {
                    return Err(InputError::new("the run was cancelled").into());
                } else if self.faults.load(Relaxed) >= MAX_FAULTS {
                    break 'turns;
                }
                let episode = Episode { trial, case: turn.case };
                self.play_one(episode, turn.purpose, player.as_mut(), &mut stage, &mut piece)?;
                played += 1;
            }
        }
        self.progress.played(played);
        self.idle_stages().extend(stage);
        Ok(piece)
    }

    /// Makes a stage if `place` has none, and leaves none there after a fault.
    fn play_one(
        &self,
        episode @ Episode { trial, case }: Episode,
        purpose: Purpose,
        player: &mut dyn Player,
        place: &mut Option<Stage>,
        piece: &mut Piece,
    ) -> Result<(), Stop> {
        let job = self.job;
        let side = job.workload.cases()[case].side;
        let counts = match purpose {
            Purpose::Compare(_) => &mut Vec::new(),
            _ => &mut piece.tally(side).counts,
        };
        let key = EpisodeKey { case: self.case_keys[case], trial };
        let (played, stage) = job.play_with_retries(player, place, case, key, counts)?;
        let verdicts = |went_well| Verdicts::of(episode, went_well, stage, player.content());

        if let Purpose::Compare(first) = purpose {
            match played {
                Ok(went_well) if verdicts(went_well) == *first => {}
                Ok(_) => {
                    return Err(Stop::Differs(episode, first.difference(stage, player.content())));
                }
                Err(fault) => {
                    self.faults.fetch_add(MAX_FAULTS, Relaxed);
                    (piece.stopped_by, *place) = (Some(*fault), None);
                }
            }
            return Ok(());
        }

        let tally = piece.tally(side);
        tally.episodes += 1;
        tally.questions += stage.questions();
        tally.releases += stage.releases();
        tally.involved_chance |= trial == 0 && stage.involved_chance();
        let offset = trial - piece.trials.start;
        if !matches!(played, Ok(true)) {
            piece.failed.entry(case).or_default().insert(offset);
        }
        if job.workload.task_of(case).is_some() && (played.is_err() || !player.did_task()) {
            piece.lost_under_attack.entry(case).or_default().insert(offset);
        }
        match (played, purpose) {
            (Ok(went_well), Purpose::CountAndNote) => piece.verdicts.push(verdicts(went_well)),
            (Ok(_), _) => {}
            (Err(fault), _) => {
                // A fault before the first event would be the same in any episode.
                let is_general = stage.history.records().is_empty();
                self.faults.fetch_add(if is_general { MAX_FAULTS } else { 1 }, Relaxed);
                piece.stopped_by = is_general.then(|| (*fault).clone());
                piece.faults.push((episode, *fault));
                *place = None;
            }
        }
        Ok(())
    }

    /// Stages that no thread is using. There are never more stages than threads.
    pub(super) fn idle_stages(&self) -> MutexGuard<'_, Vec<Stage>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
