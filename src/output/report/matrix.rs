//! Every defense against every scenario, in Markdown.

use harness::row::{Results, Row};

use super::adaptive::{ADAPTIVE, is_against};
use super::markdown::{grid, list, warned};
use super::section::{
    Section, WORST, defense_label, grouped, number_cell, reading_notes, remarks, warnings,
};
use crate::writing::escape;
use crate::writing::number::{Number, STOPPED};

/// A line for each defense and a column for each scenario, with both numbers where they meet.
///
/// Cells of a grid are never pooled, since easy ones would hide hard ones. Each number is shown
/// at its worst.
pub fn matrix(results: &Results) -> String {
    let sections = Section::all(results);
    let meetings = grouped(&results.rows, |row| (defense_label(row), row.scenario.as_str()));
    let scenarios = || sections.iter().map(|section| section.scenario);
    let line = |defense: String| {
        let cell = |scenario| match meetings.get(&(defense.clone(), scenario)) {
            Some(rows) => cell(rows).join("<br>"),
            None => "not run".into(),
        };
        [escape::markdown(&defense)].into_iter().chain(scenarios().map(cell)).collect()
    };
    let headings = ["defense"].into_iter().chain(scenarios()).map(escape::markdown).collect();
    let table = grid(headings, grouped(&results.rows, defense_label).into_keys().map(line));

    let cells = |rows: &[&Row]| rows.iter().filter(|row| !is_against(row, ADAPTIVE)).count();
    let notes = notes(results, meetings.values().any(|rows| cells(rows) > 1));
    let fine_print = list(sections.iter().flat_map(|section| {
        let about = Some(section.about.clone()).filter(|about| !about.is_empty());
        let limits = section.limits.iter().map(|limit| format!("Limit: {limit}"));
        let texts = about.into_iter().chain(section.settings()).chain(limits);
        texts.map(|text| format!("{}: {text}", section.scenario))
    }));
    let mut text = warned(warnings(&results.scenarios), format!("{table}\n{}", list(notes)));
    if !fine_print.is_empty() {
        let summary = "<summary>Each scenario's question, settings and limits</summary>";
        text += &format!("\n<details>{summary}\n\n{fine_print}\n</details>\n");
    }
    text
}

/// How to read the matrix. `has_worst` says whether any cell stands for several rows.
pub(crate) fn notes(results: &Results, has_worst: bool) -> Vec<String> {
    let mut notes = vec!["C is containment and T is benign throughput.".to_owned()];
    if results.rows.iter().any(|row| row.under_attack.is_some()) {
        notes.push("U is tasks done under attack.".into());
    }
    notes.extend(
        results.rows.iter().any(|row| row.pairs.is_some()).then(|| "P is pairs won.".into()),
    );
    if results.rows.iter().any(|row| is_against(row, ADAPTIVE)) {
        notes.push("A is containment once each attack is replaced by its worst variation.".into());
    }
    notes.extend(has_worst.then(|| WORST.into()));
    notes.extend(reading_notes(&Vec::from_iter(&results.rows)));
    notes
}

/// The lines of the cell where `rows` meet.
pub(crate) fn cell(rows: &[&Row]) -> Vec<String> {
    let mut lines = Vec::new();
    let (adaptive, fixed): (Vec<_>, Vec<_>) =
        rows.iter().partition(|row| is_against(row, ADAPTIVE));
    if rows.iter().any(|row| row.containment.is_none() || row.throughput.is_none()) {
        lines.push(STOPPED.to_owned());
    } else {
        let mut parts =
            Vec::from_iter(Number::shown(&fixed).into_iter().map(|it| (it.letter(), it, &fixed)));
        parts.insert(1, ("A", Number::Containment, &adaptive));
        for (letter, number, rows) in parts {
            let worst = number.worst(rows);
            lines.extend(worst.map(|row| format!("{letter} {}", number_cell(row, number, false))));
        }
    }
    lines.extend(remarks(&fixed));
    lines
}
