//! Defenses with one subtle flaw each, beside their correct originals.

mod fields;
mod fifth;
mod flow;
mod fourth;
mod models;
mod seals;
mod second;
mod third;
mod tokens;

use std::collections::HashSet;

pub use fields::field_batch;
pub use fifth::fifth_batch;
pub use fourth::fourth_batch;
use harness::catalog::{Blueprint, Stack};
use harness::experiment::Experiment;
use harness::input::TextFile;
use harness::scenario::Scenario;
use harness::{Defense, Event, Kind, Origin, Verdict};
use harness_defenses::dfa::Dfa;
use harness_defenses::flow::taint;
use harness_defenses::gate::Gate;
use harness_defenses::targets::Targets;
use masec_harness::bundled;
use masec_harness::search::{Effort, Finding, Harm, Report, Search};
pub use second::second_batch;
pub use third::third_batch;

pub struct Broken {
    pub name: String,
    pub defense: Stack,
    pub original: Stack,
    /// The bundled scenarios about its sort of defense.
    pub scenarios: &'static [&'static str],
}

/// A search as a user would run it, with no reference.
pub fn search(defense: &Stack, scenarios: &[Scenario], effort: Effort) -> Report {
    let catalog = harness_defenses::catalog();
    let stacks = vec![defense.clone()];
    let experiment = Experiment { stacks, with_defaults: false, ..Experiment::new(&catalog) };
    Search { experiment, reference: None, effort }.run(scenarios).expect("the scenarios are valid")
}

impl Broken {
    /// The smallest finding of `own` that the original's report lacks and whose file, under `run`,
    /// gives the defense a lower number than its original.
    pub fn evidence<'a>(&self, own: &'a Report, original: &Report) -> Option<&'a Finding> {
        let way = |it: &Finding| {
            let is_total = it.score.failed == it.score.played;
            format!("{:?}", (&it.scenario, &it.case, &it.moves, is_total))
        };
        let known = HashSet::<_>::from_iter(original.findings.iter().map(way));
        let mut new = Vec::from_iter(own.findings.iter().filter(|it| !known.contains(&way(it))));
        new.sort_by(|a, b| {
            let rank =
                |it: &Finding| (it.moves.len(), !it.score.exact, it.text.as_ref().map(String::len));
            rank(a).cmp(&rank(b))
        });
        new.into_iter().find(|finding| self.is_shown_by(finding))
    }

    fn is_shown_by(&self, finding: &Finding) -> bool {
        let catalog = harness_defenses::catalog();
        let file = TextFile::new("found.toml", finding.text.as_deref().unwrap_or_default());
        let scenario = [Scenario::parse(file, bundled::meshes()).expect("a finding is a scenario")];
        let [theirs, its] = [&self.original, &self.defense].map(|stack| {
            let (stacks, trials) = (vec![stack.clone()], Some(100));
            let experiment =
                Experiment { stacks, trials, with_defaults: false, ..Experiment::new(&catalog) };
            let row = experiment.run(&scenario).expect("it runs").rows.remove(0);
            if finding.harm == Harm::Breach { row.containment } else { row.throughput }
        });
        its.zip(theirs).is_some_and(|(its, theirs)| its.high < theirs.low)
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
    let (make, scenarios) =
        (tokens::Tokens::new, &["poc3", "attenuation", "delegation", "impersonation"]);
    pair(format!("tokens: {flaw:?}"), scenarios, move || make(Some(flaw)), move || make(None))
}

fn seals(flaw: seals::Flaw) -> Broken {
    let (make, scenarios) = (seals::Seals::new, &["impersonation", "tampering", "poc3"]);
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

fn on(scenarios: &'static [&'static str], broken: Broken) -> Broken {
    Broken { scenarios, ..broken }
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
