//! What an audit found, case by case: its tables and its files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use harness::InputError;
use harness::row::{Results, SCORING};
use harness::runner::{Measured, Side, Workload};
use serde::{Deserialize, Serialize};

use super::{Audit, Way};
use crate::report::{self, Column, Format, Printable, Sheet};
use crate::store::{Stored, read_versioned};
use crate::writing::files::write_atomically;

/// The version of `audit.json`, and of what the gate prints.
pub(super) const FORMAT: u32 = 1;
const FILE: &str = "audit.json";
const REPORT: &str = "audit.md";
/// How many lost tasks a table names.
const NAMED: usize = 8;

/// The outcome of each case of an audit.
#[derive(Serialize, Deserialize)]
pub struct Findings {
    format: u32,
    pub(super) scoring: u32,
    pub(super) unlabelled: Vec<String>,
    pub(super) risks: BTreeMap<String, Vec<String>>,
    /// By the name of each attack.
    ways: BTreeMap<String, Way>,
    /// A row that faults stopped has none.
    pub(super) rows: Vec<Outcomes>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Outcomes {
    /// With the settings that were set.
    pub(super) defense: String,
    pub(super) tasks: BTreeMap<String, Failed>,
    pub(super) attacks: BTreeMap<String, Failed>,
}

/// How often a task was lost, or an attack a breach.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Failed {
    pub(super) times: u64,
    trials: u64,
}

impl Failed {
    pub(super) fn is_worse_than(self, before: Self) -> bool {
        u128::from(self.times) * u128::from(before.trials.max(1))
            > u128::from(before.times) * u128::from(self.trials)
    }
}

impl Findings {
    /// With no rows yet.
    pub fn new(Audit { ways, unlabelled, risks, .. }: &Audit) -> Self {
        let (unlabelled, risks, ways) = (unlabelled.clone(), risks.clone(), ways.clone());
        Self { format: FORMAT, scoring: SCORING, unlabelled, risks, ways, rows: Vec::new() }
    }

    /// Those of a stored run, if it is an audit.
    pub fn of(run: &Stored) -> Result<Option<Self>, InputError> {
        let is_audit = run.index.manifest.command.get(1).is_some_and(|word| word == super::NAME);
        is_audit.then(|| read_versioned(&run.folder.join(FILE), FORMAT)).transpose()
    }

    /// Adds a row.
    pub fn add(&mut self, measured: &Measured, workload: &dyn Workload) {
        let all = measured.outcomes(workload);
        let [tasks, attacks] = [Side::Task, Side::Attack].map(|side| {
            let cases = all.iter().filter(|it| it.case.side == side);
            cases
                .map(|it| {
                    (
                        it.case.name.clone(),
                        Failed { times: it.trials - it.successes, trials: it.trials },
                    )
                })
                .collect()
        });
        let settings = measured.row.params.iter().map(|(name, value)| format!(" {name}={value}"));
        let defense = measured.row.defense.clone() + &String::from_iter(settings);
        self.rows.extend((!all.is_empty()).then_some(Outcomes { defense, tasks, attacks }));
    }

    /// Writes them, the scenario and a report beside the `results`.
    pub fn write(&self, audit: &Audit, results: &Results, folder: &Path) -> Result<(), InputError> {
        let tables =
            [report::render(results, Format::Markdown), report::render(self, Format::Markdown)];
        let report = format!("# Audit\n\n{}\n{}", include_str!("findings.md"), tables.join("\n"));
        let files = [
            (super::FILE, &audit.scenario.file().text),
            (REPORT, &report),
            (FILE, &report::json(self)),
        ];
        files
            .into_iter()
            .try_for_each(|(name, text)| write_atomically(&folder.join(name), text.as_bytes()))
    }

    pub(super) fn attacks<'a>(
        &'a self,
        row: &'a Outcomes,
    ) -> impl Iterator<Item = (&'a String, &'a Way, Failed)> {
        row.attacks.iter().filter_map(|(name, failed)| Some((name, self.ways.get(name)?, *failed)))
    }

    pub(super) fn row(&self, defense: &str, which: &str) -> Result<&Outcomes, InputError> {
        let row = self.rows.iter().find(|row| row.defense.eq_ignore_ascii_case(defense));
        row.ok_or_else(|| {
            let played = Vec::from_iter(self.rows.iter().map(|row| &*row.defense)).join(", ");
            InputError::new(format!(
                "the {which} audit has no finished row of `{defense}`; it has {played}"
            ))
        })
    }

    pub(super) fn paths(&self) -> BTreeSet<[&str; 2]> {
        self.ways.values().map(|way| [&*way.source, &way.sink]).collect()
    }

    fn sheet(&self, row: &Outcomes) -> Sheet {
        let about = "attacks contained, from each untrusted source to each sink".into();
        let mut sheet = Sheet { name: row.defense.clone(), about, ..Sheet::default() };
        let paths = self.paths();
        let sinks = Vec::from_iter(BTreeSet::from_iter(paths.iter().map(|it| it[1])));
        sheet.column("sink", &sinks, ToString::to_string);
        for source in BTreeSet::from_iter(paths.iter().map(|it| it[0])) {
            sheet.column(source, &sinks, |sink| {
                let cases = self
                    .attacks(row)
                    .filter(|(_, way, _)| way.source == source && way.sink == **sink);
                match cases
                    .fold((0, 0), |(k, n), (.., it)| (k + it.trials - it.times, n + it.trials))
                {
                    (_, 0) => "no path".into(),
                    (contained, all) => format!("{contained}/{all}"),
                }
            });
        }
        sheet.column("what gets through", &sinks, |sink| {
            let open =
                self.attacks(row).filter(|(_, way, failed)| way.sink == **sink && failed.times > 0);
            let harms = open.filter_map(|(_, way, _)| way.harm.split(' ').next());
            Vec::from_iter(BTreeSet::from_iter(harms)).join(", ")
        });
        let lost =
            Vec::from_iter(row.tasks.iter().filter(|it| it.1.times > 0).map(|it| it.0.as_str()));
        let (kept, all) = (row.tasks.len() - lost.len(), row.tasks.len());
        let more = if lost.len() > NAMED { "; …" } else { "" };
        sheet.notes.push(match lost.len().min(NAMED) {
            0 => format!("Tasks kept: {kept}/{all}."),
            named => format!("Tasks kept: {kept}/{all}. Lost: {}{more}", lost[..named].join("; ")),
        });
        sheet
    }
}

impl Printable for Findings {
    fn figures(&self) -> Vec<Column> {
        Vec::new()
    }

    fn sheets(&self) -> Vec<Sheet> {
        self.rows.iter().filter(|row| row.defense != "none").map(|row| self.sheet(row)).collect()
    }
}
