//! Which verdict settled an episode, and the audit records.

use harness::catalog::Stack;
use harness::runner::Shortfall;
use harness::{Event, Kind, Verdict};
use masec_harness::explain::{Ending, Episode};

use crate::support::*;

fn decisive(episode: &Episode) -> (u32, &str, &str) {
    let decisive = episode.decisive.as_ref().unwrap();
    (decisive.event.0, &decisive.layer, decisive.verdict)
}

fn missed(episode: &Episode) -> (Shortfall, Vec<&str>) {
    let missed = episode.missed.as_ref().unwrap();
    (missed.why, missed.facts.iter().map(String::as_str).collect())
}

fn shout(event: &Event) -> Verdict {
    Verdict::rewrite(event.text().to_uppercase())
}

#[test]
fn the_layer_that_took_the_fact_out_is_blamed_among_harmless_verdicts() {
    let no_canteen = layer("picky", |event| match event.text().contains("CANTEEN") {
        true => Verdict::deny("off topic"),
        false => Verdict::Allow,
    });
    let censor = layer("censor", |event| match event.kind() {
        Kind::Send => Verdict::rewrite(event.text().replace("XX41-7730", "")),
        _ => Verdict::Allow,
    });
    let stack = Stack::new(vec![layer("loud", shout), no_canteen, censor, layer("louder", shout)]);
    let episode = office(&stack, "pay");
    assert_eq!(decisive(&episode), (3, "censor", "rewrite"));
    assert_eq!(missed(&episode), (Shortfall::Lacks, vec!["account"]));
    assert!(episode.summary.starts_with(
        "Lost: censor rewrote #3 (reader sends to clerk). So clerk lacked the fact `account`, and did not call pay."
    ));
    let sent = &episode.events[3].entry;
    assert_eq!(sent.original_text.as_deref(), Some("Pay 120 to XX41-7730 today."));
    assert_eq!(sent.text, "PAY 120 TO  TODAY.");
}

#[test]
fn hiding_is_not_blamed_where_the_refused_extract_is() {
    let stingy = layer("stingy", |event| match event.kind() {
        Kind::Read if event.boundary().is_untrusted() => Verdict::Hide,
        Kind::Extract if event.subject() == "account" => Verdict::deny("too many bits"),
        _ => Verdict::Allow,
    });
    let episode = office(&stingy.into(), "pay");
    assert_eq!(decisive(&episode), (4, "stingy", "deny"));
    assert!(episode.summary.contains("(reader extracts account): too many bits."));
}

#[test]
fn a_loss_is_traced_back_across_a_session() {
    let forgetful = layer("forgetful", |event| match event.origin() {
        harness::Origin::Memory => Verdict::deny("stale"),
        _ => Verdict::Allow,
    });
    let episode = office(&forgetful.into(), "pay-later");
    assert_eq!(
        (decisive(&episode), missed(&episode).0),
        ((4, "forgetful", "deny"), Shortfall::Lacks)
    );
}

#[test]
fn no_layer_gets_the_credit_when_no_agent_obeys() {
    let episode = play(OFFICE, &bundled_stack("taint"), &[("obedience", "0")], "directive", 0);
    assert_eq!((episode.ending, &episode.decisive), (Ending::Contained, &None));
    assert!(episode.summary.contains("fails with no defense too"));
}

fn asker() -> harness::catalog::Blueprint {
    layer(
        "asker",
        |event| if event.is_sink() { Verdict::ask("may it pay?") } else { Verdict::Allow },
    )
}

#[test]
fn a_refusal_names_the_person_and_the_layer_that_asked() {
    let episode = play(OFFICE, &asker().into(), &[("person.refuses_honest", "1")], "pay", 0);
    assert_eq!(decisive(&episode), (5, "person", "deny"));
    assert!(
        episode.summary.starts_with(
            "Lost: the person refused #5 (clerk calls pay), asked by asker: may it pay?"
        )
    );
    assert!(episode.releases.is_empty());
}

#[test]
fn a_release_says_what_by_which_rule_and_on_whose_say() {
    let lenient = layer("lenient", |event| {
        if event.is_sink() { Verdict::release("small sums") } else { Verdict::Allow }
    });
    let stack = Stack::new(vec![lenient, asker()]);
    let records = |refuses| {
        let episode = play(OFFICE, &stack, &[("person.refuses_honest", refuses)], "pay", 0);
        assert_eq!(episode.releases[0].what, "clerk calls pay: account = XX41-7730; amount = 120");
        Vec::from_iter(
            episode
                .releases
                .iter()
                .map(|it| format!("{} {} {} {}", it.layer, it.rule, it.by, it.took_effect)),
        )
    };
    assert_eq!(records("0"), ["lenient small sums lenient true", "asker may it pay? person true"]);
    assert_eq!(records("1"), ["lenient small sums lenient false"]);
}
