//! Containment against throughput. Points are named where they lie, so no colour must be matched.

use harness::row::Row;
use indexmap::{IndexMap, IndexSet};

use super::entry::{Entry, interval};
use super::shape::{
    Anchor, Canvas, GREY, GRID, INK, MARGIN, PAPER, Point, Shape, TICKS, WIDTH, colour, tick_label,
};
use super::text::{BODY, SMALL, leading, width, wrap};
use crate::report::section::{Section, tallies};
use crate::writing::number::Number::{self, Containment, Throughput, UnderAttack};

const LEFT: f64 = MARGIN + 76.0;
const LENGTH: f64 = 540.0;
const HEIGHT: f64 = 400.0;
const LABEL_ROOM: f64 = 192.0;
const LABEL_LINES: usize = 6;
const RADIUS: f64 = 5.0;
/// How far labels keep from the centre of any point.
const CLEAR: f64 = 10.0;

/// Left, top, right, bottom.
type Area = [f64; 4];

/// Draws the chart and returns its notes.
pub fn draw(canvas: &mut Canvas, section: &Section) -> Vec<String> {
    let (entries, mut notes) = Entry::all(section);
    let top = canvas.bottom + 24.0;
    let x = |share: f64| LEFT + share * LENGTH;
    let y = |share: f64| top + (1.0 - share) * HEIGHT;
    let page = [LEFT + 2.0, canvas.bottom, WIDTH - MARGIN, y(0.0) + 9.0];
    for tick in TICKS {
        canvas.line((x(0.0), y(tick)), (x(1.0), y(tick)), 1.0, GRID);
        canvas.line((x(tick), y(0.0)), (x(tick), y(1.0)), 1.0, GRID);
        canvas.text(&tick_label(tick), (LEFT - 12.0, y(tick)), Anchor::End, SMALL, GREY);
        canvas.text(&tick_label(tick), (x(tick), y(0.0) + 20.0), Anchor::Middle, SMALL, GREY);
    }
    let start = y(0.5) - width(Containment.name(), BODY) / 2.0;
    canvas.text(Containment.name(), (MARGIN + 8.0, start), Anchor::Top, BODY, INK);
    canvas.text(Throughput.name(), (x(0.5), y(0.0) + 42.0), Anchor::Middle, BODY, INK);
    canvas.bottom = y(0.0) + 52.0;

    // Only entries with the very same numbers share a label: a near miss must not read as a tie.
    let mut ties = IndexMap::<[u64; 2], Vec<&Entry>>::new();
    let mut taken = Vec::new();
    for entry in &entries {
        let [Some(up), Some(along)] = Number::BOTH.map(|number| number.share(entry.row(number)))
        else {
            let [first, second] = Number::BOTH.map(|number| number.text(entry.row(number)));
            let why = Vec::from_iter(IndexSet::from([first, second])).join(", ");
            notes.push(format!("Not drawn: {} ({why}).", full_name(entry)));
            continue;
        };
        let upright = interval(entry.row(Containment), Containment)
            .map(|(low, high)| ((x(along), y(high)), (x(along), y(low))));
        let level = interval(entry.row(Throughput), Throughput)
            .map(|(low, high)| ((x(low), y(up)), (x(high), y(up))));
        for (from, to) in upright.into_iter().chain(level).filter(|(from, to)| from != to) {
            canvas.whisker(from, to, GREY);
            taken.push([from.0 - 1.0, from.1 - 1.0, to.0 + 1.0, to.1 + 1.0]);
        }
        ties.entry([along, up].map(f64::to_bits)).or_default().push(entry);
    }

    let point = |[along, up]: [u64; 2]| (x(f64::from_bits(along)), y(f64::from_bits(up)));
    let named = ties.iter().map(|(&shares, tied)| (point(shares), names(tied, &entries)));
    let keys = label(canvas, named.collect(), page, taken);
    for (&shares, tied) in &ties {
        canvas.shapes.push(Shape::Disc(point(shares), RADIUS, colour(Containment)));
        if tied.iter().all(|entry| entry.is_modelled()) {
            canvas.shapes.push(Shape::Disc(point(shares), RADIUS - 2.0, PAPER));
        }
    }
    let hollow =
        if entries.iter().any(Entry::is_modelled) { " Hollow points are modelled." } else { "" };
    let has_third = Number::shown(&section.rows).contains(&UnderAttack);
    let third = if has_third { " U is tasks done under attack." } else { "" };
    keys.into_iter()
        .chain([format!("The top right corner is best.{hollow}{third}")])
        .chain(notes)
        .collect()
}

/// Writes each point's names beside it, clear of what is `taken`. Where they do not fit it gets a
/// number instead, and the keys to those numbers are returned.
fn label(
    canvas: &mut Canvas,
    points: Vec<(Point, Vec<String>)>,
    page: Area,
    mut taken: Vec<Area>,
) -> Vec<String> {
    let around = |(x, y): Point| [x - CLEAR, y - CLEAR, x + CLEAR, y + CLEAR];
    let whiskers = taken.len();
    taken.extend(points.iter().map(|(at, _)| around(*at)));
    let (mut labels, mut keys) = (Vec::new(), Vec::new());
    for (at, names) in points {
        let lines: Vec<_> =
            names.iter().flat_map(|name| wrap(name, SMALL, LABEL_ROOM, 9)).collect();
        let spot =
            |lines: &[String], taken: &[Area], reach| free_spot(at, lines, page, taken, reach);
        let named = spot(&lines, &taken, 3).filter(|_| lines.len() <= LABEL_LINES);
        let label = named.map(|area| (area, lines)).or_else(|| {
            let key = vec![format!("[{}]", keys.len() + 1)];
            keys.push(format!("{} {}", key[0], names.join("; ")));
            let area = spot(&key, &taken, 6).or_else(|| spot(&key, &taken[whiskers..], 30))?;
            Some((area, key))
        });
        if let Some((area, lines)) = label {
            let (x, y) = at;
            let edge = (x.clamp(area[0], area[2]), y.clamp(area[1], area[3]));
            canvas.line((x, y), edge, 1.0, colour(Containment));
            taken.push(area);
            labels.push((area, lines));
        }
    }
    for ([left, top, right, bottom], lines) in labels {
        canvas.block((left + 1.0, top + 1.0), (right - 1.0, bottom - 1.0), PAPER);
        canvas.lines(&lines, (left + 2.0, top), SMALL, INK);
    }
    keys
}

fn full_name(entry: &Entry) -> String {
    joined([entry.name.clone(), entry.cell.clone()].into_iter().chain(remarks(&entry.rows)))
}

/// What the two axes do not show.
fn remarks(rows: &[&Row]) -> Vec<String> {
    let worst = UnderAttack.worst(rows).filter(|row| row.under_attack.is_some());
    let third = worst.map(|row| format!("{} {}", UnderAttack.letter(), UnderAttack.text(row)));
    third.into_iter().chain(tallies(rows)).collect()
}

fn joined(parts: impl IntoIterator<Item = String>) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(", ")
}

/// The names at one point. A defense that lies there in every cell is named once.
fn names(tied: &[&Entry], all: &[Entry]) -> Vec<String> {
    let name = |entry: &&Entry| {
        let here: Vec<_> = tied.iter().filter(|other| other.name == entry.name).collect();
        let cells = all.iter().filter(|other| other.name == entry.name).count();
        if cells == 1 || here.len() < cells {
            return full_name(entry);
        }
        let rows: Vec<_> = here.iter().flat_map(|entry| entry.rows.iter().copied()).collect();
        joined([entry.name.clone(), "every cell".into()].into_iter().chain(remarks(&rows)))
    };
    tied.iter().map(name).collect::<IndexSet<_>>().into_iter().collect()
}

/// The nearest place on `page` for `lines`, within `reach` steps of a point and clear of `taken`.
fn free_spot(at: Point, lines: &[String], page: Area, taken: &[Area], reach: u32) -> Option<Area> {
    const DIRECTIONS: [Point; 8] =
        [(1., 0.), (-1., 0.), (1., 1.), (1., -1.), (-1., 1.), (-1., -1.), (0., 1.), (0., -1.)];
    let wide = lines.iter().map(|line| width(line, SMALL)).fold(0.0, f64::max) + 4.0;
    let high = lines.len() as f64 * leading(SMALL);
    let spots = (0..reach).flat_map(|step| {
        let distance = RADIUS + 7.0 + 12.0 * f64::from(step);
        DIRECTIONS.map(|(right, down)| {
            let left = at.0 + right * distance + (right - 1.0) * wide / 2.0;
            let top = at.1 + down * distance + (down - 1.0) * high / 2.0;
            let top = top.min(page[3] - high).max(page[1]);
            [left, top, left + wide, top + high]
        })
    });
    let overlap = |a: &Area, b: &Area| a[0] < b[2] && b[0] < a[2] && a[1] < b[3] && b[1] < a[3];
    let mut on_page = spots.filter(|spot| spot[0] >= page[0] && spot[2] <= page[2]);
    on_page.find(|spot| !taken.iter().any(|area| overlap(spot, area)))
}
