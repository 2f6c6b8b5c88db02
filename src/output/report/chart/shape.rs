//! What a chart is made of. Lengths are in SVG pixels, from the top left.

use plotters::style::RGBColor;

use super::text::{self, leading};
use crate::writing::number::Number;

pub const WIDTH: f64 = 860.0;
pub const MARGIN: f64 = 20.0;

pub const INK: RGBColor = RGBColor(26, 26, 26);
pub const GREY: RGBColor = RGBColor(88, 88, 88);
pub const GRID: RGBColor = RGBColor(221, 221, 221);
pub const TRACK: RGBColor = RGBColor(238, 238, 238);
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
    Block(Point, Point, RGBColor),
    /// Its centre and radius.
    Disc(Point, f64, RGBColor),
    /// A translucent block.
    Shade(Point, Point, RGBColor),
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
