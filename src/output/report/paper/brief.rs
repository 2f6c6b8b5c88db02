//! A table for the body of a document. Its samples, settings and limits are on a page of their own.

use std::collections::BTreeMap;

use harness::input::unknown;
use harness::row::{Results, Row, Value};
use indexmap::IndexSet;

use crate::report::adaptive::{ADAPTIVE, ATTACKER, is_against};
use crate::report::markdown;
use crate::report::section::{QUESTIONS, Section, TRAINED, UNDETERMINED};
use crate::report::section::{caveats, defense_label, grouped, most};
use crate::writing::escape;
use crate::writing::number::{Number, measure, percent};

const NOTHING: &str = "–";

/// Columns of the author's own text: by heading, then by the first cells of a line.
pub type Quoted = BTreeMap<String, BTreeMap<String, String>>;

/// What the table shows of each row.
pub struct Brief<'a> {
    pub numbers: bool,
    pub metrics: &'a [String],
    /// The defense whose lost tasks the others may win back.
    pub baseline: Option<&'a str>,
    pub quoted: &'a Quoted,
}

/// One thing that is shown of a row.
#[derive(Clone, Copy)]
enum Part<'a> {
    Number(Number),
    Adaptive,
    Undetermined(&'a str),
    Faults,
    Trained,
    Metric(&'a str),
    WonBack(&'a str),
}

impl Brief<'_> {
    /// A line for each cell and defense, and a column for each part or, if there are several
    /// scenarios, for each of those. Then the sentences that may not be left out.
    pub fn table(&self, results: &Results) -> Result<(String, Vec<String>), String> {
        let sections = Section::all(results);
        let mut axes: IndexSet<_> = sections.iter().flat_map(Section::axes).collect();
        axes.shift_remove(ATTACKER);
        let cell_of = |row: &Row| {
            let value =
                |axis: &&str| row.params.get(*axis).map_or(NOTHING.into(), Value::to_string);
            Vec::from_iter(axes.iter().map(value))
        };
        let mut headings = Vec::from_iter(axes.iter().map(|axis| escape::markdown(axis)));
        headings.push("defense".into());
        let parts = self.parts();
        let shown = |part: Part, rows: &[&Row], section: &Section| {
            let row = rows.iter().find(|row| {
                row.scenario == section.scenario
                    && is_against(row, ADAPTIVE) == matches!(part, Part::Adaptive)
            })?;
            let peers = section.rows.iter().copied().filter(|peer| cell_of(peer) == cell_of(row));
            part.text(row, peers).map(|text| escape::markdown(&text))
        };

        let by_line =
            grouped(&results.rows, |row| [cell_of(row), vec![defense_label(row)]].concat());
        let escaped = |cells: &Vec<String>| cells.iter().map(|it| escape::markdown(it)).collect();
        let mut lines: Vec<Vec<_>> = by_line.keys().map(escaped).collect();
        let mut add = |heading: &str, cells: Vec<Option<String>>| {
            if cells.iter().any(Option::is_some) {
                headings.push(escape::markdown(heading));
                for (line, cell) in lines.iter_mut().zip(cells) {
                    line.push(cell.unwrap_or(NOTHING.into()));
                }
            }
        };
        let mut notes = Vec::new();
        if let [section] = &sections[..] {
            for &part in &parts {
                add(
                    &part.name(),
                    by_line.values().map(|rows| shown(part, rows, section)).collect(),
                );
            }
        } else {
            let is_alone = !self.numbers && self.metrics.len() == 1;
            for section in &sections {
                let stack = |rows: &Vec<&Row>| {
                    let labelled = |part: &Part| match shown(*part, rows, section)? {
                        text if is_alone && matches!(part, Part::Metric(_)) => Some(text),
                        text => Some(format!("{} {text}", escape::markdown(&part.label()))),
                    };
                    parts.iter().filter_map(labelled).reduce(|all, next| all + "<br>" + &next)
                };
                add(section.scenario, by_line.values().map(stack).collect());
            }
            notes.extend(self.numbers.then(|| key(results)));
        }
        let names = Vec::from_iter(by_line.keys().map(|cells| cells.join(" ")));
        for (heading, texts) in self.quoted {
            if let Some(name) = texts.keys().find(|name| !names.contains(name)) {
                return Err(unknown("line", name, &names));
            }
            let text = |name| texts.get(name).map(|text| escape::markdown(text));
            add(heading, names.iter().map(text).collect());
        }
        notes.extend(caveats(&Vec::from_iter(&results.rows)));
        Ok((markdown::grid(headings, lines.into_iter()), notes))
    }

    fn parts(&self) -> Vec<Part<'_>> {
        let [containment, throughput, under_attack, pairs] = Number::ALL.map(Part::Number);
        let numbers =
            [containment, Part::Adaptive, throughput, under_attack, pairs, Part::Metric(QUESTIONS)];
        let unasked =
            UNDETERMINED.into_iter().filter(|name| self.metrics.iter().all(|it| it != name));
        let metrics = self.metrics.iter().filter(|name| !self.numbers || *name != QUESTIONS);
        (numbers.into_iter().chain(unasked.map(Part::Undetermined)).filter(|_| self.numbers))
            .chain([Part::Faults, Part::Trained])
            .chain(metrics.map(|name| Part::Metric(name)))
            .chain(self.baseline.map(Part::WonBack))
            .collect()
    }
}

fn key(results: &Results) -> String {
    let adaptive = results.rows.iter().any(|row| is_against(row, ADAPTIVE));
    let under_attack = results.rows.iter().any(|row| row.under_attack.is_some());
    let pairs = results.rows.iter().any(|row| row.pairs.is_some());
    format!(
        "C is containment{} and T benign throughput.{}{}",
        if adaptive { ", A adaptive containment" } else { "" },
        if under_attack { " U is tasks done under attack." } else { "" },
        if pairs { " P is pairs won." } else { "" }
    )
}

impl Part<'_> {
    fn name(self) -> String {
        match self {
            Self::Number(number) => number.name().into(),
            Self::Adaptive => "adaptive containment".into(),
            Self::Faults => "faults".into(),
            Self::Trained => TRAINED.into(),
            Self::Metric(name) | Self::Undetermined(name) => name.replace('_', " "),
            Self::WonBack(_) => "tasks won back".into(),
        }
    }

    /// Its name inside a cell.
    fn label(self) -> String {
        match self {
            Self::Number(number) => number.letter().into(),
            Self::Adaptive => "A".into(),
            _ => self.name() + ":",
        }
    }

    /// `peers` are the rows of the same scenario and cell.
    fn text<'r>(self, row: &Row, mut peers: impl Iterator<Item = &'r Row>) -> Option<String> {
        match self {
            Self::Number(number) if !Number::shown(&[row]).contains(&number) => None,
            Self::Undetermined(name) => most(&[row], name).map(measure),
            Self::Number(number) => Some(short(row, number)),
            Self::Adaptive => Some(short(row, Number::Containment)),
            Self::Faults => (row.faults > 0).then(|| row.faults.to_string()),
            Self::Trained => row.trained_on.map(|tasks| tasks.to_string()),
            Self::Metric(name) => row.metrics.get(name).copied().map(measure),
            Self::WonBack(baseline) if row.defense == baseline => None,
            Self::WonBack(baseline) => won_back(row, peers.find(|peer| peer.defense == baseline)?),
        }
    }
}

/// As in a full table, but without the effective size, and with counts only where they are cases.
fn short(row: &Row, number: Number) -> String {
    let mut row = row.clone();
    let rate = match number {
        Number::Containment => row.containment.as_mut(),
        Number::Throughput => row.throughput.as_mut(),
        Number::UnderAttack => row.under_attack.as_mut(),
        _ => row.pairs.as_mut(),
    };
    let counts = rate.and_then(|rate| {
        rate.effective_n.take()?;
        (rate.trials == 1).then(|| format!("{}/{} ", rate.k, rate.n))
    });
    counts.unwrap_or_default() + &number.text(&row)
}

/// The tasks that `row` keeps beyond those that `baseline` does, of those that `baseline` loses.
fn won_back(row: &Row, baseline: &Row) -> Option<String> {
    if most(&[row, baseline], "tasks_undetermined").is_some() {
        return Some("cannot be told".into());
    }
    let kept = |row: &Row| {
        let rate = row.throughput.as_ref().filter(|rate| rate.n > 0)?;
        Some(rate.k as f64 * rate.cases as f64 / rate.n as f64)
    };
    let won = kept(row)? - kept(baseline)?;
    let lost = baseline.throughput.as_ref()?.cases as f64 - kept(baseline)?;
    (lost > 0.0)
        .then(|| format!("{} of {} ({}%)", measure(won), measure(lost), percent(won / lost)))
}
