//! Results as the page shows them.

use std::collections::BTreeMap;

use harness::InputError;
use harness::row::{Results, Row};
use serde_json::{Value, json};

use super::Evidence;
use super::board::board;
use super::frontier::frontier;
use crate::report::chart::{Chart, Kind, LEADERBOARD};
use crate::report::matrix;
use crate::report::section::{Section, defense_label, grouped, warnings};
use crate::writing::escape;
use crate::writing::number::Number;

/// The most rows in one scenario's table.
pub(super) const MAX_ROWS: usize = 1000;

/// Only the first scenarios get charts.
const MAX_CHARTED: usize = 30;

/// The leaderboard, the matrix, each scenario's frontier, table and charts, and the cases behind them.
pub fn document(results: &Results, evidence: &Evidence) -> Result<Value, InputError> {
    with_charts(results, evidence, MAX_CHARTED)
}

/// A benchmark with no cases, and with the charts of its leaderboard alone.
pub fn summary(results: &Results) -> Result<Value, InputError> {
    with_charts(results, &Evidence::default(), 1)
}

fn with_charts(results: &Results, evidence: &Evidence, most: usize) -> Result<Value, InputError> {
    let sections = Section::all(results);
    let meetings = grouped(&results.rows, |row| (defense_label(row), row.scenario.as_str()));
    let meeting = |((label, scenario), rows): (&(String, &str), &Vec<&Row>)| {
        json!({
            "scenario": scenario,
            "defense": rows[0].defense,
            "label": label,
            "lines": matrix::cell(rows),
            "shares": Vec::from_iter(Number::shown(rows).iter().map(|it| it.share(it.worst(rows)?))),
            "evidence": evidence.of(rows),
        })
    };
    let mut chart = Chart::leaderboard(results);
    let scenarios = sections.iter().enumerate();
    let scenarios = scenarios.map(|(place, it)| scenario(it, place < most, chart.take()));
    let bundled = harness_defenses::catalog();
    let bundled = bundled.blueprints().iter().map(|it| (&it.name, &it.about));
    Ok(json!({
        "manifest": results.manifest,
        // As a number, a script could not read every seed exactly.
        "seed": results.manifest.seed.to_string(),
        "board": board(results),
        "layers": BTreeMap::from_iter(bundled.chain(&evidence.layers)),
        "command": escape::command(&results.manifest.command),
        "warnings": warnings(&results.scenarios),
        "meetings": Vec::from_iter(meetings.iter().map(meeting)),
        "notes": matrix::notes(results, meetings.values().any(|rows| rows.len() > 1)),
        "scenarios": scenarios.collect::<Result<Vec<_>, _>>()?,
    }))
}

/// A benchmark's first section comes with the `board`.
fn scenario(
    section: &Section,
    is_charted: bool,
    board: Option<Chart>,
) -> Result<Value, InputError> {
    let sheet = section.sheet(&section.metrics());
    let columns =
        Vec::from_iter(sheet.columns.iter().chain(sheet.extras.iter().map(|it| &it.column)));
    let row = |(index, row): (usize, &&Row)| {
        let cells = Vec::from_iter(columns.iter().map(|column| &column.cells[index]));
        json!({"defense": row.defense, "params": super::evidence::spelled(&row.params), "cells": cells})
    };
    let mut notes = Vec::from_iter(sheet.notes.iter().cloned().chain(sheet.details()));
    if section.rows.len() > MAX_ROWS {
        let all = section.rows.len();
        notes.insert(0, format!("Left out: the table has the first {MAX_ROWS} of {all} rows."));
    }
    if !is_charted {
        notes.push("Left out: its charts. The command with --out draws more.".into());
    }
    let axes = section.axes();
    let kinds =
        [Kind::Tradeoff, Kind::Bars].into_iter().chain(axes.iter().map(|it| Kind::Axis(it)));
    let charts = kinds.filter(|_| is_charted);
    let charts = charts.map(|kind| (kind.title(section.scenario), Chart::of(section, kind)));
    let charts = board.map(|chart| (LEADERBOARD.to_owned(), chart)).into_iter().chain(charts);
    let charts = charts.map(|(title, chart)| Ok(json!({"title": title, "svg": chart.svg()?})));
    Ok(json!({
        "name": section.scenario,
        "about": section.about,
        "warnings": section.warnings,
        "cautions": sheet.cautions,
        "frontier": frontier(section),
        "axes": axes.len(),
        "headings": Vec::from_iter(columns.iter().map(|column| &column.heading)),
        "rows": Vec::from_iter(section.rows.iter().enumerate().take(MAX_ROWS).map(row)),
        "notes": notes,
        "charts": charts.collect::<Result<Vec<_>, InputError>>()?,
    }))
}
