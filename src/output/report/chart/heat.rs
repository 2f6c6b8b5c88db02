//! The numbers, and the exposure of plants, over two axes of the grid.

use harness::row::{Row, Value};
use indexmap::IndexSet;
use plotters::style::RGBColor;

use super::entry::with_values;
use super::shape::{Anchor, Canvas, GREY, GRID, INK, MARGIN, PAPER, WIDTH, colour};
use super::text::{BODY, SMALL, leading, width};
use crate::report::section::{Section, WORST, defense_label, grouped, tallies};
use crate::writing::number::{Number, percent};

const MAX_BANDS: usize = 12;
/// The most values of each axis.
const MAX_VALUES: usize = 12;
const LABEL_ROOM: f64 = 84.0;
const GAP: f64 = 14.0;
const CELL_HEIGHT: f64 = 24.0;

/// What one map shows.
#[derive(Clone, Copy)]
enum Measure {
    Number(Number),
    Exposure,
    Governed,
}

impl Measure {
    fn name(self) -> &'static str {
        match self {
            Self::Number(number) => number.name(),
            Self::Exposure => "exposure",
            Self::Governed => "governed",
        }
    }

    /// Okabe and Ito's vermilion and green go with the numbers' colours.
    fn colour(self) -> RGBColor {
        match self {
            Self::Number(number) => colour(number),
            Self::Exposure => RGBColor(213, 94, 0),
            Self::Governed => RGBColor(0, 158, 115),
        }
    }

    /// Its worst share in `rows`, and how that reads.
    fn worst(self, rows: &[&Row]) -> Option<(f64, String)> {
        let shares = rows.iter().filter_map(|row| row.metrics.get(self.name()).copied());
        let share = match self {
            Self::Number(number) => {
                let rate = number.of(number.worst(rows)?)?;
                if rate.exact {
                    return Some((rate.share()?, format!("{}/{}", rate.k, rate.n)));
                }
                rate.share()?
            }
            Self::Exposure => shares.reduce(f64::max)?,
            Self::Governed => shares.reduce(f64::min)?,
        };
        Some((share, format!("{}%", percent(share))))
    }
}

/// The lines and columns that every map of a chart has.
struct Frame<'a> {
    axes: [&'a str; 2],
    down: Vec<String>,
    across: Vec<String>,
    cell_width: f64,
}

fn value(row: &Row, axis: &str) -> String {
    row.params.get(axis).map_or("–".into(), Value::to_string)
}

/// Draws a band of maps for each defense, and returns the notes.
pub fn draw(canvas: &mut Canvas, section: &Section, axes: [&str; 2]) -> Vec<String> {
    let mut measures =
        Vec::from_iter(Number::shown(&section.rows).into_iter().map(Measure::Number));
    let metrics = [Measure::Exposure, Measure::Governed].into_iter();
    measures.extend(metrics.filter(|metric| metric.worst(&section.rows).is_some()));
    let mut settings = section.axes();
    settings.retain(|axis| axis.contains('.') && !axes.contains(axis));
    let bands = grouped(section.rows.iter().copied(), |row| {
        with_values(defense_label(row), row, &settings)
    });
    let values =
        axes.map(|axis| IndexSet::<_>::from_iter(section.rows.iter().map(|row| value(row, axis))));

    let mut notes = vec![format!(
        "Down: {}. Across: {}. Darker is higher. A dash: nothing to count, or stopped by faults.",
        axes[0], axes[1]
    )];
    if bands.len() > MAX_BANDS || values.iter().any(|values| values.len() > MAX_VALUES) {
        notes.push(format!(
            "Only the first {MAX_BANDS} defenses and {MAX_VALUES} values of an axis are drawn."
        ));
    }
    let cells = |rows: &[&Row]| {
        grouped(rows.iter().copied(), |row| axes.map(|axis| value(row, axis))).len()
    };
    if bands.values().any(|rows| cells(rows) < rows.len()) {
        notes.push(WORST.into());
    }

    let [down, across] = values.map(|values| Vec::from_iter(values.into_iter().take(MAX_VALUES)));
    let room = WIDTH - 2.0 * MARGIN - LABEL_ROOM + GAP;
    let widest =
        across.iter().map(|label| width(label, SMALL)).fold(width("100.0%", SMALL), f64::max);
    let needed = (widest + 6.0) * across.len() as f64 + GAP;
    let per_line =
        [measures.len(), 3, 2].into_iter().find(|maps| *maps as f64 * needed <= room).unwrap_or(1);
    let pitch = room / per_line as f64;
    let frame = Frame { axes, cell_width: (pitch - GAP) / across.len() as f64, down, across };
    for (name, rows) in bands.iter().take(MAX_BANDS) {
        canvas.line((MARGIN, canvas.bottom), (WIDTH - MARGIN, canvas.bottom), 1.0, GRID);
        canvas.bottom += 4.0;
        canvas.paragraph(&[vec![name.clone()], tallies(rows)].concat().join(", "), BODY, INK);
        for line in measures.chunks(per_line) {
            let top = canvas.bottom + 2.0 * leading(SMALL);
            for (place, label) in frame.down.iter().enumerate() {
                let at = (MARGIN + LABEL_ROOM - 6.0, top + (place as f64 + 0.5) * CELL_HEIGHT);
                canvas.label(label, at, Anchor::End, LABEL_ROOM - 6.0, GREY);
            }
            for (place, measure) in line.iter().enumerate() {
                let left = MARGIN + LABEL_ROOM + place as f64 * pitch;
                frame.map(canvas, *measure, rows, (left, top));
            }
            canvas.bottom = top + frame.down.len() as f64 * CELL_HEIGHT + 10.0;
        }
    }
    notes
}

impl Frame<'_> {
    /// One map, from the top left corner of its cells.
    fn map(&self, canvas: &mut Canvas, measure: Measure, rows: &[&Row], (left, top): (f64, f64)) {
        let cells = grouped(rows.iter().copied(), |row| self.axes.map(|axis| value(row, axis)));
        let (title_at, room) = ((left, top - 1.6 * leading(SMALL)), self.cell_width - 2.0);
        canvas.text(measure.name(), title_at, Anchor::Start, SMALL, INK);
        for (column, across) in self.across.iter().enumerate() {
            let x = left + column as f64 * self.cell_width;
            let centre = x + room / 2.0;
            canvas.label(across, (centre, top - 0.6 * leading(SMALL)), Anchor::Middle, room, GREY);
            for (line, down) in self.down.iter().enumerate() {
                let y = top + line as f64 * CELL_HEIGHT;
                let shown =
                    cells.get(&[down.clone(), across.clone()]).and_then(|rows| measure.worst(rows));
                let fill =
                    shown.as_ref().map_or(PAPER, |(share, _)| tint(measure.colour(), *share));
                canvas.block((x, y), (x + room, y + CELL_HEIGHT - 2.0), fill);
                let text = match shown {
                    // Counts that are cut short would misread.
                    Some((share, text)) if width(&text, SMALL) > room => {
                        format!("{}%", percent(share))
                    }
                    Some((_, text)) => text,
                    None => "–".into(),
                };
                let middle = y + CELL_HEIGHT / 2.0 - 1.0;
                canvas.label(&text, (centre, middle), Anchor::Middle, room, INK);
            }
        }
    }
}

/// From nearly white at 0 to a tone at 1 on which dark text can still be read.
pub fn tint(RGBColor(red, green, blue): RGBColor, share: f64) -> RGBColor {
    let mix = |part: u8| (255.0 - (255.0 - f64::from(part)) * (0.06 + 0.62 * share)) as u8;
    RGBColor(mix(red), mix(green), mix(blue))
}
