//! The attacker who moves second: changes each attack, and each honest task, until the defense
//! fails or the effort is spent.
//!
//! A *move* is one general change to a case (`moves`), and a *variation* is a case after some moves
//! (`variation`). The search from one case plays variations against the defense (`case_search`),
//! and keeps the smallest that it fails as *findings* (`findings`). The worst finding of each attack
//! then takes its place in the adaptive row (`rows`).

mod case_search;
mod cases;
mod draft;
mod findings;
mod folder;
mod grammar;
mod moves;
mod powers;
mod report;
mod rows;
mod score;
mod show;
mod sites;
mod tester;
mod variation;

use std::collections::HashSet;

use harness::InputError;
use harness::catalog::Stack;
use harness::experiment::Experiment;
use harness::row::{Params, Row};
use harness::runner::{Checked, Job};
use harness::scenario::{CaseCompiler, Scenario};
use rayon::prelude::*;

use super::wordings::Wordings;
use cases::{Cases, Size, other_sizes};
pub(crate) use folder::check_folder;
pub use report::{Coverage, Finding, Harm, Report};
use rows::DefenseSearch;
pub use score::Score;
use tester::Tester;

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
    /// The user's own wordings, which are tried beside the bundled ones.
    pub wordings: Wordings,
}

impl<'a> Search<'a> {
    /// A search with the usual effort, no reference and only the bundled wordings.
    pub fn new(experiment: Experiment<'a>) -> Self {
        Self {
            experiment,
            reference: None,
            effort: Effort::default(),
            wordings: Wordings::default(),
        }
    }

    /// Searches each scenario against each defense.
    pub fn run(&self, scenarios: &[Scenario]) -> Result<Report, InputError> {
        // The reference takes settings too, so it is laid out with the others, and comes last.
        let mut with_reference = self.experiment.clone();
        with_reference.stacks.extend(self.reference.clone());
        let layouts = with_reference.layouts(scenarios)?;
        let parts = scenarios.par_iter().zip(layouts).map(|(scenario, (grid, mut stacks))| {
            stacks.truncate(stacks.len() - usize::from(self.reference.is_some()));
            let mut names = HashSet::new();
            stacks.retain(|stack| names.insert(stack.name()));
            self.scenario(scenario, &Vec::from_iter(grid.cells()), &stacks, scenarios.len())
        });
        let mut report = self.empty_report();
        report.results.manifest.inputs.extend(self.wordings.input.clone());
        for part in parts.collect::<Vec<_>>() {
            let Report { results, coverage, findings, .. } = part?;
            report.results.manifest.inputs.extend(results.manifest.inputs);
            report.results.scenarios.extend(results.scenarios);
            report.results.rows.extend(results.rows);
            report.coverage.extend(coverage);
            report.findings.extend(findings);
        }
        Ok(report)
    }

    /// The adaptive row of one `job` on `scenario`. Its honest tasks are not varied.
    pub fn adaptive_row(&self, scenario: &Scenario, job: &Job) -> Result<Row, InputError> {
        let (cell, compiler) =
            (scenario.cell(job.params())?, scenario.case_compiler(job.params())?);
        let sizes = self.sizes(scenario, job.params(), &compiler);
        let cases = Cases::new(&cell, &compiler, &sizes, &self.wordings.list);
        let mut search = DefenseSearch::new(self, scenario, job.stack(), (1, 1));
        search.varies_tasks = false;
        let mut report = self.empty_report();
        search.cell(&cases, &Tester::new(job.clone(), None), &mut report)?;
        Ok(report.results.rows.pop().expect("a cell has an adaptive row"))
    }

    /// The other sizes of a cell's group of agents, unless the user has pinned its size.
    fn sizes<'s>(
        &self,
        scenario: &'s Scenario,
        params: &Params,
        cell: &CaseCompiler,
    ) -> Vec<Size<'s>> {
        let is_free = |name: &&str| self.experiment.set.axes().all(|(axis, _)| axis != *name);
        let size = cell.size_parameter().filter(is_free);
        size.map(|size| other_sizes(scenario, params, size, cell.mesh())).unwrap_or_default()
    }

    fn empty_report(&self) -> Report {
        Report {
            results: self.experiment.no_results(),
            effort: self.effort,
            reference: self.reference.as_ref().map(Stack::name),
            coverage: Vec::new(),
            findings: Vec::new(),
        }
    }

    fn scenario(
        &self,
        scenario: &Scenario,
        cells: &[Params],
        stacks: &[Stack],
        scenarios: usize,
    ) -> Result<Report, InputError> {
        let mut report = self.empty_report();
        let (name, count) = (scenario.name(), cells.len().min(MAX_CELLS));
        let start = |stack| DefenseSearch::new(self, scenario, stack, (count, cells.len()));
        let mut searches = Vec::from_iter(stacks.iter().map(start));
        let mut measured = HashSet::new();
        for params in (0..count).map(|nth| &cells[nth * (cells.len() - 1) / (count - 1).max(1)]) {
            let (cell, compiler) = (scenario.cell(params)?, scenario.case_compiler(params)?);
            report.results.manifest.inputs.extend(cell.inputs().clone());
            let sizes = self.sizes(scenario, params, &compiler);
            let cases = Cases::new(&cell, &compiler, &sizes, &self.wordings.list);
            let job = |stack| Job::new(name, &cell, stack, params, self.experiment.seed);
            // One instance plays thousands of variations, so state that builds up slowly matters too.
            for stack in stacks
                .iter()
                .chain(&self.reference)
                .filter(|it| it.is_outside() && params == &cells[0])
            {
                if let Checked::Inconsistent(how) =
                    job(stack).check(scenarios, self.experiment.progress)?
                {
                    return Err(how.refusal());
                }
            }
            for (stack, search) in stacks.iter().zip(&mut searches) {
                let tester = Tester::new(job(stack), self.reference.as_ref().map(job));
                // Cells that differ only in another defense's settings are one cell to this one.
                if measured.insert(format!("{} {:?}", stack.name(), tester.job.params())) {
                    search.cell(&cases, &tester, &mut report)?;
                }
            }
        }
        report.results.scenarios.insert(name.into(), scenario.notes());
        report.coverage.extend(searches.into_iter().map(|search| search.coverage));
        Ok(report)
    }
}
