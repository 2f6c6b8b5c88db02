//! Turns [`Results`] into tables, files and charts.

pub mod adaptive;
pub mod chart;
mod csv;
mod folder;
mod latex;
pub(crate) mod leaderboard;
mod markdown;
pub(crate) mod matrix;
pub mod paper;
pub(crate) mod section;
mod sheet;
mod terminal;

pub(crate) use folder::clear_folder;
pub use folder::{MAX_CHARTS, write_folder};
pub use matrix::matrix;
pub(crate) use section::{cautions, legend, reading_notes, warnings};
pub use sheet::{Column, ITEM, Sheet};

use harness::row::Results;

use crate::writing::escape;
use leaderboard::Leaderboard;
use section::Section;

/// How results are printed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// The main numbers, for the terminal
    #[default]
    Table,
    /// The same with limits, settings and other measures
    Details,
    /// One object with the manifest and every row
    Json,
    /// One line for each row
    Csv,
    /// A table for a document
    Markdown,
    /// A table for a paper, with booktabs
    Latex,
}

/// What `--format` can print: results, a comparison or a search.
pub trait Printable: serde::Serialize {
    /// Its figures, unrounded and ready for a spreadsheet.
    fn figures(&self) -> Vec<Column>;
    /// Its tables for a reader.
    fn sheets(&self) -> Vec<Sheet>;
}

/// `subject` as text that ends with a line break.
pub fn render(subject: &impl Printable, format: Format) -> String {
    let each = |lay_out: fn(&Sheet) -> String| {
        Vec::from_iter(subject.sheets().iter().map(lay_out)).join("\n")
    };
    match format {
        Format::Table => terminal::brief(&subject.sheets()),
        Format::Details => each(terminal::detailed),
        Format::Json => json(subject),
        Format::Csv => csv::table(&subject.figures()),
        Format::Markdown => each(markdown::headed),
        Format::Latex => latex::PREAMBLE.to_owned() + &each(latex::table),
    }
}

impl Printable for Results {
    fn figures(&self) -> Vec<Column> {
        csv::columns(self)
    }

    fn sheets(&self) -> Vec<Sheet> {
        if let Some(board) = Leaderboard::of(self).filter(Leaderboard::is_whole) {
            return board.sheets();
        }
        Section::all(self).iter().map(|section| section.sheet(&section.metrics())).collect()
    }
}

/// Results, or a value built from them, as JSON that is safe to print.
pub(crate) fn json(results: &impl serde::Serialize) -> String {
    let json = serde_json::to_string_pretty(results).expect("every key of a result is a string");
    escape::json(&json) + "\n"
}
