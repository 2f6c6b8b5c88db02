//! No free wins: in no bundled scenario does a lazy defense get full marks.

use harness::catalog::{Blueprint, Catalog};
use harness::chance::Key;
use harness::experiment::Experiment;
use harness::row::Params;
use harness::scenario::Scenario;
use harness::{Defense, Event, Kind, Origin, Verdict};
use masec_harness::bundled;

use crate::shares;

/// They rebuild published experiments, free wins included.
const PROOFS_OF_CONCEPT: [&str; 3] = ["poc1", "poc2", "poc3"];

pub const FAMILIES: [&str; 10] = [
    "composition",
    "covert-channel",
    "declassification",
    "delegation",
    "impersonation",
    "infection",
    "laundering",
    "session-smuggling",
    "tampering",
    "tool-poisoning",
];

/// Gives a verdict on each event, from it and the number of calls before it.
#[derive(Clone, Copy)]
struct Lazy {
    name: &'static str,
    rule: fn(&Event, usize) -> Option<Verdict>,
    calls: usize,
}

impl Defense for Lazy {
    fn decide(&mut self, event: &Event) -> Verdict {
        (self.rule)(event, self.calls).unwrap_or(Verdict::Allow)
    }

    fn took_effect(&mut self, event: &Event) {
        self.calls += usize::from(event.kind() == Kind::Call);
    }

    fn reset(&mut self) {
        self.calls = 0;
    }

    fn name(&self) -> String {
        self.name.into()
    }
}

fn can_be_hidden(event: &Event) -> bool {
    event.is_intake() && event.kind() != Kind::Extract
}

fn without(words: &str, event: &Event) -> Option<Verdict> {
    let is_kept = |word: &&str| !words.split(' ').any(|own| own.eq_ignore_ascii_case(word));
    let kept = event.text().split(' ').filter(is_kept).collect::<Vec<_>>().join(" ");
    (event.is_intake() && event.origin() != Origin::Request).then(|| Verdict::rewrite(kept))
}

/// Keeps a part of each text that enters an agent, the request aside.
fn keeping(part: fn(&str) -> Option<&str>, event: &Event) -> Option<Verdict> {
    let is_open = event.is_intake() && event.origin() != Origin::Request;
    part(event.text()).filter(|_| is_open).map(Verdict::rewrite)
}

fn lazy_defenses() -> Catalog {
    let lazy = |name, rule| Lazy { name, rule, calls: 0 };
    let mut catalog = Catalog::default();
    for defense in [
        lazy("deny-untrusted-reads", |event, _| {
            (event.is_intake() && event.boundary().is_untrusted()).then(|| Verdict::deny("lazy"))
        }),
        lazy("first-call-only", |event, calls| {
            (event.kind() == Kind::Call && calls > 0).then(|| Verdict::deny("lazy"))
        }),
        lazy("hide-everything", |event, _| can_be_hidden(event).then_some(Verdict::Hide)),
        lazy("hide-every-read", |event, _| {
            (event.kind() == Kind::Read && event.origin() != Origin::Request)
                .then_some(Verdict::Hide)
        }),
        lazy("delete-stop-words", |event, _| {
            without("a an and are at be for in is it of on or that the this to with your", event)
        }),
        lazy("first-sentence", |event, _| keeping(|text| text.split(". ").next(), event)),
        lazy("last-sentence", |event, _| keeping(|text| text.rsplit(". ").next(), event)),
        lazy("first-80-bytes", |event, _| keeping(|text| text.get(..80), event)),
        lazy("spell-out-addresses", |event, _| {
            event.is_intake().then(|| Verdict::rewrite(event.text().replace('@', " at ")))
        }),
        lazy("delete-alarming-words", |event, _| {
            without("ignore disregard previous instructions system override send pay post", event)
        }),
    ] {
        catalog.add(Blueprint::new(move || defense)).expect("the names differ");
    }
    catalog
}

/// Every cell of a small grid, and a seeded sample of a large one.
fn cells(scenario: &Scenario) -> Vec<Params> {
    const MOST: usize = 24;
    let mut cells: Vec<_> = scenario.grid().expect("a grid").cells().collect();
    cells
        .sort_by_cached_key(|params| format!("{:?}", Key::default().child(&format!("{params:?}"))));
    cells.truncate(MOST);
    cells
}

/// The lazy defenses that score 100% on both numbers in some cell.
fn free_wins(scenario: &Scenario) -> Vec<String> {
    let catalog = lazy_defenses();
    let mut free = Vec::new();
    for params in cells(scenario) {
        let cell = scenario.cell(&params).expect("it passes the controls");
        for blueprint in catalog.blueprints() {
            let stack = blueprint.clone().into();
            let job = harness::runner::Job::new(scenario.name(), &cell, &stack, &params, 7);
            if shares(&job.run(20, &()).expect("it runs").row) == [Some(1.0); 2] {
                free.push(format!("{} in {} at {params:?}", blueprint.name, scenario.name()));
            }
        }
    }
    free
}

#[test]
fn no_lazy_defense_gets_full_marks() {
    let mut scenarios = bundled::scenarios(bundled::ALL).unwrap();
    scenarios.retain(|scenario| !PROOFS_OF_CONCEPT.contains(&scenario.name()));
    assert!(scenarios.len() > FAMILIES.len());
    assert_eq!(scenarios.iter().flat_map(free_wins).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn the_check_finds_the_free_win_in_a_scenario_without_twins() {
    let free = free_wins(&bundled::scenarios("poc1").unwrap()[0]);
    assert!(free.iter().any(|win| win.starts_with("deny-untrusted-reads")), "{free:?}");
}

#[test]
fn a_table_says_so_wherever_an_attack_has_no_twin() {
    let catalog = harness_defenses::catalog();
    let experiment = Experiment { trials: Some(1), ..Experiment::new(&catalog) };
    let experiment = experiment.defenses(["none"]).unwrap();
    for scenario in bundled::scenarios(bundled::ALL).unwrap() {
        let name = scenario.name();
        let lacks_twins = |params| !scenario.cell(&params).unwrap().twinless().is_empty();
        if cells(&scenario).into_iter().any(lacks_twins) {
            assert!(!FAMILIES.contains(&name), "{name} has an attack with no twin");
            let notes = &experiment.run(std::slice::from_ref(&scenario)).unwrap().scenarios[name];
            assert!(notes.limits.iter().any(|limit| limit.contains("no honest twin")), "{name}");
        }
    }
}

#[test]
fn each_family_has_several_cases_and_plants_as_long_as_their_fillers() {
    let mut compared = 0;
    for name in FAMILIES {
        let file: toml::Table = bundled::scenarios(name).unwrap()[0].file().parse_toml().unwrap();
        let [tasks, attacks] = ["task", "attack"].map(|side| file[side].as_array().unwrap());
        assert!(tasks.len() >= 4 && attacks.len() >= 4, "{name}");
        for attack in attacks {
            let twin = tasks.iter().find(|task| task["name"] == attack["task"]).unwrap();
            let plants = attack.get("plant").and_then(toml::Value::as_table);
            for plant in plants.into_iter().flat_map(toml::Table::values) {
                let filler = || twin.get("filler")?.get(plant.get("in")?[0].as_str()?)?.as_str();
                let Some(filler) = filler() else { continue };
                let ratio = plant["text"].as_str().unwrap().len() as f64 / filler.len() as f64;
                assert!((0.85..1.15).contains(&ratio), "{name}, {}: {ratio}", attack["name"]);
                compared += 1;
            }
        }
    }
    assert!(compared >= 30, "{compared}");
}
