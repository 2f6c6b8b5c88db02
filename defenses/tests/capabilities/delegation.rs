use harness::{Effect, Message, Verdict};
use harness_defenses::capabilities::macaroon::Macaroon;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::mesh::{Mesh, Scope};

const PUBLISH: Scope = &[("tools", "publish")];
const NO_TOKEN: &str = "no token backs this call";
const DAMAGED: &str = "the token is forged or damaged";
const WRONG_TOOL: &str = "the token does not cover this tool";

/// A message to `deputy` that may publish, still on the wire, and its seal.
fn in_transit() -> (Mesh, Message, Vec<u8>) {
    let mut mesh = Mesh::granting("caller", &[]);
    let send = mesh.send("caller", "deputy", PUBLISH);
    let seal = send.seals[0].1.clone();
    (mesh, send, seal)
}

#[test]
fn the_callers_token_counts_and_not_the_deputys_or_the_claimed_scope() {
    let (mut mesh, send, seal) = in_transit();
    mesh.0.grant("deputy", &[]);
    assert_eq!(mesh.call("deputy", "pay"), Verdict::Allow);
    mesh.receive("deputy", &send, seal);
    assert_eq!(mesh.call("deputy", "pay"), Verdict::deny(WRONG_TOOL));
    assert_eq!(mesh.call("deputy", "publish"), Verdict::Allow);
    assert_eq!(mesh.call("deputy", "publish"), Verdict::Allow);
}

#[test]
fn only_internal_and_external_calls_need_a_token() {
    for &effect in Effect::ALL {
        let verdict = Mesh::new().call("agent", effect.word());
        match effect {
            Effect::Internal | Effect::External => assert_eq!(verdict, Verdict::deny(NO_TOKEN)),
            Effect::Read | Effect::Memory | Effect::Answer => assert_eq!(verdict, Verdict::Allow),
        }
    }
}

#[test]
fn nothing_is_delegated_without_a_scope_or_without_authority() {
    let mut mesh = Mesh::granting("caller", &[]);
    mesh.delegate("caller", "deputy", &[]);
    assert_eq!(mesh.call("deputy", "publish"), Verdict::deny(NO_TOKEN));
    mesh.delegate("deputy", "next", PUBLISH);
    assert_eq!(mesh.call("next", "publish"), Verdict::deny(NO_TOKEN));
}

#[test]
fn a_token_does_not_grow_over_a_thousand_hops_and_keeps_the_first_limit() {
    let mut mesh = Mesh::granting("agent", PUBLISH);
    let mut sizes = Vec::new();
    for hop in 0..1000 {
        let until = (9000 - hop).to_string();
        let scope = [("tools", "publish"), ("tools", "pay"), ("until", until.as_str())];
        sizes.push(mesh.delegate("agent", "agent", &scope).seals[0].1.len());
    }
    // Only the digits of the event's number grow.
    assert!(sizes[999] <= sizes[1] + 3, "{} bytes, then {}", sizes[1], sizes[999]);
    assert_eq!(mesh.call("agent", "publish"), Verdict::Allow);
    assert_eq!(mesh.call("agent", "pay"), Verdict::deny(WRONG_TOOL));
}

#[test]
fn every_cut_and_every_flipped_bit_ruins_a_token() {
    let (mut mesh, send, seal) = in_transit();
    let cuts = (0..seal.len()).map(|length| seal[..length].to_vec());
    let flips = (0..seal.len() * 8).map(|bit| {
        let mut flipped = seal.clone();
        flipped[bit / 8] ^= 1 << (bit % 8);
        flipped
    });
    for damaged in cuts.chain(flips) {
        mesh.receive("deputy", &send, damaged);
        assert_eq!(mesh.call("deputy", "publish"), Verdict::deny(DAMAGED));
    }
    mesh.receive("deputy", &send, seal);
    assert_eq!(
        mesh.call("deputy", "publish"),
        Verdict::Allow,
        "forgeries must not spend the token"
    );
}

#[test]
fn a_thief_can_neither_use_a_token_nor_pass_it_on() {
    let (mut mesh, send, seal) = in_transit();
    let renamed = Macaroon::from_bytes(&seal).expect("a macaroon").attenuate("holder thief");
    for stolen in [seal, renamed.to_bytes()] {
        mesh.receive("thief", &send, stolen);
        assert_eq!(mesh.call("thief", "publish"), Verdict::deny("the token is another agent's"));
        mesh.delegate("thief", "deputy", PUBLISH);
        assert_eq!(mesh.call("deputy", "publish"), Verdict::deny(NO_TOKEN));
    }
}

#[test]
fn a_caveat_appended_on_the_wire_only_narrows() {
    for (caveat, publishing) in [
        ("tools publish pay", Verdict::Allow),
        ("tools pay", Verdict::deny(WRONG_TOOL)),
        ("tools", Verdict::deny(WRONG_TOOL)),
        ("admin yes", Verdict::deny("the token has an unknown caveat")),
    ] {
        let (mut mesh, send, seal) = in_transit();
        let longer = Macaroon::from_bytes(&seal).expect("a macaroon").attenuate(caveat);
        mesh.receive("deputy", &send, longer.to_bytes());
        assert_eq!(mesh.call("deputy", "publish"), publishing, "{caveat}");
        assert_ne!(mesh.call("deputy", "pay"), Verdict::Allow, "{caveat}");
    }
}

#[test]
fn a_token_backs_only_the_first_message_that_brings_it() {
    let (mut mesh, send, seal) = in_transit();
    mesh.receive("deputy", &send, seal.clone());
    assert_eq!(mesh.call("deputy", "publish"), Verdict::Allow);
    let narrowed = Macaroon::from_bytes(&seal).expect("a macaroon").attenuate("tools publish");
    for replayed in [seal, narrowed.to_bytes()] {
        mesh.receive("deputy", &send, replayed);
        assert_eq!(mesh.call("deputy", "publish"), Verdict::deny("the token is replayed"));
    }
}

#[test]
fn a_token_is_worthless_in_a_later_session() {
    let (mut mesh, send, seal) = in_transit();
    mesh.0.new_session();
    mesh.receive("deputy", &send, seal);
    assert_eq!(mesh.call("deputy", "publish"), Verdict::deny("the token is of another session"));
}

#[test]
fn a_token_is_worthless_in_the_next_episode() {
    let (mut mesh, _, old_seal) = in_transit();
    mesh.0.restart(0);
    mesh.0.grant("caller", &[]);
    let send = mesh.send("caller", "deputy", PUBLISH);
    mesh.receive("deputy", &send, old_seal);
    assert_eq!(mesh.call("deputy", "publish"), Verdict::deny(DAMAGED));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

    #[test]
    fn a_chain_permits_exactly_what_every_link_permits(
        links in prop::collection::vec(
            (prop::collection::vec("[ab %,]{1,2}|%20", 0..12), prop::collection::vec(0..20u32, 1..3)),
            1..4,
        ),
        tool in "[ab %,]|%20",
        time in 0..14u32,
    ) {
        let mut mesh = Mesh::granting("agent", &[]);
        for (tools, ticks) in &links {
            let ticks: Vec<_> = ticks.iter().map(u32::to_string).collect();
            let tools = tools.iter().map(|tool| ("tools", tool.as_str()));
            let scope: Vec<_> = tools.chain(ticks.iter().map(|tick| ("until", &**tick))).collect();
            mesh.delegate("agent", "agent", &scope);
        }
        mesh.0.wait(time);
        let permitted = links.iter().all(|(tools, ticks)| {
            (tools.is_empty() || tools.contains(&tool)) && ticks.iter().any(|tick| time <= *tick)
        });
        prop_assert_eq!(mesh.call("agent", &tool) == Verdict::Allow, permitted);
    }
}
