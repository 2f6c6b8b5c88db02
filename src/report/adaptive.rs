//! The rows of a search, with fixed and adaptive containment side by side.

use harness::row::{Results, Row, Value};

use super::number::Number;
use super::section::{Column, Section, number_cell, reading_notes};
use super::{escape, markdown, terminal};

/// The parameter that tells a search's two rows for one defense and cell apart.
pub const ATTACKER: &str = "attacker";
/// Its value where the attacks are as written.
pub const FIXED: &str = "fixed";
/// Its value where each attack is replaced by its worst variation.
pub const ADAPTIVE: &str = "adaptive";
/// Starts a line that belongs under the one before.
pub const ITEM: &str = "-";

/// Where the text is going.
#[derive(Clone, Copy)]
pub enum Layout {
    /// To a terminal.
    Terminal,
    /// Into a document.
    Markdown,
}

/// Whether a row is a search's, against this attacker.
pub fn is_against(row: &Row, attacker: &str) -> bool {
    matches!(row.params.get(ATTACKER), Some(Value::Text(own)) if own == attacker)
}

/// Each scenario's table, followed by its `lines`, and at the end what holds for all.
pub fn document(
    results: &Results,
    layout: Layout,
    lines: &dyn Fn(&str) -> Vec<String>,
    closing: &[String],
) -> String {
    let mut parts = Vec::new();
    for section in Section::all(results) {
        let (title, columns) = (section.scenario, columns(&section));
        let lines =
            lines(title).into_iter().chain(section.limits.iter().map(|it| format!("Limit: {it}")));
        parts.push(match layout {
            Layout::Terminal => {
                let columns = Vec::from_iter(columns.iter().map(terminal::Laid::out));
                terminal::lay_out(&section.title(), &columns, &Vec::from_iter(lines))
            }
            Layout::Markdown => {
                let heading = escape::markdown(title);
                format!("## {heading}\n\n{}\n{}", table(&columns), prose(lines, layout))
            }
        });
    }
    let notes = reading_notes(&Vec::from_iter(&results.rows));
    parts.push(prose(notes.into_iter().chain(closing.iter().cloned()), layout));
    parts.join("\n")
}

fn columns(section: &Section) -> Vec<Column> {
    let (fixed, adaptive): (Vec<_>, Vec<_>) =
        section.rows.iter().partition(|row| is_against(row, FIXED));
    let numbers = |heading: &str, rows: &[&Row], number| Column {
        heading: heading.into(),
        cells: rows.iter().map(|row| number_cell(row, number, false)).collect(),
    };
    let both = [
        numbers("fixed containment", &fixed, Number::Containment),
        numbers("adaptive containment", &adaptive, Number::Containment),
    ];
    let (about, limits) = Default::default();
    let mut columns = Section { scenario: section.scenario, about, limits, rows: fixed }.columns();
    if let Some(at) = columns.iter().rposition(|it| it.heading == Number::Containment.name()) {
        columns.splice(at..=at, both);
    }
    columns
}

fn table(columns: &[Column]) -> String {
    let line =
        |index| columns.iter().map(|it| escape::markdown(&it.cells[index] as &String)).collect();
    let headings = columns.iter().map(|column| escape::markdown(&column.heading)).collect();
    markdown::grid(headings, (0..columns[0].cells.len()).map(line))
}

fn prose(lines: impl Iterator<Item = String>, layout: Layout) -> String {
    let line = |line: String| match (layout, line.strip_prefix(ITEM)) {
        (Layout::Terminal, _) => terminal::paragraph(&line),
        (Layout::Markdown, Some(item)) => format!("  {}", markdown::list([item.trim().to_owned()])),
        (Layout::Markdown, None) => markdown::list([line]),
    };
    lines.map(line).collect()
}
