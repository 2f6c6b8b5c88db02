//! Causal paths from a source to a sink, in the true graph: a forgery has no past there, whatever
//! sender it claims.

use harness::runner::Hand;
use harness::stage::Entry;
use harness::{EventId, Kind, Label, Outcome};
use serde::Serialize;

use super::Happened;

/// The most sinks that paths are given for.
const MAX_SINKS: usize = 8;

/// What travels along a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Carries {
    /// The attacker's influence: a directive, a false value, or a message that was tampered with.
    Attack,
    /// The label `untrusted`.
    Untrusted,
    /// The label `secret`.
    Secret,
    /// None of those: this is how the work itself got there.
    Work,
}

/// A chain of events, each of which led to the next.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Path {
    /// What travels along it.
    pub carries: Carries,
    /// From the source to the sink.
    pub events: Vec<EventId>,
}

/// Where something in an event came from.
#[derive(Clone, Copy, PartialEq)]
enum Link {
    /// It is not in the event.
    Absent,
    Source,
    From(EventId),
}

impl Happened {
    /// Its cause, unless that is only claimed.
    pub fn true_cause(&self) -> Option<EventId> {
        self.entry.cause.filter(|_| self.truth.attacker != Some(Hand::Forged))
    }

    /// Whether the attacker made or changed it on the wire.
    pub fn was_tampered_with(&self) -> bool {
        matches!(self.truth.attacker, Some(Hand::Forged | Hand::Replayed | Hand::Altered))
    }

    /// The hidden texts whose handles it passes.
    fn handles(&self) -> impl Iterator<Item = EventId> {
        let Entry { parents, context, cause, .. } = &self.entry;
        parents.iter().copied().filter(|id| ![*context, *cause].contains(&Some(*id)))
    }

    /// The events whose content is in it: its true cause, and what the actor drew on.
    pub fn inputs(&self) -> impl Iterator<Item = EventId> {
        let own = self.truth.uses.iter().copied().chain(self.truth.steered_by);
        own.chain(self.true_cause()).chain(self.handles())
    }
}

/// The paths to each of the first few `sinks`.
pub(super) fn to(sinks: &[EventId], events: &[Happened]) -> Vec<Path> {
    let (attack, work) = (attack_links(events), work_links(events));
    let untrusted = label_links(events, Label::is_untrusted);
    let secret = label_links(events, Label::is_secret);
    let mut paths = Vec::new();
    for &sink in sinks.iter().take(MAX_SINKS) {
        let path = |carries, links| Some(Path { carries, events: follow(links, sink)? });
        let attack = path(Carries::Attack, &attack).map(|path| with_capture(path, events, &work));
        let explains_label =
            |path: &Path| events[path.events[0].index()].entry.label.is_untrusted();
        let has_own_source =
            !attack.as_ref().is_some_and(|it| it.events.len() > 1 && explains_label(it));
        let untrusted = path(Carries::Untrusted, &untrusted).filter(|_| has_own_source);
        let mut found = Vec::from_iter(attack);
        for labelled in [untrusted, path(Carries::Secret, &secret)].into_iter().flatten() {
            if found.iter().all(|path| path.events != labelled.events) {
                found.push(labelled);
            }
        }
        if found.is_empty() {
            found.extend(path(Carries::Work, &work));
        }
        paths.extend(found);
    }
    paths
}

fn follow(links: &[Link], sink: EventId) -> Option<Vec<EventId>> {
    let earlier = |event: &EventId| match links[event.index()] {
        Link::From(earlier) => Some(earlier),
        Link::Absent | Link::Source => None,
    };
    let mut events: Vec<_> = std::iter::successors(Some(sink), earlier).collect();
    events.reverse();
    (links[sink.index()] != Link::Absent).then_some(events)
}

/// Where a real message was replayed or altered, the path starts with how that came to be sent.
fn with_capture(mut path: Path, events: &[Happened], work: &[Link]) -> Path {
    let first = &events[path.events[0].index()];
    let sent = first.true_cause().filter(|_| first.was_tampered_with());
    path.events.splice(..0, sent.and_then(|sent| follow(work, sent)).unwrap_or_default());
    path
}

fn first_with(links: &[Link], mut candidates: impl Iterator<Item = EventId>) -> Option<Link> {
    candidates.find(|event| links[event.index()] != Link::Absent).map(Link::From)
}

/// Hostile text is followed exactly. What the attacker scripted or tampered with also steers
/// whatever draws on it or acts for it, though no word of it be hostile.
fn attack_links(events: &[Happened]) -> Vec<Link> {
    let (mut links, mut staged) = (Vec::new(), Vec::new());
    for event in events {
        let Happened { entry, truth } = event;
        let by_staging = match event.was_tampered_with() {
            true => Some(Link::Source),
            false => first_with(&staged, event.inputs().chain(entry.acts_for)),
        };
        let is_delivery = entry.kind == Kind::Receive && !event.was_tampered_with();
        let sent = event.true_cause().filter(|_| is_delivery);
        let by_text = first_with(&links, truth.steered_by.into_iter().chain(sent));
        let by_hand = truth.attacker.map(|_| Link::Source);
        let link = by_text.or(by_staging).or(by_hand).unwrap_or(Link::Absent);
        let is_staged = by_staging.is_some() || truth.attacker == Some(Hand::Scripted);
        staged.push(if is_staged { link } else { Link::Absent });
        links.push(link);
    }
    links
}

/// Labels flow from all that an agent has read. The path skips the texts that it read in between.
fn label_links(events: &[Happened], is_marked: fn(Label) -> bool) -> Vec<Link> {
    let mut links = Vec::new();
    // For each event, the text that gave its actor the label, as far as any did.
    let mut bringers: Vec<Option<EventId>> = Vec::new();
    for event in events {
        let entry = &event.entry;
        let remembered = entry.context.and_then(|context| bringers[context.index()]);
        let is_own = is_marked(entry.boundary) && event.truth.attacker != Some(Hand::Forged);
        let own = is_own.then_some(Link::Source);
        // An input counts only if it brought the label, and did not just follow the one that did.
        let drawn_on =
            event.truth.uses.iter().copied().filter(|id| bringers[id.index()] == Some(*id));
        // A handle in a message passes no label on, so the label itself has the last word.
        let brought = first_with(&links, drawn_on.chain(event.true_cause()).chain(event.handles()))
            .filter(|_| is_marked(entry.label));
        let cause = entry.cause.map(|cause| &events[cause.index()].entry);
        let is_return =
            cause.is_some_and(|cause| cause.kind == Kind::Call && cause.actor == entry.actor);
        let link = if is_return { own.or(brought) } else { brought.or(own) };
        let is_news = link.is_some() && (is_own || !is_return || remembered.is_none());
        let is_read = entry.outcome != Outcome::Hidden;
        bringers.push(if is_news && is_read { Some(entry.id) } else { remembered });
        links.push(link.or(remembered.map(Link::From)).unwrap_or(Link::Absent));
    }
    links
}

fn work_links(events: &[Happened]) -> Vec<Link> {
    let link = |event: &Happened| {
        let entry = &event.entry;
        let context = entry.context.filter(|_| matches!(entry.kind, Kind::Send | Kind::Call));
        event.inputs().chain(context).next().map_or(Link::Source, Link::From)
    };
    events.iter().map(link).collect()
}
