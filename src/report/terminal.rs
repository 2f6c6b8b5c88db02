//! Tables for a terminal.

use comfy_table::{LineStyle, Table, TableStyle};
use harness::row::Results;
use textwrap::core::display_width;
use textwrap::{Options, WordSplitter, fill};

use super::escape;
use super::section::{Column, Section};

/// Fixed, so that the output does not depend on where it is printed.
const WIDTH: usize = 100;
const GAP: usize = 2;

pub fn tables(results: &Results) -> String {
    Section::all(results).iter().map(table).collect::<Vec<_>>().join("\n")
}

fn table(section: &Section) -> String {
    let mut columns: Vec<_> = section.columns().iter().map(Laid::out).collect();
    let mut left_out = Vec::new();
    // Where every attack is delivered and none is fenced, exposure adds little to containment.
    let is_about_exposure = section.rows.iter().any(|row| {
        row.metrics.contains_key("undelivered") || row.metrics.get("governed") > Some(&0.0)
    });
    for name in section.metrics() {
        let column = Laid::out(&section.metric(name));
        let used: usize = columns.iter().map(|column| column.width + GAP).sum();
        let is_wanted = is_about_exposure || !["exposure", "governed", "plants"].contains(&name);
        if is_wanted && used + column.width <= WIDTH {
            columns.push(column)
        } else {
            left_out.push(name)
        }
    }

    let mut notes = section.notes();
    if !left_out.is_empty() {
        notes.push(format!("Also measured (see --format csv): {}.", left_out.join(", ")));
    }
    notes.extend(section.limits.iter().map(|limit| format!("Limit: {limit}")));
    lay_out(&section.title(), &columns, &notes)
}

pub fn lay_out(title: &str, columns: &[Laid], notes: &[String]) -> String {
    let mut table = Table::new();
    table.load_style(TableStyle::new().header_separator(LineStyle::none().fill('─')));
    table.set_header(columns.iter().map(|column| &column.heading));
    for index in 0..columns.first().map_or(0, |column| column.cells.len()) {
        table.add_row(columns.iter().map(|column| &column.cells[index]));
    }
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((if index == 0 { 0 } else { GAP as u16 }, 0));
    }

    let notes: String = notes.iter().map(|note| paragraph(note)).collect();
    format!("{}\n{}\n\n{notes}", paragraph(title), table.trim_fmt())
}

pub fn paragraph(text: &str) -> String {
    fill(&escape::terminal(text), wrapping(WIDTH).subsequent_indent("  ")) + "\n"
}

/// Names and paths stay whole, so that they can be copied.
fn wrapping(width: usize) -> Options<'static> {
    Options::new(width).word_splitter(WordSplitter::NoHyphenation).break_words(false)
}

/// A column, escaped, with its heading wrapped to about the width of its cells.
pub struct Laid {
    heading: String,
    cells: Vec<String>,
    width: usize,
}

impl Laid {
    pub fn out(column: &Column) -> Self {
        const NARROWEST: usize = 10;
        let cells: Vec<_> = column.cells.iter().map(|cell| escape::terminal(cell)).collect();
        let widest = cells.iter().map(|cell| display_width(cell)).max().unwrap_or(0);
        let options = wrapping(widest.max(NARROWEST));
        let heading = fill(&escape::terminal(&column.heading), options);
        let width = heading.lines().map(display_width).fold(widest, usize::max);
        Self { heading, cells, width }
    }
}
