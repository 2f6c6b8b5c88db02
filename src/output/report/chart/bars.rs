//! Both numbers side by side, as bars.

use indexmap::IndexMap;
use plotters::style::RGBColor;

use super::entry::{Entry, interval};
use super::shape::{
    Anchor, Canvas, GREY, GRID, INK, MARGIN, PAPER, Shape, TICKS, WIDTH, colour, tick_label,
};
use super::text::{BODY, SMALL, leading, wrap};
use crate::report::section::{Section, remarks};
use crate::writing::number::Number;

const NAME_ROOM: f64 = 200.0;
const GAP: f64 = 40.0;
/// The length of a bar at 100%.
const FULL: f64 = (WIDTH - 2.0 * MARGIN - NAME_ROOM - 2.0 * GAP) / 2.0;
const THICKNESS: f64 = 12.0;
const TRACK: RGBColor = RGBColor(238, 238, 238);

/// Where a share lies in the panel of `number`.
fn across(number: Number, share: f64) -> f64 {
    let first = MARGIN + NAME_ROOM + GAP / 2.0;
    first + share * FULL + if number == Number::Containment { 0.0 } else { FULL + GAP }
}

/// Draws the chart and returns its notes.
pub fn draw(canvas: &mut Canvas, section: &Section) -> Vec<String> {
    let (entries, mut notes) = Entry::all(section);
    for number in Number::BOTH {
        canvas.lines(&[number.name().into()], (across(number, 0.0), canvas.bottom), BODY, INK);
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
        entries.into_iter().for_each(|entry| pair(canvas, entry));
    }

    let top = canvas.bottom;
    for number in Number::BOTH {
        canvas.line((across(number, 0.0), top), (across(number, 1.0), top), 1.0, GREY);
        for tick in TICKS {
            let x = across(number, tick);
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

fn pair(canvas: &mut Canvas, entry: &Entry) {
    let top = canvas.bottom;
    let name = wrap(&entry.name, BODY, NAME_ROOM, 12);
    let remarks = wrap(&remarks(&entry.rows).join(", "), SMALL, NAME_ROOM, 3);
    let indent = if name.len() + remarks.len() == 1 { 12.0 } else { 0.0 };
    let end = canvas.lines(&name, (MARGIN, top + indent), BODY, INK);
    let end = canvas.lines(&remarks, (MARGIN, end), SMALL, GREY);

    let (upper, lower) = (top + leading(SMALL), top + leading(SMALL) + THICKNESS);
    for number in Number::BOTH {
        let (row, left) = (entry.row(number), across(number, 0.0));
        canvas.lines(&wrap(&number.text(row), SMALL, FULL + GAP / 2.0, 1), (left, top), SMALL, INK);
        let Some(share) = number.share(row) else { continue };
        let right = across(number, share);
        canvas.shapes.push(Shape::Block((left, upper), (across(number, 1.0), lower), TRACK));
        if share > 0.0 {
            canvas.shapes.push(Shape::Block((left, upper), (right, lower), colour(number)));
        }
        if row.modelled && right - left > 4.0 {
            let (from, to) = ((left + 2.0, upper + 2.0), (right - 2.0, lower - 2.0));
            canvas.shapes.push(Shape::Block(from, to, PAPER));
        }
        if let Some((low, high)) = interval(row, number) {
            let middle = upper + THICKNESS / 2.0;
            canvas.whisker((across(number, low), middle), (across(number, high), middle), INK);
        }
    }
    canvas.bottom = end.max(lower) + 9.0;
}
