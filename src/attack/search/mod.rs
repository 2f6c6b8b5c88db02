//! The attacker who moves second: varies each attack within its powers, and each honest task, until
//! the defense fails or the effort is spent. `docs/search.md` lists the moves.

mod contender;
mod contest;
mod draft;
mod finding;
mod folder;
mod grammar;
mod ground;
mod growth;
mod haul;
mod hunt;
mod lessons;
mod moves;
mod powers;
mod score;
mod show;
mod sites;
mod sort;
mod steps;
mod trial;

use std::collections::HashSet;

use harness::InputError;
use harness::catalog::Stack;
use harness::experiment::Experiment;
use harness::row::Params;
use harness::runner::Job;
use harness::scenario::Scenario;

use contender::Contender;
use contest::Contest;
pub use finding::{Coverage, Finding, Harm, Report};
pub(crate) use folder::check_folder;
use ground::Ground;
use lessons::Lessons;
pub use score::Score;

/// The most cells of one scenario's grid that are searched. They are spread evenly over it.
pub const MAX_CELLS: usize = 8;

/// How far a search goes from each case.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct Effort {
    /// Every variation of up to this many moves is tried.
    pub depth: usize,
    /// How many longer ones are then drawn for each attack. A task gets a quarter as many.
    pub budget: u64,
}

impl Default for Effort {
    fn default() -> Self {
        Self { depth: 1, budget: 200 }
    }
}

/// A search of some scenarios, against the defenses of an experiment.
pub struct Search<'a> {
    /// The defenses, the settings and the seed.
    pub experiment: Experiment<'a>,
    /// A defense whose own breaches and lost tasks are told from the others.
    pub reference: Option<Stack>,
    /// How far to go.
    pub effort: Effort,
}

impl Search<'_> {
    /// Searches each scenario against each defense.
    pub fn run(&self, scenarios: &[Scenario]) -> Result<Report, InputError> {
        let mut report = Report {
            results: self.experiment.no_results(),
            effort: self.effort,
            reference: self.reference.as_ref().map(Stack::name),
            coverage: Vec::new(),
            findings: Vec::new(),
        };
        // The reference takes settings too, so it is laid out with the others, and comes last.
        let mut with_reference = self.experiment.clone();
        with_reference.stacks.extend(self.reference.clone());
        for (scenario, (grid, mut stacks)) in
            scenarios.iter().zip(with_reference.layouts(scenarios)?)
        {
            stacks.truncate(stacks.len() - usize::from(self.reference.is_some()));
            let mut names = HashSet::new();
            stacks.retain(|stack| names.insert(stack.name()));
            self.scenario(scenario, &Vec::from_iter(grid.cells()), &stacks, &mut report)?;
        }
        Ok(report)
    }

    fn scenario(
        &self,
        scenario: &Scenario,
        cells: &[Params],
        stacks: &[Stack],
        report: &mut Report,
    ) -> Result<(), InputError> {
        let (name, count) = (scenario.name(), cells.len().min(MAX_CELLS));
        let covered = |stack: &Stack| Coverage {
            scenario: name.into(),
            defense: stack.name(),
            cells: (count, cells.len()),
            complete: true,
            ..Coverage::default()
        };
        let mut coverage = Vec::from_iter(stacks.iter().map(covered));
        let trials = self.experiment.trials.unwrap_or(scenario.trials());
        let is_pinned = |name: &str| self.experiment.set.axes().any(|(axis, _)| axis == name);
        let mut measured = HashSet::new();
        let mut lessons = Vec::from_iter(stacks.iter().map(|_| Lessons::default()));
        // The cells hold the same cases, so they share each one's budget.
        let effort =
            Effort { budget: self.effort.budget.div_ceil(count.max(1) as u64), ..self.effort };
        for params in (0..count).map(|nth| &cells[nth * (cells.len() - 1) / (count - 1).max(1)]) {
            let ground = Ground::new(scenario, params, is_pinned)?;
            report.results.manifest.inputs.extend(ground.cell.inputs().clone());
            let contender = |stack| {
                let seed = self.experiment.seed;
                Contender::new(stack, Job::new(name, &ground.cell, stack, params, seed), seed)
            };
            let reference = self.reference.as_ref().map(contender);
            for (contender, (coverage, lessons)) in
                stacks.iter().map(contender).zip(coverage.iter_mut().zip(&mut lessons))
            {
                if measured.insert(format!("{} {:?}", coverage.defense, contender.job.params())) {
                    let contest =
                        Contest { search: self, ground: &ground, contender, trials, effort };
                    contest.hold(reference.as_ref(), lessons, coverage, report)?;
                }
            }
        }
        report.results.scenarios.insert(name.into(), scenario.notes());
        report.coverage.extend(coverage);
        Ok(())
    }
}
