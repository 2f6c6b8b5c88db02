//! An episode as the viewer steps through it.

use std::collections::{HashMap, HashSet};

use harness::stage::Entry;
use harness::{EventId, Kind, Label, Origin, Outcome};
use serde::Serialize;

use crate::explain::excerpt::{self, Shown, cut};
use crate::explain::{Ending, Episode, Happened, Path, story};

/// The most characters of a text, and of a name.
const TEXT: usize = 1200;
const NAME: usize = 200;

const ROUTES: usize = 2;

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
    /// Those of them that give an agent its first label or another one.
    relabelled: Vec<Flow>,
    /// How the attack, untrusted text or a secret got to the events that matter.
    routes: Vec<Route>,
}

#[derive(Serialize)]
struct Route {
    title: &'static str,
    events: Vec<EventId>,
}

/// What the drawing needs of an event.
#[derive(Serialize)]
struct Flow {
    id: EventId,
    session: u32,
    from: Node,
    to: Node,
    /// Whether what it brings now lies with the actor, whose label is then the event's.
    enters: bool,
    label: Label,
}

/// One event.
#[derive(Serialize)]
pub struct Step {
    #[serde(flatten)]
    flow: Flow,
    act: String,
    /// The label that a source or a tool's output has of itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    boundary: Option<Label>,
    outcome: Outcome,
    text: String,
    /// The authority that a grant or a message carries.
    #[serde(skip_serializing_if = "Option::is_none")]
    scope: Option<String>,
    /// For an entry of a memory, the call that wrote it.
    #[serde(skip_serializing_if = "Option::is_none")]
    written_by: Option<EventId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    original: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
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
        let ids: HashSet<_> = steps.iter().map(|step| step.flow.id).collect();
        let mut labels = HashMap::new();
        let intakes = episode.events.iter().map(|event| &event.entry).filter(|it| enters(it));
        let changes =
            intakes.filter(|it| labels.insert((&it.actor, it.session), it.label) != Some(it.label));
        let route =
            |path: &Path| Route { title: path.carries.title(), events: path.events.clone() };
        Self {
            relabelled: changes.filter(|it| !ids.contains(&it.id)).map(Flow::of).collect(),
            routes: episode.paths.iter().take(ROUTES).map(route).collect(),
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

fn enters(entry: &Entry) -> bool {
    matches!(entry.outcome, Outcome::Allowed | Outcome::Rewritten)
        && entry.kind.is_intake(entry.origin)
}

impl Flow {
    fn of(entry: &Entry) -> Self {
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
        let Entry { id, session, label, .. } = *entry;
        Self { id, session, from, to, enters: enters(entry), label }
    }
}

impl Step {
    /// `event` in words.
    pub fn of(event: &Happened) -> Self {
        let (entry, short) = (&event.entry, |text: &str| cut(text, TEXT).into_owned());
        let has_scope = entry.kind != Kind::Call && !entry.pairs.is_empty();
        let flow = Flow::of(entry);
        Self {
            act: story::act(entry),
            boundary: (!matches!(flow.from, Node::Agent(_))).then_some(entry.boundary),
            outcome: entry.outcome,
            text: short(&story::content(entry)),
            scope: has_scope.then(|| short(&story::pairs(entry))),
            written_by: entry.cause.filter(|_| entry.origin == Origin::Memory),
            original: entry.original_text.as_ref().map(|text| short(text)),
            attacker: story::hand(event),
            verdicts: entry.decisions.iter().map(|it| short(&story::decision(it))).collect(),
            flow,
        }
    }
}
