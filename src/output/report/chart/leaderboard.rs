//! A line of bars for each defense in the order of rank, and under them a heat map by family.

use super::heat::tint;
use super::shape::{Anchor, Canvas, GREY, INK, MARGIN, WIDTH, colour};
use super::text::{BODY, SMALL, leading, width, wrap};
use crate::report::leaderboard::{Heat, Leaderboard, whole};
use crate::report::section::tallies;
use crate::writing::number::{Number, percent};

const RANK_ROOM: f64 = 32.0;
const NAME_ROOM: f64 = 128.0;
const LEFT: f64 = MARGIN + RANK_ROOM + NAME_ROOM;
/// For the percentage before a bar.
const FIGURE_ROOM: f64 = 46.0;
const LINE: f64 = 20.0;

/// Draws the chart and returns its notes.
pub fn draw(canvas: &mut Canvas, board: &Leaderboard) -> Vec<String> {
    bars(canvas, board);
    canvas.bottom += 16.0;
    canvas.paragraph("Pairs won, by kind of pair and by family", BODY, INK);
    heat_map(canvas, board);
    let lines = board.names().into_iter().zip(&board.section.rows);
    let remarks = lines.map(|(name, row)| (name, tallies(&[row]).join(", ")));
    let remarks = remarks.filter(|it| !it.1.is_empty()).map(|(name, it)| format!("{name}, {it}."));
    board.notes("Whiskers").into_iter().chain(remarks).collect()
}

/// Names the lines, and gives the middle of each.
fn lines(canvas: &mut Canvas, board: &Leaderboard) -> Vec<f64> {
    let line = |(rank, name): (String, String)| {
        let middle = canvas.bottom + LINE / 2.0;
        canvas.text(&rank, (MARGIN, middle), Anchor::Start, SMALL, GREY);
        let corner = (MARGIN + RANK_ROOM, middle - leading(SMALL) / 2.0);
        let end = canvas.lines(&wrap(&name, SMALL, NAME_ROOM - 4.0, 6), corner, SMALL, INK);
        canvas.bottom = end + (LINE - leading(SMALL)) / 2.0;
        middle
    };
    board.ranks().into_iter().zip(board.names()).map(line).collect()
}

fn pitch(columns: usize) -> f64 {
    (WIDTH - MARGIN - LEFT) / columns as f64
}

fn bars(canvas: &mut Canvas, board: &Leaderboard) {
    let numbers = board.numbers();
    let (pitch, top) = (pitch(numbers.len()), canvas.bottom);
    for (place, number) in numbers.iter().enumerate() {
        let corner = (LEFT + place as f64 * pitch + 8.0, top);
        let end = canvas.lines(&wrap(number.name(), SMALL, pitch - 12.0, 2), corner, SMALL, INK);
        canvas.bottom = canvas.bottom.max(end + 2.0);
    }
    let middles = lines(canvas, board);
    for (place, number) in numbers.into_iter().enumerate() {
        let left = LEFT + place as f64 * pitch + FIGURE_ROOM;
        for (row, &y) in board.section.rows.iter().zip(&middles) {
            let figure = number.share(row).map_or("–".into(), percent);
            canvas.text(&figure, (left - 5.0, y), Anchor::End, SMALL, INK);
            canvas.bar(row, number, (left, y), pitch - FIGURE_ROOM - 8.0, false);
        }
    }
}

fn heat_map(canvas: &mut Canvas, board: &Leaderboard) {
    let columns = board.heat();
    let (pitch, top) = (pitch(columns.len()), canvas.bottom + 4.0);
    let centre = |place: usize| LEFT + (place as f64 + 0.5) * pitch;
    let longest = columns.iter().map(|column| width(column.name, SMALL)).fold(0.0, f64::max);
    for (place, Heat { name, .. }) in columns.iter().enumerate() {
        let at = (centre(place), top + longest - width(name, SMALL));
        canvas.label(name, at, Anchor::Top, longest, INK);
    }
    canvas.bottom = top + longest + 6.0;
    let middles = lines(canvas, board);
    for (place, column) in columns.iter().enumerate() {
        let (x, half) = (centre(place), (pitch / 2.0 - 1.0, LINE / 2.0 - 1.0));
        for (share, &y) in column.shares.iter().zip(&middles) {
            let (from, to) = ((x - half.0, y - half.1), (x + half.0, y + half.1));
            if let Some(share) = *share {
                canvas.block(from, to, tint(colour(Number::Pairs), share));
            }
            canvas.text(&share.map_or("–".into(), whole), (x, y), Anchor::Middle, SMALL, INK);
        }
    }
}
