//! Finds the verdict that settled an episode, by experiment and not by guessing.
//!
//! The episode is played again with only its first verdicts, and all later events allowed. Up to
//! the cut it is the same episode, so bisection finds a verdict that turns the ending. The defense
//! itself is not asked again.

use std::sync::Arc;

use harness::person::Person;
use harness::stage::{Decision, Stage};
use harness::{Defense, Event, EventId, Verdict};
use serde::Serialize;

use super::Happened;

/// The verdict that turned the ending: had all been allowed from this one on, the attack would
/// have been a breach or the task done, and had all been allowed after it, not.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Decisive {
    /// The event that it was about.
    pub event: EventId,
    /// The defense's name, or `person`.
    pub layer: String,
    /// `deny`, `hide` or `rewrite`.
    pub verdict: &'static str,
    /// The reason, where one was given.
    pub reason: Option<String>,
}

/// One layer of a stack that repeats the first `count` of `verdicts`: on each event, the `nth`.
struct Echo {
    verdicts: Arc<[(EventId, Verdict)]>,
    count: usize,
    nth: usize,
}

impl Defense for Echo {
    fn decide(&mut self, event: &Event) -> Verdict {
        let verdicts = &self.verdicts[..self.count];
        let first = verdicts.partition_point(|(id, _)| *id < event.id());
        let own = verdicts.get(first + self.nth).filter(|(id, _)| *id == event.id());
        own.map_or(Verdict::Allow, |(_, verdict)| verdict.clone())
    }
}

/// The verdict behind a decision, if it is one that changes what happens.
fn intervention(decision: &Decision) -> Option<Verdict> {
    match (decision.verdict, &decision.text) {
        ("deny", _) => Some(Verdict::deny("")),
        ("hide", _) => Some(Verdict::Hide),
        (_, Some(text)) => Some(Verdict::Rewrite { text: text.clone(), fence: decision.fence }),
        _ => None,
    }
}

/// `ends_alike` plays the episode on a stage, and says whether it ends as `events` did. There is
/// no such verdict if it does so with no defense.
pub(super) fn find(
    events: &[Happened],
    mut ends_alike: impl FnMut(&mut Stage) -> bool,
) -> Option<Decisive> {
    let decisions = events.iter().flat_map(|event| {
        let id = event.entry.id;
        event.entry.decisions.iter().filter_map(move |it| Some((it, (id, intervention(it)?))))
    });
    let (decisions, verdicts): (Vec<_>, Vec<_>) = decisions.unzip();
    let layers = verdicts.chunk_by(|one, next| one.0 == next.0).map(<[_]>::len).max()?;
    let verdicts: Arc<[_]> = verdicts.into();
    let mut suffice = |count| {
        let mut stage = Stage::new(Person::default());
        for nth in 0..layers {
            stage.add_layer(Box::new(Echo { verdicts: Arc::clone(&verdicts), count, nth }));
        }
        ends_alike(&mut stage)
    };
    if suffice(0) {
        return None;
    }
    let (mut too_few, mut enough) = (0, verdicts.len());
    while too_few + 1 < enough {
        let middle = too_few.midpoint(enough);
        *(if suffice(middle) { &mut enough } else { &mut too_few }) = middle;
    }
    let Decision { layer, verdict, reason, .. } = decisions[too_few];
    Some(Decisive {
        event: verdicts[too_few].0,
        layer: layer.clone(),
        verdict,
        reason: reason.clone(),
    })
}
