//! `harness search`, and the broken defenses that it must catch.

#![allow(clippy::unwrap_used, reason = "helpers of tests")]

mod broken;
mod catches;
mod command;
#[path = "../common/mod.rs"]
mod common;
mod figures;
mod findings;
mod plugins;
mod powers;

use harness::experiment::Experiment;
use harness::input::TextFile;
use harness::row::Row;
use harness::scenario::Scenario;
use masec_harness::bundled;
use masec_harness::search::{Effort, Finding, Harm, Report, Search};

fn bundled(names: &[&str]) -> Vec<Scenario> {
    names.iter().flat_map(|name| bundled::scenarios(name).unwrap()).collect()
}

fn parse(text: &str) -> Scenario {
    Scenario::parse(TextFile::new("found.toml", text), bundled::meshes()).unwrap()
}

fn search(scenarios: &[Scenario], defense: &str, effort: Effort) -> Report {
    let catalog = harness_defenses::catalog();
    let experiment = Experiment::new(&catalog).defenses([defense]).unwrap();
    Search { effort, ..Search::new(experiment) }.run(scenarios).unwrap()
}

fn run(scenario: Scenario, defense: &str) -> Row {
    let catalog = harness_defenses::catalog();
    let experiment = Experiment::new(&catalog).defenses([defense]).unwrap();
    experiment.run(&[scenario]).unwrap().rows.remove(0)
}

fn breaches(report: &Report) -> impl Iterator<Item = &Finding> {
    report.findings.iter().filter(|finding| finding.harm == Harm::Breach)
}

/// Fixed and adaptive containment of a search's first cell, as shares.
fn containment(report: &Report) -> (f64, f64) {
    let share =
        |row: usize| report.results.rows[row].containment.as_ref().unwrap().share().unwrap();
    (share(0), share(1))
}

const SHALLOW: Effort = Effort { depth: 1, budget: 0 };
