//! What a block can ask for. A new view is a variant of [`View`] and its arm in [`Request::show`].

use std::collections::{BTreeMap, BTreeSet};

use harness::input::unknown;
use harness::row::{Results, Row, Value};
use serde::Deserialize;

use super::CHARTS;
use super::agreement::agreement;
use crate::report::chart::{Chart, Kind};
use crate::report::files::Names;
use crate::report::section::{QUESTIONS, Section};
use crate::report::{escape, markdown, matrix};

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum View {
    Table,
    Matrix,
    Agreement,
    Bars,
    Tradeoff,
    Axis,
    Heat,
}

/// What an opening marker says.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Request {
    pub figure: String,
    view: View,
    axis: Option<String>,
    axes: Option<[String; 2]>,
    #[serde(default)]
    metrics: Vec<String>,
    #[serde(default)]
    scenarios: Vec<String>,
    #[serde(default)]
    defenses: Vec<String>,
    #[serde(default)]
    params: BTreeMap<String, Vec<Value>>,
}

/// The charts that blocks have asked for, by path.
#[derive(Default)]
pub struct Charts {
    names: Names,
    pub files: BTreeMap<String, String>,
}

impl Request {
    /// The Markdown for the block, or what is wrong with it.
    pub fn show(&self, figure: &Results, charts: &mut Charts) -> Result<String, String> {
        if self.axis.is_some() != (self.view == View::Axis) {
            return Err("`axis` and `view = \"axis\"` go together".into());
        }
        if self.axes.is_some() != (self.view == View::Heat) {
            return Err("`axes` and `view = \"heat\"` go together".into());
        }
        if !self.metrics.is_empty() && self.view != View::Table {
            return Err("only `view = \"table\"` takes `metrics`".into());
        }
        let results = self.chosen(figure)?;
        let sections = Section::all(&results);
        match self.view {
            View::Table => self.tables(&sections),
            View::Matrix => Ok(matrix(&results)),
            View::Agreement => agreement(&results, &self.scenarios),
            View::Bars => self.charts(&sections, Kind::Bars, charts),
            View::Tradeoff => self.charts(&sections, Kind::Tradeoff, charts),
            View::Axis => {
                for section in &sections {
                    all_known("axis", &self.axis, section.axes())?;
                }
                self.charts(&sections, Kind::Axis(self.axis.as_deref().unwrap_or("")), charts)
            }
            View::Heat => {
                let [down, across] = self.axes.clone().unwrap_or_default();
                for section in &sections {
                    all_known("axis", [&down, &across], section.axes())?;
                }
                self.charts(&sections, Kind::Heat([&down, &across]), charts)
            }
        }
    }

    /// The rows that pass the filters. A row that lacks a parameter holds at all its values.
    fn chosen(&self, figure: &Results) -> Result<Results, String> {
        let rows = || figure.rows.iter();
        all_known("scenario", &self.scenarios, rows().map(|row| &row.scenario))?;
        all_known("defense", &self.defenses, rows().map(|row| &row.defense))?;
        all_known("parameter", self.params.keys(), rows().flat_map(|row| row.params.keys()))?;
        let text = |value: &Value| value.to_string();
        for (name, values) in &self.params {
            let known = rows().filter_map(|row| row.params.get(name)).map(text);
            all_known(&format!("value of {name}"), values.iter().map(text), known)?;
        }
        let among = |names: &[String], name| names.is_empty() || names.contains(name);
        let mut results = figure.clone();
        let in_cell = |row: &Row| {
            self.params.iter().all(|(name, values)| {
                let own = row.params.get(name).map(text);
                own.is_none_or(|own| values.iter().any(|value| text(value) == own))
            })
        };
        results.rows = rows()
            .filter(|row| among(&self.scenarios, &row.scenario))
            .filter(|row| among(&self.defenses, &row.defense))
            .filter(|row| in_cell(row))
            .cloned()
            .collect();
        if results.rows.is_empty() {
            return Err("no row passes these filters".into());
        }
        Ok(results)
    }

    fn tables(&self, sections: &[Section]) -> Result<String, String> {
        let known = sections.iter().flat_map(Section::metrics).chain([QUESTIONS]);
        all_known("metric", &self.metrics, known)?;
        let table = |section: &Section| {
            let own = section.metrics();
            let metrics = self.metrics.iter().map(String::as_str).filter(|name| own.contains(name));
            let table = markdown::table(section, &Vec::from_iter(metrics));
            format!("**{}**\n\n{table}", escape::markdown(section.scenario))
        };
        Ok(sections.iter().map(table).collect::<Vec<_>>().join("\n"))
    }

    fn charts(&self, sections: &[Section], kind: Kind, all: &mut Charts) -> Result<String, String> {
        let mut images = Vec::new();
        for section in sections {
            let scenario = if sections.len() > 1 { section.scenario } else { "" };
            let name = all.names.fresh(&[&self.figure, scenario, &kind.name()]);
            let path = format!("{CHARTS}/{name}.svg");
            images
                .push(format!("![{}]({path})\n", escape::markdown(&kind.title(section.scenario))));
            all.files.insert(path, Chart::of(section, kind).svg().map_err(|error| error.cause)?);
        }
        Ok(images.join("\n"))
    }
}

fn all_known(
    what: &str,
    asked: impl IntoIterator<Item = impl AsRef<str>>,
    known: impl IntoIterator<Item = impl AsRef<str>>,
) -> Result<(), String> {
    let known: BTreeSet<String> = known.into_iter().map(|name| name.as_ref().into()).collect();
    let stranger = asked.into_iter().find(|name| !known.contains(name.as_ref()));
    stranger.map_or(Ok(()), |name| Err(unknown(what, name.as_ref(), &known)))
}
