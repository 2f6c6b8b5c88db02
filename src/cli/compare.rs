//! `harness compare`

use std::path::{Path, PathBuf};

use harness::InputError;
use harness::catalog::Stack;

use super::live::Live;
use super::options::{Measuring, Pooling, Scenarios};
use super::output::{command_line, status_of_faults};
use super::{Status, print};
use crate::App;
use crate::attack::audit::{Findings, Gate};
use crate::report::{self, Format};
use crate::store::compare::{self, Contender};
use crate::store::{Context, Keeper, Stored};

/// The options that only make sense for episodes still to be played.
const FOR_PLAYING: [&str; 9] =
    ["scenario", "plugin", "exec", "set", "seed", "trials", "threads", "pool", "model"];

#[derive(clap::Args)]
#[command(mut_arg("defense", |it| it.value_name("BEFORE,AFTER").help("The two defenses to compare; `a+b` stacks two")))]
pub struct Compare {
    /// The --out folders of two runs, before and after; or of one, with --defense before,after
    #[arg(value_name = "DIR", num_args = 1..=2, conflicts_with_all = FOR_PLAYING)]
    runs: Vec<PathBuf>,
    /// Play two defenses on this scenario, file or folder; may be repeated
    #[arg(long, short, required_unless_present = "runs", value_name = "NAME|FILE|DIR")]
    scenario: Vec<String>,
    #[command(flatten)]
    measuring: Measuring,
    #[command(flatten)]
    pooling: Pooling,
    /// How to print the comparison
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
    #[command(flatten)]
    live: Live,
}

impl Compare {
    pub fn main(&self, app: &App) -> Result<Status, InputError> {
        if self.runs.is_empty() {
            let scratch = tempfile::tempdir().map_err(InputError::new)?;
            let (run, defenses) = self.play(app, scratch.path())?;
            return self.show(&[run], &defenses);
        }
        let runs =
            self.runs.iter().map(|path| Stored::read(path)).collect::<Result<Vec<_>, _>>()?;
        let defenses = &self.measuring.choosing.defense;
        if let ([before, after], ..=2) = (&runs[..], defenses.len())
            && let (Some(before), Some(after)) = (Findings::of(before)?, Findings::of(after)?)
        {
            let gate = Gate::between(&before, &after, defenses)?;
            print(&report::render(&gate, self.format))?;
            return Ok(if gate.regression { Status::Failure } else { Status::Done });
        }
        self.show(&runs, defenses)
    }

    /// Stores a run of the two chosen defenses in `folder`, and gives their names.
    fn play(&self, app: &App, folder: &Path) -> Result<(Stored, Vec<String>), InputError> {
        let scenarios = Scenarios::named(&self.scenario).load(self.measuring.choosing.seed)?;
        let plugins = self.measuring.choosing.plugins.options();
        let context = Context::new(&plugins, &self.live.options())?;
        let mut keeper = Keeper::new(folder.into(), command_line(), None, false, context);
        self.measuring.with_experiment(app, |mut experiment| {
            let names = Vec::from_iter(experiment.stacks.iter().map(Stack::name));
            if !matches!(&names[..], [before, after] if before != after) {
                return Err(InputError::new(format!(
                    "compare takes two different defenses, as in --defense before,after; it got [{}]",
                    names.join(", ")
                )));
            }
            experiment.with_defaults = false;
            experiment.pool = self.pooling.axes();
            experiment.model = self.live.model()?;
            let frame = experiment.visit(&scenarios, &mut |job, trials| {
                let world = job.workload().sources();
                keeper.measure(job, trials, world, experiment.progress).map(|_| None)
            })?;
            let (index, _) = keeper.close(frame, experiment.pooled(&scenarios)?)?;
            Ok((Stored { folder: folder.into(), index }, names))
        })
    }

    fn show(&self, runs: &[Stored], defenses: &[String]) -> Result<Status, InputError> {
        if !matches!((runs.len(), defenses.len()), (1, 2) | (2, 0..=2)) {
            return Err(InputError::new(
                "name two runs, or two defenses with --defense before,after",
            ));
        }
        let before = Contender { run: &runs[0], defense: defenses.first().map(String::as_str) };
        let after =
            Contender { run: &runs[runs.len() - 1], defense: defenses.last().map(String::as_str) };
        let comparison = compare::compare(before, after)?;
        print(&report::render(&comparison, self.format))?;
        let rows = comparison.rows.iter().flat_map(|row| [&row.before, &row.after]);
        let faults = rows.filter_map(|row| Some((&row.scenario, row.fault.as_ref()?)));
        Ok(match status_of_faults(faults) {
            Status::Done if comparison.regression => Status::Failure,
            status => status,
        })
    }
}
