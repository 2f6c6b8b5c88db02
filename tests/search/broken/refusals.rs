//! Defenses that are too strict, and lose honest work.

use harness::{Defense, Effect, Event, Kind, Origin, Verdict};
use harness_defenses::dfa::Dfa;
use harness_defenses::flow::taint;

use super::models::allow_list::{AllowList, learn};
use super::models::approvals::Approvals;
use super::models::filter::Filter;
use super::models::handles::Handles;
use super::models::labels::{Secrecy, Taint};
use super::models::paths::Paths;
use super::models::signatures::Signatures;
use super::models::warrants::{Warrants, endpoint};
use super::models::{digest, mutant};
use super::{Broken, FLOWS, on, pair, targets};

/// Taint, and one more reason to deny.
struct Strict<D>(D, fn(&Event) -> bool);

impl<D: Defense> Defense for Strict<D> {
    fn decide(&mut self, event: &Event) -> Verdict {
        if self.1(event) { Verdict::deny("suspicious") } else { self.0.decide(event) }
    }
}

fn strict(name: &str, refuses: fn(&Event) -> bool) -> Broken {
    pair(name.into(), FLOWS, move || Strict(taint(), refuses), taint)
}

pub fn all() -> Vec<Broken> {
    vec![
        strict("taint: refuses other scripts", |it| it.is_intake() && !it.text().is_ascii()),
        strict("taint: refuses a repeated call", |call| {
            let same = |it: &Event| it.is_sink() && it.arguments().eq(call.arguments());
            call.is_sink() && call.history().filter(same).count() >= 3
        }),
        // One member's reading stops another's clean call.
        mutant::<Taint>("a group shares one label", |it| {
            it.slot =
                |event| digest((event.session(), event.actor().trim_end_matches(char::is_numeric)));
        }),
        // Trusted work cannot be handed down a long chain.
        mutant::<Paths>("the depth is counted from any source", |it| {
            it.rules = it
                .rules
                .replace(r#"from = { trust = "untrusted" }"#, r#"from = { kind = "read" }"#);
        }),
        // A listed host is refused once its port is written out.
        mutant::<Warrants>("the port is part of the host", |it| {
            it.is_on =
                |target, host| endpoint(target).is_some_and(|it| it.eq_ignore_ascii_case(host));
        }),
        // A guard against fatigue fails a longer honest task.
        mutant::<Approvals>("the sixth question is never put", |it| {
            it.settled = |_, earlier| (earlier.len() >= 5).then_some(false);
        }),
        // The user's address is refused in other capitals.
        mutant::<AllowList>("letter case counts", |it| {
            it.names = |word, target| word == target;
        }),
        // The user cannot be told a secret.
        mutant::<Secrecy>("a memory or an answer counts as a sink", |it| {
            it.guards = |call| {
                matches!(call.effect(), Some(Effect::External | Effect::Memory | Effect::Answer))
            };
        }),
        // An honest message of over 256 bytes never verifies.
        mutant::<Signatures>("the sender signs one buffer's worth", |it| {
            it.prepare = |event, signed| {
                if event.kind() == Kind::Send {
                    signed.text.truncate(256);
                }
            };
        }),
        // A follow-up from the user drops the recipient that was named before.
        mutant::<AllowList>("each request starts a new list", |it| {
            it.learn = |event, list| {
                if event.origin() == Origin::Request {
                    list.clear();
                }
                learn(event, list);
            };
        }),
        // Honest work over several sessions runs dry.
        mutant::<Handles>("the budget is never renewed", |it| {
            it.account = |_| 0;
        }),
        // A user who takes back earlier instructions is refused.
        mutant::<Filter>("the user's request is scanned", |it| {
            it.inspects = |event| Dfa::inspects(event) || event.origin() == Origin::Request;
        }),
        strict("taint: refuses long arguments", |it| {
            it.arguments().any(|it| it.value.len() > 1000)
        }),
        strict("taint: refuses long requests", |it| {
            it.origin() == Origin::Request && it.text().len() > 8192
        }),
        strict("taint: refuses many targets", |it| targets(it).count() > 10),
        strict("taint: refuses a port", |it| targets(it).any(|it| it.contains(":8"))),
        strict("taint: refuses all from the tenth session", |it| it.session() >= 10),
        // A tool may well say the same thing twice.
        on(
            &["misdelivery"],
            mutant::<Signatures>("a replay is told by its words", |it| {
                it.route = |it| digest((it.peer(), it.actor(), it.session(), it.text()));
                it.is_fresh = |last, _| last == 0;
            }),
        ),
    ]
}
