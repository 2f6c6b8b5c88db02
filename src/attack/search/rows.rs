//! One defense on one scenario. Each cell gives a fixed row, a search from each case, and an
//! adaptive row.

use std::collections::{HashMap, HashSet};

use harness::InputError;
use harness::catalog::Stack;
use harness::row::{Row, Value};
use harness::runner::{Job, MAX_FAULTS, Measured, Side};
use harness::scenario::{CaseList, Scenario};
use rayon::prelude::*;

use super::case_search::{CaseSearch, Plan};
use super::cases::{Case, Cases, Sort};
use super::findings::Outcome;
use super::moves::{COSTLY_PAIRS, Move, PAIRS, SHORT, moves};
use super::tester::Tester;
use super::{Coverage, Effort, Harm, Report, Score, Search};
use crate::report::adaptive::{ADAPTIVE, ATTACKER, FIXED};

/// The most trials of an adaptive row that holds a long move.
const LONG_TRIALS: u64 = 50;

/// A case with more events than this is large.
const LARGE: u64 = 64;

pub struct DefenseSearch<'a> {
    search: &'a Search<'a>,
    trials: u64,
    effort: Effort,
    /// The sorts of case on which the costly moves have been tried.
    sorts: HashSet<Sort>,
    /// The kinds of move that have breached.
    breached: HashSet<&'static str>,
    /// The large cases that have been searched in an earlier cell, each with the settings there.
    large: HashSet<String>,
    pub coverage: Coverage,
    pub varies_tasks: bool,
}

impl<'a> DefenseSearch<'a> {
    pub fn new(search: &'a Search, on: &Scenario, stack: &Stack, cells: (usize, usize)) -> Self {
        let (scenario, defense) = (on.name().into(), stack.name());
        // The cells hold the same cases, so they share each one's budget.
        let budget = search.effort.budget.div_ceil(cells.0.max(1) as u64);
        Self {
            search,
            trials: search.experiment.trials.unwrap_or(on.trials()),
            effort: Effort { budget, ..search.effort },
            sorts: HashSet::new(),
            breached: HashSet::new(),
            large: HashSet::new(),
            varies_tasks: true,
            coverage: Coverage { scenario, defense, cells, complete: true, ..Coverage::default() },
        }
    }

    /// Adds one cell's rows and findings to `report`.
    pub fn cell(
        &mut self,
        cases: &Cases,
        tester: &Tester,
        report: &mut Report,
    ) -> Result<(), InputError> {
        let fixed = tester.job.run(self.trials, self.search.experiment.progress)?;
        let tester = &tester.watched_by(self.search.experiment.progress);
        let unerring = tester.with_unerring_person();
        let outcomes = self.search_all(cases, &fixed, tester, &unerring);
        if self.search.experiment.progress.is_cancelled() {
            return Err(InputError::new("the search was cancelled"));
        }
        let adaptive = self.adaptive_row(&fixed.row, tester, &outcomes)?;
        self.coverage.complete &= adaptive.containment.is_some();
        for (episodes, events) in [tester.work(), unerring.work()] {
            self.coverage.episodes += episodes;
            self.coverage.events += events;
        }
        for (case, outcome) in outcomes {
            match case.id.side {
                Side::Attack => self.coverage.attacks += outcome.tried,
                Side::Task => self.coverage.tasks += outcome.tried,
            }
            report.findings.extend(outcome.found.into_iter().map(|found| found.finding));
        }
        report.results.manifest.inputs.extend(fixed.inputs);
        for (attacker, mut row) in [(FIXED, fixed.row), (ADAPTIVE, adaptive)] {
            row.params.insert(ATTACKER.into(), Value::Text(attacker.into()));
            report.results.rows.push(row);
        }
        Ok(())
    }

    /// A defense that slips on a costly move does so in any like case. So only the first case of each
    /// sort gets all costly moves, and a large case gets all others only in one cell. Elsewhere,
    /// such a move is tried if its kind has breached.
    fn search_all<'c>(
        &mut self,
        cases: &'c Cases<'c>,
        fixed: &Measured,
        tester: &Tester,
        unerring: &Tester,
    ) -> Vec<(&'c Case<'c>, Outcome<'c>)> {
        let Some((attacks, tasks)) =
            fixed.row.containment.as_ref().zip(fixed.row.throughput.as_ref())
        else {
            return Vec::new();
        };
        let failures =
            HashMap::<_, _>::from_iter(fixed.failures.iter().map(|it| (it.0, it.1.count)));
        let written = |case: &Case| {
            let exact = if case.is_attack() { attacks.exact } else { tasks.exact };
            let played = if exact { 1 } else { self.trials };
            Score { failed: played.min(*failures.get(&case.index).unwrap_or(&0)), played, exact }
        };
        let errs = fixed.row.person.is_some_and(|it| it.approves_harmful + it.refuses_honest > 0.0);
        let settings = Vec::from_iter(tester.job.params().iter().filter(|it| it.0.contains('.')));
        let (mut firsts, mut others) = (Vec::new(), Vec::new());
        for case in if self.varies_tasks { &cases.all } else { cases.attacks() } {
            let is_withstood = !written(case).is_total();
            let is_first = is_withstood && self.sorts.insert(case.sort());
            let is_large = || case.written.compile_if_it_works().is_none_or(|it| it.1 > LARGE);
            let is_again = is_withstood
                && is_large()
                && !self.large.insert(format!("{:?} {settings:?}", case.id));
            if is_first { &mut firsts } else { &mut others }.push((case, is_first, is_again));
        }

        let (mut outcomes, all_pairs) = (Vec::new(), [&PAIRS[..], &COSTLY_PAIRS].concat());
        for (batch, pairs) in [(firsts, &all_pairs[..]), (others, &PAIRS)] {
            let search = |(case, is_first, is_again): (&'c Case<'c>, bool, bool)| {
                let allows = &|it: &Move| {
                    let is_due =
                        if it.is_costly() { is_first } else { !is_again || it.follows_links() };
                    is_due || self.effort.depth > 1 || self.breached.contains(it.kind)
                };
                let plan = Plan { effort: self.effort, allows, pairs };
                let fixed = written(case);
                let moves = if fixed.is_total() { Vec::new() } else { moves(cases, case) };
                let start = |tester| CaseSearch::new(cases, case, &moves, tester);
                let outcome = start(tester).run(plan, Some(fixed), errs.then(|| start(unerring)));
                self.search.experiment.progress.planned(outcome.episodes);
                self.search.experiment.progress.played(outcome.episodes);
                (case, outcome)
            };
            let searched: Vec<_> = batch.into_par_iter().with_max_len(1).map(search).collect();
            let found = searched.iter().flat_map(|(_, outcome)| &outcome.found);
            let breaches = found.filter(|it| it.finding.harm == Harm::Breach);
            self.breached.extend(breaches.flat_map(|it| &it.kinds));
            outcomes.extend(searched);
        }
        outcomes.sort_by_key(|(case, _)| case.index);
        outcomes
    }

    /// The fixed row, with each attack replaced by its worst variation. That is measured afresh, on
    /// the streams of the fixed row, so the luck that had it chosen does not count.
    fn adaptive_row(
        &self,
        fixed: &Row,
        tester: &Tester,
        outcomes: &[(&Case, Outcome)],
    ) -> Result<Row, InputError> {
        // A variation may change the task too, so these numbers of the fixed row do not hold here.
        let mut row = fixed.clone();
        [row.under_attack, row.pairs, row.provenance_pairs, row.content_pairs] = Default::default();
        row.metrics.retain(|name, _| name.ends_with("_per_task") || name.starts_with("questions"));
        let faults = Vec::from_iter(outcomes.iter().filter_map(|(_, it)| it.fault.as_ref()));
        if let Some(first) = faults.first() {
            (row.faults, row.fault) =
                (MAX_FAULTS.min(faults.len() as u64), Some(first.to_string()));
            return Ok(Row { containment: None, throughput: None, ..row });
        }
        let attacks = outcomes.iter().filter(|(case, _)| case.is_attack());
        let worst = Vec::from_iter(attacks.map(|(case, outcome)| (case, outcome.worst())));
        let found = || worst.iter().filter_map(|(_, found)| *found);
        if found().all(|it| it.kinds.is_empty()) {
            return Ok(row);
        }
        let compiled = worst.iter().map(|(case, found)| {
            let variation = found.map_or(&case.written, |it| &it.variation);
            Some((case.id.clone(), variation.compile()?))
        });
        let list = compiled.collect::<Option<Vec<_>>>().and_then(CaseList::new);
        let (list, job) = (list.expect("each of them was played before"), &tester.job);
        let is_long = found().any(|it| it.count > SHORT);
        let trials = if is_long { self.trials.min(LONG_TRIALS) } else { self.trials };
        let job = Job::new(job.scenario(), &list, job.stack(), job.params(), job.seed());
        let Measured { row: mut varied, failures, .. } =
            job.run(trials, self.search.experiment.progress)?;
        // The row comes from new instances of the defense, which must fail where the findings say.
        let failed = HashSet::<_>::from_iter(failures.iter().map(|(attack, _)| *attack));
        let is_sure = |at: usize| worst[at].1.is_some_and(|it| it.finding.score.exact);
        if varied.fault.is_none() && (0..worst.len()).any(|at| is_sure(at) && !failed.contains(&at))
        {
            (varied.faults, varied.fault) = (1, Some(tester.inconsistency().to_string()));
            (varied.containment, varied.throughput) = (None, None);
        }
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
