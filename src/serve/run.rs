//! Measures a choice with scripted agents.

use std::collections::HashSet;

use harness::InputError;
use harness::catalog::Stack;
use harness::grid::{Grid, WORLD};
use harness::row::Row;
use serde_json::{Value, json};

use super::Site;
use super::choice::Choice;
use super::mistake::Mistake;
use super::progress::Reporter;
use crate::output::html::{self, Evidence};
use crate::report::matrix;
use crate::report::section::defense_label;

const MAX_ROWS: usize = 20_000;

/// The document of its results. The page gets each row as it finishes, and keeps it if the run
/// then fails or is cancelled.
pub fn results(site: &Site, choice: &Choice, page: &Reporter) -> Result<Value, Mistake> {
    choice.with(site, |chosen| {
        let (experiment, scenarios) = (&chosen.experiment, &chosen.scenarios);
        let rows = experiment.layouts(scenarios)?.iter().map(count_rows).sum();
        if rows > MAX_ROWS {
            let cause = format!(
                "the page allows {MAX_ROWS} rows at most; choose less, or use `harness run`"
            );
            return Err(InputError::new(cause).into());
        }
        page.update(None, |state| state.rows = rows);
        let is_board = experiment.suite.is_some();
        let mut evidence = Evidence::cases_only(chosen.opener.clone());
        let results = experiment.visit(scenarios, &mut |job, trials| {
            let now = format!("{} on {}", job.stack().name(), job.scenario());
            page.update(None, |state| state.now = now);
            let measured = job.run(trials, page)?;
            page.update(finished(&measured.row), |state| state.done += 1);
            // The cases of a whole leaderboard are too many. The page asks for one family's.
            if !is_board {
                evidence.note(job, &measured);
            }
            Ok(Some(measured))
        })?;
        Ok(if is_board { html::summary(&results) } else { html::document(&results, &evidence) }?)
    })
}

/// A row is measured once, though the grid may repeat it for the settings of other defenses.
fn count_rows((grid, stacks): &(Grid, Vec<Stack>)) -> usize {
    let rows = grid.cells().flat_map(|cell| {
        stacks.iter().map(move |stack| {
            let own = cell.iter().filter(|(name, _)| stack.depends_on(name));
            format!("{} {:?}", stack.name(), Vec::from_iter(own))
        })
    });
    let mut distinct = HashSet::new();
    rows.filter(|row| distinct.insert(row.clone())).take(MAX_ROWS + 1).count()
}

/// `row` in words. One world says too little to be shown alone.
fn finished(row: &Row) -> Option<Value> {
    (!row.params.contains_key(WORLD)).then(|| {
        json!({
            "scenario": row.scenario,
            "defense": row.defense,
            "label": defense_label(row),
            "params": html::spelled(&row.params),
            "lines": matrix::cell(&[row]),
        })
    })
}
