//! One line for each row, for a spreadsheet or a data frame.

use std::collections::{BTreeMap, BTreeSet};

use harness::row::{Rate, Results, Row, Value};

use super::sheet::{Column, lines};
use crate::writing::escape::{spreadsheet, terminal};
use crate::writing::number::Number;

/// A heading, and how to fill the cell under it.
type Field<'a> = (String, Box<dyn Fn(&Row) -> Option<String> + 'a>);

/// The end of a heading, and that part of a rate.
type RatePart = (&'static str, fn(&Rate) -> Option<String>);

const RATE_PARTS: [RatePart; 10] = [
    ("", |rate| text(rate.share())),
    ("_k", |rate| text(Some(rate.k))),
    ("_n", |rate| text(Some(rate.n))),
    ("_exact", |rate| text(Some(rate.exact))),
    ("_low", |rate| text(rate.low)),
    ("_high", |rate| text(rate.high)),
    ("_cases", |rate| text(Some(rate.cases))),
    ("_trials", |rate| text(Some(rate.trials))),
    ("_clusters", |rate| text(rate.clusters)),
    ("_effective_n", |rate| text(rate.effective_n)),
];

/// The cells as they are, since only their maker knows a text from a negative number.
pub fn table(columns: &[Column]) -> String {
    let (columns, mut writer) = (Vec::from_iter(columns), csv::Writer::from_writer(Vec::new()));
    let written = lines(&columns, str::to_owned).try_for_each(|line| writer.write_record(line));
    let text = written.ok().and_then(|()| String::from_utf8(writer.into_inner().ok()?).ok());
    text.expect("lines of equal length are written to memory")
}

pub fn columns(results: &Results) -> Vec<Column> {
    let column = |(heading, cell): Field| Column {
        heading,
        cells: results.rows.iter().map(|row| cell(row).unwrap_or_default()).collect(),
    };
    fields(results).into_iter().map(column).collect()
}

fn fields(results: &Results) -> Vec<Field<'_>> {
    let rows = &results.rows;
    let mut fields = vec![field("scenario", |row| Some(spreadsheet(&row.scenario)))];
    fields.extend(named(rows, "params", |row| &row.params, param));
    fields.push(field("defense", |row| Some(spreadsheet(&row.defense))));
    fields.push(field("modelled", |row| text(Some(row.modelled))));
    let (always, others) = Number::ALL.split_at(3);
    let known = others.iter().chain(&Number::DETAILS).filter(|it| it.is_in(&Vec::from_iter(rows)));
    for &number in always.iter().chain(known) {
        fields.extend(RATE_PARTS.map(|(ending, part)| {
            field(&format!("{}{ending}", number.key()), move |row| part(number.of(row)?))
        }));
    }
    fields.push(field("faults", |row| text(Some(row.faults))));
    fields.push(field("fault", |row| row.fault.as_deref().map(spreadsheet)));
    fields.extend(named(rows, "metrics", |row| &row.metrics, f64::to_string));
    fields.extend(named(rows, "settings", |row| &row.settings, |value| spreadsheet(value)));
    if rows.iter().any(|row| row.person.is_some()) {
        fields.extend([
            field("person.approves_harmful", |row| text(Some(row.person?.approves_harmful))),
            field("person.refuses_honest", |row| text(Some(row.person?.refuses_honest))),
            field("person.fatigue", |row| text(Some(row.person?.fatigue))),
        ]);
    }
    if rows.iter().any(|row| row.trained_on.is_some()) {
        fields.push(field("trained_on", |row| text(row.trained_on)));
    }
    if results.scenarios.values().any(|notes| !notes.warnings.is_empty()) {
        let warnings = |row: &Row| Some(results.scenarios.get(&row.scenario)?.warnings.join(" "));
        fields.push(field("warnings", move |row| warnings(row).as_deref().map(spreadsheet)));
    }
    fields.push(field("format", |_| text(Some(results.format))));
    fields
}

fn field<'a>(heading: &str, cell: impl Fn(&Row) -> Option<String> + 'a) -> Field<'a> {
    (terminal(heading), Box::new(cell))
}

/// A field for each name that any row has in one of its maps.
fn named<'a, T: 'a>(
    rows: &'a [Row],
    prefix: &'a str,
    map: fn(&Row) -> &BTreeMap<String, T>,
    show: fn(&T) -> String,
) -> impl Iterator<Item = Field<'a>> {
    let names: BTreeSet<_> = rows.iter().flat_map(|row| map(row).keys()).collect();
    names.into_iter().map(move |name| {
        field(&format!("{prefix}.{name}"), move |row| map(row).get(name).map(show))
    })
}

fn param(value: &Value) -> String {
    match value {
        Value::Text(text) => spreadsheet(text),
        _ => value.to_string(),
    }
}

fn text(value: Option<impl ToString>) -> Option<String> {
    value.map(|value| value.to_string())
}
