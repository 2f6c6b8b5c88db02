//! A reason for every result: the cases behind a row, and the events behind a case.
//!
//! [`Breakdown::of`] and [`Episode::play`] take the [`Job`](harness::runner::Job) of a row, so
//! they meet the very episodes that the row counted. [`text`] and [`graph`] show them.

mod audit;
mod breakdown;
mod decisive;
mod episode;
pub(crate) mod excerpt;
pub mod graph;
mod path;
mod release;
mod select;
pub(crate) mod story;
pub mod text;

pub use audit::{Audit, Line, Read};
pub use breakdown::{Breakdown, Failed};
pub use decisive::Decisive;
pub(crate) use episode::Witness;
pub use episode::{Ending, Episode, Happened, Subject};
pub use excerpt::Detail;
pub use path::{Carries, Path};
pub use release::Release;
pub(crate) use select::{Opener, RowFilter};

use std::collections::BTreeMap;

use harness::InputError;
use harness::row::{Manifest, Notes};
use serde::Serialize;

use crate::report;

/// The version of the JSON that [`Explanation`] is written as.
pub const FORMAT: u32 = 1;

/// All that `harness explain` found, as `--format json` prints it.
#[derive(Clone, Debug, Serialize)]
pub struct Explanation {
    /// [`FORMAT`].
    pub format: u32,
    /// How it was made.
    pub manifest: Manifest,
    /// The notes on each scenario, by name.
    pub scenarios: BTreeMap<String, Notes>,
    /// With no case named, each row and what went badly in it.
    pub rows: Vec<Breakdown>,
    /// With a case named, its episode in each row.
    pub episodes: Vec<Episode>,
}

impl Explanation {
    /// The first fault of each row or episode that has one, with its scenario.
    pub fn faults(&self) -> Vec<(&str, String)> {
        let rows = self.rows.iter().map(|it| (it.row.scenario.as_str(), it.row.fault.clone()));
        let episodes = self.episodes.iter().map(|episode| {
            (episode.subject.scenario.as_str(), episode.fault.as_ref().map(ToString::to_string))
        });
        rows.chain(episodes).filter_map(|(scenario, fault)| Some((scenario, fault?))).collect()
    }

    /// Writes `explanation.json`, and the graph of each episode under a name like its title.
    pub fn write_folder(&self, folder: &std::path::Path, detail: Detail) -> Result<(), InputError> {
        report::write_atomically(&folder.join("explanation.json"), report::json(self).as_bytes())?;
        let mut names = report::Names::default();
        for episode in &self.episodes {
            let Subject { scenario, params, defense, case, trial, .. } = &episode.subject;
            let params = Vec::from_iter(params.values().map(ToString::to_string)).join("-");
            let name =
                names.fresh(&[scenario, &params, defense, case, "trial", &trial.to_string()]);
            let svg = graph::svg(episode, detail);
            report::write_atomically(&folder.join(name + ".svg"), svg.as_bytes())?;
        }
        Ok(())
    }
}
