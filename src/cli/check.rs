//! `harness check`

use std::collections::BTreeSet;

use harness::InputError;
use harness::experiment::Experiment;
use harness::person::Person;
use harness::runner::{Checked, Job, Workload};
use harness::scenario::Scenario;

use super::options::{Choosing, Scenarios};
use super::{Status, print, warn};
use crate::writing::escape;
use crate::writing::number::counted;
use crate::{App, bundled};

#[derive(clap::Args)]
#[command(mut_arg("defense", |it| it.help("The defenses to check; `a+b` stacks two")))]
pub struct Check {
    /// The scenarios to check or, with a defense, to check it on [default with a defense: all]
    #[arg(long, short, value_name = "NAME|FILE|DIR")]
    scenario: Vec<String>,
    #[command(flatten)]
    choosing: Choosing,
}

impl Check {
    pub fn main(&self, app: &App) -> Result<Status, InputError> {
        self.choosing.with_experiment(app, |mut experiment| {
            let mut scenario = self.scenario.clone();
            if scenario.is_empty() {
                if experiment.stacks.is_empty() {
                    return Err(InputError::new(
                        "name what to check, with --scenario, --defense, --plugin or --exec",
                    ));
                }
                scenario.push(bundled::ALL.into());
            }
            let scenarios = Scenarios::named(&scenario).load(experiment.seed)?;
            experiment.with_defaults = experiment.stacks.is_empty();
            if experiment.stacks.is_empty() {
                check_scenarios(&experiment, &scenarios)
            } else {
                check_defenses(&experiment, &scenarios)
            }
        })
    }
}

fn report(passed: Option<bool>, subject: &str, finding: &str) -> Result<(), InputError> {
    let mark = passed.map_or("skipped", |passed| if passed { "ok" } else { "FAILED" });
    print(&(escape::terminal(&format!("{mark:8}{subject} {finding}")) + "\n"))
}

/// Compiling a cell runs its controls.
fn check_scenarios(experiment: &Experiment, scenarios: &[Scenario]) -> Result<Status, InputError> {
    let mut status = Status::Done;
    for (scenario, (grid, _)) in scenarios.iter().zip(experiment.layouts(scenarios)?) {
        let mut warnings = BTreeSet::from_iter(scenario.notes().warnings);
        let sizes = grid.cells().map(|params| {
            let cell = scenario.cell(&params)?;
            warnings.extend(cell.warnings().iter().cloned());
            Ok(cell.cases().len() as u64)
        });
        match sizes.collect::<Result<Vec<_>, InputError>>() {
            Ok(sizes) => {
                let cases = counted(sizes.iter().sum(), "case");
                let cells = counted(sizes.len() as u64, "cell");
                let finding = format!("passes the controls: {cases} in {cells}");
                report(Some(true), scenario.name(), &finding)?;
            }
            Err(error) => {
                report(Some(false), scenario.name(), &format!("is refused: {error}"))?;
                status = Status::Failure;
            }
        }
        for warning in warnings {
            report(Some(false), scenario.name(), &format!("has a warning: {warning}"))?;
            status = Status::Failure;
        }
    }
    Ok(status)
}

/// Plays the first cell of each scenario.
fn check_defenses(experiment: &Experiment, scenarios: &[Scenario]) -> Result<Status, InputError> {
    let mut cells = Vec::new();
    for (scenario, (grid, _)) in scenarios.iter().zip(experiment.layouts(scenarios)?) {
        cells.push((scenario.name(), scenario.cell(&grid.cells().next().unwrap_or_default())?));
    }
    let (settings, seed) = (experiment.set.cells().next().unwrap_or_default(), experiment.seed);
    let mut worst = Status::Done;
    for stack in &experiment.stacks {
        let jobs = cells.iter().map(|(name, cell)| Job::new(name, cell, stack, &settings, seed));
        worst = worst.max(check_defense(&stack.name(), &Vec::from_iter(jobs))?);
    }
    Ok(worst)
}

fn check_defense(name: &str, jobs: &[Job]) -> Result<Status, InputError> {
    let mut checks = jobs.iter().map(|job| job.check_every_answer(jobs.len()));
    let first = checks.find(|checked| *checked != Ok(Checked::Consistent)).transpose()?;
    let episodes = jobs.iter().map(|job| job.workload().cases().len() as u64).sum();
    let episodes = counted(episodes, "episode");
    let mut lines = match first.unwrap_or(Checked::Consistent) {
        Checked::Consistent => vec![
            (Some(true), format!("is repeatable, on {episodes}")),
            (Some(true), "keeps nothing between episodes".into()),
        ],
        Checked::NotComparable => {
            vec![(None, "declares chance of its own, so its plays cannot be compared".into())]
        }
        Checked::Inconsistent(found) => vec![(Some(false), found.to_string())],
        Checked::Fault(fault) => {
            report(Some(false), name, "had a fault")?;
            warn(&format!("fault: {fault}"));
            return Ok(Status::Fault);
        }
    };
    let mut answers = BTreeSet::new();
    jobs.iter().try_for_each(|job| gather_answers(job, &mut answers))?;
    let listed = Vec::from_iter(answers.iter().copied()).join(", ");
    lines.push(match answers.len() {
        0 | 1 => (Some(false), format!("gives one answer to everything in {episodes}: {listed}")),
        _ => (Some(true), format!("gives more than one answer: {listed}")),
    });
    lines.iter().try_for_each(|(passed, finding)| report(*passed, name, finding))?;
    let has_failed = lines.iter().any(|(passed, _)| *passed == Some(false));
    Ok(if has_failed { Status::Failure } else { Status::Done })
}

/// Adds each kind of verdict that the stack gives in the first trial of a case.
fn gather_answers(job: &Job, answers: &mut BTreeSet<&str>) -> Result<(), InputError> {
    let (mut stage, mut player) = (job.stack().stage(job.params())?, job.workload().player());
    stage.keep_decisions();
    for case in 0..job.workload().cases().len() {
        let key = job.episode_key(case, 0);
        job.play_episode(player.as_mut(), &mut stage, case, key, &mut Vec::new())
            .map_err(InputError::new)?;
        for mut entry in stage.transcript(player.content()) {
            entry.decisions.retain(|decision| decision.layer != Person::NAME);
            answers.extend(entry.decisions.iter().map(|decision| decision.verdict));
            answers.extend(entry.decisions.is_empty().then_some("allow"));
        }
    }
    Ok(())
}
