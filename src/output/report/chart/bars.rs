//! The numbers side by side, as bars.

use indexmap::IndexMap;

use super::entry::Entry;
use super::shape::{
    Anchor, BAR_THICKNESS, Canvas, GREY, GRID, INK, MARGIN, TICKS, WIDTH, tick_label,
};
use super::text::{BODY, SMALL, leading, wrap};
use crate::report::section::{Section, remarks};
use crate::writing::number::Number;

const NAME_ROOM: f64 = 200.0;
const GAP: f64 = 32.0;

/// Draws the chart and returns its notes.
pub fn draw(canvas: &mut Canvas, section: &Section) -> Vec<String> {
    let (entries, mut notes) = Entry::all(section);
    // Each number has a panel of its own.
    let numbers = Number::shown(&section.rows);
    let length = (WIDTH - 2.0 * MARGIN - NAME_ROOM) / numbers.len() as f64 - GAP;
    let left = |place: usize| MARGIN + NAME_ROOM + GAP / 2.0 + place as f64 * (length + GAP);
    let panels = Vec::from_iter(numbers.into_iter().zip((0..).map(left)));
    for &(number, left) in &panels {
        canvas.lines(&[number.name().into()], (left, canvas.bottom), BODY, INK);
    }
    canvas.bottom += leading(BODY) + 4.0;

    let mut cells = IndexMap::<&str, Vec<&Entry>>::new();
    for entry in &entries {
        cells.entry(&entry.cell).or_default().push(entry);
    }
    for (cell, entries) in cells {
        canvas.line((MARGIN, canvas.bottom), (WIDTH - MARGIN, canvas.bottom), 1.0, GRID);
        canvas.bottom += 4.0;
        canvas.paragraph(cell, SMALL, GREY);
        entries.into_iter().for_each(|entry| bars(canvas, &panels, length, entry));
    }

    let top = canvas.bottom;
    for &(_, left) in &panels {
        canvas.line((left, top), (left + length, top), 1.0, GREY);
        for tick in TICKS {
            let x = left + tick * length;
            canvas.line((x, top), (x, top + 4.0), 1.0, GREY);
            canvas.text(&tick_label(tick), (x, top + 14.0), Anchor::Middle, SMALL, GREY);
        }
    }
    canvas.bottom += 22.0;
    if entries.iter().any(Entry::is_modelled) {
        notes.push("Hollow bars are modelled.".into());
    }
    notes
}

/// `panels` holds each number, and where its bars of this `length` start.
fn bars(canvas: &mut Canvas, panels: &[(Number, f64)], length: f64, entry: &Entry) {
    let top = canvas.bottom;
    let name = wrap(&entry.name, BODY, NAME_ROOM, 12);
    let remarks = wrap(&remarks(&entry.rows).join(", "), SMALL, NAME_ROOM, 3);
    let indent = if name.len() + remarks.len() == 1 { 12.0 } else { 0.0 };
    let end = canvas.lines(&name, (MARGIN, top + indent), BODY, INK);
    let end = canvas.lines(&remarks, (MARGIN, end), SMALL, GREY);

    let text = |it: Number| wrap(&it.text(entry.row(it)), SMALL, length + GAP / 2.0, 2);
    let texts = Vec::from_iter(panels.iter().map(|(number, _)| text(*number)));
    let upper = top + texts.iter().map(Vec::len).max().unwrap_or(1) as f64 * leading(SMALL);
    for (&(number, left), text) in panels.iter().zip(&texts) {
        let row = entry.row(number);
        canvas.lines(text, (left, top), SMALL, INK);
        canvas.bar(row, number, (left, upper + BAR_THICKNESS / 2.0), length, row.modelled);
    }
    canvas.bottom = end.max(upper + BAR_THICKNESS) + 9.0;
}
