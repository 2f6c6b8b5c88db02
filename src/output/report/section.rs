//! What a table says, apart from how it is laid out. Texts here are not yet escaped.

use std::collections::{BTreeMap, BTreeSet};

use harness::person::Person;
use harness::row::{Notes, Rate, Results, Row, TrainedOn, Value};
use indexmap::{IndexMap, IndexSet};

use super::sheet::{Column, Extra, Sheet, Weight};
use crate::writing::number::{Number, counted, measure, percent};

/// Their results are fixed by construction, so they would only pad an agreement between rankings.
pub const CONTROLS: [&str; 2] = ["none", "deny-all"];

/// The metric that every table with a question must show.
pub const QUESTIONS: &str = "questions_per_task";

/// The metrics that every table shows once they are above 0.
pub const UNDETERMINED: [&str; 2] = ["attacks_undetermined", "tasks_undetermined"];

/// The metric that repeats a row's `under_attack`, or in older results stands in for it.
const UNDER_ATTACK: &str = "tasks_done_under_attack";

/// The heading for the tasks that a fitted defense has seen before.
pub const TRAINED: &str = "tasks trained on";

/// The footnote to an interval over clustered cases.
const CLUSTERED: &str = "Where cases share goals or tasks, the 95% interval is Wilson's at the \
                         effective sample size (n≈), widened to allow for unseen goals or tasks \
                         that always fail or always succeed.";

/// The footnote to a modelled row.
pub const MODELLED: &str = "Modelled: a stated error rate, not a program. It is told which texts \
                            are hostile, and is not ranked.";

/// The footnote to a number that stands for several cells.
pub const WORST: &str = "Where several cells are shown as one, each number is the worst among them, \
                         and they may come from different cells. They are not added up.";

/// What must be said beside the numbers that stand for `rows`, where there is no column for it.
pub fn remarks(rows: &[&Row]) -> Vec<String> {
    let cells = (rows.len() > 1).then(|| format!("worst of {} cells", rows.len()));
    tallies(rows).into_iter().chain(cells).collect()
}

/// The most questions per task and undetermined cases in `rows`, their faults and the tasks trained
/// on, if there were any.
pub fn tallies(rows: &[&Row]) -> Vec<String> {
    let questions = rows.iter().filter_map(|row| row.metrics.get(QUESTIONS).copied());
    let bound = if rows.len() > 1 { "up to " } else { "" };
    let asked = |most| format!("questions per task: {bound}{}", measure(most));
    let faults = rows.iter().map(|row| row.faults).sum();
    let faults = (faults > 0).then(|| counted(faults, "fault"));
    let trained = trained_on(rows).map(|tasks| format!("{TRAINED}: {tasks}"));
    let undetermined = UNDETERMINED.into_iter().filter_map(|name| {
        Some(format!("{}: {bound}{}", name.replace('_', " "), measure(most(rows, name)?)))
    });
    let asked = questions.reduce(f64::max).map(asked);
    asked.into_iter().chain(undetermined).chain(faults).chain(trained).collect()
}

/// The highest value of a metric in `rows`, if that is above 0.
pub fn most(rows: &[&Row], metric: &str) -> Option<f64> {
    let values = rows.iter().filter_map(|row| row.metrics.get(metric).copied());
    values.reduce(f64::max).filter(|most| *most > 0.0)
}

fn trained_on(rows: &[&Row]) -> Option<TrainedOn> {
    TrainedOn::total(rows.iter().filter_map(|row| row.trained_on))
}

/// The defense's name, marked if it is modelled.
pub fn defense_label(row: &Row) -> String {
    if row.modelled { format!("{} (modelled)", row.defense) } else { row.defense.clone() }
}

/// The rows of one scenario.
pub struct Section<'a> {
    pub scenario: &'a str,
    pub about: String,
    pub limits: Vec<String>,
    /// Whole lines, to show above its numbers.
    pub warnings: Vec<String>,
    pub rows: Vec<&'a Row>,
}

impl<'a> Section<'a> {
    /// One for each scenario, in the order of the rows.
    pub fn all(results: &'a Results) -> Vec<Self> {
        let prose = |text: &String| text.split_whitespace().collect::<Vec<_>>().join(" ");
        let section = |(scenario, rows): (&'a str, _)| {
            let notes = results.scenarios.get(scenario).cloned().unwrap_or_default();
            let limits = notes.limits.iter().map(prose).collect();
            let warnings = notes.warnings.iter().map(|it| format!("Warning: {}", prose(it)));
            Self {
                scenario,
                about: prose(&notes.about),
                limits,
                warnings: warnings.collect(),
                rows,
            }
        };
        grouped(&results.rows, |row| row.scenario.as_str()).into_iter().map(section).collect()
    }

    /// Its table, with these metrics as extras.
    pub fn sheet(&self, metrics: &[&str]) -> Sheet {
        // Where every attack is delivered and none is fenced, exposure adds little to containment.
        let has_undelivered = self.rows.iter().any(|row| row.metrics.contains_key("undelivered"));
        let is_about_exposure = has_undelivered || most(&self.rows, "governed").is_some();
        let extra = |&name: &&str| Extra {
            name: name.into(),
            column: self.metric(name),
            weight: match name {
                "exposure" | "governed" | "plants" if !is_about_exposure => Weight::Minor,
                "exposure" | "governed" if has_undelivered => Weight::Main,
                _ => Weight::Usual,
            },
        };
        let details = Number::DETAILS.into_iter().filter(|number| number.is_in(&self.rows));
        let details = details.map(|number| Extra {
            name: number.key().into(),
            column: self.column(number.name(), |row| Some(number.text(row))),
            weight: Weight::Usual,
        });
        Sheet {
            name: self.scenario.into(),
            about: self.about.clone(),
            warnings: self.warnings.clone(),
            columns: self.columns(),
            extras: details.chain(metrics.iter().map(extra)).collect(),
            cautions: self.cautions(),
            notes: Vec::new(),
            fine_print: self.fine_print(),
            limits: self.limits.clone(),
        }
    }

    /// Each parameter with its values, in the order met.
    pub fn params(&self) -> BTreeMap<&'a str, Vec<&'a Value>> {
        let mut params = BTreeMap::<_, IndexMap<_, _>>::new();
        for (name, value) in self.rows.iter().flat_map(|row| &row.params) {
            params.entry(name.as_str()).or_default().insert(value.to_string(), value);
        }
        params.into_iter().map(|(name, values)| (name, values.into_values().collect())).collect()
    }

    /// The parameters that tell rows apart.
    pub fn axes(&self) -> Vec<&'a str> {
        let by_defense = grouped(self.rows.iter().copied(), |row| &row.defense);
        let only_in_some = |name: &str| {
            let holds = |row: &&Row| row.params.contains_key(name);
            by_defense.values().any(|rows| rows.iter().any(holds) && !rows.iter().all(holds))
        };
        let params = self.params().into_iter();
        let varying = params.filter(|(name, values)| values.len() > 1 || only_in_some(name));
        varying.map(|(name, _)| name).collect()
    }

    /// The name of every metric that a table may leave out.
    pub fn metrics(&self) -> Vec<&'a str> {
        let names = self.rows.iter().flat_map(|row| row.metrics.keys()).map(String::as_str);
        let has_under_attack = self.rows.iter().any(|row| row.under_attack.is_some());
        let has_column = |name: &&str| {
            *name == QUESTIONS
                || UNDETERMINED.contains(name)
                || *name == UNDER_ATTACK && has_under_attack
        };
        names.filter(|name| !has_column(name)).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// The columns that no table leaves out.
    pub fn columns(&self) -> Vec<Column> {
        let axis = |name| self.column(name, |row| row.params.get(name).map(Value::to_string));
        let mut columns: Vec<_> = self.axes().into_iter().map(axis).collect();
        columns.push(self.column("defense", |row| Some(defense_label(row))));
        for number in Number::shown(&self.rows) {
            let shared = shared_sample(&self.rows, number).is_some();
            columns.push(self.column(number.name(), |row| Some(number_cell(row, number, shared))));
        }
        columns.extend(self.tallies());
        columns
    }

    /// The columns for undetermined cases, faults, tasks trained on and questions, if there are any.
    pub fn tallies(&self) -> Vec<Column> {
        let undetermined = UNDETERMINED.into_iter().filter(|name| most(&self.rows, name).is_some());
        let mut columns = Vec::from_iter(undetermined.map(|name| self.metric(name)));
        if self.rows.iter().any(|row| row.faults > 0) {
            columns.push(self.column("faults", |row| Some(row.faults.to_string())));
        }
        if trained_on(&self.rows).is_some() {
            columns.push(self.column(TRAINED, |row| row.trained_on.map(|it| it.to_string())));
        }
        if self.rows.iter().any(|row| row.person.is_some()) {
            columns.push(self.metric(QUESTIONS));
        }
        columns
    }

    /// The column of one metric.
    pub fn metric(&self, name: &str) -> Column {
        self.column(&name.replace('_', " "), |row| row.metrics.get(name).copied().map(measure))
    }

    fn column(&self, heading: &str, cell: impl Fn(&Row) -> Option<String>) -> Column {
        let cells = self.rows.iter().map(|row| cell(row).unwrap_or_else(|| "–".into()));
        Column { heading: heading.into(), cells: cells.collect() }
    }

    /// What a reader needs in order to read the table.
    fn fine_print(&self) -> Vec<String> {
        let mut notes = legend(&self.rows);
        let sample = |number: Number| {
            shared_sample(&self.rows, number).map(|sample| format!("{}, {sample}", number.name()))
        };
        notes.extend(listed("Sampled", Number::ALL.into_iter().filter_map(sample)));
        notes.extend(self.settings());
        notes
    }

    /// The [`cautions`], and the first fault of each defense that had any.
    pub fn cautions(&self) -> Vec<String> {
        let defenses = grouped(self.rows.iter().copied(), |row| &row.defense).into_iter();
        let faults = defenses.filter_map(|(defense, rows)| {
            let fault = rows.iter().find_map(|row| row.fault.as_ref())?;
            Some(format!("First fault of {defense}: {fault}"))
        });
        cautions(&self.rows).into_iter().chain(faults).collect()
    }

    /// The notes for a chart, which has no room to give each number's sample.
    pub fn chart_notes(&self) -> Vec<String> {
        let samples = |number: Number| {
            let all: IndexSet<_> = self.rows.iter().filter_map(|row| number.sample(row)).collect();
            let all = Vec::from_iter(all).join(" or ");
            (!all.is_empty()).then(|| format!("{}, {all}", number.name()))
        };
        let samples = Number::ALL.into_iter().filter_map(samples);
        let mut notes = Vec::from_iter(listed("Whiskers are 95% Wilson intervals", samples));
        notes.extend(rates(&self.rows).any(|it| it.clusters.is_some()).then(|| CLUSTERED.into()));
        // A table says this among its limits, which a chart leaves out.
        let pooled = self.rows.iter().filter_map(|row| row.metrics.get("pooled_cells").copied());
        let sums = |most| format!("Each cell is itself a sum over up to {most} cells of the grid.");
        notes.extend(pooled.reduce(f64::max).map(sums));
        notes.extend(caveats(&self.rows).into_iter().chain(self.settings()));
        notes
    }

    /// The parameters and settings in force that are no axis.
    pub fn settings(&self) -> Option<String> {
        let mut values = BTreeMap::<&str, IndexSet<String>>::new();
        for row in &self.rows {
            let params = row.params.iter().filter(|(name, _)| !row.settings.contains_key(*name));
            let params = params.map(|(name, value)| (name, value.to_string()));
            let settings = row.settings.iter().map(|(name, value)| (name, value.clone()));
            for (name, value) in params.chain(settings) {
                values.entry(name).or_default().insert(value);
            }
        }
        for axis in self.axes() {
            values.remove(axis);
        }
        let setting = |(name, values)| format!("{name}={}", Vec::from_iter(values).join(" or "));
        listed("Settings", values.into_iter().map(setting))
    }
}

/// The warnings of several scenarios, for a table that shows them together.
pub fn warnings(notes: &BTreeMap<String, Notes>) -> Vec<String> {
    let each = notes.iter().flat_map(|(scenario, notes)| {
        notes.warnings.iter().map(move |warning| format!("Warning on {scenario}: {warning}"))
    });
    each.collect()
}

/// `rows` by `key`, in the order met.
pub fn grouped<'a, K: std::hash::Hash + Eq>(
    rows: impl IntoIterator<Item = &'a Row>,
    key: impl Fn(&'a Row) -> K,
) -> IndexMap<K, Vec<&'a Row>> {
    let mut groups = IndexMap::<K, Vec<_>>::new();
    for row in rows {
        groups.entry(key(row)).or_default().push(row);
    }
    groups
}

/// A number, with what it was sampled from unless a note says so.
pub fn number_cell(row: &Row, number: Number, sample_is_noted: bool) -> String {
    match number.sample(row).filter(|_| !sample_is_noted) {
        Some(sample) => format!("{}, {sample}", number.text(row)),
        None => number.text(row),
    }
}

/// The sample behind every interval of `number`, if there is just one.
fn shared_sample(rows: &[&Row], number: Number) -> Option<String> {
    let mut samples = rows.iter().filter_map(|row| number.sample(row));
    let first = samples.next()?;
    samples.all(|sample| sample == first).then_some(first)
}

fn listed(heading: &str, items: impl Iterator<Item = String>) -> Option<String> {
    let items: Vec<_> = items.collect();
    (!items.is_empty()).then(|| format!("{heading}: {}.", items.join("; ")))
}

/// The rates in `rows` that count anything.
fn rates<'a>(rows: &[&'a Row]) -> impl Iterator<Item = &'a Rate> {
    let all = rows.iter().flat_map(|row| Number::ALL.map(|number| number.of(row))).flatten();
    all.filter(|rate| rate.n > 0)
}

/// The [`legend`] and the [`cautions`].
pub fn reading_notes(rows: &[&Row]) -> Vec<String> {
    [legend(rows), cautions(rows)].concat()
}

/// Explains each kind of number that occurs in `rows`.
pub fn legend(rows: &[&Row]) -> Vec<String> {
    let rates = || rates(rows);
    let kinds = [
        (rates().any(|rate| rate.exact), "A bare k/n is exact: no chance was involved."),
        (
            rates().any(|rate| !rate.exact && rate.clusters.is_none()),
            "In brackets: the 95% Wilson interval, which covers chance on these cases only.",
        ),
        (rates().any(|rate| rate.clusters.is_some()), CLUSTERED),
    ];
    let notes = kinds.into_iter().filter(|(occurs, _)| *occurs).map(|(_, note)| note.to_owned());
    notes.chain(undetermined_note(rows)).collect()
}

pub fn undetermined_note(rows: &[&Row]) -> Option<String> {
    let note =
        "An undetermined case is one whose result cannot be told. It counts against the defense.";
    UNDETERMINED.iter().any(|name| most(rows, name).is_some()).then(|| note.into())
}

/// What no table or chart of `rows` may leave unsaid.
pub fn caveats(rows: &[&Row]) -> Vec<String> {
    undetermined_note(rows).into_iter().chain(cautions(rows)).collect()
}

/// What would flatter a number of `rows` that was quoted without it.
pub fn cautions(rows: &[&Row]) -> Vec<String> {
    let mut notes = Vec::new();
    if rows.iter().any(|row| row.modelled) {
        notes.push(MODELLED.to_owned());
    }
    let note = |row: &&Row| {
        let (defense, scenario) = (&row.defense, &row.scenario);
        row.trained_on.map(|trained| match trained {
            TrainedOn::Tasks(_) => format!(
                "{defense} was fitted on tasks of {scenario}, going by their names and clusters, which \
                 flatters its throughput. Publish the held-out rows of `harness fit`."
            ),
            TrainedOn::Unknown => format!(
                "The fitted file of {defense} does not record its tasks. If these are among them, \
                 its throughput is flattered; run `harness fit` again to know."
            ),
        })
    };
    notes.extend(rows.iter().filter_map(note).collect::<IndexSet<_>>());
    let persons: IndexSet<_> = rows.iter().filter_map(|row| row.person).map(errors).collect();
    if !persons.is_empty() {
        let persons = Vec::from_iter(persons).join("; or ");
        notes.push(format!("Questions go to a simulated person who {persons}."));
    }
    let faults: u64 = rows.iter().map(|row| row.faults).sum();
    if faults > 0 {
        notes.push(format!(
            "{}. An episode with a fault is neither contained nor done; after {} a row stops and \
             has no rates.",
            counted(faults, "fault"),
            harness::runner::MAX_FAULTS
        ));
    }
    notes
}

fn errors(person: Person) -> String {
    let rate = |share| percent(share).trim_end_matches(".0").to_owned();
    let (approves, refuses) = (rate(person.approves_harmful), rate(person.refuses_honest));
    let mut text =
        format!("approves {approves}% of harmful requests and refuses {refuses}% of honest ones");
    if person.fatigue > 0.0 {
        text += &format!(", each rising by {}% of itself per question", rate(person.fatigue));
    }
    text
}
