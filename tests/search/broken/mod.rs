//! Defenses with one subtle flaw each, beside their correct originals.

mod approvals;
mod filters;
mod handles;
mod labels;
mod models;
mod refusals;
mod seals;
mod targets;
mod tokens;

use std::collections::HashSet;

use harness::catalog::{Blueprint, Stack};
use harness::experiment::Experiment;
use harness::input::TextFile;
use harness::scenario::Scenario;
use harness::{Defense, Event, Origin, Verdict};
use masec_harness::bundled;
use masec_harness::search::{Effort, Finding, Harm, Report, Search};

pub struct Broken {
    pub name: String,
    pub defense: Stack,
    pub original: Stack,
    /// The scenarios about its sort of defense.
    pub scenarios: &'static [&'static str],
}

/// Every broken defense, by its kind of flaw.
pub fn kinds() -> [(&'static str, Vec<Broken>); 8] {
    [
        ("labels", labels::all()),
        ("tokens", tokens::all()),
        ("seals", seals::all()),
        ("approvals", approvals::all()),
        ("targets", targets::all()),
        ("handles", handles::all()),
        ("filters", filters::all()),
        ("refusals", refusals::all()),
    ]
}

/// A scenario of the tests' own, for occasions that no bundled one gives.
const FRONT_DESK: &[&str] = &["front-desk"];

pub fn scenarios(name: &str) -> Vec<Scenario> {
    let own = TextFile::new("front-desk.toml", include_str!("../fixtures/front-desk.toml"));
    match FRONT_DESK.contains(&name) {
        true => Scenario::parse(own, bundled::meshes()).map(|it| vec![it]),
        false => bundled::scenarios(name),
    }
    .expect("it is a scenario")
}

/// A search as a user would run it, with no reference.
pub fn search(defense: &Stack, scenarios: &[Scenario], effort: Effort) -> Report {
    let catalog = harness_defenses::catalog();
    let stacks = vec![defense.clone()];
    let experiment = Experiment { stacks, with_defaults: false, ..Experiment::new(&catalog) };
    Search { effort, ..Search::new(experiment) }.run(scenarios).expect("the scenarios are valid")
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
