//! `results/tables/`: each figure in full, for the brief tables to link to.

use harness::row::Results;

use super::TABLES;
use crate::report::section::Section;
use crate::report::{Format, matrix, render};
use crate::writing::escape;

/// Starts each page. A file without it is someone else's, and is never removed.
pub const MARK: &str = "<!-- Written by `harness report`. -->";

pub fn path(figure: &str) -> String {
    format!("{TABLES}/{figure}.md")
}

/// Every row of `figure` with its metrics, samples, settings and limits.
pub fn page(figure: &str, results: &Results) -> String {
    let overview = match Section::all(results).len() {
        ..=2 => String::new(),
        _ => matrix(results) + "\n",
    };
    format!(
        "{MARK}\n\n# {}\n\n[figures.toml](../figures.toml) has the commands behind these rows.\n\n{overview}{}",
        escape::markdown(figure),
        render(results, Format::Markdown)
    )
}
