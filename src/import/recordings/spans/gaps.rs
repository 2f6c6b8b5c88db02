//! Where a run's spans fall short of the run.

use foldhash::{HashMap, HashSet};
use harness::InputError;

use super::super::transcript::{Gaps, UNKNOWN_PAST};
use super::calls::Calls;
use super::tree::Node;
use super::{Ending, Role, Span, last_said};

/// Whether a span is missing from the middle of a trace, so that its parts hang from different
/// parents. One missing root is usual, and changes nothing.
pub fn lacks_spans(spans: &[Span]) -> bool {
    let ids: HashSet<_> = spans.iter().map(|span| (&span.trace, &span.id)).collect();
    let mut parents = HashMap::default();
    let mut roots = spans.iter().filter(|span| !ids.contains(&(&span.trace, &span.parent)));
    roots.any(|span| *parents.entry(&span.trace).or_insert(&span.parent) != &span.parent)
}

/// All but the count of calls without content.
pub fn find(nodes: &[Node], calls: &Calls) -> Gaps {
    let mut gaps = Gaps::default();
    for (at, node) in nodes.iter().enumerate() {
        let (Role::Agent(exchange) | Role::Model(exchange)) = &node.role else { continue };
        let is_cut = exchange.is_cut && node.turn().is_some();
        let cut = || "a model's output was dropped or cut off".to_owned();
        // With no later turn, and so no return to read, nothing says that there was a call.
        let hides_calls = is_cut
            && exchange.output.is_empty()
            && calls.of_span.is_empty()
            && calls.next_turn.contains_key(&at);
        let lost = exchange.unread.iter().find(|cause| cause.is_tool_use());
        let lost = lost.map(ToString::to_string).or(hides_calls.then(cut));
        gaps.lost_call = gaps.lost_call.or(lost.map(InputError::new));
        let unread = exchange.unread.first().map(ToString::to_string).or(is_cut.then(cut));
        gaps.unread = gaps.unread.or(unread);
    }

    let first = nodes.iter().filter(|node| node.turn().is_some()).min_by_key(|node| node.start);
    if first.and_then(Node::turn).is_some_and(|turn| !turn.follows.is_empty()) {
        gaps.unread.get_or_insert(UNKNOWN_PAST.into());
    }

    // A failure that an agent got over has later work after it.
    let is_work = |node: &&Node| node.turn().is_some() || node.is_agent();
    let work = nodes.iter().filter(is_work);
    let Some(last) = work.max_by_key(|node| (node.turn().is_some(), node.start)) else {
        return gaps;
    };
    let mut above = std::iter::successors(Some(last), |node| node.parent.map(|at| &nodes[at]));
    gaps.is_interrupted = above.any(|node| node.ending == Ending::Failed)
        || nodes.iter().any(|node| node.trace >= last.trace && node.ending == Ending::Paused);
    let has_answer = |agent: usize| match &nodes[agent].role {
        Role::Agent(exchange) => last_said(&exchange.output).is_some(),
        _ => false,
    };
    let ends_in_a_call = last.turn().and_then(|turn| turn.output.last()?.call()).is_some();
    gaps.is_unfinished = ends_in_a_call && !last.agent.is_some_and(has_answer);
    gaps
}
