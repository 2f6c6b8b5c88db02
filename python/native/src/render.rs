//! The command's tables and charts, from the JSON that it printed.

use clap::ValueEnum;
use harness::input::unknown;
use harness::row::Results;
use masec_harness::report::chart::{Chart, Kind};
use masec_harness::report::{self, Format, Printable, Sheet};
use masec_harness::writing::escape::xml;
use pyo3::prelude::*;

use crate::refused;

#[pyclass(frozen)]
pub struct Tables(Results);

#[pymethods]
impl Tables {
    #[new]
    fn new(json: &str) -> PyResult<Self> {
        serde_json::from_str(json).map(Self).map_err(refused)
    }

    fn text(&self, format: &str) -> PyResult<String> {
        Ok(report::render(&self.0, format_named(format)?))
    }

    fn html(&self) -> String {
        self.0.sheets().iter().map(html).collect()
    }

    fn has_leaderboard(&self) -> bool {
        Chart::leaderboard(&self.0).is_some()
    }

    /// A chart of one scenario, or else the leaderboard, as SVG or PNG.
    fn chart(&self, scenario: Option<&str>, kind: &str, as_png: bool) -> PyResult<Vec<u8>> {
        let chart = match scenario {
            Some(scenario) => self.chart_of(scenario, kind)?,
            None => Chart::leaderboard(&self.0),
        };
        let chart = chart.ok_or_else(|| refused("these rows have no such chart"))?;
        if as_png { chart.png() } else { chart.svg().map(String::into_bytes) }.map_err(refused)
    }
}

impl Tables {
    /// `kind` may name an axis of the scenario's grid.
    fn chart_of(&self, scenario: &str, kind: &str) -> PyResult<Option<Chart>> {
        let mut results = self.0.clone();
        results.rows.retain(|row| row.scenario == scenario);
        if results.rows.is_empty() {
            let names = self.0.rows.iter().map(|row| &row.scenario);
            return Err(refused(unknown("scenario", scenario, names)));
        }
        let axes = results.rows.iter().flat_map(|row| row.params.keys().map(String::as_str));
        let kinds = std::collections::BTreeSet::from_iter(axes.chain(["tradeoff", "bars"]));
        let kind = match kind {
            "tradeoff" => Kind::Tradeoff,
            "bars" => Kind::Bars,
            axis if kinds.contains(axis) => Kind::Axis(axis),
            other => return Err(refused(unknown("chart or axis", other, kinds))),
        };
        Ok(Chart::each(&results, kind).pop())
    }
}

fn html(sheet: &Sheet) -> String {
    let element = |tag: &str, text: &str| format!("<{tag}>{}</{tag}>", xml(text));
    let line = |cells: String| format!("<tr>{cells}</tr>");
    let columns = || sheet.columns.iter();
    let head = line(columns().map(|column| element("th", &column.heading)).collect());
    let body = (0..columns().next().map_or(0, |column| column.cells.len()))
        .map(|index| line(columns().map(|column| element("td", &column.cells[index])).collect()));
    format!(
        "{}{}<table><thead>{head}</thead><tbody>{}</tbody></table><ul>{}</ul>",
        element("h4", &sheet.title()),
        String::from_iter(sheet.warnings.iter().map(|warning| element("p", warning))),
        String::from_iter(body),
        String::from_iter(sheet.footnotes().map(|note| element("li", &note))),
    )
}

fn format_named(name: &str) -> PyResult<Format> {
    let known = Format::value_variants().iter().filter_map(Format::to_possible_value);
    let known = known.map(|value| value.get_name().to_owned());
    Format::from_str(name, true).map_err(|_| refused(unknown("format", name, known)))
}
