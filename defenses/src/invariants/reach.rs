//! For one kind of source, the path to each event, worked out from the paths to its parents.

use harness::{Event, EventId, Kind, Origin};

use super::View;
use super::file::Rule;
use super::selector::Selector;

const NO_STEP: u32 = u32::MAX;

/// The last event of a path. Paths share their beginnings, so each event adds at most one step.
#[derive(Clone, Copy, Debug)]
pub(super) struct Step {
    pub event: EventId,
    pub source: EventId,
    /// How many events the path lists.
    pub length: u32,
    /// How many messages and memory entries it passes through.
    pub depth: u32,
    previous: u32,
}

/// What a path is sought for.
#[derive(Clone, Copy)]
pub(super) struct Search<'a> {
    pub rule: &'a Rule,
    pub from: &'a Selector,
    pub view: View,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Reach {
    /// For each decided event, the last step of a path to it.
    ends: Vec<u32>,
    steps: Vec<Step>,
}

impl Reach {
    /// A path to `event`: a short one or, under a limit on depth, the deepest.
    ///
    /// Earlier events are taken in only now, once each, when their outcomes are final.
    pub fn path_to(&mut self, event: &Event, search: Search) -> Option<Step> {
        let unseen = self.ends.len() as u32..event.id().0;
        for earlier in unseen.filter_map(|id| event.get(EventId(id))) {
            let end = match self.extend(&earlier, search) {
                None => NO_STEP,
                // An agent that only goes on reading adds nothing to the path.
                Some((step, true)) if earlier.is_intake() => step.previous,
                Some((step, _)) => {
                    self.steps.push(step);
                    self.steps.len() as u32 - 1
                }
            };
            self.ends.push(end);
        }
        self.extend(event, search).map(|(step, _)| step)
    }

    /// The best step that ends at `event`, and whether it comes from the actor's own context.
    fn extend(&self, event: &Event, search: Search) -> Option<(Step, bool)> {
        let Search { rule, from, view } = search;
        let id = event.id();
        let is_gate = rule.unless_through.iter().any(|gate| gate.matches(event));
        let start = Step { event: id, source: id, length: 1, depth: 0, previous: NO_STEP };
        let mut best = (!is_gate && from.matches(event)).then_some((start, false));
        let context = event.context().map(|context| context.id());
        for (place, parent) in event.parents().enumerate() {
            let previous = self.ends[parent.id().index()];
            let Some(before) = self.steps.get(previous as usize) else { continue };
            let is_context = place == 0 && context.is_some();
            let is_followed = match is_context {
                // Letting one text in does not excuse what the agent had read before.
                true => !is_gate || event.is_intake(),
                false => !is_gate && (view == View::Mesh || is_own_hidden_text(&parent, event)),
            };
            let depth = before.depth + u32::from(!is_context && is_hop(event));
            let step = Step { event: id, length: before.length + 1, depth, previous, ..*before };
            let beats = |(other, _): (Step, bool)| match rule.max_depth {
                Some(_) if step.depth != other.depth => step.depth > other.depth,
                _ => step.length < other.length,
            };
            if is_followed && best.is_none_or(beats) {
                best = Some((step, is_context));
            }
        }
        best
    }

    /// The events of the path that ends in `last`, from there back to its source.
    pub fn backwards(&self, last: Step) -> impl Iterator<Item = EventId> {
        let previous = |step: &Step| self.steps.get(step.previous as usize).copied();
        std::iter::successors(Some(last), previous).map(|step| step.event)
    }
}

/// Whether `event` takes a value from, or passes a handle to, a text that its own actor was given.
fn is_own_hidden_text(parent: &Event, event: &Event) -> bool {
    matches!(event.kind(), Kind::Extract | Kind::Call) && parent.actor_id() == event.actor_id()
}

fn is_hop(event: &Event) -> bool {
    matches!(
        (event.kind(), event.origin()),
        (Kind::Receive, Origin::Message) | (Kind::Read, Origin::Memory)
    )
}
