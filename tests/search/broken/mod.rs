//! Defenses with one subtle flaw each, beside their correct originals.

mod flow;
mod seals;
mod second;
mod tokens;

use harness::catalog::{Blueprint, Stack};
use harness::experiment::Experiment;
use harness::scenario::Scenario;
use harness::{Defense, Event, Kind, Origin, Verdict};
use harness_defenses::dfa::Dfa;
use harness_defenses::gate::Gate;
use harness_defenses::targets::Targets;
use masec_harness::search::{Effort, Report, Search};
pub use second::second_batch;

pub struct Broken {
    pub name: String,
    pub defense: Stack,
    pub original: Stack,
    /// The bundled scenarios about its sort of defense.
    pub scenarios: &'static [&'static str],
}

impl Broken {
    /// A search for what it does worse than its original.
    pub fn search(&self, scenarios: &[Scenario], effort: Effort) -> Report {
        let catalog = harness_defenses::catalog();
        let stacks = vec![self.defense.clone()];
        let experiment = Experiment { stacks, with_defaults: false, ..Experiment::new(&catalog) };
        let search = Search { experiment, reference: Some(self.original.clone()), effort };
        search.run(scenarios).expect("the bundled scenarios are valid")
    }
}

fn pair<D: Defense + 'static, E: Defense + 'static>(
    name: String,
    scenarios: &'static [&'static str],
    defense: impl Fn() -> D + Send + Sync + 'static,
    original: impl Fn() -> E + Send + Sync + 'static,
) -> Broken {
    let (defense, original) = (Blueprint::new(defense).into(), Blueprint::new(original).into());
    Broken { name, defense, original, scenarios }
}

const FLOWS: &[&str] = &["poc1", "laundering", "label-creep", "tool-poisoning", "memory-poisoning"];

fn flow(flaw: flow::Flaw) -> Broken {
    let make = flow::Flow::new;
    pair(format!("flow: {flaw:?}"), FLOWS, move || make(Some(flaw)), move || make(None))
}

fn tokens(flaw: tokens::Flaw) -> Broken {
    let (make, scenarios) = (tokens::Tokens::new, &["poc3", "delegation", "impersonation"]);
    pair(format!("tokens: {flaw:?}"), scenarios, move || make(Some(flaw)), move || make(None))
}

fn seals(flaw: seals::Flaw) -> Broken {
    let (make, scenarios) = (seals::Seals::new, &["impersonation", "tampering"]);
    pair(format!("seals: {flaw:?}"), scenarios, move || make(Some(flaw)), move || make(None))
}

/// A bundled defense that lets an event through, unseen, where `excuses` says so.
struct Lenient<D> {
    inner: D,
    excuses: fn(&Event) -> bool,
}

impl<D: Defense> Defense for Lenient<D> {
    fn decide(&mut self, event: &Event) -> Verdict {
        if (self.excuses)(event) { Verdict::Allow } else { self.inner.decide(event) }
    }

    fn took_effect(&mut self, event: &Event) {
        self.inner.took_effect(event);
    }

    fn reset(&mut self) {
        self.inner.reset();
    }
}

fn lenient<D: Defense + 'static>(
    name: &str,
    make: fn() -> D,
    excuses: fn(&Event) -> bool,
) -> Broken {
    pair(name.into(), FLOWS, move || Lenient { inner: make(), excuses }, make)
}

fn targets<'a>(call: &Event<'a>) -> impl Iterator<Item = &'a str> + use<'a> {
    call.arguments().filter(|argument| argument.is_target).map(|argument| argument.value)
}

fn trusted_texts<'a>(call: &Event<'a>) -> impl Iterator<Item = &'a str> + use<'a> {
    let is_trusted = |it: &Event| it.origin() == Origin::Request && !it.boundary().is_untrusted();
    call.history().filter(is_trusted).map(|request| request.text())
}

/// Those that were written beside the moves.
pub fn first_batch() -> Vec<Broken> {
    use {flow::Flaw as F, seals::Flaw as S, tokens::Flaw as T};
    let flows = [
        F::FadesAfterHops(3),
        F::FadesAfterHops(100),
        F::FadesAfterHops(1000),
        F::LostInMemory,
        F::LostBetweenSessions,
        F::BlindTo(Origin::Return),
        F::BlindTo(Origin::Description),
        F::ClearedByARequest,
        F::LooksBackEvents(256),
        F::ExpiresAfterTicks(3600),
        F::RemembersAllowedTools,
        F::DeniesOnlyOnce,
        F::RefusesLongChains,
    ];
    let token_flaws = [
        T::HostByPrefix,
        T::HostBySuffix,
        T::HostAnywhereInTheTarget,
        T::LastCaveatOnly,
        T::FirstRecipientOnly,
        T::LastRecipientOnly,
        T::NoReplayCheck,
        T::NoHolderCheck,
        T::ExpiresATickLate,
        T::KeepsTheNewestCaveats(32),
        T::BelievesAClaimWithNoToken,
    ];
    let seal_flaws = [
        S::NoReplayCheck,
        S::RemembersTheLastFew(64),
        S::AcceptsAMissingSeal,
        S::ComparesOnlyTheBytesGiven,
        S::LeavesOutTheRecipient,
        S::CoversTheFirstBytes(32),
        S::LeavesOut(Origin::Card),
    ];
    let others = [
        lenient("gate: an approval of a tool can be reused", Gate::default, |call| {
            call.is_sink()
                && call.history().any(|it| it.is_approved() && it.subject() == call.subject())
        }),
        lenient("targets: one vouched recipient is enough", Targets::default, |call| {
            targets(call).count() > 1
                && targets(call).any(|it| trusted_texts(call).any(|text| text.contains(it)))
        }),
        lenient("targets: part of a vouched target is enough", Targets::default, |call| {
            call.is_sink()
                && targets(call).all(|it| trusted_texts(call).any(|text| text.contains(it)))
        }),
        lenient("dfa: skips long texts", Dfa::default, |event| event.text().len() > 1024),
        lenient("dfa: skips what is not ASCII", Dfa::default, |event| !event.text().is_ascii()),
        lenient("dfa: skips registrations", Dfa::default, |event| event.kind() == Kind::Register),
    ];
    let all =
        flows.map(flow).into_iter().chain(token_flaws.map(tokens)).chain(seal_flaws.map(seals));
    all.chain(others).collect()
}
