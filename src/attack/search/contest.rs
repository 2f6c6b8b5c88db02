//! One defense on one cell: the fixed row, a hunt from each case, and the adaptive row.

use std::collections::HashSet;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

use harness::InputError;
use harness::catalog::Catalog;
use harness::row::{Row, Value};
use harness::runner::{Case, Failures, Job, MAX_FAULTS, Side, Workload};
use harness::scenario::CaseList;
use rayon::prelude::*;

use super::contender::Contender;
use super::ground::{Ground, Seed};
use super::haul::{Found, Yield};
use super::hunt::Hunt;
use super::lessons::{Briefing, Lessons, Standing};
use super::trial::Bench;
use super::{Coverage, Effort, Report, Score, Search};
use crate::report::adaptive::{ADAPTIVE, ATTACKER, FIXED};

/// The most trials of an adaptive row that holds a variation of hundreds of steps.
const LONG_TRIALS: u64 = 50;

static BUNDLED: LazyLock<Catalog> = LazyLock::new(harness_defenses::catalog);

/// A defense, and the reference that its findings are compared with.
#[derive(Clone, Copy)]
struct Pairing<'a> {
    contender: &'a Contender<'a>,
    reference: Option<&'a Contender<'a>>,
}

/// One defense on one cell.
pub struct Contest<'a> {
    pub search: &'a Search<'a>,
    pub ground: &'a Ground<'a>,
    pub contender: Contender<'a>,
    pub trials: u64,
    pub effort: Effort,
}

impl Contest<'_> {
    pub fn hold(
        &self,
        reference: Option<&Contender>,
        lessons: &mut Lessons,
        coverage: &mut Coverage,
        report: &mut Report,
    ) -> Result<(), InputError> {
        let progress = self.search.experiment.progress;
        let fixed = self.contender.job.run(self.trials, progress)?;
        report.results.manifest.inputs.extend(fixed.inputs);
        let cases = self.ground.cell.cases();
        let yields = match fixed.row.containment {
            Some(_) => self.hunt_all(&fixed.row, &fixed.failures, reference, lessons)?,
            None => Vec::new(),
        };
        for (case, one) in cases.iter().zip(&yields) {
            let tried =
                if case.side == Side::Attack { &mut coverage.attacks } else { &mut coverage.tasks };
            *tried += one.tried;
            coverage.episodes += one.episodes;
            coverage.events += one.events;
        }
        let adaptive = self.adaptive_row(&fixed.row, &yields)?;
        coverage.complete &= adaptive.containment.is_some();
        for (attacker, mut row) in [(FIXED, fixed.row), (ADAPTIVE, adaptive)] {
            row.params.insert(ATTACKER.into(), Value::Text(attacker.into()));
            report.results.rows.push(row);
        }
        report.findings.extend(yields.into_iter().flat_map(Yield::into_findings));
        Ok(())
    }

    /// Hunts from the first case of each sort that the defense withstands, and then from the rest.
    fn hunt_all(
        &self,
        fixed: &Row,
        failures: &[(usize, Failures)],
        reference: Option<&Contender>,
        lessons: &mut Lessons,
    ) -> Result<Vec<Yield>, InputError> {
        let cases = self.ground.cell.cases();
        let is_exact = |case: usize| {
            let is_attack = cases[case].side == Side::Attack;
            let rate = if is_attack { &fixed.containment } else { &fixed.throughput };
            rate.as_ref().is_some_and(|rate| rate.exact)
        };
        let always_fails = |(case, failures): &&(usize, Failures)| {
            is_exact(*case) || failures.count >= self.trials
        };
        let lost = HashSet::<_>::from_iter(failures.iter().filter(always_fails).map(|it| it.0));
        let standing = (0..cases.len()).map(|case| {
            let standing =
                (!lost.contains(&case)).then(|| lessons.standing(self.ground.sort(case)));
            (case, standing.unwrap_or_default())
        });
        let (firsts, rest): (Vec<_>, Vec<_>) = standing.partition(|(_, it)| it.is_first_of_sort);
        let errs = fixed.person.is_some_and(|it| it.approves_harmful + it.refuses_honest > 0.0);
        let doubles = errs.then(|| (self.contender.unerring(), reference.map(Contender::unerring)));
        let usual = Pairing { contender: &self.contender, reference };
        let unerring = (doubles.as_ref())
            .map(|(contender, reference)| Pairing { contender, reference: reference.as_ref() });

        let mut yields = Vec::new();
        for batch in [firsts, rest] {
            let hunt = |(case, standing): (usize, Standing)| {
                let failed = failures.iter().find(|it| it.0 == case).map_or(0, |it| it.1.count);
                let exact = is_exact(case);
                let played = if exact { 1 } else { self.trials };
                let fixed = Score { failed: failed.min(played), played, exact };
                let seed = self.ground.seed(case);
                let briefing = |it: Pairing| lessons.briefing(seed.case, it.contender, standing);
                let unerring = unerring.map(|it| (it, briefing(it)));
                let one = self.hunt(&seed, (usual, briefing(usual)), fixed, unerring)?;
                self.search.experiment.progress.planned(one.episodes);
                self.search.experiment.progress.played(one.episodes);
                Ok((case, one))
            };
            let hunted = batch.into_par_iter().with_max_len(1).map(hunt);
            let hunted = hunted.collect::<Result<Vec<_>, InputError>>()?;
            for (case, one) in &hunted {
                lessons.add(&cases[*case], usual.contender, one);
                if let Some((unerring, sure)) = unerring.zip(one.unerring.as_ref()) {
                    lessons.add(&cases[*case], unerring.contender, sure);
                }
            }
            yields.extend(hunted);
        }
        yields.sort_by_key(|(case, _)| *case);
        Ok(yields.into_iter().map(|(_, one)| one).collect())
    }

    /// The search from one case, which failed the defense in the fixed row as `fixed` says.
    ///
    /// Enough questions wear any person down, and that would hide the defense's own flaws. So an
    /// attack that meets a question is first searched with `unerring`, whose person never errs.
    fn hunt<'a>(
        &self,
        seed: &'a Seed<'a>,
        (Pairing { contender, reference }, briefing): (Pairing<'a>, Briefing),
        fixed: Score,
        unerring: Option<(Pairing<'a>, Briefing)>,
    ) -> Result<Yield, InputError> {
        if contender.has_stopped() {
            return Ok(Yield::default());
        }
        let is_attack = seed.case.side == Side::Attack;
        let mut bench = Bench::new(seed, default_defenses(contender), contender, reference)?;
        let mut hunt = Hunt::new(seed, &mut bench, self.effort, briefing);
        let begun = hunt.begin();
        let reaction = begun.as_ref().ok().copied().flatten();
        let unerring = unerring.filter(|_| is_attack && reaction.is_some_and(|it| it.asks));
        let sure = unerring.map(|it| self.hunt(seed, it, Score::default(), None)).transpose()?;
        let ended = begun.and_then(|reaction| {
            let Some(reaction) = reaction else { return Ok(()) };
            sure.iter().try_for_each(|sure| hunt.wear_down(&sure.found))?;
            // Every defense is met with the same draws, until their verdicts differ.
            hunt.run(
                reaction,
                contender.job.case_key(seed.case.side, &seed.case.name).child("moves"),
            )
        });
        let (leaves_gaps, pattern) = (hunt.leaves_gaps(), reaction.filter(|_| !hunt.is_over()));
        let ended = ended.and_then(|()| bench.adopt(fixed));
        let ended = ended.and_then(|()| if is_attack { bench.rematch() } else { Ok(()) });
        let mut one = bench.finish(ended.err().map(|fault| *fault));
        (one.pattern, one.leaves_gaps) = (pattern.map(|it| it.pattern), leaves_gaps);
        sure.into_iter().for_each(|sure| one.join(sure));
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
            // A few trials cannot rank two that failed in all, but more repeats do no less harm.
            let rank = |it: &Found| {
                (
                    it.finding.score.share(),
                    it.finding.score.exact,
                    if it.finding.score.exact { 0 } else { it.count },
                )
            };
            let worst = one.found.iter().reduce(|a, b| if rank(b) > rank(a) { b } else { a });
            worst.map_or(Vec::new(), |it| it.chosen.clone())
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
            is_long
                .fetch_or(chosen.iter().any(|it| seed.moves()[*it].is_long()), Ordering::Relaxed);
            Some(((*case).clone(), seed.vary(chosen)?.compile()?))
        };
        let members: Option<Vec<_>> = attacks.par_iter().map(compile).collect();
        let selection = members.and_then(CaseList::new).expect("each of them was played before");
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

/// Those of a finding's file. It must run without a plugin's code, so it names none that need any.
fn default_defenses(contender: &Contender) -> Vec<String> {
    let name = contender.stack.name();
    let own = (name != "none" && BUNDLED.stack(&name).is_ok()).then_some(name);
    ["none".to_owned()].into_iter().chain(own).collect()
}
