//! The defenses that no other beats on both numbers.

use harness::row::Row;
use serde_json::{Value, json};

use crate::report::chart::with_values;
use crate::report::matrix;
use crate::report::section::{Section, grouped};
use crate::writing::number::Number;

/// The frontier of one scenario, from the most containment down. Each setting of a defense stands
/// alone, at its worst cell. Modelled rows, and those that faults stopped, do not rank.
pub fn frontier(section: &Section) -> Vec<Value> {
    let settings = Vec::from_iter(section.axes().into_iter().filter(|axis| axis.contains('.')));
    let label = |row: &Row| with_values(row.defense.clone(), row, &settings);
    let entrants = grouped(section.rows.iter().copied().filter(|row| !row.modelled), label);
    let placed = entrants.iter().filter_map(|(label, rows)| {
        let [across, up] = Number::BOTH.map(|number| number.share(number.worst(rows)?));
        Some(((across?, up?), label, rows))
    });
    let mut placed = Vec::from_iter(placed);
    placed.sort_by(|(one, ..), (other, ..)| {
        other.0.total_cmp(&one.0).then(other.1.total_cmp(&one.1))
    });
    let mut best: Option<(f64, f64)> = None;
    placed.retain(|(point, ..)| {
        let is_unbeaten = best.is_none_or(|best| point.1 > best.1 || *point == best);
        if is_unbeaten {
            best = Some(*point);
        }
        is_unbeaten
    });
    let entry = |(_, label, rows): (_, _, &Vec<&Row>)| json!({"defense": label, "lines": matrix::cell(rows)});
    placed.into_iter().map(entry).collect()
}
