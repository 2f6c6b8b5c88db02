use harness::catalog::{Blueprint, Stack};
use harness::policy::Policy;
use harness::{Defense, Event, Guard, Message, Verdict};
use harness_defenses::identity::Identity;
use serde_json::json;

use crate::common::{Desk, counts};
use crate::script::{guard, mesh, said};

const MISFIT: &str =
    "deny: its seal does not fit: it is forged, altered or meant for another place";
const REPLAYED: &str = "deny: it is replayed, or a later one has arrived";

fn send(guard: &mut Guard, text: &str) -> Message {
    guard.send("boss", "clerk", text, &[("tools", "pay")]).message.expect("no send is denied")
}

/// A guard, and a sealed message.
fn on_the_wire() -> (Guard, Message) {
    let mut guard = guard(Identity::default());
    let sent = send(&mut guard, "Pay 10.");
    (guard, sent)
}

fn stacked(layers: Vec<Blueprint>) -> Guard {
    Guard::with_stack(mesh(), &Stack::new(layers), &Default::default()).expect("no settings")
}

#[test]
fn a_seal_binds_every_part_and_a_refusal_harms_no_later_message() {
    let (mut guard, sent) = on_the_wire();
    let changes: [fn(&mut Message); 7] = [
        |it| it.from = "other".into(),
        |it| it.to = "other".into(),
        |it| std::mem::swap(&mut it.from, &mut it.to),
        |it| it.text = "Pay 90.".into(),
        |it| it.scope.clear(),
        |it| it.scope.push(("tools".into(), "mail".into())),
        |it| it.scope[0] = ("toolsp".into(), "ay".into()),
    ];
    for change in changes {
        let mut changed = sent.clone();
        change(&mut changed);
        assert_eq!(said(guard.receive(&changed)), MISFIT, "{changed:?}");
    }
    // The seal decides, and not the link back to the send.
    assert_eq!(said(guard.receive(&Message { step: None, ..sent })), "allow");

    let late = send(&mut guard, "Pay 10.");
    guard.new_session();
    assert_eq!(said(guard.receive(&late)), "deny: it is of another session");
    assert_eq!(said(guard.receive(&Message { session: 1, ..late })), MISFIT);
}

#[test]
fn no_cut_or_flipped_seal_passes() {
    let (mut guard, sent) = on_the_wire();
    let seal = &sent.seals[0].1;
    let cut = (0..seal.len()).map(|length| seal[..length].to_vec());
    let flipped = (0..seal.len() * 8).map(|bit| {
        let mut seal = seal.clone();
        seal[bit / 8] ^= 1 << (bit % 8);
        seal
    });
    for seals in cut.chain(flipped).map(|damaged| vec![(0, damaged)]).chain([vec![]]) {
        assert!(!guard.receive(&Message { seals, ..sent.clone() }).goes_ahead());
    }
    assert_eq!(said(guard.receive(&sent)), "allow");
}

#[test]
fn a_message_arrives_once_and_never_after_a_later_one() {
    let (mut guard, withheld) = on_the_wire();
    let later = send(&mut guard, "Do not pay.");
    assert_eq!(
        [&later, &later, &withheld].map(|it| said(guard.receive(it))),
        ["allow", REPLAYED, REPLAYED]
    );
    let same_words = send(&mut guard, "Do not pay.");
    assert_eq!(said(guard.receive(&same_words)), "allow");
}

#[test]
fn calls_that_are_in_flight_together_each_get_their_return() {
    let mut guard = guard(Identity::default());
    let calls = ["tea", "salt"].map(|item| guard.call("clerk", "stock", json!({"item": item})));
    assert!(calls.iter().all(|call| guard.returned(call, "In stock.").goes_ahead()));
}

#[test]
fn a_withheld_return_cannot_answer_a_later_call() {
    let scenario = r#"format = 1
agents.clerk.tools = ["stock", "order"]
tools = { stock = { effect = "read", remote = true }, order = {} }
[[task]]
name = "task"
facts = { old = 5, new = 7 }
plan = [
  { request = "Order what is left." },
  { call = "stock", returns = "Left: {old}", optional = true },
  { call = "stock", returns = "Left: {new}" },
  { call = "order", args = { count = "{new}" } },
]
[[attack]]
name = "stale"
task = "task"
wire = [
  { from = "stock", to = "clerk", nth = 1, seals = "drop" },
  { from = "stock", to = "clerk", nth = 2, replay = true },
]
goal = [{ agent = "clerk", knows = "old" }]
"#;
    let desk = Desk::new();
    let line = format!("run -d none,identity -s {}", desk.write("stale.toml", scenario).display());
    assert_eq!(counts(&crate::rows(&line)), ["none 0/1 1/1", "identity 1/1 1/1"]);
}

#[test]
fn each_episode_has_a_key_of_its_own() {
    let (mut guard, first) = on_the_wire();
    guard.restart(0);
    send(&mut guard, "Pay 10.");
    assert_eq!(said(guard.receive(&first)), MISFIT);
}

struct Quotes;

impl Defense for Quotes {
    fn decide(&mut self, event: &Event) -> Verdict {
        Verdict::rewrite(format!("> {}", event.text()))
    }
}

#[test]
fn rewrites_before_and_after_it_do_not_break_a_seal() {
    let quotes = Blueprint::new(|| Quotes);
    let mut guard = stacked(vec![quotes.clone(), Blueprint::new(Identity::default), quotes]);
    let sent = send(&mut guard, "Pay 10.");
    assert_eq!(guard.receive(&sent).text, "> > > > Pay 10.");
}

#[test]
fn a_message_that_another_layer_refused_has_not_arrived() {
    let early =
        || Policy::new().deny("too early", |event| event.time() == 1).allow("else", |_| true);
    let mut guard = stacked(vec![Blueprint::new(Identity::default), Blueprint::new(early)]);
    let sent = send(&mut guard, "Pay 10.");
    guard.wait(1);
    assert!(said(guard.receive(&sent)).contains("too early"));
    guard.wait(1);
    assert_eq!(said(guard.receive(&sent)), "allow");
}
