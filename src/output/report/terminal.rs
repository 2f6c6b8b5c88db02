//! Tables for a terminal.

use comfy_table::{LineStyle, Table, TableStyle};
use textwrap::core::display_width;
use textwrap::{Options, WordSplitter, fill};

use super::sheet::{Column, Sheet};
use crate::writing::escape;

/// Fixed, so that the output does not depend on where it is printed.
const WIDTH: usize = 100;
const GAP: usize = 2;

pub fn table(sheet: &Sheet) -> String {
    let mut columns: Vec<_> = sheet.columns.iter().map(Laid::out).collect();
    let mut left_out = Vec::new();
    for extra in &sheet.extras {
        let column = Laid::out(&extra.column);
        let used: usize = columns.iter().map(|column| column.width + GAP).sum();
        if !extra.is_minor && used + column.width <= WIDTH {
            columns.push(column)
        } else {
            left_out.push(extra.name.as_str())
        }
    }
    let also = format!("Also measured (see --format csv): {}.", left_out.join(", "));
    let notes = sheet.footnotes((!left_out.is_empty()).then_some(also));
    let notes: String = notes.map(|note| paragraph(&note)).collect();
    if columns.is_empty() {
        return notes;
    }
    let warnings: String = sheet.warnings.iter().map(|warning| paragraph(warning)).collect();
    format!("{}{warnings}\n{}\n\n{notes}", paragraph(&sheet.title()), grid(&columns))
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
