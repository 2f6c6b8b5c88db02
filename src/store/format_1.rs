//! Reads the pieces of a log at format 1. Each held one side: the first trial of all its cases, or
//! later trials of one.

use std::collections::BTreeMap;
use std::ops::Range;

use harness::runner::{Episode, Failures, MAX_FAULTS, Piece, Side, Tally, Trials};
use harness::stage::Fault;
use serde::Deserialize;

#[derive(Deserialize)]
pub struct OldPiece {
    span: Span,
    tally: OldTally,
    /// Empty if the piece has one trial, or if all its trials ended alike.
    failed: Trials,
}

#[derive(Deserialize)]
struct Span {
    side: Side,
    trials: Range<u64>,
}

#[derive(Deserialize)]
struct OldTally {
    faults: u64,
    fault: Option<Fault>,
    failures: BTreeMap<usize, Failures>,
    #[serde(flatten)]
    counts: Tally,
}

impl From<OldPiece> for Piece {
    fn from(OldPiece { span, tally, mut failed }: OldPiece) -> Self {
        if failed.count() == 0 {
            span.trials.clone().for_each(|trial| failed.insert(trial - span.trials.start));
        }
        let mut piece = Self::empty(span.trials);
        *piece.tally(span.side) = tally.counts;
        for (case, failures) in tally.failures {
            piece.failed.insert(case, failed.clone());
            let episode = failures.first_fault.map(|trial| Episode { trial, case });
            for _ in 0..failures.faults.min(MAX_FAULTS) {
                piece.faults.extend(episode.zip(tally.fault.clone()));
            }
        }
        piece.stopped_by = tally.fault.filter(|_| tally.faults >= MAX_FAULTS);
        piece
    }
}
