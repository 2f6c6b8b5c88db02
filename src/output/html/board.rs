//! A benchmark's leaderboard as the page shows it.

use harness::leaderboard::ALL;
use harness::row::{Results, Row};
use serde_json::{Value, json};

use super::evidence::spelled;
use crate::report::leaderboard::Leaderboard;
use crate::report::section::tallies;
use crate::writing::number::{Number, percent};

/// Each line of the leaderboard with its rows on the families, if `results` are a benchmark's.
pub fn board(results: &Results) -> Option<Value> {
    let board = Leaderboard::of(results).filter(Leaderboard::is_whole)?;
    let line = |((row, rank), name): ((&&Row, String), String)| {
        let is_own = |it: &&Row| (&it.defense, &it.params) == (&row.defense, &row.params);
        let parts = results.rows.iter().filter(is_own).filter(|it| it.scenario != ALL);
        json!({
            "rank": rank,
            "name": name,
            "defense": row.defense,
            "params": spelled(&row.params),
            "sum": numbers(row),
            "parts": Vec::from_iter(parts.map(numbers)),
        })
    };
    let section = &board.section;
    let lines = section.rows.iter().zip(board.ranks()).zip(board.names());
    let cautions = section.cautions();
    let notes = board.notes("Brackets").into_iter().filter(|note| !cautions.contains(note));
    let ranked = &results.manifest.suite.as_ref()?.ranked;
    let limits = ranked.first().and_then(|name| results.scenarios.get(name)?.limits.first());
    Some(json!({
        "about": section.about,
        "columns": Vec::from_iter(board.numbers().into_iter().map(Number::name)),
        "lines": Vec::from_iter(lines.map(line)),
        "notes": Vec::from_iter(notes.chain(section.settings())),
        "cautions": cautions,
        "limit": limits,
    }))
}

/// The numbers of `row`, by their headings.
fn numbers(row: &Row) -> Value {
    let number = |number: Number| {
        let ends = number.of(row).and_then(|rate| Some([rate.share()?, rate.low?, rate.high?]));
        let value = match ends.map(|ends| ends.map(percent)) {
            Some([share, low, high]) => json!({
                "text": format!("{share}%"),
                "interval": format!("({low}–{high})"),
                "share": number.share(row),
            }),
            None => json!({"text": number.text(row)}),
        };
        (number.name().to_owned(), value)
    };
    let numbers = Number::ALL.into_iter().chain(Number::DETAILS).map(number);
    json!({"scenario": row.scenario, "numbers": Value::from_iter(numbers), "remarks": tallies(&[row])})
}
