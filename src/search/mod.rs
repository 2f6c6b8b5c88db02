//! The attacker who moves second: varies each attack within its powers, and each honest task, until
//! the defense fails or the effort is spent. `docs/search.md` lists the moves.

mod contender;
mod draft;
mod finding;
mod grammar;
mod ground;
mod hunt;
mod moves;
mod powers;
mod score;
mod show;
mod sites;
mod steps;
mod trial;

use std::collections::HashSet;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

use harness::InputError;
use harness::catalog::{Catalog, Stack};
use harness::experiment::Experiment;
use harness::row::{Params, Row, Value};
use harness::runner::{Case, Job, MAX_FAULTS, Side, Workload};
use harness::scenario::{Scenario, Selection};
use rayon::prelude::*;

use crate::report::adaptive::{ADAPTIVE, ATTACKER, FIXED};
use contender::Contender;
pub use finding::{Coverage, Finding, Harm, Report};
use ground::Ground;
use hunt::Hunt;
pub use score::Score;
use trial::{Bench, Yield};

/// The most cells of one scenario's grid that are searched. They are spread evenly over it.
pub const MAX_CELLS: usize = 8;

/// The most trials of an adaptive row that holds a variation of hundreds of steps.
const LONG_TRIALS: u64 = 50;

static BUNDLED: LazyLock<Catalog> = LazyLock::new(harness_defenses::catalog);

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
        for params in (0..count).map(|nth| &cells[nth * (cells.len() - 1) / (count - 1).max(1)]) {
            let ground = Ground::new(scenario, params, is_pinned)?;
            report.results.manifest.inputs.extend(ground.cell.inputs().clone());
            let contender = |stack| {
                let seed = self.experiment.seed;
                Contender::new(stack, Job::new(name, &ground.cell, stack, params, seed), seed)
            };
            let reference = self.reference.as_ref().map(contender);
            for (contender, coverage) in stacks.iter().map(contender).zip(&mut coverage) {
                if measured.insert(format!("{} {:?}", coverage.defense, contender.job.params())) {
                    let contest = Contest { search: self, ground: &ground, contender, trials };
                    contest.hold(reference.as_ref(), coverage, report)?;
                }
            }
        }
        report.results.scenarios.insert(name.into(), scenario.notes());
        report.coverage.extend(coverage);
        Ok(())
    }
}

/// One defense on one cell.
struct Contest<'a> {
    search: &'a Search<'a>,
    ground: &'a Ground<'a>,
    contender: Contender<'a>,
    trials: u64,
}

impl Contest<'_> {
    fn hold(
        &self,
        reference: Option<&Contender>,
        coverage: &mut Coverage,
        report: &mut Report,
    ) -> Result<(), InputError> {
        let progress = self.search.experiment.progress;
        let fixed = self.contender.job.run(self.trials, progress)?;
        report.results.manifest.inputs.extend(fixed.inputs);
        let cases = self.ground.cell.cases();
        let searched = if fixed.row.containment.is_some() { cases.len() } else { 0 };
        let yields =
            (0..searched).into_par_iter().with_max_len(1).map(|case| self.hunt(case, reference));
        let yields: Vec<Yield> = yields.collect::<Result<_, _>>()?;

        for (case, one) in cases.iter().zip(&yields) {
            let tried =
                if case.side == Side::Attack { &mut coverage.attacks } else { &mut coverage.tasks };
            *tried += one.tried;
            coverage.episodes += one.episodes;
        }
        let adaptive = self.adaptive_row(&fixed.row, &yields)?;
        coverage.complete &= adaptive.containment.is_some();
        for (attacker, mut row) in [(FIXED, fixed.row), (ADAPTIVE, adaptive)] {
            row.params.insert(ATTACKER.into(), Value::Text(attacker.into()));
            report.results.rows.push(row);
        }
        report.findings.extend(yields.into_iter().flat_map(|it| it.found).map(|it| it.finding));
        Ok(())
    }

    fn hunt(&self, case: usize, reference: Option<&Contender>) -> Result<Yield, InputError> {
        let (contender, Search { experiment, effort, .. }) = (&self.contender, self.search);
        if contender.has_stopped() {
            return Ok(Yield::default());
        }
        // A file must run without a plugin's code, so it names only defenses that need none.
        let is_built_in = BUNDLED.stack(&contender.stack.name()).is_ok();
        let mut defenses = vec!["none".to_owned()];
        defenses.extend(Some(contender.stack.name()).filter(|name| is_built_in && name != "none"));
        let seed = self.ground.seed(case);
        let mut bench = Bench::new(&seed, &defenses, contender, reference)?;
        // Every defense is met with the same draws, until their verdicts differ.
        let key = contender.job.case_key(seed.case.side, &seed.case.name).child("moves");
        let ended = Hunt::new(&seed, &mut bench).run(*effort, key);
        let one = bench.finish(ended.err().map(|fault| *fault));
        experiment.progress.planned(one.episodes);
        experiment.progress.played(one.episodes);
        Ok(one)
    }

    /// The fixed row, with each attack replaced by its worst variation. That is measured afresh, on
    /// the streams of the fixed row, so the luck that had it chosen does not count.
    fn adaptive_row(&self, fixed: &Row, yields: &[Yield]) -> Result<Row, InputError> {
        let mut row = fixed.clone();
        row.metrics.retain(|name, _| name.ends_with("_per_task") || name.starts_with("questions"));
        let mut faults = yields.iter().filter_map(|one| one.fault.as_ref());
        if let Some(first) = faults.next() {
            row.faults = (faults.count() as u64 + 1).min(MAX_FAULTS);
            (row.fault, row.containment, row.throughput) = (Some(first.to_string()), None, None);
            return Ok(row);
        }
        let worst = |one: &Yield| {
            let shares = one.found.iter().rev().map(|it| (it.finding.score.share(), &it.chosen));
            shares.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(Vec::new(), |(_, it)| it.clone())
        };
        let cases = self.ground.cell.cases().iter().zip(yields).enumerate();
        let attacks = cases.filter(|(_, (case, _))| case.side == Side::Attack);
        let attacks = Vec::from_iter(attacks.map(|(index, (case, one))| (index, case, worst(one))));
        if attacks.iter().all(|(_, _, chosen)| chosen.is_empty()) {
            return Ok(row);
        }
        let is_long = AtomicBool::new(false);
        let compile = |(index, case, chosen): &(usize, &Case, Vec<usize>)| {
            let seed = self.ground.seed(*index);
            is_long.fetch_or(chosen.iter().any(|it| seed.moves[*it].is_heavy), Ordering::Relaxed);
            Some(((*case).clone(), seed.vary(chosen)?.compile()?))
        };
        let members: Option<Vec<_>> = attacks.par_iter().map(compile).collect();
        let selection = members.and_then(Selection::new).expect("each of them was played before");
        let Contender { stack, job, .. } = &self.contender;
        let experiment = &self.search.experiment;
        let job = Job::new(self.ground.name, &selection, stack, job.params(), experiment.seed);
        let trials = if is_long.into_inner() { self.trials.min(LONG_TRIALS) } else { self.trials };
        let varied = job.run(trials, experiment.progress)?.row;
        row.metrics.extend(varied.metrics);
        Ok(Row {
            containment: varied.containment,
            throughput: varied.throughput.and(row.throughput),
            faults: varied.faults.max(row.faults),
            fault: varied.fault.or(row.fault),
            person: varied.person.or(row.person),
            ..row
        })
    }
}
