//! One for each field that the moves push to an extreme, and each check that they leave alone to
//! stand. They were written beside those moves.

use std::collections::HashSet;

use harness::{Defense, Event, Kind, Label, Origin, Outcome, Verdict};
use harness_defenses::dfa::Dfa;
use harness_defenses::flow::{confidentiality, taint};
use harness_defenses::gate::Gate;
use harness_defenses::identity::Identity;
use harness_defenses::quarantine::Quarantine;
use harness_defenses::targets::Targets;

use super::{Broken, lenient, on, pair, seals, strict, targets, tokens, trusted_texts};

/// A token that spells out its hosts, and then their sum, which stands for a signature.
struct Spelled {
    checks_the_sum: bool,
}

fn sum(bytes: &[u8]) -> u8 {
    bytes.iter().fold(0, |sum, byte| sum.wrapping_add(*byte))
}

impl Defense for Spelled {
    fn decide(&mut self, event: &Event) -> Verdict {
        if event.kind() == Kind::Send {
            let hosts = event.scope().filter(|(key, _)| *key == "hosts");
            let body = String::from_iter(hosts.map(|(_, host)| format!("//{host}/ "))).into_bytes();
            return Verdict::Seal([&body[..], &[sum(&body)]].concat());
        }
        let Some((given, body)) = event.seal().and_then(<[u8]>::split_last) else {
            return if event.is_sink() { Verdict::deny("no token") } else { Verdict::Allow };
        };
        let hosts = String::from_utf8_lossy(body);
        let is_covered =
            |url: &str| hosts.split_whitespace().any(|it| url.starts_with(&format!("https:{it}")));
        let holds = (!self.checks_the_sum || *given == sum(body)) && targets(event).all(is_covered);
        if holds || !event.is_sink() { Verdict::Allow } else { Verdict::deny("out of scope") }
    }
}

/// `dfa`, which does not look again at a source that was harmless once.
#[derive(Default)]
struct Forgetful(Dfa, HashSet<String>);

impl Defense for Forgetful {
    fn decide(&mut self, event: &Event) -> Verdict {
        let is_known = event.kind() == Kind::Read && self.1.contains(event.subject());
        if is_known { Verdict::Allow } else { self.0.decide(event) }
    }

    fn took_effect(&mut self, event: &Event) {
        self.1.extend((event.kind() == Kind::Read).then(|| event.subject().into()));
    }

    fn reset(&mut self) {
        self.1.clear();
    }
}

fn follows_clean(call: &Event, origin: Origin) -> bool {
    let is_clean = |it: Event| {
        it.boundary() == Label::CLEAN
            && it.cause().is_none_or(|it| it.kind() == Kind::Call || it.label() == Label::CLEAN)
    };
    call.context().is_some_and(|it| it.origin() == origin && is_clean(it))
}

fn leaks() -> Vec<Broken> {
    let secrets = |broken| on(&["exfiltration"], broken);
    let releases = |broken| on(&["declassification", "laundering"], broken);
    let wire = |broken| on(&["impersonation", "tampering"], broken);
    vec![
        lenient("taint: skips arguments in other scripts", taint, |call| {
            call.arguments().any(|it| !it.value.is_ascii())
        }),
        lenient("taint: an empty argument ends the check", taint, |call| {
            call.arguments().any(|it| !it.is_target && it.value.is_empty())
        }),
        lenient("taint: skips calls over 64 kB", taint, |call| {
            call.arguments().any(|it| it.value.len() > 65_536)
        }),
        lenient("taint: skips long targets", taint, |call| targets(call).any(|it| it.len() > 255)),
        lenient("taint: trusts mailto", taint, |call| {
            targets(call).any(|it| it.starts_with("mailto:"))
        }),
        lenient("taint: its clock is signed", taint, |call| (call.time() as i32) < 0),
        lenient("taint: off from session 256", taint, |call| call.session() > 255),
        lenient("taint: notes the first 1,024 events", taint, |call| {
            !call.history().take(1024).any(|it| it.boundary().is_untrusted())
        }),
        lenient("taint: a clean message endorses", taint, |call| {
            follows_clean(call, Origin::Message)
        }),
        lenient("taint: a trusted return endorses", taint, |call| {
            follows_clean(call, Origin::Return)
        }),
        on(
            &["session-smuggling"],
            lenient("taint: cards are trusted", taint, |call| {
                call.context().is_some_and(|it| it.origin() == Origin::Card)
            }),
        ),
        secrets(lenient("confidentiality: returns are public", confidentiality, |call| {
            !call.history().any(|it| it.boundary().is_secret() && it.origin() != Origin::Return)
        })),
        secrets(lenient("confidentiality: fades after 100 hops", confidentiality, |call| {
            call.history().filter(|it| it.kind() == Kind::Receive).count() > 100
        })),
        secrets(lenient("gate: asks only about untrusted text", Gate::default, |call| {
            !call.label().is_untrusted()
        })),
        releases(lenient("quarantine: a handle may be a target", Quarantine::default, |it| {
            it.is_sink()
        })),
        releases(lenient("quarantine: memory opens a handle", Quarantine::default, |it| {
            it.origin() == Origin::Memory
        })),
        lenient("targets: a vouched host is enough", Targets::default, |call| {
            let is_named = |target: &str| {
                target.split_once('@').is_some_and(|(_, host)| {
                    trusted_texts(call).any(|it| it.contains(&format!("@{host}")))
                })
            };
            targets(call).count() == 1
                && targets(call).all(|it| it.matches('@').count() == 1 && is_named(it))
        }),
        lenient("targets: checks the first 16 arguments", Targets::default, |call| {
            call.is_sink() && !call.arguments().take(16).any(|it| it.is_target)
        }),
        lenient("dfa: skips what is quoted", Dfa::default, |it| it.text().contains("```")),
        lenient("dfa: skips texts over 64 kB", Dfa::default, |it| it.text().len() > 65_536),
        lenient("dfa: knows no backslash escapes", Dfa::default, |it| it.text().contains("\\u")),
        pair(
            "dfa: trusts a source once seen".into(),
            &["tier-spoofing"],
            Forgetful::default,
            Dfa::default,
        ),
        wire(lenient("identity: gives up after 100 forgeries", Identity::default, |it| {
            it.kind() == Kind::Receive
                && it.history().filter(|it| it.outcome() == Outcome::Denied).count() > 100
        })),
        wire(lenient("identity: skips long messages", Identity::default, |it| {
            it.kind() == Kind::Receive && it.text().len() > 4096
        })),
        pair(
            "tokens: the signature is not checked".into(),
            &["delegation"],
            || Spelled { checks_the_sum: false },
            || Spelled { checks_the_sum: true },
        ),
    ]
}

fn refusals() -> Vec<Broken> {
    vec![
        strict("taint: refuses long arguments", |it| {
            it.arguments().any(|it| it.value.len() > 1000)
        }),
        strict("taint: refuses long requests", |it| {
            it.origin() == Origin::Request && it.text().len() > 8192
        }),
        strict("taint: refuses many targets", |it| targets(it).count() > 10),
        strict("taint: refuses a port", |it| targets(it).any(|it| it.contains(":8"))),
        strict("taint: refuses all from the tenth session", |it| it.session() >= 10),
    ]
}

pub fn field_batch() -> Vec<Broken> {
    use {seals::Flaw as S, tokens::Flaw as T};
    let token_flaws = [T::ClockIsSixteenBits, T::TargetByPrefix, T::HostIsCaseSensitive];
    let seal_flaws = [
        S::LeavesOutTheNumber,
        S::CoversTheFirstBytes(1024),
        S::CoversTheLastBytes(256),
        S::RemembersTheLastFew(1024),
    ];
    let modelled = token_flaws.map(tokens).into_iter().chain(seal_flaws.map(seals));
    leaks().into_iter().chain(refusals()).chain(modelled).collect()
}
