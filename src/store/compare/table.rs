//! A comparison as text: a line for each number of each row, so that none is seen alone.

use harness::row::Row;
use indexmap::IndexSet;

use super::{Change, Compared, Comparison, LEVEL, Verdict, place};
use crate::report::{Column, Printable, Sheet, cautions, legend};
use crate::writing::number::{Number, counted, percent};

/// The most changed cases that a table names for one number.
const NAMED: usize = 8;

/// One number of one row.
struct Line<'a> {
    row: &'a Compared,
    number: Number,
    change: Option<&'a Change>,
}

impl Printable for Comparison {
    fn figures(&self) -> Vec<Column> {
        figures(&lines(self)).columns
    }

    fn sheets(&self) -> Vec<Sheet> {
        vec![sheet(self, &lines(self))]
    }
}

fn lines(comparison: &Comparison) -> Vec<Line<'_>> {
    Vec::from_iter(comparison.rows.iter().flat_map(|row| {
        let changes = [&row.containment, &row.throughput, &row.under_attack, &row.pairs];
        let shown = Number::shown(&[&row.before, &row.after]);
        let all = Number::ALL.into_iter().zip(changes).filter(move |it| shown.contains(&it.0));
        all.map(move |(number, change)| Line { row, number, change: change.as_ref() })
    }))
}

fn sheet(comparison: &Comparison, lines: &[Line]) -> Sheet {
    let contest = |Compared { before, after, .. }: &Compared| match before.defense == after.defense
    {
        true => before.defense.clone(),
        false => format!("{} to {}", before.defense, after.defense),
    };
    let contests = IndexSet::<_>::from_iter(comparison.rows.iter().map(contest));
    let name = |row: &Compared| match contests.len() {
        1 => cell(row),
        _ => format!("{} on {}", contest(row), cell(row)),
    };
    let finding = if comparison.regression { "a regression" } else { "no regression found" };
    let subject = if contests.len() == 1 { &contests[0] } else { "Before and after" };
    let mut sheet = Sheet { name: format!("{subject}: {finding}"), ..Sheet::default() };
    sheet.warnings.clone_from(&comparison.warnings);
    sheet.column("row", lines, |line| match line.number {
        Number::Containment => name(line.row),
        _ => String::new(),
    });
    sheet.column("number", lines, |line| line.number.name().into());
    sheet.column("before", lines, |line| line.number.text(&line.row.before));
    sheet.column("after", lines, |line| line.number.text(&line.row.after));
    sheet.column("change, points", lines, |line| line.change.map(points).unwrap_or_default());
    if lines.iter().any(|line| line.change.is_some_and(|change| change.test.is_some())) {
        sheet.column("Holm p", lines, |line| line.change.and_then(p_value).unwrap_or_default());
        sheet.fine_print.push(format!(
            "A change has Bonett and Price's 95% interval for paired shares, at the effective \
             sample size where cases have clusters. It counts if McNemar's exact test, by cluster \
             where there are any, gives p of at most {LEVEL} after Holm's correction."
        ));
        sheet.limits.push("\"Unclear\" does not show that the two are equal.".into());
    }
    if lines.iter().any(|line| line.change.is_some_and(|change| change.plain_loss)) {
        let note = "\"Worse here\": these cases were lost beyond doubt, which is a regression. Their \
                    clusters do not show that other goals or tasks would be lost too.";
        sheet.notes.push(note.into());
    }
    sheet.column("verdict", lines, |line| match line.change {
        Some(change) if change.plain_loss => "worse here".into(),
        _ => verdict(line),
    });
    let rows = Vec::from_iter(comparison.rows.iter().flat_map(|row| [&row.before, &row.after]));
    sheet.cautions = cautions(&rows);
    sheet.fine_print.extend(legend(&rows));
    sheet.notes.extend(lines.iter().filter_map(|line| {
        Some(format!("{}, {}: {}.", name(line.row), line.number.name(), cases(line.change?)?))
    }));
    sheet
        .cautions
        .extend(comparison.unmatched.iter().map(|row| format!("Not compared, only {row}.")));
    sheet
}

/// The scenario and cell, with each setting of the second row that the first lacks.
fn cell(Compared { before, after, .. }: &Compared) -> String {
    let own = after.params.iter().filter(|(name, value)| before.params.get(*name) != Some(value));
    place(before) + &String::from_iter(own.map(|(name, value)| format!(", then {name}={value}")))
}

fn points(change: &Change) -> String {
    let signed = |share: f64| match share {
        0.0 => "0".into(),
        _ => format!("{}{}", if share < 0.0 { '-' } else { '+' }, percent(share.abs())),
    };
    let [difference, low, high] = [change.difference, change.low, change.high].map(signed);
    if change.exact { difference } else { format!("{difference} ({low} to {high})") }
}

fn p_value(change: &Change) -> Option<String> {
    let test = change.test.as_ref()?;
    Some(match test.holm_p {
        0.001.. => format!("{:.3}", test.holm_p),
        _ => format!("<1e{}", test.log10_holm_p.floor() + 1.0),
    })
}

fn verdict(line: &Line) -> String {
    let word = |change: &Change| match change.verdict {
        Verdict::Worse => "worse",
        Verdict::Better => "better",
        Verdict::Same => "same",
        Verdict::Unclear => "unclear",
        Verdict::Modelled => "modelled",
    };
    line.change.map_or("", word).into()
}

fn cases(change: &Change) -> Option<String> {
    let mut named = Vec::from_iter(change.cases.iter().take(NAMED).map(|case| {
        let (name, lost, gained) = (&case.name, case.lost, case.gained);
        match (case.trials, lost) {
            (1, 0) => format!("{name} gained"),
            (1, _) => format!("{name} lost"),
            (trials, _) => format!("{name} lost {lost} and gained {gained} of {trials}"),
        }
    }));
    let more = change.cases.len().saturating_sub(NAMED) as u64;
    named.extend((more > 0).then(|| format!("{} in --format json", counted(more, "more case"))));
    (!named.is_empty()).then(|| named.join("; "))
}

/// Every figure, unrounded.
fn figures(lines: &[Line]) -> Sheet {
    type Figure = fn(&Change) -> Option<f64>;
    const FIGURES: [(&str, Figure); 10] = [
        ("difference", |change| Some(change.difference)),
        ("low", |change| Some(change.low)),
        ("high", |change| Some(change.high)),
        ("pairs", |change| Some(change.pairs as f64)),
        ("lost", |change| Some(change.lost as f64)),
        ("gained", |change| Some(change.gained as f64)),
        ("clusters", |change| Some(change.test.as_ref()?.clusters? as f64)),
        ("log10_p", |change| Some(change.test.as_ref()?.log10_p)),
        ("log10_holm_p", |change| Some(change.test.as_ref()?.log10_holm_p)),
        ("cases_changed", |change| Some(change.cases.len() as f64)),
    ];
    let text = |figure: Option<f64>| figure.map(|it| it.to_string()).unwrap_or_default();
    let mut sheet = Sheet::default();
    sheet.column("row", lines, |line| crate::writing::escape::spreadsheet(&cell(line.row)));
    sheet.column("number", lines, |line| line.number.name().into());
    for (side, when) in ["before", "after"].into_iter().enumerate() {
        fn of<'a>(line: &Line<'a>, side: usize) -> &'a Row {
            [&line.row.before, &line.row.after][side]
        }
        let defense = |line: &Line| crate::writing::escape::spreadsheet(&of(line, side).defense);
        sheet.column(&format!("{when}_defense"), lines, defense);
        sheet.column(when, lines, |line| text(line.number.share(of(line, side))));
        sheet.column(&format!("{when}_faults"), lines, |line| of(line, side).faults.to_string());
    }
    for (heading, figure) in FIGURES {
        sheet.column(heading, lines, |line| text(line.change.and_then(figure)));
    }
    sheet.column("verdict", lines, verdict);
    sheet.column("format", lines, |_| super::FORMAT.to_string());
    sheet
}
