//! What gets a pair of bars, a point or a panel: a row, or all rows of a defense.

use harness::row::Row;

use super::MAX_ENTRIES;
use crate::report::section::{Section, WORST, defense_label, grouped};
use crate::writing::number::Number;

pub struct Entry<'a> {
    /// The defense, marked if modelled, with its settings that are axes.
    pub name: String,
    /// The other axes, or nothing where the entry stands for them all.
    pub cell: String,
    pub rows: Vec<&'a Row>,
}

impl<'a> Entry<'a> {
    /// One for each row, or for each defense if that is too many; and notes that say so.
    pub fn all(section: &Section<'a>) -> (Vec<Self>, Vec<String>) {
        if section.rows.len() > MAX_ENTRIES {
            let (entries, mut notes) = Self::by_defense(section);
            notes.extend(entries.iter().any(|entry| entry.rows.len() > 1).then(|| WORST.into()));
            return (entries, notes);
        }
        let (settings, world): (Vec<_>, Vec<_>) =
            section.axes().into_iter().partition(|axis| axis.contains('.'));
        let entry = |&row: &&'a Row| {
            let name = with_values(short_label(row), row, &settings);
            Self { name, cell: values(row, &world).join(", "), rows: vec![row] }
        };
        (section.rows.iter().map(entry).collect(), Vec::new())
    }

    /// One for each defense, and a note if some are left out.
    pub fn by_defense(section: &Section<'a>) -> (Vec<Self>, Vec<String>) {
        let defenses = grouped(section.rows.iter().copied(), defense_label);
        let note =
            format!("Only the first {MAX_ENTRIES} of {} defenses are drawn.", defenses.len());
        let notes = Vec::from_iter((defenses.len() > MAX_ENTRIES).then_some(note));
        let entries = defenses.into_values().map(|rows| Self {
            name: short_label(rows[0]),
            cell: "".into(),
            rows,
        });
        (entries.take(MAX_ENTRIES).collect(), notes)
    }

    /// The row that stands for the entry in one of the numbers.
    pub fn row(&self, number: Number) -> &'a Row {
        number.worst(&self.rows).expect("an entry has a row")
    }

    pub fn is_modelled(&self) -> bool {
        self.rows.iter().any(|row| row.modelled)
    }
}

/// `axis=value` for each of `axes` that `row` has.
fn values(row: &Row, axes: &[&str]) -> Vec<String> {
    axes.iter().filter_map(|axis| Some(format!("{axis}={}", row.params.get(*axis)?))).collect()
}

/// `detector, detector.detection=0.9`
pub fn with_values(name: String, row: &Row, axes: &[&str]) -> String {
    [vec![name], values(row, axes)].concat().join(", ")
}

/// A very long name loses its middle, so that its last layer and its mark stay.
fn short_label(row: &Row) -> String {
    const EACH_END: usize = 40;
    let mut letters: Vec<char> = defense_label(row).chars().collect();
    if letters.len() > 2 * EACH_END {
        letters.splice(EACH_END..letters.len() - EACH_END, ['…']);
    }
    letters.into_iter().collect()
}

/// The interval of one number, unless it is exact.
pub fn interval(row: &Row, number: Number) -> Option<(f64, f64)> {
    let rate = number.of(row).filter(|rate| !rate.exact)?;
    rate.low.zip(rate.high)
}
