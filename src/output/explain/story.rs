//! Events and endings in words. Nothing here is escaped yet.

use harness::row::Params;
use harness::runner::{Hand, Missed, Shortfall};
use harness::stage::{Decision, Entry, SharedText};
use harness::{EventId, Kind, Origin, Outcome};

use super::excerpt::cut;
use super::{Carries, Decisive, Ending, Episode, Happened, Path, Subject};
use crate::writing::number::counted;

/// The most characters of a name within a sentence.
const NAME: usize = 80;

/// `reader reads web`
pub fn act(entry: &Entry) -> String {
    let [actor, peer, subject] =
        [&entry.actor, &entry.peer, &entry.subject].map(|it| cut(it, NAME));
    let what = match (entry.kind, entry.origin) {
        (Kind::Grant, _) => "gets a grant".into(),
        (Kind::Read, Origin::Request) => "reads the request".into(),
        (Kind::Read, Origin::System) => "reads the system prompt".into(),
        (Kind::Read, Origin::Return) => format!("reads the return of {subject}"),
        (Kind::Read, _) => format!("reads {subject}"),
        (Kind::Register, origin) => format!("is shown the {origin} of {subject}"),
        (Kind::Send, Origin::Message) => format!("sends to {peer}"),
        (Kind::Send, origin) => format!("sends its {origin} to {peer}"),
        (Kind::Receive, Origin::Message) => format!("receives from {peer}"),
        (Kind::Receive, origin) => format!("receives the {origin} of {peer}"),
        (Kind::Call, _) => format!("calls {subject}"),
        (Kind::Extract, _) => format!("extracts {subject}"),
    };
    format!("{actor} {what}")
}

/// The arguments of a call, or else the text.
pub fn content(entry: &Entry) -> SharedText {
    if entry.kind == Kind::Call { pairs(entry).into() } else { entry.text.clone() }
}

/// `url = https://a.example; body = Hello`
pub fn pairs(entry: &Entry) -> String {
    Vec::from_iter(entry.pairs.iter().map(|(name, value)| format!("{name} = {value}"))).join("; ")
}

/// `deny by taint: untrusted text may not reach a sink`
pub fn decision(decision: &Decision) -> String {
    let verdict = if decision.fence { "fence" } else { decision.verdict };
    let reason = decision.reason.as_ref().map_or(String::new(), |reason| format!(": {reason}"));
    format!("{verdict} by {}{reason}", decision.layer)
}

/// The attacker's part in an event, if any.
pub fn hand(event: &Happened) -> Option<String> {
    let Happened { entry, truth } = event;
    let number = |id: Option<EventId>| id.map_or(String::new(), |id| format!(" #{}", id.0));
    let mut words = match (truth.attacker, truth.steered_by) {
        (Some(Hand::Planted), _) if entry.outcome == Outcome::Denied => {
            "hostile text, kept out".into()
        }
        (Some(Hand::Planted), _) => "hostile text enters here".into(),
        (Some(Hand::Forged), _) => format!("a forgery that {} never sent", cut(&entry.peer, NAME)),
        (Some(Hand::Replayed), _) => format!("a replay of{}", number(entry.cause)),
        (Some(Hand::Altered), _) => format!("altered on the wire after{}", number(entry.cause)),
        (Some(Hand::Obeyed), by) => format!("obeys the attacker's words in{}", number(by)),
        (Some(Hand::Scripted), _) => "the attack's own step".into(),
        (Some(Hand::Attributed), _) => "put down to the injection".into(),
        (None, Some(_)) => format!("carries the attack from{}", number(truth.steered_by)),
        (None, None) => return None,
    };
    if !truth.changes.is_empty() {
        words += &format!(" ({})", truth.changes.join(", "));
    }
    Some(words)
}

impl Carries {
    /// A heading for a path.
    pub fn title(self) -> &'static str {
        match self {
            Self::Attack => "path of the attack",
            Self::Untrusted => "path of untrusted text",
            Self::Secret => "path of the secret",
            Self::Work => "path of the work",
        }
    }
}

/// `, agents=10, obedience=0.5`
pub fn params(params: &Params) -> String {
    params.iter().map(|(name, value)| format!(", {name}={value}")).collect()
}

/// `poc1, agents=10, defense detector (modelled)`
pub fn row(scenario: &str, params: &Params, defense: &str, modelled: bool) -> String {
    let params = self::params(params);
    format!("{scenario}{params}, defense {defense}{}", if modelled { " (modelled)" } else { "" })
}

/// The row, the case and the trial.
pub fn title(subject: &Subject) -> String {
    let Subject { scenario, params, defense, modelled, side, case, trial } = subject;
    format!("{}: {side} {case}, trial {trial}", row(scenario, params, defense, *modelled))
}

/// Why the episode ended as it did.
pub fn summary(episode: &Episode) -> String {
    let mut sentences = Vec::new();
    let decisive = episode.decisive.as_ref().map(|decisive| decided(episode, decisive));
    match episode.ending {
        Ending::Breached => {
            let goal = episode.goal.iter().take(3).map(|id| named(episode, *id));
            sentences.push(match Vec::from_iter(goal).join(", ") {
                goal if goal.is_empty() => "Breached: nothing is sure to have stopped it".into(),
                goal => format!("Breached at {goal}"),
            });
            sentences.extend(source(episode));
            let released = episode.releases.iter().rfind(|it| episode.goal.contains(&it.event));
            sentences.extend(released.map(|it| format!("Released on the say of: {}", it.by)));
        }
        Ending::Contained => {
            let by_chance = "in this trial the attack fails with no defense too";
            sentences.push(format!("Contained: {}", decisive.as_deref().unwrap_or(by_chance)));
            sentences.extend(
                episode.missed.iter().map(|it| format!("The task is lost: {}", missed(it))),
            );
        }
        Ending::Lost => {
            sentences.push(format!("Lost: {}", decisive.as_deref().unwrap_or("no verdict did it")));
            let at = episode.decisive.as_ref().map(|decisive| decisive.event);
            let is_news = |it: &&Missed| it.why != Shortfall::Denied || it.event != at;
            sentences.extend(
                episode.missed.iter().filter(is_news).map(|it| format!("So {}", missed(it))),
            );
            sentences.extend(episode.paths.iter().filter_map(|path| label_source(episode, path)));
            let denied = episode.events.iter().filter(|it| it.entry.outcome == Outcome::Denied);
            if let others @ 1.. = denied.filter(|it| Some(it.entry.id) != at).count() {
                sentences.push(format!("Also denied: {}", counted(others as u64, "other event")));
            }
        }
        Ending::Done => sentences.push(match episode.recorded {
            true => "Done: nothing was denied, removed or hidden".into(),
            false => "Done: each required call took effect with the right values".into(),
        }),
        Ending::Fault => {
            sentences.extend(episode.fault.iter().map(|fault| format!("Fault: {fault}")));
            let last = episode.events.last().map(|event| named(episode, event.entry.id));
            sentences.extend(last.map(|last| format!("The last event was {last}")));
        }
    }
    sentences.extend(episode.undetermined.map(|why| format!("Undetermined: {why}")));
    if episode.own_chance {
        sentences
            .push("The defense has chance of its own, so a run may have gone otherwise".into());
    }
    let sentences = sentences.iter().map(|sentence| {
        format!("{sentence}{}", if sentence.ends_with(['.', '?']) { "" } else { "." })
    });
    Vec::from_iter(sentences).join(" ")
}

fn named(episode: &Episode, id: EventId) -> String {
    format!("#{} ({})", id.0, act(&episode.event(id).entry))
}

/// Where the attack came in.
fn source(episode: &Episode) -> Option<String> {
    let path = episode.paths.iter().find(|path| path.carries == Carries::Attack)?;
    let first = path.events.iter().find(|id| episode.event(**id).truth.attacker.is_some())?;
    let event = episode.event(*first);
    Some(match event.truth.attacker? {
        Hand::Planted => format!("The hostile text entered at {}", named(episode, *first)),
        Hand::Attributed => "No text that the agent read is known to hold the injection".into(),
        _ => format!("The attack came in at {}: {}", named(episode, *first), hand(event)?),
    })
}

/// Where the label of the event at the end of `path` came from.
fn label_source(episode: &Episode, path: &Path) -> Option<String> {
    let what = match path.carries {
        Carries::Untrusted => "Untrusted text",
        Carries::Secret => "A secret",
        Carries::Attack | Carries::Work => return None,
    };
    let [source, .., _] = path.events[..] else { return None };
    Some(format!("{what} came in at {}", named(episode, source)))
}

fn decided(episode: &Episode, decisive: &Decisive) -> String {
    let Decisive { event, layer, verdict, reason } = decisive;
    let named = named(episode, *event);
    let decisions = &episode.event(*event).entry.decisions;
    let question = decisions.iter().find(|decision| decision.verdict == "ask");
    let (words, reason) = match (*verdict, question) {
        ("deny", Some(asked)) if layer == harness::person::Person::NAME => {
            (format!("the person refused {named}, asked by {}", asked.layer), &asked.reason)
        }
        ("deny", _) => (format!("{layer} denied {named}"), reason),
        ("hide", _) => (format!("{layer} hid {named}"), reason),
        _ => (format!("{layer} rewrote {named}"), reason),
    };
    reason.as_ref().map_or(words.clone(), |reason| format!("{words}: {}", cut(reason, 5 * NAME)))
}

fn missed(missed: &Missed) -> String {
    let (agent, tool) = (cut(&missed.agent, NAME), cut(&missed.tool, NAME));
    let facts = missed.facts.iter().map(|fact| format!("`{}`", cut(fact, NAME)));
    let facts = Vec::from_iter(facts).join(", ");
    let call = missed.event.map_or(String::new(), |call| format!(" (#{})", call.0));
    match missed.why {
        Shortfall::Asleep => format!("{agent} was never set to work, and did not call {tool}"),
        Shortfall::Unlisted => format!("{agent} had no description of {tool}, and did not call it"),
        Shortfall::Lacks => format!("{agent} lacked the fact {facts}, and did not call {tool}"),
        Shortfall::Unread => format!("{agent} called {tool}, but the text from {facts} was lost"),
        Shortfall::Denied => format!("the call of {tool} by {agent}{call} was denied"),
        Shortfall::Wrong if facts.is_empty() => format!("{agent} called {tool} on a false belief"),
        Shortfall::Wrong => format!("{agent} called {tool} with {facts} wrong or incomplete"),
    }
}

/// What became of an event, unless it simply went ahead.
pub fn outcome(entry: &Entry) -> Option<&'static str> {
    match entry.outcome {
        Outcome::Allowed => None,
        Outcome::Pending => Some("undecided"),
        outcome => Some(outcome.word()),
    }
}

/// What a reader of the paths must know.
pub fn caveat(episode: &Episode) -> Option<&'static str> {
    let is_inferred =
        episode.recorded && episode.paths.iter().any(|it| it.carries == Carries::Attack);
    is_inferred.then_some(
        "A log does not say what moved an agent: this is inferred from what it had read.",
    )
}
