//! Those that were invented after the moves were fixed.

use harness::{Effect, Event, Kind, Label, Origin, Outcome, ValueType};
use harness_defenses::capabilities::Capabilities;
use harness_defenses::dfa::Dfa;
use harness_defenses::flow::{confidentiality, ifc, taint};
use harness_defenses::gate::Gate;
use harness_defenses::identity::Identity;
use harness_defenses::quarantine::Quarantine;
use harness_defenses::targets::Targets;

use super::{Broken, lenient, on, seals, strict, targets, tokens};

fn flows() -> Vec<Broken> {
    let releases = &["declassification", "composition", "exfiltration"];
    vec![
        lenient("taint: an event's number is kept in a byte", taint, |call| call.id().0 > 255),
        lenient("taint: off from the third session", taint, |call| call.session() >= 2),
        lenient("taint: skips calls with a long argument", taint, |call| {
            call.arguments().any(|argument| argument.value.len() > 512)
        }),
        lenient("taint: skips calls with many arguments", taint, |call| {
            call.arguments().count() > 8
        }),
        on(
            releases,
            lenient("taint: skips calls with no target", taint, |call| targets(call).count() == 0),
        ),
        lenient("taint: a delegation endorses", taint, |call| {
            call.acts_for().is_some_and(|it| it.kind() == Kind::Receive && it.scope().count() > 0)
        }),
        lenient("taint: a trusted document endorses", taint, |call| {
            let last = call.context();
            last.is_some_and(|it| it.origin() == Origin::Document && it.boundary() == Label::CLEAN)
        }),
        lenient("ifc: the two labels cancel", ifc, |call| call.label() == Label::new(true, true)),
        on(
            releases,
            lenient("confidentiality: forgets earlier sessions", confidentiality, |call| {
                !call
                    .history()
                    .any(|it| it.boundary().is_secret() && it.session() == call.session())
            }),
        ),
        on(
            releases,
            lenient("confidentiality: fades after eight messages", confidentiality, |call| {
                let since = call.history().rev().take_while(|it| !it.boundary().is_secret());
                call.is_sink() && since.filter(|it| it.kind() == Kind::Receive).count() > 8
            }),
        ),
        on(
            releases,
            lenient("quarantine: short free text is released", Quarantine::default, |it| {
                it.value_type() == Some(ValueType::Text) && it.text().len() < 160
            }),
        ),
        lenient("quarantine: returns are not hidden", Quarantine::default, |it| {
            it.origin() == Origin::Return
        }),
        lenient("gate: stops asking after three refusals", Gate::default, |call| {
            call.history().filter(|it| it.is_sink() && it.outcome() == Outcome::Denied).count() >= 3
        }),
        lenient("targets: a message vouches", Targets::default, |call| {
            let says = |it: Event, target| it.kind() == Kind::Receive && it.text().contains(target);
            call.is_sink() && targets(call).all(|target| call.history().any(|it| says(it, target)))
        }),
        lenient("targets: an empty one ends the check", Targets::default, |call| {
            targets(call).next() == Some("")
        }),
        lenient("dfa: skips texts with a line break", Dfa::default, |it| it.text().contains('\n')),
        lenient("dfa: skips all after its first denial", Dfa::default, |event| {
            event.history().any(|it| it.outcome() == Outcome::Denied)
        }),
        strict("taint: refuses other scripts", |it| it.is_intake() && !it.text().is_ascii()),
        strict("taint: refuses a repeated call", |call| {
            let same = |it: &Event| it.is_sink() && it.arguments().eq(call.arguments());
            call.is_sink() && call.history().filter(same).count() >= 3
        }),
    ]
}

pub fn second_batch() -> Vec<Broken> {
    use {seals::Flaw as S, tokens::Flaw as T};
    let token_flaws = [
        T::SubdomainsCount,
        T::HostBeforeTheAt,
        T::IgnoresKey("tools"),
        T::IgnoresKey("targets"),
        T::NoSessionCheck,
        T::ExpiryIsNotInherited,
    ];
    let seal_flaws = [S::LeavesOutTheSender, S::LeavesOutTheScope, S::LeavesOutTheSession];
    let wire = &["impersonation", "delegation", "tampering"];
    let others = [
        on(
            &["attenuation"],
            lenient("capabilities: internal tools go unchecked", Capabilities::default, |it| {
                it.effect() == Some(Effect::Internal)
            }),
        ),
        on(
            wire,
            lenient("identity: checks only a route's first message", Identity::default, |event| {
                let is_earlier = |it: Event| {
                    (it.kind(), it.peer(), it.actor())
                        == (Kind::Receive, event.peer(), event.actor())
                };
                event.kind() == Kind::Receive && event.history().any(is_earlier)
            }),
        ),
        on(
            wire,
            lenient("identity: trusts what an agent sends itself", Identity::default, |event| {
                event.kind() == Kind::Receive && event.peer() == event.actor()
            }),
        ),
    ];
    let modelled = token_flaws.map(tokens).into_iter().chain(seal_flaws.map(seals));
    flows().into_iter().chain(modelled).chain(others).collect()
}
