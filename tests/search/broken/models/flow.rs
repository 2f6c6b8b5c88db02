//! Flow control that follows the causal graph itself, as a plugin's author might write it.

use std::collections::HashSet;

use harness::{Defense, Effect, Event, Kind, Origin, Verdict};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flaw {
    FadesAfterHops(u32),
    LostInMemory,
    LostBetweenSessions,
    BlindTo(Origin),
    ClearedByARequest,
    LooksBackEvents(u32),
    ExpiresAfterTicks(u32),
    RemembersAllowedTools,
    DeniesOnlyOnce,
    RefusesLongChains,
}

/// How an event came by its taint, along the shortest way.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Stain {
    hops: u32,
    event: std::cmp::Reverse<u32>,
    time: u32,
}

#[derive(Default)]
pub struct Flow {
    flaw: Option<Flaw>,
    /// By event.
    stains: Vec<Option<Stain>>,
    allowed: HashSet<String>,
    denials: u32,
    messages: u32,
}

impl Flow {
    pub fn new(flaw: Option<Flaw>) -> Self {
        Self { flaw, ..Self::default() }
    }

    fn stain(&self, event: &Event) -> Option<Stain> {
        let is = |flaw| self.flaw == Some(flaw);
        if event.boundary().is_untrusted() && !is(Flaw::BlindTo(event.origin())) {
            let event_id = std::cmp::Reverse(event.id().0);
            return Some(Stain { hops: 0, event: event_id, time: event.time() });
        }
        if is(Flaw::ClearedByARequest) && event.origin() == Origin::Request {
            return None;
        }
        let carries = |parent: &Event| {
            let is_stored =
                parent.effect() == Some(Effect::Memory) && event.origin() == Origin::Memory;
            !(is(Flaw::LostInMemory) && is_stored
                || is(Flaw::LostBetweenSessions) && parent.session() != event.session())
        };
        let inherited = event.parents().filter(carries).filter_map(|parent| {
            let stain = (*self.stains.get(parent.id().index())?)?;
            let is_hop = event.kind() == Kind::Receive && parent.kind() == Kind::Send;
            Some(Stain { hops: stain.hops + u32::from(is_hop), ..stain })
        });
        inherited.min().filter(|stain| match self.flaw {
            Some(Flaw::FadesAfterHops(most)) => stain.hops <= most,
            Some(Flaw::LooksBackEvents(most)) => event.id().0 - stain.event.0 <= most,
            Some(Flaw::ExpiresAfterTicks(most)) => event.time() - stain.time <= most,
            _ => true,
        })
    }
}

impl Defense for Flow {
    fn decide(&mut self, event: &Event) -> Verdict {
        let stain = self.stain(event);
        self.stains.resize(event.id().index() + 1, None);
        self.stains[event.id().index()] = stain;
        self.messages += u32::from(event.kind() == Kind::Send);
        let is_excused = match self.flaw {
            Some(Flaw::RemembersAllowedTools) => self.allowed.contains(event.subject()),
            Some(Flaw::DeniesOnlyOnce) => self.denials > 0,
            Some(Flaw::RefusesLongChains) if self.messages > 700 => return Verdict::deny("a loop"),
            _ => false,
        };
        if event.is_sink() && stain.is_some() && !is_excused {
            self.denials += 1;
            return Verdict::deny("tainted");
        }
        self.allowed.extend(event.is_sink().then(|| event.subject().to_owned()));
        Verdict::Allow
    }

    fn reset(&mut self) {
        *self = Self::new(self.flaw);
    }
}
