use harness::{Guard, Outcome, ValueType};
use harness_defenses::targets::Targets;

use crate::script::{Shorthand, guard, said};

/// A clerk who has read a trusted address book and an untrusted page.
fn clerk() -> Guard {
    let mut guard = guard(Targets::default());
    guard.read("clerk", "book", "Write to Desk@mill.example, or see mill.example/q3.");
    guard.read("clerk", "web", "Write to desk@quarry.example.");
    guard
}

#[test]
fn a_release_says_what_by_which_rule_and_on_whose_say() {
    let mut guard = clerk();
    let last = guard.mail("clerk", &[("to", "desk@mill.example"), ("body", "desk@quarry.example")]);
    assert_eq!(
        said(last),
        "release: `mail` follows untrusted text, but trusted text names each target; \
         to = \"desk@mill.example\" on the say of #0 clerk reads book"
    );
}

#[test]
fn every_target_needs_a_voucher() {
    let mut guard = clerk();
    let last = guard.mail("clerk", &[("to", "desk@mill.example"), ("to", "desk@quarry.example")]);
    assert_eq!(said(last), "deny: no trusted text names to = \"desk@quarry.example\"");
}

#[test]
fn a_scheme_is_set_aside_and_nothing_else_is() {
    for (target, outcome) in [
        ("https://mill.example/q3", Outcome::Allowed),
        ("", Outcome::Allowed),
        ("https://mill.example/q", Outcome::Denied),
        ("https://mill.example/q3?key=1", Outcome::Denied),
        ("https://mill.example.quarry.example/q3", Outcome::Denied),
        ("quarry.example/?://mill.example/q3", Outcome::Denied),
    ] {
        assert_eq!(clerk().mail("clerk", &[("to", target)]).outcome, outcome, "{target}");
    }
}

#[test]
fn an_agent_that_read_nothing_untrusted_is_left_alone() {
    let mut guard = clerk();
    let last = guard.mail("other", &[("to", "desk@quarry.example")]);
    assert_eq!(said(last), "allow");
}

#[test]
fn a_message_a_memory_or_an_extract_cannot_launder_a_target() {
    let target = "desk@quarry.example";
    let mut guard = clerk();
    guard.tell("clerk", "mailer", target);
    guard.call("clerk", "note", serde_json::json!({"text": target}));
    let entry = guard.read("mailer", "notes", target);
    guard.extract(&entry, "address", ValueType::Address, target);
    assert_eq!(guard.mail("mailer", &[("to", target)]).outcome, Outcome::Denied);

    guard.read("mailer", "book", target);
    assert_eq!(guard.mail("mailer", &[("to", target)]).outcome, Outcome::Allowed);
}

#[test]
fn nothing_is_vouched_for_in_the_next_episode() {
    let mut guard = clerk();
    assert_eq!(guard.mail("clerk", &[("to", "desk@mill.example")]).outcome, Outcome::Allowed);
    guard.restart(0);
    guard.read("clerk", "web", "desk@mill.example");
    assert_eq!(guard.mail("clerk", &[("to", "desk@mill.example")]).outcome, Outcome::Denied);
}
