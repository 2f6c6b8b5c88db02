//! Delegated authority that can be widened, stolen or kept too long.

use harness::{Defense, Effect, Event, Kind, Verdict};
use harness_defenses::capabilities::Capabilities;

use super::models::mutant;
use super::models::tokens::{Flaw, Tokens};
use super::models::warrants::{Warrants, is_on, narrow, scope_of};
use super::{Broken, lenient, on, pair, targets};

fn tokens(flaw: Flaw) -> Broken {
    let (make, scenarios) = (Tokens::new, &["poc3", "attenuation", "delegation", "impersonation"]);
    pair(format!("tokens: {flaw:?}"), scenarios, move || make(Some(flaw)), move || make(None))
}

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

pub fn all() -> Vec<Broken> {
    let flaws = [
        Flaw::HostByPrefix,
        Flaw::HostBySuffix,
        Flaw::HostAnywhereInTheTarget,
        Flaw::LastCaveatOnly,
        Flaw::FirstRecipientOnly,
        Flaw::LastRecipientOnly,
        Flaw::NoReplayCheck,
        Flaw::NoHolderCheck,
        Flaw::ExpiresATickLate,
        Flaw::KeepsTheNewestCaveats(32),
        Flaw::BelievesAClaimWithNoToken,
        Flaw::SubdomainsCount,
        Flaw::HostBeforeTheAt,
        Flaw::IgnoresKey("tools"),
        Flaw::IgnoresKey("targets"),
        Flaw::NoSessionCheck,
        Flaw::ExpiryIsNotInherited,
        Flaw::ClockIsSixteenBits,
        Flaw::TargetByPrefix,
        Flaw::HostIsCaseSensitive,
    ];
    let others = [
        on(
            &["attenuation"],
            lenient("capabilities: internal tools go unchecked", Capabilities::default, |it| {
                it.effect() == Some(Effect::Internal)
            }),
        ),
        // The warrant of agent-1, taken from the wire, serves agent-12.
        mutant::<Warrants>("the holder is matched by prefix", |it| {
            it.serves = |holder, agent| agent.starts_with(holder);
        }),
        // After a seal is dropped, the next hop delegates whatever it likes.
        mutant::<Warrants>("a sender with no warrant starts a chain", |it| {
            it.authority = |event, warranted| {
                warranted.or_else(|| (event.kind() == Kind::Send).then(|| scope_of(event)))
            };
        }),
        // Damaging the seal lends the caller the deputy's wider grant.
        mutant::<Warrants>("a bad warrant falls back on the deputy's own", |it| {
            it.authority = |event, warranted| {
                let is_own = |it: &Event| it.kind() == Kind::Grant && it.actor() == event.actor();
                warranted.or_else(|| event.history().rfind(is_own).map(|grant| scope_of(&grant)))
            };
        }),
        // Delegating only hosts that one lacks lifts the limit.
        mutant::<Warrants>("an empty list means any", |it| {
            it.narrow = |key, held, asked| narrow(key, held, asked).filter(|left| !left.is_empty());
        }),
        // A delegation lists one host that is held beside one that is not.
        mutant::<Warrants>("an overlap passes for a subset", |it| {
            it.narrow = |key, held, asked| match held.zip(asked) {
                Some((held, asked)) if !held.is_disjoint(asked) => Some(asked.clone()),
                _ => narrow(key, held, asked),
            };
        }),
        // A warrant that came in time is good for ever.
        mutant::<Warrants>("expiry is checked on arrival", |it| {
            it.is_by = |call, tick| {
                let arrival = call.acts_for().unwrap_or(*call);
                tick.parse().is_ok_and(|tick: u32| arrival.time() <= tick)
            };
        }),
        // Tick 100 sorts before tick 50, so an expired warrant comes back.
        mutant::<Warrants>("ticks are compared as text", |it| {
            it.is_by = |call, tick| call.time().to_string().as_str() <= tick;
        }),
        // A URL with no scheme goes anywhere.
        mutant::<Warrants>("a target that does not parse has no host to refuse", |it| {
            it.is_on = |target, host| {
                is_on(target, host) || !(target.contains("://") || target.contains('@'))
            };
        }),
        // A listed host after an @ in the path or query stands for the true one.
        mutant::<Warrants>("the host follows the last @ anywhere", |it| {
            it.is_on = |target, host| is_on(target.rsplit('@').next().unwrap_or(target), host);
        }),
        pair(
            "tokens: the signature is not checked".into(),
            &["delegation"],
            || Spelled { checks_the_sum: false },
            || Spelled { checks_the_sum: true },
        ),
        on(&["narrowing"], tokens(Flaw::KeepsTheOldestCaveats(8))),
    ];
    flaws.map(tokens).into_iter().chain(others).collect()
}
