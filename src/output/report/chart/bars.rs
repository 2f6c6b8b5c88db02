//! The numbers side by side, as bars.

use indexmap::IndexMap;

use super::entry::{Entry, interval};
use super::shape::{
    Anchor, Canvas, GREY, GRID, INK, MARGIN, PAPER, Shape, TICKS, TRACK, WIDTH, colour, tick_label,
};
use super::text::{BODY, SMALL, leading, wrap};
use crate::report::section::{Section, remarks};
use crate::writing::number::Number;

const NAME_ROOM: f64 = 200.0;
const GAP: f64 = 32.0;
const THICKNESS: f64 = 12.0;

/// The numbers that are drawn, each in a panel of its own.
struct Panels(Vec<Number>);

impl Panels {
    /// The length of a bar at 100%.
    fn full(&self) -> f64 {
        (WIDTH - 2.0 * MARGIN - NAME_ROOM) / self.0.len() as f64 - GAP
    }

    /// Where a share lies in the panel of `number`.
    fn across(&self, number: Number, share: f64) -> f64 {
        let place = self.0.iter().position(|own| *own == number).unwrap_or(0);
        let left = MARGIN + NAME_ROOM + GAP / 2.0 + place as f64 * (self.full() + GAP);
        left + share * self.full()
    }
}

/// Draws the chart and returns its notes.
pub fn draw(canvas: &mut Canvas, section: &Section) -> Vec<String> {
    let (entries, mut notes) = Entry::all(section);
    let panels = Panels(Number::shown(&section.rows));
    let across = |number, share| panels.across(number, share);
    for &number in &panels.0 {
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
        entries.into_iter().for_each(|entry| bars(canvas, &panels, entry));
    }

    let top = canvas.bottom;
    for &number in &panels.0 {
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

fn bars(canvas: &mut Canvas, panels: &Panels, entry: &Entry) {
    let (top, across) = (canvas.bottom, |number, share| panels.across(number, share));
    let name = wrap(&entry.name, BODY, NAME_ROOM, 12);
    let remarks = wrap(&remarks(&entry.rows).join(", "), SMALL, NAME_ROOM, 3);
    let indent = if name.len() + remarks.len() == 1 { 12.0 } else { 0.0 };
    let end = canvas.lines(&name, (MARGIN, top + indent), BODY, INK);
    let end = canvas.lines(&remarks, (MARGIN, end), SMALL, GREY);

    let text = |it: &Number| wrap(&it.text(entry.row(*it)), SMALL, panels.full() + GAP / 2.0, 2);
    let texts = Vec::from_iter(panels.0.iter().map(text));
    let upper = top + texts.iter().map(Vec::len).max().unwrap_or(1) as f64 * leading(SMALL);
    let lower = upper + THICKNESS;
    for (&number, text) in panels.0.iter().zip(&texts) {
        let (row, left) = (entry.row(number), across(number, 0.0));
        canvas.lines(text, (left, top), SMALL, INK);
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
