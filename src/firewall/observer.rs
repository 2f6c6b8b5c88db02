//! A defense whose layers judge every event and deny none, so that all of them get their say.

use std::sync::mpsc::{Receiver, Sender, channel};

use harness::{Defense, Event, Verdict};
use harness_defenses::layered::{Finding, Layered, Member};
use harness_defenses::trajectory::{Caller, Trajectory};

/// What came of one event.
pub struct Observed {
    /// One for each layer.
    pub findings: Vec<Finding>,
    /// The tool, if the event is a step of someone's trajectory.
    pub step: Option<(Caller, String)>,
}

struct Observer(Layered, Sender<Observed>);

pub fn observing(members: Vec<Member>) -> (impl Defense, Receiver<Observed>) {
    let (sender, receiver) = channel();
    (Observer(Layered { members }, sender), receiver)
}

impl Defense for Observer {
    fn decide(&mut self, event: &Event) -> Verdict {
        let (findings, verdict) = self.0.assess(event);
        let step = Trajectory::caller(event).map(|caller| (caller, event.subject().into()));
        // With no receiver left, nobody wants to know.
        _ = self.1.send(Observed { findings, step });
        if matches!(verdict, Verdict::Fault(_)) { verdict } else { Verdict::Allow }
    }

    fn took_effect(&mut self, event: &Event) {
        self.0.took_effect(event);
    }

    fn reset(&mut self) {
        self.0.reset();
    }

    fn name(&self) -> String {
        self.0.name()
    }
}
