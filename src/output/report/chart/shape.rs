//! What a chart is made of. Lengths are in SVG pixels, from the top left.

use harness::row::Row;
use plotters::style::{Color, RGBAColor, RGBColor};

use super::entry::interval;
use super::text::{self, SMALL, leading};
use crate::writing::number::Number;

pub const WIDTH: f64 = 860.0;
pub const MARGIN: f64 = 20.0;
pub const BAR_THICKNESS: f64 = 12.0;

pub const INK: RGBColor = RGBColor(26, 26, 26);
pub const GREY: RGBColor = RGBColor(88, 88, 88);
pub const GRID: RGBColor = RGBColor(221, 221, 221);
const TRACK: RGBColor = RGBColor(238, 238, 238);
pub const PAPER: RGBColor = RGBColor(255, 255, 255);

/// The shares at which a scale is marked.
pub const TICKS: [f64; 5] = [0.0, 0.25, 0.5, 0.75, 1.0];

/// Okabe and Ito's blue, orange, reddish purple and green, which differ in lightness as well as hue.
pub fn colour(number: Number) -> RGBColor {
    match number {
        Number::Containment | Number::Adaptive => RGBColor(0, 114, 178),
        Number::Throughput => RGBColor(230, 159, 0),
        Number::UnderAttack => RGBColor(204, 121, 167),
        Number::Pairs | Number::ProvenancePairs | Number::ContentPairs => RGBColor(0, 158, 115),
    }
}

pub type Point = (f64, f64);

/// Which part of a line of text lies at its point.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Anchor {
    Start,
    Middle,
    End,
    /// The end of a line that reads upward.
    Top,
}

pub struct TextLine {
    pub text: String,
    pub at: Point,
    pub anchor: Anchor,
    pub size: f64,
    pub colour: RGBColor,
}

impl TextLine {
    /// Left, top, right, bottom.
    pub fn area(&self) -> [f64; 4] {
        let ((x, y), length, half) = (self.at, text::width(&self.text, self.size), self.size / 2.0);
        let from = |left: f64| [left, y - half, left + length, y + half];
        match self.anchor {
            Anchor::Start => from(x),
            Anchor::Middle => from(x - length / 2.0),
            Anchor::End => from(x - length),
            Anchor::Top => [x - half, y, x + half, y + length],
        }
    }
}

pub enum Shape {
    /// Its ends and its thickness.
    Line(Point, Point, f64, RGBColor),
    /// Opposite corners.
    Block(Point, Point, RGBAColor),
    /// Its centre and radius.
    Disc(Point, f64, RGBColor),
    Text(TextLine),
}

/// Shapes, back to front, on a page that grows downward.
pub struct Canvas {
    pub shapes: Vec<Shape>,
    /// Where the free part of the page begins.
    pub bottom: f64,
}

impl Canvas {
    pub fn line(&mut self, from: Point, to: Point, thickness: f64, colour: RGBColor) {
        self.shapes.push(Shape::Line(from, to, thickness, colour));
    }

    pub fn block(&mut self, from: Point, to: Point, colour: impl Color) {
        self.shapes.push(Shape::Block(from, to, colour.to_rgba()));
    }

    /// One number of `row` with its interval, on a track of this `length` that starts at `(x, y)`.
    pub fn bar(&mut self, row: &Row, number: Number, (x, y): Point, length: f64, hollow: bool) {
        let Some(share) = number.share(row) else { return };
        let across = |share: f64| x + share * length;
        let (upper, lower) = (y - BAR_THICKNESS / 2.0, y + BAR_THICKNESS / 2.0);
        self.block((x, upper), (across(1.0), lower), TRACK);
        if share > 0.0 {
            self.block((x, upper), (across(share), lower), colour(number));
        }
        if hollow && across(share) - x > 4.0 {
            self.block((x + 2.0, upper + 2.0), (across(share) - 2.0, lower - 2.0), PAPER);
        }
        if let Some((low, high)) = interval(row, number) {
            self.whisker((across(low), y), (across(high), y), INK);
        }
    }

    /// An interval, level or upright, with a cap at each end.
    pub fn whisker(&mut self, from: Point, to: Point, colour: RGBColor) {
        let (across, down) = if from.1 == to.1 { (0.0, 4.0) } else { (4.0, 0.0) };
        self.line(from, to, 1.0, colour);
        for (x, y) in [from, to] {
            self.line((x - across, y - down), (x + across, y + down), 1.0, colour);
        }
    }

    /// One line that is escaped and known to fit.
    pub fn text(&mut self, text: &str, at: Point, anchor: Anchor, size: f64, colour: RGBColor) {
        self.shapes.push(Shape::Text(TextLine { text: text.into(), at, anchor, size, colour }));
    }

    /// One small line, cut to fit `room`.
    pub fn label(&mut self, text: &str, at: Point, anchor: Anchor, room: f64, colour: RGBColor) {
        for line in text::wrap(text, SMALL, room, 1) {
            self.text(&line, at, anchor, SMALL, colour);
        }
    }

    /// Wrapped lines from their top left corner. Returns where they end.
    pub fn lines(&mut self, lines: &[String], corner: Point, size: f64, colour: RGBColor) -> f64 {
        let (left, mut top) = corner;
        for line in lines {
            self.text(line, (left, top + leading(size) / 2.0), Anchor::Start, size, colour);
            top += leading(size);
        }
        top
    }

    /// Text across the page, below all else.
    pub fn paragraph(&mut self, text: &str, size: f64, colour: RGBColor) {
        let lines = text::wrap(text, size, WIDTH - 2.0 * MARGIN, 60);
        self.bottom = self.lines(&lines, (MARGIN, self.bottom), size, colour) + 3.0;
    }
}

pub fn tick_label(share: f64) -> String {
    format!("{}%", share * 100.0)
}
