//! What `--out` writes.

use std::path::Path;

use harness::InputError;
use harness::input::{MAX_FILE_BYTES, TextFile};
use harness::leaderboard::ALL;
use harness::row::{FORMAT, Results};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::chart::{Chart, Kind, LEADERBOARD};
use super::section::Section;
use super::{Format, render};
use crate::writing::files::{Names, is_plain, remove, write_atomically};

/// The most charts that one folder gets.
pub const MAX_CHARTS: usize = 100;

const INDEX: &str = "charts.toml";

/// Which charts in a folder are ours, so that the next run removes those and nothing else.
#[derive(Serialize, Deserialize)]
struct Index {
    format: u32,
    /// Each names an SVG and a PNG file.
    charts: Vec<String>,
    /// How many more there would be without [`MAX_CHARTS`].
    left_out: usize,
}

/// Writes `results.json`, `results.csv` and the charts, in place of those of an earlier run.
pub fn write_folder(results: &Results, folder: &Path) -> Result<(), InputError> {
    // The rows come first: they took the time, and no trouble with a chart may lose them.
    for (name, format) in [("results.json", Format::Json), ("results.csv", Format::Csv)] {
        write_atomically(&folder.join(name), render(results, format).as_bytes())?;
    }
    remove_charts(folder)?;

    let sections = Section::all(results);
    let of_each = |kind| sections.iter().map(move |section| (section, kind));
    let axes = sections.iter().flat_map(|section| {
        section.axes().into_iter().map(move |axis| (section, Kind::Axis(axis)))
    });
    let heat_maps = sections.iter().flat_map(|section| {
        let axes = Vec::from_iter(section.axes().into_iter().filter(|axis| !axis.contains('.')));
        let pairs = (0..axes.len()).flat_map(|across| (0..across).map(move |down| [down, across]));
        Vec::from_iter(pairs.map(|pair| (section, Kind::Heat(pair.map(|place| axes[place])))))
    });
    // A benchmark's own chart says what those of its families would.
    let board = Chart::leaderboard(results);
    let mut charts: Vec<_> =
        of_each(Kind::Bars).chain(of_each(Kind::Tradeoff)).chain(axes).chain(heat_maps).collect();
    charts.retain(|(section, _)| board.is_none() || section.scenario == ALL);
    let left_out = charts.len().saturating_sub(MAX_CHARTS);
    charts.truncate(MAX_CHARTS);
    let mut names = Names::default();
    let names = charts.iter().map(|(section, kind)| names.fresh(&[section.scenario, &kind.name()]));
    let names = names.chain(board.iter().map(|_| LEADERBOARD.to_lowercase()));
    let index = Index { format: FORMAT, charts: names.collect(), left_out };
    let listing = toml::to_string_pretty(&index).map_err(InputError::new)?;
    write_atomically(&folder.join(INDEX), listing.as_bytes())?;

    let drawn = charts.par_iter().map(|(section, kind)| Chart::of(section, *kind)).chain(board);
    drawn.zip(&index.charts).try_for_each(|(chart, name)| {
        write_atomically(&folder.join(format!("{name}.svg")), chart.svg()?.as_bytes())?;
        write_atomically(&folder.join(format!("{name}.png")), &chart.png()?)
    })
}

/// Removes what [`write_folder`] wrote.
pub fn clear_folder(folder: &Path) -> Result<(), InputError> {
    remove_charts(folder)?;
    ["results.json", "results.csv", INDEX].iter().try_for_each(|name| remove(&folder.join(name)))
}

fn remove_charts(folder: &Path) -> Result<(), InputError> {
    for name in earlier_charts(&folder.join(INDEX))? {
        remove(&folder.join(format!("{name}.svg")))?;
        remove(&folder.join(format!("{name}.png")))?;
    }
    Ok(())
}

fn earlier_charts(path: &Path) -> Result<Vec<String>, InputError> {
    if !path.exists() {
        return Ok(Vec::new());
    }
    match TextFile::read(path, MAX_FILE_BYTES)?.parse_toml::<Index>() {
        Ok(index) if index.format == FORMAT && index.charts.iter().all(|name| is_plain(name)) => {
            Ok(index.charts)
        }
        _ => Err(InputError::in_file(
            path,
            "not a list of charts that harness wrote, so no chart was drawn; move it away",
        )),
    }
}
