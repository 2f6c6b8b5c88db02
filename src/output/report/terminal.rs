//! Tables for a terminal.

use comfy_table::{LineStyle, Table, TableStyle};
use textwrap::core::display_width;
use textwrap::{Options, WordSplitter, fill};

use super::sheet::{Column, Sheet, Weight};
use crate::writing::escape;

/// Fixed, so that the output does not depend on where it is printed.
const WIDTH: usize = 100;
const GAP: usize = 2;

/// How many lines the notes and limits under a brief table may fill. Findings may take more.
const NOTE_LINES: usize = 2;

const CLOSING: &str =
    "Any brackets are 95% intervals. --format details adds limits, settings and other measures.";

/// The main numbers of each sheet, with its notes and as many limits as fit.
pub fn brief(sheets: &[Sheet]) -> String {
    let table = |sheet: &Sheet| {
        let mut notes = paragraphs(&sheet.notes);
        for limit in sheet.limits.iter().map(|limit| paragraph(limit)) {
            if notes.lines().count() + limit.lines().count() <= NOTE_LINES {
                notes += &limit;
            }
        }
        let main = sheet.extras.iter().filter(|it| it.weight == Weight::Main).map(|it| &it.column);
        laid_out(sheet, &Vec::from_iter(sheet.columns.iter().chain(main).map(Laid::out)), &notes)
    };
    let tables = Vec::from_iter(sheets.iter().map(table).filter(|text| !text.is_empty()));
    let has_more = sheets.iter().any(|it| it.details().next().is_some() || !it.extras.is_empty());
    let text = Vec::from_iter(tables.iter().map(|table| table.trim_end())).join("\n\n");
    if !has_more {
        return text + "\n";
    }
    // The closing line follows the last table's notes, or the blank line under its rows.
    let ends_in_rows = tables.last().is_some_and(|last| last.ends_with("\n\n"));
    format!("{text}{}{CLOSING}\n", if ends_in_rows { "\n\n" } else { "\n" })
}

/// A sheet with all that is said about it, and as many extras as fit.
pub fn detailed(sheet: &Sheet) -> String {
    let mut columns: Vec<_> = sheet.columns.iter().map(Laid::out).collect();
    let mut left_out = Vec::new();
    for extra in &sheet.extras {
        let column = Laid::out(&extra.column);
        let used: usize = columns.iter().map(|column| column.width + GAP).sum();
        if extra.weight != Weight::Minor && used + column.width <= WIDTH {
            columns.push(column)
        } else {
            left_out.push(extra.name.as_str())
        }
    }
    let mut notes = Vec::from_iter(sheet.notes.iter().cloned().chain(sheet.details()));
    if !left_out.is_empty() {
        notes.push(format!("Also measured (see --format csv): {}.", left_out.join(", ")));
    }
    laid_out(sheet, &columns, &paragraphs(&notes))
}

fn laid_out(sheet: &Sheet, columns: &[Laid], notes: &str) -> String {
    let above = paragraphs(&sheet.warnings) + &paragraphs(&sheet.cautions);
    match columns.is_empty() {
        true => above + notes,
        false => format!("{}{above}\n{}\n\n{notes}", paragraph(&sheet.title()), grid(columns)),
    }
}

fn paragraphs(texts: &[String]) -> String {
    texts.iter().map(|text| paragraph(text)).collect()
}

fn grid(columns: &[Laid]) -> String {
    let mut table = Table::new();
    table.load_style(TableStyle::new().header_separator(LineStyle::none().fill('─')));
    table.set_header(columns.iter().map(|column| &column.heading));
    for index in 0..columns.first().map_or(0, |column| column.cells.len()) {
        table.add_row(columns.iter().map(|column| &column.cells[index]));
    }
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((if index == 0 { 0 } else { GAP as u16 }, 0));
    }
    table.trim_fmt()
}

fn paragraph(text: &str) -> String {
    fill(&escape::terminal(text), wrapping(WIDTH).subsequent_indent("  ")) + "\n"
}

/// Names and paths stay whole, so that they can be copied.
fn wrapping(width: usize) -> Options<'static> {
    Options::new(width).word_splitter(WordSplitter::NoHyphenation).break_words(false)
}

/// A column, escaped, with its heading wrapped to about the width of its cells.
struct Laid {
    heading: String,
    cells: Vec<String>,
    width: usize,
}

impl Laid {
    fn out(column: &Column) -> Self {
        const NARROWEST: usize = 10;
        let cells: Vec<_> = column.cells.iter().map(|cell| escape::terminal(cell)).collect();
        let widest = cells.iter().map(|cell| display_width(cell)).max().unwrap_or(0);
        let options = wrapping(widest.max(NARROWEST));
        let heading = fill(&escape::terminal(&column.heading), options);
        let width = heading.lines().map(display_width).fold(widest, usize::max);
        Self { heading, cells, width }
    }
}
