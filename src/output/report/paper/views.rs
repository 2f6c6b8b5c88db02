//! What a block can ask for. A new view is a variant of [`View`] and its arm in [`Request::show`].

use std::collections::{BTreeMap, BTreeSet};

use harness::input::unknown;
use harness::row::{Results, Row, Value};
use serde::Deserialize;

use super::agreement::agreement;
use super::brief::{Brief, Quoted};
use super::{CHARTS, pages};
use crate::report::chart::{Chart, Kind, LEADERBOARD};
use crate::report::leaderboard::Leaderboard;
use crate::report::section::{QUESTIONS, Section, grouped};
use crate::report::{Sheet, markdown, matrix, warnings};
use crate::writing::escape;
use crate::writing::files::Names;

const NO_BENCH: &str = "this view needs the rows of `bench`";

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum View {
    Table,
    Brief,
    Matrix,
    Agreement,
    Leaderboard,
    Standings,
    Bars,
    Tradeoff,
    Axis,
    Heat,
}

/// What an opening marker says.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Request {
    figure: String,
    /// Further figures, whose scenarios follow those of the first.
    #[serde(default)]
    with: Vec<String>,
    /// What to call each scenario.
    #[serde(default)]
    headings: Vec<String>,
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
    numbers: Option<bool>,
    baseline: Option<String>,
    #[serde(default)]
    quoted: Quoted,
}

/// The rows of each figure, by its name.
type Rows<'a> = BTreeMap<&'a str, Results>;

/// The charts that blocks have asked for, by path.
#[derive(Default)]
pub struct Charts {
    names: Names,
    pub files: BTreeMap<String, String>,
}

impl Charts {
    /// Adds `chart` under a name like `parts`, and gives the Markdown that shows it.
    fn add(&mut self, parts: &[&str], title: &str, chart: &Chart) -> Result<String, String> {
        let path = format!("{CHARTS}/{}.svg", self.names.fresh(parts));
        self.files.insert(path.clone(), chart.svg().map_err(|error| error.cause)?);
        Ok(format!("![{}]({path})\n", escape::markdown(title)))
    }
}

impl Request {
    pub fn figures(&self) -> impl Iterator<Item = &str> {
        [&self.figure].into_iter().chain(&self.with).map(String::as_str)
    }

    pub fn is_brief(&self) -> bool {
        self.view == View::Brief
    }

    /// The Markdown for the block, or what is wrong with it.
    pub fn show(&self, figures: &Rows, charts: &mut Charts) -> Result<String, String> {
        if self.axis.is_some() != (self.view == View::Axis) {
            return Err("`axis` and `view = \"axis\"` go together".into());
        }
        if self.axes.is_some() != (self.view == View::Heat) {
            return Err("`axes` and `view = \"heat\"` go together".into());
        }
        if !self.metrics.is_empty() && !matches!(self.view, View::Table | View::Brief) {
            return Err("only the views `table` and `brief` take `metrics`".into());
        }
        let for_brief =
            self.numbers.is_some() || self.baseline.is_some() || !self.quoted.is_empty();
        if for_brief && !self.is_brief() {
            return Err("only the view `brief` takes `numbers`, `baseline` and `quoted`".into());
        }
        let results = self.joined(figures)?;
        let sections = Section::all(&results);
        let metrics = results.rows.iter().flat_map(|row| row.metrics.keys()).map(String::as_str);
        all_known("metric", &self.metrics, metrics.chain([QUESTIONS]))?;
        match self.view {
            View::Table => Ok(self.tables(&sections)),
            View::Brief => self.brief(&results),
            View::Matrix => Ok(matrix(&results)),
            View::Agreement => agreement(&results, &self.scenarios),
            View::Leaderboard => {
                let chart = Chart::leaderboard(&results).ok_or(NO_BENCH)?;
                charts.add(&[&self.figure], LEADERBOARD, &chart)
            }
            View::Standings => {
                let sheets = Leaderboard::of(&results).ok_or(NO_BENCH)?.sheets();
                let table = |it: &Sheet| format!("**{}**: {}", it.name, markdown::table(it));
                Ok(Vec::from_iter(sheets.iter().map(table)).join("\n"))
            }
            View::Bars => self.charts(&sections, Kind::Bars, charts),
            View::Tradeoff => self.charts(&sections, Kind::Tradeoff, charts),
            View::Axis => {
                self.charts(&sections, Kind::Axis(self.axis.as_deref().unwrap_or("")), charts)
            }
            View::Heat => {
                let [down, across] = self.axes.clone().unwrap_or_default();
                self.charts(&sections, Kind::Heat([&down, &across]), charts)
            }
        }
    }

    /// The chosen rows of all its figures, each scenario under its heading.
    fn joined(&self, figures: &Rows) -> Result<Results, String> {
        self.check_filters(&Vec::from_iter(self.figures().flat_map(|name| &figures[name].rows)))?;
        let mut parts = Vec::new();
        for figure in self.figures().map(|name| &figures[name]) {
            let rows = figure.rows.iter().filter(|row| self.keeps(row));
            let scenarios = grouped(rows, |row| &row.scenario).into_iter();
            parts.extend(scenarios.map(|(name, rows)| (name, figure.scenarios.get(name), rows)));
        }
        if parts.is_empty() {
            return Err("no row passes these filters".into());
        }
        let names = match &self.headings[..] {
            [] => Vec::from_iter(parts.iter().map(|(name, ..)| *name)),
            headings => Vec::from_iter(headings),
        };
        if names.len() != parts.len() || BTreeSet::from_iter(&names).len() != parts.len() {
            let scenarios = Vec::from_iter(parts.iter().map(|(name, ..)| name.as_str())).join(", ");
            return Err(format!("`headings` must give a name of its own to each of {scenarios}"));
        }
        let Results { format, manifest, .. } = &figures[self.figure.as_str()];
        let (format, manifest) = (*format, manifest.clone());
        let mut results =
            Results { format, manifest, scenarios: BTreeMap::new(), rows: Vec::new() };
        for (name, (_, notes, rows)) in names.into_iter().zip(parts) {
            results.scenarios.extend(notes.map(|notes| (name.clone(), notes.clone())));
            results
                .rows
                .extend(rows.into_iter().map(|row| Row { scenario: name.clone(), ..row.clone() }));
        }
        Ok(results)
    }

    fn check_filters(&self, rows: &[&Row]) -> Result<(), String> {
        let rows = || rows.iter();
        all_known("scenario", &self.scenarios, rows().map(|row| &row.scenario))?;
        all_known("defense", &self.defenses, rows().map(|row| &row.defense))?;
        all_known("parameter", self.params.keys(), rows().flat_map(|row| row.params.keys()))?;

        for (name, values) in &self.params {
            let known = rows().filter_map(|row| row.params.get(name)).map(Value::to_string);
            all_known(&format!("value of {name}"), values.iter().map(Value::to_string), known)?;
        }
        Ok(())
    }

    /// A row that lacks a parameter holds at all its values.
    fn keeps(&self, row: &Row) -> bool {
        let among = |names: &[String], name| names.is_empty() || names.contains(name);
        let in_cell = self.params.iter().all(|(name, values)| {
            let own = row.params.get(name).map(Value::to_string);
            own.is_none_or(|own| values.iter().any(|value| value.to_string() == own))
        });
        in_cell && among(&self.scenarios, &row.scenario) && among(&self.defenses, &row.defense)
    }

    fn brief(&self, results: &Results) -> Result<String, String> {
        all_known("baseline", &self.baseline, results.rows.iter().map(|row| &row.defense))?;
        let (numbers, baseline) = (self.numbers.unwrap_or(true), self.baseline.as_deref());
        if !numbers && (self.metrics.is_empty() || baseline.is_some()) {
            return Err("`numbers = false` needs `metrics`, and takes no `baseline`".into());
        }
        let brief = Brief { numbers, metrics: &self.metrics, baseline, quoted: &self.quoted };
        let (table, notes) = brief.table(results)?;
        let table = markdown::warned(warnings(&results.scenarios), table);
        let notes: String = notes.iter().map(|note| escape::markdown(note) + " ").collect();
        let links = self.figures().map(|name| format!("[{name}]({})", pages::path(name)));
        Ok(format!("{table}\n{notes}All rows and limits: {}.\n", Vec::from_iter(links).join(", ")))
    }

    fn tables(&self, sections: &[Section]) -> String {
        let table = |section: &Section| {
            let own = section.metrics();
            let metrics = self.metrics.iter().map(String::as_str).filter(|name| own.contains(name));
            let table = markdown::table(&section.sheet(&Vec::from_iter(metrics)));
            format!("**{}**\n\n{table}", escape::markdown(section.scenario))
        };
        sections.iter().map(table).collect::<Vec<_>>().join("\n")
    }

    fn charts(&self, sections: &[Section], kind: Kind, all: &mut Charts) -> Result<String, String> {
        let mut images = Vec::new();
        for section in sections {
            all_known("axis", self.axis.iter().chain(self.axes.iter().flatten()), section.axes())?;
            let scenario = if sections.len() > 1 { section.scenario } else { "" };
            let (title, chart) = (kind.title(section.scenario), Chart::of(section, kind));
            images.push(all.add(&[&self.figure, scenario, &kind.name()], &title, &chart)?);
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
