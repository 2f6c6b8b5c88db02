//! A reason for every result: the cases behind a row, and the events behind a case.
//!
//! [`Breakdown::of`] and [`Episode::play`] take the [`Job`](harness::runner::Job) of a row, so
//! they meet the very episodes that the row counted. [`text`] and [`graph`] show them.

mod audit;
mod breakdown;
mod cases;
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
pub use cases::CaseResult;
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

/// The most bytes that the events' texts may come to in the JSON.
const MAX_JSON_TEXT: usize = 1 << 30;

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
    pub fn faults(&self) -> Vec<(&String, String)> {
        let rows = self.rows.iter().map(|it| (&it.row.scenario, it.row.fault.clone()));
        let episodes = self.episodes.iter().map(|episode| {
            (&episode.subject.scenario, episode.fault.as_ref().map(ToString::to_string))
        });
        rows.chain(episodes).filter_map(|(scenario, fault)| Some((scenario, fault?))).collect()
    }

    /// The JSON, in which each event spells out its text.
    pub fn json(&self) -> Result<String, InputError> {
        let entries = self.episodes.iter().flat_map(|it| &it.events).map(|event| &event.entry);
        let texts =
            entries.flat_map(|entry| entry.pairs.iter().map(|pair| &pair.1).chain([&entry.text]));
        match texts.map(|text| text.len()).sum() {
            ..=MAX_JSON_TEXT => Ok(report::json(self)),
            bytes => Err(InputError::new(format!(
                "the JSON would hold {} MiB of text, and the limit is {}; choose less, or print text or a graph",
                bytes >> 20,
                MAX_JSON_TEXT >> 20
            ))),
        }
    }

    /// Writes `explanation.json`, and the graph of each episode under a name like its title.
    /// Without `overwrite`, it writes nothing if that would change a file.
    pub fn write_folder(
        &self,
        folder: &std::path::Path,
        detail: Detail,
        overwrite: bool,
    ) -> Result<(), InputError> {
        let mut files = vec![("explanation.json".to_owned(), self.json()?)];
        let mut names = crate::writing::files::Names::default();
        for episode in &self.episodes {
            let Subject { scenario, params, defense, case, trial, .. } = &episode.subject;
            let params = Vec::from_iter(params.values().map(ToString::to_string)).join("-");
            let name =
                names.fresh(&[scenario, &params, defense, case, "trial", &trial.to_string()]);
            files.push((name + ".svg", graph::svg(episode, detail)));
        }
        let differs = |(name, text): &&(String, String)| {
            std::fs::read(folder.join(name)).is_ok_and(|kept| kept != text.as_bytes())
        };
        if let Some((name, _)) = files.iter().find(differs).filter(|_| !overwrite) {
            let cause = format!("holds a different {name}; name another --out, or add --overwrite");
            return Err(InputError::in_file(folder, cause));
        }
        files.iter().try_for_each(|(name, text)| {
            crate::writing::files::write_atomically(&folder.join(name), text.as_bytes())
        })
    }
}
