//! Paints shapes with plotters.

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::shape::{Anchor, PAPER, Point, Shape};
use super::text::font;

pub type Error = Box<dyn std::error::Error>;

/// plotters draws bitmaps without smoothing, so they are drawn larger.
const PNG_SCALE: f64 = 2.0;

/// plotters sets bitmap text higher than SVG text, by this share of its size.
const PNG_TEXT_DROP: f64 = 0.15;

pub fn svg(shapes: &[Shape], (width, height): Point) -> Result<String, Error> {
    let mut svg = String::new();
    let area = SVGBackend::with_string(&mut svg, (width as u32, height as u32)).into_drawing_area();
    paint(area, shapes, 1.0, 0.0).map_err(|error| error.to_string())?;
    Ok(svg)
}

pub fn png(shapes: &[Shape], (width, height): Point) -> Result<Vec<u8>, Error> {
    let size = ((width * PNG_SCALE) as u32, (height * PNG_SCALE) as u32);
    let mut pixels = vec![0; size.0 as usize * size.1 as usize * 3];
    let area = BitMapBackend::with_buffer(&mut pixels, size).into_drawing_area();
    paint(area, shapes, PNG_SCALE, PNG_TEXT_DROP).map_err(|error| error.to_string())?;

    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, size.0, size.1);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::Fast);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&pixels)?;
    writer.finish()?;
    Ok(file)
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
            Shape::Shade(from, to, colour) => {
                area.draw(&Rectangle::new([place(from), place(to)], colour.mix(0.16).filled()))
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
