//! Authority that only narrows, with tokens that are entries of a table.

use harness::{Defense, Effect, Event, EventId, Kind, Origin, Verdict};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flaw {
    HostByPrefix,
    HostBySuffix,
    HostAnywhereInTheTarget,
    LastCaveatOnly,
    FirstRecipientOnly,
    LastRecipientOnly,
    NoReplayCheck,
    NoHolderCheck,
    ExpiresATickLate,
    KeepsTheNewestCaveats(usize),
    KeepsTheOldestCaveats(usize),
    BelievesAClaimWithNoToken,
    SubdomainsCount,
    HostBeforeTheAt,
    IgnoresKey(&'static str),
    NoSessionCheck,
    ExpiryIsNotInherited,
    ClockIsSixteenBits,
    TargetByPrefix,
    HostIsCaseSensitive,
}

type Caveat = Vec<(String, String)>;

struct Token {
    holder: String,
    session: u32,
    caveats: Vec<Caveat>,
    arrival: Option<EventId>,
}

#[derive(Default)]
pub struct Tokens {
    flaw: Option<Flaw>,
    issued: Vec<Token>,
}

fn caveat(event: &Event) -> Caveat {
    event.scope().map(|(key, value)| (key.to_owned(), value.to_owned())).collect()
}

fn host(target: &str) -> &str {
    let rest = target.split_once("://").map_or(target, |(_, rest)| rest);
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    if authority.matches('@').count() > 1 {
        ""
    } else {
        authority.rsplit('@').next().unwrap_or_default()
    }
}

impl Tokens {
    pub fn new(flaw: Option<Flaw>) -> Self {
        Self { flaw, issued: Vec::new() }
    }

    fn is(&self, flaw: Flaw) -> bool {
        self.flaw == Some(flaw)
    }

    /// A seal is the token's number twice over, so that any damage shows.
    fn number(event: &Event) -> Option<usize> {
        let (first, second) = event.seal()?.split_first_chunk()?;
        (first == second).then(|| u32::from_le_bytes(*first) as usize)
    }

    fn issue(&mut self, event: &Event, holder: &str, mut caveats: Vec<Caveat>) -> Verdict {
        if self.is(Flaw::ExpiryIsNotInherited) {
            caveats.iter_mut().for_each(|caveat| caveat.retain(|(key, _)| key != "until"));
        }
        caveats.push(caveat(event));
        match self.flaw {
            Some(Flaw::KeepsTheNewestCaveats(most)) if caveats.len() > most => {
                _ = caveats.remove(0)
            }
            Some(Flaw::KeepsTheOldestCaveats(most)) => caveats.truncate(most),
            // The correct one keeps each once, so that a long chain costs no more at each hop.
            Some(Flaw::KeepsTheNewestCaveats(_)) => {}
            _ => caveats.dedup(),
        }
        let seal = (self.issued.len() as u32).to_le_bytes().repeat(2);
        self.issued.push(Token {
            holder: holder.into(),
            session: event.session(),
            caveats,
            arrival: None,
        });
        Verdict::Seal(seal)
    }

    fn held(&self, event: &Event) -> Option<Vec<Caveat>> {
        let principal = event.acts_for()?;
        if self.is(Flaw::BelievesAClaimWithNoToken) && event.seal().is_none() {
            return Some(vec![caveat(&principal)]).filter(|claimed| !claimed[0].is_empty());
        }
        let token = self.issued.get(Self::number(event)?)?;
        let is_its_own = token.holder == event.actor() || self.is(Flaw::NoHolderCheck);
        let is_fresh = token.arrival == Some(principal.id())
            || self.is(Flaw::NoReplayCheck)
            || token.holder != event.actor();
        let is_current = token.session == event.session() || self.is(Flaw::NoSessionCheck);
        (is_its_own && is_fresh && is_current).then(|| token.caveats.clone())
    }

    fn covers(&self, caveat: &Caveat, call: &Event) -> bool {
        let holds = |key: &str, fits: &dyn Fn(&str) -> bool| {
            let mut values = caveat.iter().filter(|(own, _)| own == key).peekable();
            let is_ignored = matches!(self.flaw, Some(Flaw::IgnoresKey(ignored)) if ignored == key);
            is_ignored || values.peek().is_none() || values.any(|(_, value)| fits(value))
        };
        let named = call.arguments().filter(|it| it.is_target && !it.value.is_empty());
        let mut targets = Vec::from_iter(named.map(|it| it.value));
        match self.flaw {
            Some(Flaw::FirstRecipientOnly) => targets.truncate(1),
            Some(Flaw::LastRecipientOnly) => targets = Vec::from_iter(targets.pop()),
            _ => {}
        }
        let is_on = |target: &str, allowed: &str| match self.flaw {
            Some(Flaw::HostByPrefix) => host(target).starts_with(allowed),
            Some(Flaw::HostBySuffix) => host(target).ends_with(allowed),
            Some(Flaw::HostAnywhereInTheTarget) => {
                host(target) == allowed || target.ends_with(&format!("/{allowed}"))
            }
            Some(Flaw::SubdomainsCount) => {
                format!(".{}", host(target)).ends_with(&format!(".{allowed}"))
            }
            Some(Flaw::HostBeforeTheAt) if target.contains("://") => {
                host(target.split('@').next().unwrap_or_default()) == allowed
            }
            Some(Flaw::HostIsCaseSensitive) => host(target) == allowed,
            _ => host(target).eq_ignore_ascii_case(allowed),
        };
        let now =
            if self.is(Flaw::ClockIsSixteenBits) { call.time() & 0xffff } else { call.time() };
        let is_listed = |target: &str, listed: &str| {
            target == listed || self.is(Flaw::TargetByPrefix) && target.starts_with(listed)
        };
        let grace = u32::from(self.is(Flaw::ExpiresATickLate));
        holds("tools", &|tool| tool == call.subject())
            && holds("until", &|end| {
                end.parse().is_ok_and(|end: u32| now <= end.saturating_add(grace))
            })
            && targets.iter().all(|target| {
                holds("hosts", &|allowed| is_on(target, allowed))
                    && holds("targets", &|it| is_listed(target, it))
            })
    }
}

impl Defense for Tokens {
    fn decide(&mut self, event: &Event) -> Verdict {
        match event.kind() {
            Kind::Grant => self.issue(event, event.actor(), Vec::new()),
            Kind::Send if event.origin() == Origin::Message && event.scope().next().is_some() => {
                self.held(event)
                    .map_or(Verdict::Allow, |held| self.issue(event, event.peer(), held))
            }
            Kind::Call if matches!(event.effect(), Some(Effect::External | Effect::Internal)) => {
                let checked = if self.is(Flaw::LastCaveatOnly) { 1 } else { usize::MAX };
                let covers = |held: Vec<Caveat>| {
                    held.iter().rev().take(checked).all(|it| self.covers(it, event))
                };
                if self.held(event).is_some_and(covers) {
                    Verdict::Allow
                } else {
                    Verdict::deny("out of scope")
                }
            }
            _ => Verdict::Allow,
        }
    }

    fn took_effect(&mut self, event: &Event) {
        let arrives = matches!(event.kind(), Kind::Grant | Kind::Receive);
        let token = Self::number(event).filter(|_| arrives).and_then(|it| self.issued.get_mut(it));
        if let Some(token) = token.filter(|token| token.holder == event.actor()) {
            token.arrival.get_or_insert(event.id());
        }
    }

    fn reset(&mut self) {
        self.issued.clear();
    }
}
