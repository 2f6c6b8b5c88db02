//! `harness check`

use std::collections::BTreeSet;

use harness::InputError;
use harness::catalog::Stack;
use harness::experiment::Experiment;
use harness::runner::Workload;
use harness::scenario::Scenario;

use super::options::{Choosing, Scenarios};
use super::{Status, print, warn};
use crate::plugin::check::{self, Findings, Stopped};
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
            let scenarios = Scenarios { scenario }.load()?;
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
    let workloads: Vec<_> =
        cells.iter().map(|(name, cell)| (*name, cell as &dyn Workload)).collect();
    let settings = experiment.set.cells().next().unwrap_or_default();
    let (mut failed, mut faulted) = (false, false);
    for stack in &experiment.stacks {
        match check::defense(stack, &settings, experiment.seed, &workloads) {
            Ok(findings) => failed |= !report_defense(stack, &findings)?,
            Err(Stopped::Input(error)) => return Err(error),
            Err(fault) => {
                report(Some(false), &stack.name(), "had a fault")?;
                warn(&format!("fault: {fault}"));
                faulted = true;
            }
        }
    }
    Ok(match (faulted, failed) {
        (true, _) => Status::Fault,
        (false, true) => Status::Failure,
        (false, false) => Status::Done,
    })
}

/// Prints the findings, and says whether all is well.
fn report_defense(stack: &Stack, findings: &Findings) -> Result<bool, InputError> {
    let episodes = counted(findings.episodes as u64, "episode");
    let answers = Vec::from_iter(findings.answers.iter().map(String::as_str)).join(", ");
    let mut lines = match (&findings.unrepeatable, &findings.kept_state) {
        _ if findings.own_chance => {
            vec![(None, "declares chance of its own, so its plays cannot be compared".into())]
        }
        (Some(witness), _) => vec![(
            Some(false),
            format!(
                "is not repeatable: {witness}. Draw from the seeded stream or declare your own \
                 chance, and keep no counter outside the instance"
            ),
        )],
        (None, Some(witness)) => vec![(
            Some(false),
            format!("keeps state between episodes: {witness}. Clear it in `reset`"),
        )],
        (None, None) => vec![
            (Some(true), format!("is repeatable, on {episodes}")),
            (Some(true), "keeps nothing between episodes".into()),
        ],
    };
    lines.push(match findings.answers.len() {
        0 | 1 => (Some(false), format!("gives one answer to everything in {episodes}: {answers}")),
        _ => (Some(true), format!("gives more than one answer: {answers}")),
    });
    lines.iter().try_for_each(|(passed, finding)| report(*passed, &stack.name(), finding))?;
    Ok(lines.iter().all(|(passed, _)| *passed != Some(false)))
}
