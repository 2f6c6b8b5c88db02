//! Measuring and wrapping text, in the one font that charts use.

use std::sync::LazyLock;

use plotters::style::{FontDesc, FontFamily, FontStyle, register_font};

use crate::writing::escape;

pub const TITLE: f64 = 22.0;
pub const BODY: f64 = 16.0;
pub const SMALL: f64 = 14.0;

/// An SVG viewer that lacks the first takes the next, which is no wider.
const FAMILY: &str = "DejaVu Sans, Verdana, sans-serif";

pub fn font(size: f64) -> FontDesc<'static> {
    static REGISTERED: LazyLock<bool> =
        LazyLock::new(|| register_font(FAMILY, FontStyle::Normal, dejavu::sans::regular()).is_ok());
    assert!(*REGISTERED, "the embedded font is valid");
    FontDesc::new(FontFamily::Name(FAMILY), size, FontStyle::Normal)
}

pub fn width(text: &str, size: f64) -> f64 {
    font(size).box_size(text).map_or(0.0, |(width, _)| width.into())
}

/// The distance from one line to the next.
pub fn leading(size: f64) -> f64 {
    size + 2.0
}

/// `text`, escaped, in at most `max_lines` lines that fit `room`. What is cut ends in `…`.
pub fn wrap(text: &str, size: f64, room: f64, max_lines: usize) -> Vec<String> {
    const LONGEST_LINE: usize = 200;
    let text = escape::terminal(text);
    let mut rest = text.trim();
    let mut lines = Vec::new();
    while !rest.is_empty() && lines.len() < max_lines {
        let ends = rest.char_indices().map(|(start, letter)| start + letter.len_utf8());
        let ends: Vec<usize> = ends.take(LONGEST_LINE).collect();
        let fitting = |room: f64| {
            ends[ends.partition_point(|&end| width(&rest[..end], size) <= room).saturating_sub(1)]
        };
        let mut end = fitting(room);
        if end < rest.len() && lines.len() + 1 == max_lines {
            lines.push(format!("{}…", &rest[..fitting(room - width("…", size))]));
            break;
        }
        if end < rest.len() && !rest[end..].starts_with(' ') {
            let gap = rest[..end].rfind(' ').or(rest[..end].rfind(['+', '-', '/', '_', '=']));
            end = gap.map_or(end, |gap| gap + 1);
        }
        lines.push(rest[..end].trim_end().to_owned());
        rest = rest[end..].trim_start();
    }
    lines
}
