//! The rows of a search, with fixed and adaptive containment side by side.

use harness::row::{Results, Row, Value};

use super::section::{Section, legend, number_cell};
use super::sheet::{Column, Sheet};
use crate::writing::number::Number;

/// The parameter that tells a search's two rows for one defense and cell apart.
pub const ATTACKER: &str = "attacker";
/// Its value where the attacks are as written.
pub const FIXED: &str = "fixed";
/// Its value where each attack is replaced by its worst variation.
pub const ADAPTIVE: &str = "adaptive";

/// Whether a row is a search's, against this attacker.
pub fn is_against(row: &Row, attacker: &str) -> bool {
    matches!(row.params.get(ATTACKER), Some(Value::Text(own)) if own == attacker)
}

/// Each scenario's table, followed by its `lines`, and at the end the `closing` words on all.
pub fn sheets(
    results: &Results,
    lines: &dyn Fn(&str) -> Vec<String>,
    closing: Sheet,
) -> Vec<Sheet> {
    let sheet = |section: &Section| Sheet {
        columns: columns(section),
        notes: lines(section.scenario),
        fine_print: Vec::new(),
        ..section.sheet(&[])
    };
    let closing = Sheet {
        fine_print: [legend(&Vec::from_iter(&results.rows)), closing.fine_print].concat(),
        ..closing
    };
    Section::all(results).iter().map(sheet).chain([closing]).collect()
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
    let (about, limits, warnings) = Default::default();
    let mut columns =
        Section { scenario: section.scenario, about, limits, warnings, rows: fixed }.columns();
    if let Some(at) = columns.iter().rposition(|it| it.heading == Number::Containment.name()) {
        columns.splice(at..=at, both);
    }
    columns
}
