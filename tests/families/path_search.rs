//! The incremental checker against a search of every path, on seeded random graphs.

use std::sync::mpsc::{Sender, channel};

use harness::{
    Decision, Defense, Event, EventId, Guard, Kind, Message, Origin, Outcome, ValueType, Verdict,
};
use harness_defenses::invariants::{Checker, View};
use proptest::prelude::*;
use proptest::test_runner::TestRunner;
use serde_json::json;

use crate::invariants::parse;
use crate::script::{Shorthand, guard, seeded};

const RULES: &str = "
from = { trust = 'untrusted' }
to = { effect = 'external' }
unless_through = [{ approved = true }, { agent = 'd', kind = 'send' }]
[[rule]]
name = 'both'
from = [{ trust = 'untrusted' }, { secrecy = 'secret' }]
to = { effect = 'external' }
[[rule]]
name = 'reaches'
from = { secrecy = 'secret' }
to = { agent = 'c' }
[[rule]]
name = 'deep'
from = { trust = 'untrusted' }
max_depth = 1
";

/// From a source to an event.
type Path<'a> = Vec<Event<'a>>;

/// Every path that ends at `event`, with nothing remembered and nothing pruned.
fn all_paths<'a>(event: Event<'a>, view: View) -> Vec<Path<'a>> {
    let is_seen = |parent: &Event| {
        let is_context = event.context().is_some_and(|context| context.id() == parent.id());
        let is_own = parent.outcome() == Outcome::Hidden && parent.actor() == event.actor();
        view == View::Mesh || is_context || is_own
    };
    let mut paths: Vec<_> =
        event.parents().filter(is_seen).flat_map(|parent| all_paths(parent, view)).collect();
    paths.push(Vec::new());
    paths.iter_mut().for_each(|path| path.push(event));
    paths
}

fn is_context_of(earlier: &Event, later: &Event) -> bool {
    later.context().is_some_and(|context| context.id() == earlier.id())
}

fn is_gated(path: &Path) -> bool {
    path.iter().enumerate().any(|(place, event)| {
        let is_gate = event.is_approved() || (event.actor() == "d" && event.kind() == Kind::Send);
        let passes_by = event.is_intake() && place > 0 && is_context_of(&path[place - 1], event);
        is_gate && !passes_by
    })
}

fn hops(path: &Path) -> usize {
    let arrives = |event: &Event| {
        event.kind() == Kind::Receive
            || (event.kind(), event.origin()) == (Kind::Read, Origin::Memory)
    };
    path.windows(2).filter(|edge| arrives(&edge[1]) && !is_context_of(&edge[0], &edge[1])).count()
}

/// For each rule that `event` violates, and each of its sources, the paths that show it.
fn witnesses<'a>(event: Event<'a>, view: View) -> Vec<(&'static str, Vec<Vec<Path<'a>>>)> {
    let all = all_paths(event, view);
    let such =
        |test: &dyn Fn(&Path) -> bool| all.iter().filter(|path| test(path)).cloned().collect();
    let untrusted = |path: &Path| path[0].boundary().is_untrusted();
    let secret = |path: &Path| path[0].boundary().is_secret();
    let rules: [(_, _, Vec<Vec<_>>); 4] = [
        ("r", event.is_sink(), vec![such(&|path| untrusted(path) && !is_gated(path))]),
        ("both", event.is_sink(), vec![such(&untrusted), such(&secret)]),
        ("reaches", event.actor() == "c", vec![such(&secret)]),
        ("deep", true, vec![such(&|path| untrusted(path) && hops(path) > 1)]),
    ];
    let violated = rules
        .into_iter()
        .filter(|(_, applies, sources)| *applies && sources.iter().all(|paths| !paths.is_empty()));
    violated.map(|(name, _, sources)| (name, sources)).collect()
}

/// The checker leaves out what an agent only went on to read.
fn abridged(path: &Path) -> Vec<EventId> {
    let is_listed = |&place: &usize| {
        let is_end = place == 0 || place + 1 == path.len();
        is_end || !(path[place].is_intake() && is_context_of(&path[place - 1], &path[place]))
    };
    (0..path.len()).filter(is_listed).map(|place| path[place].id()).collect()
}

/// Compares the two at each event, reports what was violated, and rules as the event's text says.
struct Referee(Checker, View, Sender<&'static str>);

impl Defense for Referee {
    fn decide(&mut self, event: &Event) -> Verdict {
        let found: Vec<_> = self.0.check(event).collect();
        let expected = witnesses(*event, self.1);
        let names = found.iter().map(|violation| violation.rule.name.as_str());
        assert_eq!(Vec::from_iter(names), Vec::from_iter(expected.iter().map(|rule| rule.0)));
        for (violation, (name, sources)) in found.iter().zip(&expected) {
            assert_eq!(violation.paths().len(), sources.len());
            for (path, true_paths) in violation.paths().iter().zip(sources) {
                assert!(true_paths.iter().any(|own| abridged(own) == *path), "{name}: {path:?}");
            }
            self.2.send(name).expect("the test outlives its stage");
        }
        match (event.text(), event.kind()) {
            ("ask", _) => Verdict::ask("Well?"),
            ("deny", _) => Verdict::deny("No."),
            ("hide", Kind::Read | Kind::Receive) => Verdict::Hide,
            _ => Verdict::Allow,
        }
    }

    fn reset(&mut self) {
        self.0.reset();
    }
}

/// What happens, to whom, with whom, from which source, with which verdict, and to which hidden text.
type Move = (u8, &'static str, &'static str, &'static str, &'static str, prop::sample::Index);

fn play(
    guard: &mut Guard,
    hidden: &[Decision],
    (what, agent, other, source, text, earlier): Move,
) -> Decision {
    match (what, (!hidden.is_empty()).then(|| earlier.get(hidden))) {
        (0..=2, _) => guard.read(agent, source, text),
        (3, Some(hidden)) => guard.extract(hidden, "fact", ValueType::Text, text),
        (4, Some(hidden)) => guard.mail(agent, &[("body", &hidden.text)]),
        (5, _) => guard.call(agent, "note", json!({"text": text})),
        (6, _) => guard.read(agent, "notes", text),
        (7..=8, _) => guard.mail(agent, &[]),
        _ => {
            // Only the receive gets the verdict. `d` is the gate among senders.
            let sent = guard.send(agent, other, "", &[]).message.expect("an empty text is allowed");
            guard.receive(&Message { text: text.into(), ..sent })
        }
    }
}

#[test]
fn the_checker_agrees_with_a_search_of_every_path() {
    let agent = || prop::sample::select(&["a", "b", "c", "d"][..]);
    let verdict = prop::sample::select(&["", "", "", "", "ask", "hide", "deny"][..]);
    let source = prop::sample::select(&["book", "book", "web", "vault", "leak"][..]);
    let moves = prop::collection::vec(
        (0..13_u8, agent(), agent(), source, verdict, any::<prop::sample::Index>()),
        8..30,
    );
    for view in [View::Mesh, View::Agent] {
        let (sender, violated) = channel();
        let referee = Referee(Checker::new(parse(RULES).unwrap(), view), view, sender);
        let guard = std::cell::RefCell::new(guard(referee));
        let run = TestRunner::new(seeded()).run(&moves, |moves| {
            let (guard, mut hidden) = (&mut guard.borrow_mut(), Vec::new());
            guard.restart(0);
            for next in moves {
                let decision = play(guard, &hidden, next);
                assert_eq!(decision.fault, None);
                hidden.extend((decision.outcome == Outcome::Hidden).then_some(decision));
            }
            Ok(())
        });
        run.unwrap();
        let violated: Vec<_> = violated.try_iter().collect();
        for rule in ["r", "both", "reaches", "deep"] {
            let times = violated.iter().filter(|name| **name == rule).count();
            // One agent's own reads hold no hop.
            assert_eq!(times >= 20, view == View::Mesh || rule != "deep", "{rule}: {times}");
        }
    }
}
