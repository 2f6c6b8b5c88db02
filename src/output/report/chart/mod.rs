//! Charts. Each kind lays out shapes once, and plotters paints them as SVG or PNG.

mod axis;
mod bars;
mod entry;
mod heat;
mod leaderboard;
mod paint;
mod shape;
mod text;
mod tradeoff;

use harness::row::Results;

use super::leaderboard::Leaderboard;
use super::section::Section;
pub(crate) use entry::with_values;
use shape::{Canvas, GREY, INK, MARGIN};
use text::{BODY, SMALL, TITLE};

/// The most defenses that one chart shows, and the most rows that it shows one by one.
const MAX_ENTRIES: usize = 48;

/// The title of a benchmark's chart.
pub const LEADERBOARD: &str = "Leaderboard";

/// What a chart shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind<'a> {
    /// The numbers side by side.
    Bars,
    /// Containment against throughput.
    Tradeoff,
    /// The numbers against this axis of the grid.
    Axis(&'a str),
    /// Heat maps of the numbers and of exposure, down one axis and across another.
    Heat([&'a str; 2]),
}

impl Kind<'_> {
    /// Its part of a file name.
    pub fn name(self) -> String {
        match self {
            Self::Bars => "bars".into(),
            Self::Tradeoff => "tradeoff".into(),
            Self::Axis(axis) => format!("by-{axis}"),
            Self::Heat([down, across]) => format!("heat-{down}-{across}"),
        }
    }

    /// What it shows of `scenario`, in words.
    pub fn title(self, scenario: &str) -> String {
        match self {
            Self::Bars => format!("{scenario}: containment and benign throughput"),
            Self::Tradeoff => format!("{scenario}: containment against benign throughput"),
            Self::Axis(axis) => format!("{scenario}: the numbers by {axis}"),
            Self::Heat([down, across]) => format!("{scenario}: heat maps by {down} and {across}"),
        }
    }
}

/// A chart of one scenario, laid out and ready to paint.
pub struct Chart(Canvas);

impl Chart {
    /// A chart of this kind for each scenario in `results`.
    pub fn each(results: &Results, kind: Kind) -> Vec<Self> {
        Section::all(results).iter().map(|section| Self::of(section, kind)).collect()
    }

    /// The leaderboard, if `results` are a benchmark's.
    pub fn leaderboard(results: &Results) -> Option<Self> {
        let board = Leaderboard::of(results)?;
        Some(Self::framed(LEADERBOARD, &board.section, |canvas| leaderboard::draw(canvas, &board)))
    }

    pub(crate) fn of(section: &Section, kind: Kind) -> Self {
        Self::framed(&kind.title(section.scenario), section, |canvas| {
            let own_notes = match kind {
                Kind::Bars => bars::draw(canvas, section),
                Kind::Tradeoff => tradeoff::draw(canvas, section),
                Kind::Axis(axis) => axis::draw(canvas, section, axis),
                Kind::Heat(axes) => heat::draw(canvas, section, axes),
            };
            [own_notes, section.chart_notes()].concat()
        })
    }

    /// The title and warnings, what `draw` draws, and the notes that it returns.
    fn framed(title: &str, section: &Section, draw: impl Fn(&mut Canvas) -> Vec<String>) -> Self {
        let mut canvas = Canvas { shapes: Vec::new(), bottom: MARGIN };
        canvas.paragraph(title, TITLE, INK);
        canvas.paragraph(&section.about, BODY, GREY);
        section.warnings.iter().for_each(|warning| canvas.paragraph(warning, BODY, INK));
        canvas.bottom += 14.0;
        let notes = draw(&mut canvas);
        canvas.bottom += 12.0;
        notes.iter().for_each(|note| canvas.paragraph(note, SMALL, GREY));
        canvas.bottom += MARGIN;
        Self(canvas)
    }

    /// Each line of text, and the room it takes: left, top, right, bottom.
    pub fn texts(&self) -> impl Iterator<Item = (&str, [f64; 4])> {
        self.0.shapes.iter().filter_map(|shape| match shape {
            shape::Shape::Text(line) => Some((line.text.as_str(), line.area())),
            _ => None,
        })
    }
}
