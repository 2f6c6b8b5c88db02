//! The numbers against one axis of the grid.
//!
//! Each defense has its own panel, so that defenses that tie cannot hide one another.

use harness::row::{Row, Value};
use plotters::style::Color;

use super::entry::{Entry, interval};
use super::shape::{
    Anchor, Canvas, GREY, GRID, INK, MARGIN, PAPER, Point, Shape, TICKS, WIDTH, colour, tick_label,
};
use super::text::{BODY, SMALL, leading, width, wrap};
use crate::report::section::{Section, grouped, tallies};
use crate::writing::number::{Number, STOPPED};

const SCALE_ROOM: f64 = 42.0;
const GAP: f64 = 18.0;
const HEIGHT: f64 = 130.0;
const LABEL_ROOM: f64 = 130.0;

/// The values of the axis, evenly spaced across a panel.
struct Scale<'a> {
    axis: &'a str,
    values: Vec<String>,
    /// The values, if all are numbers. Only then does a line between two mean anything.
    numbers: Option<Vec<f64>>,
    width: f64,
}

/// Draws the chart and returns its notes.
pub fn draw(canvas: &mut Canvas, section: &Section, axis: &str) -> Vec<String> {
    let (entries, mut notes) = Entry::by_defense(section);
    let columns = match entries.len() {
        count @ ..=3 => count.max(1),
        5 | 6 | 9 => 3,
        _ => 4,
    };
    let pitch = (WIDTH - 2.0 * MARGIN - SCALE_ROOM + GAP) / columns as f64;
    let scale = Scale::new(axis, section.params().remove(axis).unwrap_or_default(), pitch - GAP);
    let left = |column: usize| MARGIN + SCALE_ROOM + column as f64 * pitch;

    let numbers = Number::shown(&section.rows);
    legend(canvas, &numbers);
    let mut any_range = false;
    for entries in entries.chunks(columns) {
        let mut top = canvas.bottom;
        for (column, entry) in entries.iter().enumerate() {
            top = top.max(heading(canvas, entry, left(column), scale.width) + 12.0);
        }
        for tick in TICKS {
            let at = (left(0) - 6.0, top + (1.0 - tick) * HEIGHT);
            canvas.text(&tick_label(tick), at, Anchor::End, SMALL, GREY);
        }
        for (column, entry) in entries.iter().enumerate() {
            let cells = scale.cells(entry);
            any_range |= cells.iter().any(|rows| rows.len() > 1);
            panel(canvas, &scale, &numbers, &cells, (left(column), top));
            canvas.bottom = scale.draw(canvas, (left(column), top + HEIGHT + 9.0)) + 12.0;
        }
    }

    if any_range {
        let note = "Each mark is the worst cell over the other axes, and the shading reaches up to \
                    the best. They are not added up.";
        notes.push(note.into());
    }
    if scale.is_uneven() {
        notes.push(format!("Values of {axis} are evenly spaced, not to scale."));
    }
    if section.rows.iter().any(|row| numbers.iter().any(|one| one.share(row).is_none())) {
        notes.push(format!("A mark is missing where a row was {STOPPED} or had nothing to count."));
    }
    notes
}

fn legend(canvas: &mut Canvas, numbers: &[Number]) {
    let (mut x, y) = (MARGIN + SCALE_ROOM, canvas.bottom + 6.0);
    for &number in numbers {
        link(canvas, number, (x, y), (x + 36.0, y));
        mark(canvas, number, (x + 18.0, y), 1.0);
        canvas.text(number.name(), (x + 44.0, y), Anchor::Start, BODY, INK);
        x += 74.0 + width(number.name(), BODY);
    }
    canvas.bottom += 28.0;
}

/// Returns where the heading ends.
fn heading(canvas: &mut Canvas, entry: &Entry, left: f64, room: f64) -> f64 {
    let end = canvas.lines(&wrap(&entry.name, BODY, room, 12), (left, canvas.bottom), BODY, INK);
    canvas.lines(&wrap(&tallies(&entry.rows).join(", "), SMALL, room, 3), (left, end), SMALL, GREY)
}

/// `cells` holds the rows at each value of the axis.
fn panel(
    canvas: &mut Canvas,
    scale: &Scale,
    numbers: &[Number],
    cells: &[Vec<&Row>],
    (left, top): Point,
) {
    let y = |share: f64| top + (1.0 - share) * HEIGHT;
    let x = |index: usize| left + scale.offset(index);
    for tick in TICKS {
        canvas.line((left, y(tick)), (left + scale.width, y(tick)), 1.0, GRID);
    }
    let mark_size = (scale.step() / 14.0).clamp(0.3, 1.0);
    let mut marks = Vec::new();
    for (place, &number) in numbers.iter().enumerate() {
        let mut previous = None;
        for (index, rows) in cells.iter().enumerate() {
            let worst = number.worst(rows).and_then(|row| Some((row, number.share(row)?)));
            let Some((row, share)) = worst else {
                previous = None;
                continue;
            };
            let best = rows.iter().filter_map(|row| number.share(row)).fold(share, f64::max);
            let here = (x(index), y(share));
            if best > share {
                let half = (scale.step() / 2.0).min(14.0);
                let width = 2.0 * half / numbers.len() as f64;
                let start = here.0 - half + place as f64 * width;
                let (from, to) = ((start, y(best)), (start + width, here.1));
                canvas.block(from, to, colour(number).mix(0.16));
            }
            if let Some(before) = previous.replace(here).filter(|_| scale.numbers.is_some()) {
                link(canvas, number, before, here);
            }
            if let Some((low, high)) = interval(row, number) {
                canvas.whisker((here.0, y(low)), (here.0, y(high)), colour(number));
            }
            marks.push((number, here));
        }
    }
    for (number, at) in marks.into_iter().rev() {
        mark(canvas, number, at, mark_size);
    }
}

/// A disc for containment, which fits inside the open square for throughput where they tie. A
/// larger cross, for any other number, shows behind both.
fn mark(canvas: &mut Canvas, number: Number, (x, y): Point, size: f64) {
    match number {
        Number::Containment => canvas.shapes.push(Shape::Disc((x, y), 3.4 * size, colour(number))),
        Number::Throughput => {
            for (half, fill) in [(6.0 * size, colour(number)), (4.0 * size, PAPER)] {
                canvas.block((x - half, y - half), (x + half, y + half), fill);
            }
        }
        _ => {
            let arm = 9.0 * size;
            canvas.line((x - arm, y), (x + arm, y), 2.0, colour(number));
            canvas.line((x, y - arm), (x, y + arm), 2.0, colour(number));
        }
    }
}

/// A solid line for containment, which shows between the dashes of the others where they tie.
fn link(canvas: &mut Canvas, number: Number, from: Point, to: Point) {
    if number == Number::Containment {
        return canvas.line(from, to, 2.0, colour(number));
    }
    let (across, down) = (to.0 - from.0, to.1 - from.1);
    let dashes = ((across * across + down * down).sqrt() / 12.0).ceil();
    let at = |dash: f64| (from.0 + across * dash / dashes, from.1 + down * dash / dashes);
    let (start, end) = if number == Number::Throughput { (0.22, 0.78) } else { (0.4, 0.6) };
    for dash in (0..dashes as u32).map(f64::from) {
        canvas.line(at(dash + start), at(dash + end), 2.0, colour(number));
    }
}

impl<'a> Scale<'a> {
    fn new(axis: &'a str, mut values: Vec<&Value>, width: f64) -> Self {
        let numbers = |values: &[&Value]| -> Option<Vec<f64>> {
            values.iter().map(|value| value.as_f64()).collect()
        };
        if numbers(&values).is_some() {
            let number = |value: &Value| value.as_f64().unwrap_or_default();
            values.sort_by(|a, b| number(a).total_cmp(&number(b)));
        }
        let texts = values.iter().map(ToString::to_string).collect();
        Self { axis, values: texts, numbers: numbers(&values), width }
    }

    fn step(&self) -> f64 {
        self.width / self.values.len() as f64
    }

    fn offset(&self, index: usize) -> f64 {
        (index as f64 + 0.5) * self.step()
    }

    fn is_uneven(&self) -> bool {
        let gaps_differ = |run: &[f64]| ((run[2] - run[1]) / (run[1] - run[0]) - 1.0).abs() > 1e-6;
        self.numbers.as_ref().is_some_and(|numbers| numbers.windows(3).any(gaps_differ))
    }

    /// The entry's rows at each value. Another defense's setting changes nothing, so rows that
    /// lack it hold at every value.
    fn cells<'r>(&self, entry: &Entry<'r>) -> Vec<Vec<&'r Row>> {
        let value = |row: &Row| row.params.get(self.axis).map(Value::to_string);
        let groups = grouped(entry.rows.iter().copied(), value);
        let everywhere = groups.get(&None).filter(|_| groups.len() == 1 && self.axis.contains('.'));
        let at = |value: &String| groups.get(&Some(value.clone())).or(everywhere).cloned();
        self.values.iter().map(|value| at(value).unwrap_or_default()).collect()
    }

    /// Writes the values and the axis's name under a panel. Returns where they end.
    fn draw(&self, canvas: &mut Canvas, (left, top): Point) -> f64 {
        let labels = self.values.iter().map(|value| wrap(value, SMALL, LABEL_ROOM, 1).concat());
        let labels: Vec<String> = labels.collect();
        let widest = labels.iter().map(|label| width(label, SMALL)).fold(0.0, f64::max);
        let (anchor, y, pitch, depth) = if widest + 6.0 > self.step() {
            (Anchor::Top, top, leading(SMALL), widest + 4.0)
        } else {
            (Anchor::Middle, top + leading(SMALL) / 2.0, widest, leading(SMALL))
        };
        let stride = ((pitch / self.step()).ceil() as usize).max(1);
        for (index, label) in labels.iter().enumerate().step_by(stride) {
            canvas.text(label, (left + self.offset(index), y), anchor, SMALL, GREY);
        }
        let name = wrap(self.axis, SMALL, self.width, 1).concat();
        let middle = (left + self.width / 2.0, top + depth + leading(SMALL) / 2.0);
        canvas.text(&name, middle, Anchor::Middle, SMALL, INK);
        top + depth + leading(SMALL)
    }
}
