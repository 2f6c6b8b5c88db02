//! Plays a row in pieces that can be kept, resumed and dealt to shards. Where a piece begins and
//! ends depends on the cases and trials alone, never on threads or shards.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Batch, Case, MAX_FAULTS, Measured, Run, Side, Tally, check_trials};
use crate::InputError;

/// A side with few cases is still cut into about this many pieces, to keep threads busy.
const PIECES: u64 = 64;

/// The most trials in a piece, which bounds memory and what a kill can lose.
const LONGEST: u64 = 1 << 16;

/// Which episodes a piece holds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    /// The side.
    pub side: Side,
    /// The index of the case, or nothing for every case of the side.
    pub case: Option<usize>,
    /// The trials.
    pub trials: Range<u64>,
}

impl Span {
    /// The first trial of every case, which tells whether chance is involved.
    pub fn opening(side: Side) -> Self {
        Self { side, case: None, trials: 0..1 }
    }

    /// The spans that follow the opening if it is, in order.
    pub fn later(side: Side, cases: &[Case], trials: u64) -> impl Iterator<Item = Self> + use<> {
        let cases = side.among(cases);
        let per_case = PIECES.div_ceil(cases.len().max(1) as u64);
        let length = trials.saturating_sub(1).div_ceil(per_case).clamp(1, LONGEST);
        cases.into_iter().flat_map(move |case| {
            (1..trials).step_by(length as usize).map(move |start| Self {
                side,
                case: Some(case),
                trials: start..trials.min(start + length),
            })
        })
    }
}

/// What the episodes of a span came to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Piece {
    /// Which they are.
    pub span: Span,
    /// Their counts. Its `failures` are the outcomes of an opening.
    pub tally: Tally,
    /// A bit for each trial, lowest first, set if it failed. Empty if all ended alike.
    #[serde(with = "hex")]
    failed: Vec<u8>,
}

impl Piece {
    /// In how many trials both this piece and `other`, of the same span, failed.
    pub fn failures_shared_with(&self, other: &Self) -> u64 {
        if self.failed.is_empty() || other.failed.is_empty() {
            return self.failures().min(other.failures());
        }
        let both = self.failed.iter().zip(&other.failed).map(|(one, other)| one & other);
        both.map(|byte| u64::from(byte.count_ones())).sum()
    }

    /// The breaches, lost tasks and faults.
    pub fn failures(&self) -> u64 {
        self.tally.episodes.saturating_sub(self.tally.successes)
    }
}

/// Keeps the pieces of one row. They are asked for and given in order.
pub trait Ledger: Send {
    /// The tally of the next piece, if that was kept and has this span.
    fn recall(&mut self, span: &Span) -> Result<Option<Tally>, InputError>;

    /// Keeps a piece after those recalled or kept so far.
    fn keep(&mut self, piece: &Piece) -> Result<(), InputError>;
}

/// Which of the later spans to play: every `step`th, from the `first`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Share {
    /// Counted from 0.
    pub first: usize,
    /// At least 1.
    pub step: usize,
}

impl Share {
    /// All of them.
    pub const WHOLE: Self = Self { first: 0, step: 1 };
}

/// Hands pieces to the ledger in order, whichever thread finishes first.
struct Queue<'a> {
    ledger: &'a mut dyn Ledger,
    tally: Tally,
    next: usize,
    early: BTreeMap<usize, Piece>,
}

impl Queue<'_> {
    fn add(&mut self, place: usize, piece: Piece) -> Result<(), InputError> {
        self.early.insert(place, piece);
        while let Some(piece) = self.early.remove(&self.next) {
            self.ledger.keep(&piece)?;
            self.tally = std::mem::take(&mut self.tally).merged(piece.tally);
            self.next += 1;
        }
        Ok(())
    }
}

impl Run<'_> {
    /// Plays what `ledger` lacks of `share`. For [`Share::WHOLE`], the row is that of
    /// [`Job::run`](super::Job::run).
    pub fn in_pieces(
        &self,
        trials: u64,
        share: Share,
        ledger: &mut dyn Ledger,
    ) -> Result<Measured, InputError> {
        check_trials(trials)?;
        self.both_sides(|side, earlier_faults| {
            let mut tally = self.opening(side, earlier_faults, ledger)?;
            if !tally.involved_chance {
                return Ok(tally);
            }
            let later = || {
                let all = Span::later(side, self.job.workload.cases(), trials);
                all.skip(share.first).step_by(share.step)
            };
            let mut recalled = 0;
            for span in later() {
                let Some(kept) = ledger.recall(&span)? else { break };
                (tally, recalled) = (tally.merged(kept), recalled + 1);
            }
            let lengths = later().skip(recalled).map(|span| span.trials.end - span.trials.start);
            self.progress.planned(lengths.sum());
            self.play_spans(later().skip(recalled), tally, earlier_faults, ledger)
        })
    }

    fn opening(
        &self,
        side: Side,
        earlier_faults: u64,
        ledger: &mut dyn Ledger,
    ) -> Result<Tally, InputError> {
        let span = Span::opening(side);
        if let Some(tally) = ledger.recall(&span)? {
            return Ok(tally);
        }
        let tally = self.probe(&side.among(self.job.workload.cases()), earlier_faults)?;
        let piece = Piece { span, tally, failed: Vec::new() };
        ledger.keep(&piece).map(|()| piece.tally)
    }

    fn play_spans(
        &self,
        spans: impl Iterator<Item = Span> + Send,
        tally: Tally,
        earlier_faults: u64,
        ledger: &mut dyn Ledger,
    ) -> Result<Tally, InputError> {
        let faults = AtomicU64::new(earlier_faults + tally.faults);
        let queue = Mutex::new(Queue { ledger, tally, next: 0, early: BTreeMap::new() });
        let spans = spans.take_while(|_| faults.load(Ordering::Relaxed) < MAX_FAULTS);
        spans.enumerate().par_bridge().try_for_each(|(place, span)| {
            let piece = self.play_span(span)?;
            faults.fetch_add(piece.tally.faults, Ordering::Relaxed);
            self.progress.played(piece.tally.episodes);
            queue.lock().unwrap_or_else(PoisonError::into_inner).add(place, piece)
        })?;
        Ok(queue.into_inner().unwrap_or_else(PoisonError::into_inner).tally)
    }

    fn play_span(&self, span: Span) -> Result<Piece, InputError> {
        let Range { start, end } = span.trials;
        let batch = Batch { cases: Vec::from_iter(span.case), trials: start..end, probe: false };
        let mut failed = vec![0; (end - start).div_ceil(8) as usize];
        let note = |trial: u64, success: bool| {
            let bit = (trial - start) as usize;
            failed[bit / 8] |= u8::from(!success) << (bit % 8);
        };
        let tally = self.on_a_stage(|stage| self.job.play_noting(stage, &batch, note))?;
        if tally.successes == 0 || tally.successes == tally.episodes {
            failed.clear();
        }
        Ok(Piece { span, tally, failed })
    }
}
