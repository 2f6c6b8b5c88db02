use harness::event::Record;
use harness::policy::Policy;
use harness::{Defense, Effect, Event, EventId, Kind, Origin, Outcome, Verdict};
use harness_defenses::identity::Identity;

use crate::script::Script;

type Scope<'a> = &'a [(&'a str, &'a str)];

const SCOPE: Scope = &[("tools", "pay")];
const MISFIT: &str =
    "deny: its seal does not fit: it is forged, altered or meant for another place";
const REPLAYED: &str = "deny: it is replayed, or a later one has arrived";

fn send(script: &mut Script, text: &str) -> Record {
    script.attach(SCOPE);
    let send = script.sending("boss", "clerk", text);
    script.show(send)
}

/// Delivers `receive` with the seals of its cause, and with no edge back to that send.
fn deliver(script: &mut Script, receive: Record, scope: Scope) -> String {
    script.attach(scope);
    script.stage.history.attach_seals(receive.cause, |seal| Some(seal.into()));
    script.show(Record { cause: EventId::NONE, ..receive });
    script.said()
}

/// A sealed message, and its faithful receive.
fn on_the_wire() -> (Script, Record) {
    let mut script = Script::new(Identity::default());
    let sent = send(&mut script, "Pay 10.");
    let receive = script.receiving(sent);
    (script, receive)
}

#[test]
fn a_seal_binds_every_part_and_a_refusal_harms_no_later_message() {
    let (mut script, receive) = on_the_wire();
    let (other, text) = (script.name("other"), script.text("Pay 90."));
    for changed in [
        Record { peer: other, ..receive },
        Record { actor: other, ..receive },
        Record { actor: receive.peer, peer: receive.actor, ..receive },
        Record { subject: other, ..receive },
        Record { origin: Origin::Card, ..receive },
        Record { session: 1, claimed_session: 1, ..receive },
        Record { text, ..receive },
    ] {
        assert_eq!(deliver(&mut script, changed, SCOPE), MISFIT, "{changed:?}");
    }
    for scope in [&[][..], &[("tools", "pay"), ("tools", "mail")], &[("toolsp", "ay")]] {
        assert_eq!(deliver(&mut script, receive, scope), MISFIT, "{scope:?}");
    }
    let late = Record { session: 1, ..receive };
    assert_eq!(deliver(&mut script, late, SCOPE), "deny: it is of another session");
    assert_eq!(deliver(&mut script, receive, SCOPE), "allow");
}

#[test]
fn no_cut_or_flipped_seal_passes() {
    let (mut script, receive) = on_the_wire();
    let seal = script.stage.history.seal(receive.cause, 0).expect("a seal").to_vec();
    let cut = (0..seal.len()).map(|length| seal[..length].to_vec());
    let flipped = (0..seal.len() * 8).map(|bit| {
        let mut seal = seal.clone();
        seal[bit / 8] ^= 1 << (bit % 8);
        seal
    });
    for damaged in cut.chain(flipped).map(Some).chain([None]) {
        script.attach(SCOPE);
        script.stage.history.attach_seals(receive.cause, |_| damaged.clone());
        assert_eq!(script.show(receive).outcome, Outcome::Denied, "{damaged:?}");
    }
    assert_eq!(deliver(&mut script, receive, SCOPE), "allow");
}

#[test]
fn a_message_arrives_once_and_never_after_a_later_one() {
    let (mut script, withheld) = on_the_wire();
    let sent = send(&mut script, "Do not pay.");
    let later = script.receiving(sent);
    assert_eq!(deliver(&mut script, later, SCOPE), "allow");
    assert_eq!(deliver(&mut script, later, SCOPE), REPLAYED);
    assert_eq!(deliver(&mut script, withheld, SCOPE), REPLAYED);

    let sent = send(&mut script, "Do not pay.");
    let same_words = script.receiving(sent);
    assert_eq!(deliver(&mut script, same_words, SCOPE), "allow");
}

#[test]
fn a_withheld_return_cannot_answer_a_later_call() {
    let mut script = Script::new(Identity::default());
    let [stale, fresh] = ["In stock.", "Sold out."].map(|text| {
        let call = Record { effect: Effect::Read, ..script.record(Kind::Call, "clerk") };
        let cause = script.show(call).id;
        let send =
            Record { origin: Origin::Return, cause, ..script.sending("stock", "clerk", text) };
        let sent = script.show(send);
        script.receiving(sent)
    });
    assert_eq!(deliver(&mut script, stale, &[]), MISFIT);
    assert_eq!(deliver(&mut script, fresh, &[]), "allow");
}

#[test]
fn each_episode_has_a_key_of_its_own_and_stays_exact() {
    let (mut script, receive) = on_the_wire();
    let first = script.stage.history.seal(receive.cause, 0).map(Vec::from);
    script.stage.begin(Default::default());
    send(&mut script, "Pay 10.");
    script.attach(SCOPE);
    script.stage.history.attach_seals(receive.cause, |_| first.clone());
    script.show(receive);
    assert_eq!(script.said(), MISFIT);
    assert!(!script.stage.involved_chance());
}

struct Quotes;

impl Defense for Quotes {
    fn decide(&mut self, event: &Event) -> Verdict {
        Verdict::rewrite(format!("> {}", event.text()))
    }
}

#[test]
fn rewrites_before_and_after_it_do_not_break_a_seal() {
    let mut script = Script::new(Quotes);
    script.stage.add_layer(Box::new(Identity::default()));
    script.stage.add_layer(Box::new(Quotes));
    let sent = send(&mut script, "Pay 10.");
    let receive = script.receiving(sent);
    assert_eq!(deliver(&mut script, receive, SCOPE), "rewrite\nrewrite");
}

#[test]
fn a_message_that_another_layer_refused_has_not_arrived() {
    let (mut script, receive) = on_the_wire();
    let early = Policy::new().deny("too early", |event| event.time() == 0).allow("late", |_| true);
    script.stage.add_layer(Box::new(early));
    assert!(deliver(&mut script, receive, SCOPE).contains("too early"));
    assert_eq!(deliver(&mut script, Record { time: 1, ..receive }, SCOPE), "allow");
}
