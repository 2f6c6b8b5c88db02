//! `--require`, for the subcommands that measure rows.

use harness::InputError;
use harness::catalog::Stack;
use harness::experiment::Experiment;
use harness::leaderboard::ALL;
use harness::row::{Results, Row};

use super::{Status, warn};
use crate::output::require::Requirement;

#[derive(clap::Args)]
pub struct Requiring {
    /// Exit with 1 unless each row of the defenses that you named reaches these floors, at the
    /// lower end of its interval: 'containment>=0.99,throughput>=0.9', and under_attack or pairs if you like
    #[arg(long, value_name = "FLOORS", conflicts_with = "shard")]
    require: Option<Requirement>,
}

/// The floors, with the defenses that the user named.
pub struct Required(Option<Requirement>, Vec<String>);

impl Requiring {
    /// To be asked before any default defense joins `experiment`.
    pub fn of(&self, experiment: &Experiment) -> Required {
        Required(self.require, experiment.stacks.iter().map(Stack::name).collect())
    }
}

impl Required {
    /// The command's status, given that of its rows and the results, unless they are a shard's.
    pub fn status(&self, (status, whole): (Status, Option<Results>)) -> Status {
        let shortfalls = whole.map(|whole| self.shortfalls(&whole)).unwrap_or_default();
        shortfalls.iter().for_each(|shortfall| warn(&format!("not met: {shortfall}")));
        if status == Status::Done && !shortfalls.is_empty() { Status::Failure } else { status }
    }

    /// With no exit status to carry it, a requirement that is not met is an error.
    pub fn met_by(&self, results: Results) -> Result<Results, InputError> {
        match self.shortfalls(&results).join("; ") {
            none if none.is_empty() => Ok(results),
            shortfalls => Err(InputError::new(format!("not met: {shortfalls}"))),
        }
    }

    fn shortfalls(&self, results: &Results) -> Vec<String> {
        // A benchmark is judged by its leaderboard: no defense can win an unranked family.
        let is_judged = |row: &&Row| results.manifest.suite.is_none() || row.scenario == ALL;
        let rows = || Vec::from_iter(results.rows.iter().filter(is_judged).cloned());
        self.0.map(|floors| floors.judge(&rows(), &self.1)).unwrap_or_default()
    }
}
