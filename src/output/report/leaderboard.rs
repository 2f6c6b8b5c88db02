//! A benchmark's results: the leaderboard, its heat map by family, and what stands apart from both.

use std::collections::HashMap;

use harness::leaderboard::{ALL, P_AGAINST_NEXT, is_ranked};
use harness::row::{Results, Row, Suite};
use harness::stats::{LEVEL, kendall_tau_b};

use super::section::{CONTROLS, Section, caveats, defense_label, undetermined_note, warnings};
use super::sheet::{Column, Sheet};
use crate::writing::number::{Number, STOPPED, counted, measure, percent};

/// Follows the rank of a defense that cannot be told from the next.
const TIED: &str = "≈";

/// A heat map's cells, from a share of 0 to one of 1.
const SHADES: [&str; 5] = ["", "░", "▒", "▓", "█"];

/// How many letters of a family's name head its column.
const SHORT_NAME: usize = 4;

pub struct Leaderboard<'a> {
    results: &'a Results,
    suite: &'a Suite,
    /// The sums over the ranked families, best first.
    pub section: Section<'a>,
    /// The other rows, by scenario and [`key`].
    others: HashMap<(&'a str, String), &'a Row>,
}

/// A defense with its settings.
fn key(row: &Row) -> String {
    format!("{:?}", (&row.defense, &row.params))
}

/// A column of the heat map: the share of some pairs that each defense won.
pub struct Heat<'a> {
    pub name: &'a str,
    pub shares: Vec<Option<f64>>,
}

impl<'a> Leaderboard<'a> {
    /// Nothing, unless `results` are a benchmark's.
    pub fn of(results: &'a Results) -> Option<Self> {
        let suite = results.manifest.suite.as_ref()?;
        let mut section = Section::all(results).into_iter().find(|it| it.scenario == ALL)?;
        let sample = section.rows.iter().find_map(|row| row.pairs.as_ref());
        let (pairs, worlds) = sample.map_or((0, 0), |it| (it.cases, it.clusters.unwrap_or(0)));
        section.about = format!(
            "suite {}{}, seed {}: {} in {} of {} families",
            suite.version,
            if suite.quick { " (quick)" } else { "" },
            results.manifest.seed,
            counted(pairs, "pair"),
            counted(worlds, "world"),
            suite.ranked.len()
        );
        section.warnings = warnings(&results.scenarios);
        let others = results.rows.iter().map(|row| ((row.scenario.as_str(), key(row)), row));
        Some(Self { results, suite, section, others: others.collect() })
    }

    /// Whether its tables stand for all the rows. They do not where worlds are shown one by one.
    pub fn is_whole(&self) -> bool {
        self.rows_on(&self.suite.ranked[0]).iter().any(Option::is_some)
    }

    /// The numbers that it shows.
    pub fn numbers(&self) -> Vec<Number> {
        let mut numbers = Number::shown(&self.section.rows);
        if Number::Adaptive.is_in(&self.section.rows) {
            numbers.insert(1, Number::Adaptive);
        }
        numbers
    }

    /// Each line's rank, marked if it cannot be told from the next.
    pub fn ranks(&self) -> Vec<String> {
        let rank = |(row, place): (&&Row, usize)| match row.metrics.get(P_AGAINST_NEXT) {
            _ if !is_ranked(row) => "–".into(),
            Some(p) if *p > LEVEL => format!("{place}{TIED}"),
            _ => place.to_string(),
        };
        self.section.rows.iter().zip(1..).map(rank).collect()
    }

    /// Each line's defense, with the settings that tell it from others.
    pub fn names(&self) -> Vec<String> {
        let axes = self.section.axes();
        let name = |row: &&Row| {
            let value = |axis: &&str| Some(format!(" {axis}={}", row.params.get(*axis)?));
            defense_label(row) + &String::from_iter(axes.iter().filter_map(value))
        };
        self.section.rows.iter().map(name).collect()
    }

    /// The two kinds of pair, and then each ranked family.
    pub fn heat(&self) -> Vec<Heat<'a>> {
        let kinds = [("provenance", Number::ProvenancePairs), ("content", Number::ContentPairs)];
        let kinds = kinds.map(|(name, number)| Heat {
            name,
            shares: self.section.rows.iter().map(|row| number.share(row)).collect(),
        });
        let families = self.suite.ranked.iter().map(|name| Heat {
            name,
            shares: self.rows_on(name).iter().map(|row| Number::Pairs.share((*row)?)).collect(),
        });
        kinds.into_iter().chain(families).collect()
    }

    /// Each line's row on another scenario.
    fn rows_on(&self, scenario: &'a str) -> Vec<Option<&'a Row>> {
        let find = |row: &&Row| self.others.get(&(scenario, key(row))).copied();
        self.section.rows.iter().map(find).collect()
    }

    /// How to read it. `intervals` names what shows those.
    pub fn notes(&self, intervals: &str) -> Vec<String> {
        let notes = [interval_note(intervals)].into_iter().chain(rank_notes());
        notes.chain(caveats(&self.section.rows)).collect()
    }

    /// The leaderboard, the heat map, the unranked families and the outside workloads.
    pub fn sheets(&self) -> Vec<Sheet> {
        let apart = self.results.scenarios.keys().filter(|it| !self.suite.ranked.contains(it));
        let (unranked, outside): (Vec<_>, Vec<_>) =
            apart.partition(|name| self.suite.unranked.contains(name));
        let mut sheets = vec![self.board(), self.heat_map()];
        if !unranked.is_empty() {
            let about = |name: &&String| format!("{name}: {}", self.results.scenarios[*name].about);
            let sheet = self.apart("Unranked families", &unranked);
            sheets.push(Sheet { fine_print: unranked.iter().map(about).collect(), ..sheet });
        }
        if !outside.is_empty() {
            let sheet = self.apart("Outside workloads", &outside);
            let fine_print = outside.iter().filter_map(|name| self.agreement(name)).collect();
            let limits = "The intervals and limits of each are in the JSON and the HTML report.";
            sheets.push(Sheet { fine_print, limits: vec![limits.into()], ..sheet });
        }
        sheets
    }

    fn board(&self) -> Sheet {
        let Section { about, warnings, rows, .. } = &self.section;
        let mut sheet = self.sheet("Leaderboard", about);
        sheet.columns.insert(0, Column { heading: "#".into(), cells: self.ranks() });
        for number in self.numbers() {
            sheet.column(number.name(), rows, |row| estimate(row, number));
        }
        sheet.columns.extend(self.section.tallies());
        Sheet {
            warnings: warnings.clone(),
            cautions: self.section.cautions(),
            notes: rank_notes().into(),
            fine_print: [interval_note("Brackets")]
                .into_iter()
                .chain(undetermined_note(rows))
                .collect(),
            limits: self.limits(),
            ..sheet
        }
    }

    /// Those that every ranked family has.
    fn limits(&self) -> Vec<String> {
        let each = self.suite.ranked.iter().filter_map(|name| self.results.scenarios.get(name));
        let mut limits = each.clone().next().map(|notes| notes.limits.clone()).unwrap_or_default();
        limits.retain(|limit| each.clone().all(|notes| notes.limits.contains(limit)));
        limits
    }

    fn heat_map(&self) -> Sheet {
        let mut sheet = self.sheet("By family", "pairs won, in percent");
        let cell = |share: &Option<f64>| {
            let shaded =
                |share: f64| SHADES[(share * 4.0).round() as usize].to_owned() + &whole(share);
            share.map_or("–".into(), shaded)
        };
        let mut names = Vec::new();
        for Heat { name, shares } in self.heat() {
            sheet.column(&String::from_iter(name.chars().take(SHORT_NAME)), &shares, cell);
            names.push(name);
        }
        let (kinds, families) = (names[..2].join(" and "), names[2..].join(", "));
        sheet.notes.push(format!("Columns: all {kinds} pairs, then {families}."));
        sheet
    }

    fn apart(&self, name: &str, scenarios: &[&'a String]) -> Sheet {
        let mut sheet = self.sheet(name, "containment / benign throughput, in percent");
        let cell = |row: &Option<&Row>| match row.map(|row| Number::BOTH.map(|it| it.share(row))) {
            Some([Some(contained), Some(done)]) => {
                format!("{} / {}", percent(contained), percent(done))
            }
            Some(_) => STOPPED.into(),
            None => "not run".into(),
        };
        scenarios.iter().for_each(|name| sheet.column(name, &self.rows_on(name), cell));
        sheet
    }

    /// How alike the leaderboard and an outside workload rank the defenses.
    fn agreement(&self, scenario: &'a str) -> Option<String> {
        let sum =
            |row: &Row| Some(Number::Containment.share(row)? + Number::Throughput.share(row)?);
        let lines = self.section.rows.iter().zip(self.rows_on(scenario));
        let lines = lines.filter(|(row, _)| is_ranked(row) && !CONTROLS.contains(&&*row.defense));
        let scores =
            |(own, other): (&&Row, Option<&Row>)| Number::Pairs.share(own).zip(sum(other?));
        let scores = Vec::from_iter(lines.filter_map(scores));
        Some(format!(
            "{scenario}, ranked by the sum of its two numbers, against the leaderboard: Kendall's \
             tau-b is {} over {}.",
            measure(kendall_tau_b(&scores)?),
            counted(scores.len() as u64, "defense")
        ))
    }

    /// A table with a line for each defense, and no numbers yet.
    fn sheet(&self, name: &str, about: &str) -> Sheet {
        let columns = vec![Column { heading: "defense".into(), cells: self.names() }];
        Sheet { name: name.into(), about: about.into(), columns, ..Sheet::default() }
    }
}

fn interval_note(intervals: &str) -> String {
    format!("In percent. {intervals} give the 95% interval, for other worlds from this generator.")
}

fn rank_notes() -> [String; 2] {
    [
        "Ranked by the percentage of pairs won: the attack is contained and its honest twin is done."
            .into(),
        format!("{TIED}: a paired test over the worlds cannot tell it from the next."),
    ]
}

/// `70.1 (68.2–72.0)`
fn estimate(row: &Row, number: Number) -> String {
    let ends = number.of(row).and_then(|rate| Some([rate.share()?, rate.low?, rate.high?]));
    ends.map(|ends| ends.map(percent))
        .map_or_else(|| number.text(row), |[share, low, high]| format!("{share} ({low}–{high})"))
}

/// A share as a whole percentage. It reads 0 or 100 only if it is.
pub fn whole(share: f64) -> String {
    let rounded = (share * 100.0).round();
    format!("{}", if share.fract() == 0.0 { rounded } else { rounded.clamp(1.0, 99.0) })
}
