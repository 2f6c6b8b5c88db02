//! Turns [`Results`] into tables, files and charts.

pub mod adaptive;
pub mod chart;
mod csv;
pub mod escape;
mod files;
mod folder;
mod latex;
mod markdown;
pub(crate) mod matrix;
pub mod number;
pub mod paper;
pub(crate) mod section;
mod sheet;
mod terminal;

pub(crate) use files::{DRAFT_PREFIX, Names, is_plain, remove};
pub use files::{write_atomically, write_new};
pub(crate) use folder::clear_folder;
pub use folder::{MAX_CHARTS, write_folder};
pub use matrix::matrix;
pub(crate) use section::reading_notes;
pub(crate) use sheet::Sheet;

use harness::row::Results;

/// How results are printed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// A table for the terminal
    #[default]
    Table,
    /// One object with the manifest and every row
    Json,
    /// One line for each row
    Csv,
    /// A table for a document
    Markdown,
    /// A table for a paper, with booktabs
    Latex,
}

/// The results as text that ends with a line break.
pub fn render(results: &Results, format: Format) -> String {
    match format {
        Format::Table => terminal::tables(results),
        Format::Json => json(results),
        Format::Csv => csv::sheet(results),
        Format::Latex => latex::tables(results),
        Format::Markdown => markdown::document(results),
    }
}

/// Results, or a value built from them, as JSON that is safe to print.
pub(crate) fn json(results: &impl serde::Serialize) -> String {
    let json = serde_json::to_string_pretty(results).expect("every key of a result is a string");
    escape::json(&json) + "\n"
}
