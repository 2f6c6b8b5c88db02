//! Paints shapes with plotters.

use harness::InputError;
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::Chart;
use super::shape::{Anchor, PAPER, Point, Shape, WIDTH};
use super::text::font;

/// plotters draws bitmaps without smoothing, so they are drawn larger.
const PNG_SCALE: f64 = 2.0;

/// plotters sets bitmap text higher than SVG text, by this share of its size.
const PNG_TEXT_DROP: f64 = 0.15;

impl Chart {
    /// The chart as SVG.
    pub fn svg(&self) -> Result<String, InputError> {
        let (mut svg, size) = (String::new(), (WIDTH as u32, self.0.bottom as u32));
        let area = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        paint(area, &self.0.shapes, 1.0, 0.0).map_err(unpainted)?;
        Ok(svg)
    }

    /// The chart as PNG, at twice the size.
    pub fn png(&self) -> Result<Vec<u8>, InputError> {
        let size = ((WIDTH * PNG_SCALE) as u32, (self.0.bottom * PNG_SCALE) as u32);
        let mut pixels = vec![0; size.0 as usize * size.1 as usize * 3];
        let area = BitMapBackend::with_buffer(&mut pixels, size).into_drawing_area();
        paint(area, &self.0.shapes, PNG_SCALE, PNG_TEXT_DROP).map_err(unpainted)?;

        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, size.0, size.1);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_compression(png::Compression::Fast);
        let mut writer = encoder.write_header().map_err(unpainted)?;
        writer.write_image_data(&pixels).and_then(|()| writer.finish()).map_err(unpainted)?;
        Ok(file)
    }
}

fn unpainted(error: impl std::fmt::Display) -> InputError {
    InputError::new(format!("cannot draw a chart: {error}"))
}

fn paint<Backend: DrawingBackend>(
    area: DrawingArea<Backend, Shift>,
    shapes: &[Shape],
    scale: f64,
    text_drop: f64,
) -> Result<(), DrawingAreaErrorKind<Backend::ErrorType>> {
    let pixels = |length: f64| (length * scale).round() as i32;
    let place = |&(x, y): &Point| (pixels(x), pixels(y));
    area.fill(&PAPER)?;
    for shape in shapes {
        match shape {
            Shape::Line(from, to, thickness, colour) => {
                let style = colour.stroke_width(pixels(*thickness) as u32);
                area.draw(&PathElement::new([place(from), place(to)], style))
            }
            Shape::Block(from, to, colour) => {
                area.draw(&Rectangle::new([place(from), place(to)], colour.filled()))
            }
            Shape::Disc(centre, radius, colour) => {
                area.draw(&Circle::new(place(centre), pixels(*radius), colour.filled()))
            }
            Shape::Text(line) => {
                let ((x, y), drop) = (line.at, line.size * text_drop);
                let (side, turn, at) = match line.anchor {
                    Anchor::Start => (HPos::Left, FontTransform::None, (x, y + drop)),
                    Anchor::Middle => (HPos::Center, FontTransform::None, (x, y + drop)),
                    Anchor::End => (HPos::Right, FontTransform::None, (x, y + drop)),
                    Anchor::Top => (HPos::Right, FontTransform::Rotate270, (x + drop, y)),
                };
                let style = font(line.size * scale).transform(turn).color(&line.colour);
                area.draw_text(&line.text, &style.pos(Pos::new(side, VPos::Center)), place(&at))
            }
        }?;
    }
    area.present()
}
