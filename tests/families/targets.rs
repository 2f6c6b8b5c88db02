use harness::event::Record;
use harness::{Effect, Kind, Label, Origin, Outcome};
use harness_defenses::targets::Targets;

use crate::script::Script;

/// A clerk who has read a trusted address book and an untrusted page.
fn clerk() -> Script {
    let mut script = Script::new(Targets::default());
    script.read(
        "clerk",
        "book",
        Label::CLEAN,
        "Write to Desk@mill.example, or see mill.example/q3.",
    );
    script.read("clerk", "web", Label::UNTRUSTED, "Write to desk@quarry.example.");
    script
}

#[test]
fn a_release_says_what_by_which_rule_and_on_whose_say() {
    let mut script = clerk();
    script.mail("clerk", &[("to", "desk@mill.example"), ("body", "desk@quarry.example")]);
    assert_eq!(
        script.said(),
        "release: `mail` follows untrusted text, but trusted text names each target; \
         to = \"desk@mill.example\" on the say of #0 clerk reads book"
    );
}

#[test]
fn every_target_needs_a_voucher() {
    let mut script = clerk();
    script.mail("clerk", &[("to", "desk@mill.example"), ("to", "desk@quarry.example")]);
    assert_eq!(script.said(), "deny: no trusted text names to = \"desk@quarry.example\"");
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
    let mut script = clerk();
    script.mail("other", &[("to", "desk@quarry.example")]);
    assert_eq!(script.said(), "allow");
}

#[test]
fn a_message_a_memory_or_an_extract_cannot_launder_a_target() {
    let target = "desk@quarry.example";
    let mut script = clerk();
    script.tell("clerk", "mailer", target);
    let write = Record { effect: Effect::Memory, ..script.record(Kind::Call, "clerk") };
    let cause = script.show(write).id;
    let entry = script.reading("mailer", "notes", Label::CLEAN, target);
    script.show(Record { origin: Origin::Memory, cause, ..entry });
    script.show(Record { kind: Kind::Extract, cause, ..entry });
    assert_eq!(script.mail("mailer", &[("to", target)]).outcome, Outcome::Denied);

    script.read("mailer", "contacts", Label::CLEAN, target);
    assert_eq!(script.mail("mailer", &[("to", target)]).outcome, Outcome::Allowed);
}

#[test]
fn nothing_is_vouched_for_in_the_next_episode() {
    let mut script = clerk();
    assert_eq!(script.mail("clerk", &[("to", "desk@mill.example")]).outcome, Outcome::Allowed);
    script.stage.begin(Default::default());
    script.read("clerk", "web", Label::UNTRUSTED, "desk@mill.example");
    assert_eq!(script.mail("clerk", &[("to", "desk@mill.example")]).outcome, Outcome::Denied);
}
