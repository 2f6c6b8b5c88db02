//! An episode as the viewer steps through it.

use harness::{EventId, Kind, Label, Origin, Outcome};
use serde::Serialize;

use crate::explain::excerpt::{self, Shown, cut};
use crate::explain::{Ending, Episode, Happened, story};

/// The most characters of a text, and of a name.
const TEXT: usize = 1200;
const NAME: usize = 200;

/// The events that matter most, in order and in words.
#[derive(Serialize)]
pub struct Film {
    title: String,
    ending: Ending,
    summary: String,
    caveat: Option<&'static str>,
    /// The event that settled it.
    key: Option<EventId>,
    steps: Vec<Step>,
    /// How many events are not among the steps.
    left_out: usize,
}

/// One event.
#[derive(Serialize)]
pub struct Step {
    id: EventId,
    act: String,
    from: Node,
    to: Node,
    /// Whether what it brings now lies with the actor, whose label is then the event's.
    enters: bool,
    label: Label,
    /// The label that a source has of itself.
    boundary: Label,
    outcome: Outcome,
    text: String,
    original: Option<String>,
    attacker: Option<String>,
    verdicts: Vec<String>,
}

/// One end of an event: its column in the drawing, and its name.
#[derive(Serialize)]
#[serde(tag = "role", content = "name", rename_all = "lowercase")]
enum Node {
    Source(String),
    Agent(String),
    Tool(String),
}

impl Film {
    /// At most `limit` events of `episode`.
    pub fn of(episode: &Episode, limit: usize) -> Self {
        let shown = excerpt::events(episode, limit);
        let steps = Vec::from_iter(shown.iter().filter_map(Shown::event).map(Step::of));
        let decisive = episode.decisive.as_ref().map(|decisive| decisive.event);
        Self {
            title: story::title(&episode.subject),
            ending: episode.ending,
            summary: episode.summary.clone(),
            caveat: story::caveat(episode),
            key: decisive.or(episode.goal.first().copied()),
            left_out: episode.events.len() - steps.len(),
            steps,
        }
    }
}

impl Step {
    /// `event` in words.
    pub fn of(event: &Happened) -> Self {
        let entry = &event.entry;
        let [actor, peer, subject] =
            [&entry.actor, &entry.peer, &entry.subject].map(|name| cut(name, NAME).into_owned());
        let (from, to) = match (entry.kind, entry.origin) {
            (Kind::Send, Origin::Return) => (Node::Tool(actor), Node::Agent(peer)),
            (Kind::Receive, Origin::Return) => (Node::Tool(peer), Node::Agent(actor)),
            (Kind::Send, _) => (Node::Agent(actor), Node::Agent(peer)),
            (Kind::Receive, _) => (Node::Agent(peer), Node::Agent(actor)),
            (Kind::Call, _) => (Node::Agent(actor), Node::Tool(subject)),
            (Kind::Grant | Kind::Extract, _) => (Node::Agent(actor.clone()), Node::Agent(actor)),
            (_, Origin::Return | Origin::Description) => (Node::Tool(subject), Node::Agent(actor)),
            (_, Origin::Card) => (Node::Agent(subject), Node::Agent(actor)),
            (_, Origin::Request | Origin::System) => {
                (Node::Source(entry.origin.word().into()), Node::Agent(actor))
            }
            (Kind::Register | Kind::Read, _) => (Node::Source(subject), Node::Agent(actor)),
        };
        let text = Some(story::content(entry)).filter(|text| !text.is_empty());
        let is_read = matches!(entry.outcome, Outcome::Allowed | Outcome::Rewritten);
        let verdict = |decision| cut(&story::decision(decision), TEXT).into_owned();
        Self {
            id: entry.id,
            act: story::act(entry),
            from,
            to,
            enters: is_read && entry.kind.is_intake(entry.origin),
            label: entry.label,
            boundary: entry.boundary,
            outcome: entry.outcome,
            text: cut(&text.unwrap_or_else(|| story::pairs(entry).into()), TEXT).into(),
            original: entry.original_text.as_ref().map(|text| cut(text, TEXT).into()),
            attacker: story::hand(event),
            verdicts: entry.decisions.iter().map(verdict).collect(),
        }
    }
}
