//! `harness bench`

use harness::InputError;
use harness::experiment::Experiment;
use harness::grid::WORLD;
use harness::row::{Results, Row};
use harness::runner::{DEFAULT_TRIALS, Job};
use harness::scenario::Scenario;

use super::Status;
use super::options::Material;
use super::run::{Plan, Playing};
use crate::explain::Opener;
use crate::search::Search;
use crate::wordings::Wordings;
use crate::{App, bench};

#[derive(clap::Args)]
#[command(mut_arg("seed", |it| it.help("The seed of the worlds and of every random stream")))]
pub struct Bench {
    /// Play a tenth of the generated worlds, for a costly defense
    #[arg(long)]
    quick: bool,
    /// Add containment once a search has replaced each attack by its worst variation
    #[arg(long, conflicts_with = "model")]
    adaptive: bool,
    #[command(flatten)]
    material: Material,
    #[command(flatten)]
    playing: Playing,
}

struct Drawn {
    bench: bench::Bench,
    wordings: Wordings,
    is_adaptive: bool,
}

impl Bench {
    pub fn main(&self, app: &App) -> Result<Status, InputError> {
        self.playing.main(app, |opener| self.draw(opener))
    }

    pub fn results(&self, app: &App) -> Result<Results, InputError> {
        self.playing.results(app, |opener| self.draw(opener))
    }

    fn draw(&self, opener: &mut Opener) -> Result<Drawn, InputError> {
        let (wordings, data) = (self.material.wordings()?, self.material.data.as_deref());
        let bench = bench::Bench::new(opener.seed, self.quick, &wordings, data)?;
        self.material.name_parts(&bench, opener);
        Ok(Drawn { bench, wordings, is_adaptive: self.adaptive })
    }
}

impl Plan for Drawn {
    fn scenarios(&self) -> &[Scenario] {
        &self.bench.scenarios
    }

    fn input(&self) -> Option<(String, String)> {
        self.wordings.input.clone()
    }

    fn prepare<'a>(&self, mut experiment: Experiment<'a>) -> Result<Experiment<'a>, InputError> {
        if experiment.set.axes().any(|(axis, _)| axis == WORLD) {
            let cause =
                "a leaderboard needs every world; `run --scenario bench/FAMILY` plays fewer";
            return Err(InputError::new(cause));
        }
        // With more, shards would split each row, and none would search it.
        if self.is_adaptive && experiment.trials > Some(DEFAULT_TRIALS) {
            return Err(InputError::new(format!(
                "--adaptive takes at most {DEFAULT_TRIALS} trials"
            )));
        }
        // An outside workload has default defenses of its own, and must get these.
        if experiment.with_defaults {
            let own = std::mem::take(&mut experiment.stacks);
            experiment = experiment.defenses(bench::DEFENSES)?;
            experiment.stacks.extend(own);
        }
        Ok(Experiment { suite: Some(self.bench.suite.clone()), ..experiment })
    }

    fn amend(&self, experiment: &Experiment, job: &Job, row: &mut Row) -> Result<(), InputError> {
        let is_wanted = self.is_adaptive && self.bench.suite.ranked.contains(&row.scenario);
        let family = self.scenarios().iter().find(|it| is_wanted && it.name() == row.scenario);
        let Some(family) = family else { return Ok(()) };
        let search = Search { wordings: self.wordings.clone(), ..Search::new(experiment.clone()) };
        let searched = search.adaptive_row(family, job)?;
        row.adaptive = searched.containment;
        row.faults = row.faults.max(searched.faults);
        row.fault = row.fault.take().or(searched.fault);
        Ok(())
    }
}
