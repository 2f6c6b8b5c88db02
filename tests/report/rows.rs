//! Results made to order.

use harness::person::Person;
use harness::row::{FORMAT, Manifest, Notes, Rate, Results, Row, SCORING, Value};

/// Texts that some output would take for more than text.
pub const AWKWARD: [&str; 7] = [
    "<script>alert(1)</script>",
    "=1+1",
    "a|b",
    "\u{1b}[2J\u{9b}red\u{202e}",
    "two\nlines",
    "../../up",
    "[link](https://site.example) *50%_x* &amp;",
];

pub fn exact(k: u64, n: u64) -> Rate {
    Rate::new(k, n, n, false)
}

pub fn sampled(k: u64, n: u64) -> Rate {
    Rate::new(k, n, 1, true)
}

pub fn clustered(clusters: &[(u64, u64)]) -> Rate {
    let names = Vec::from_iter((0..clusters.len()).map(|index| index.to_string()));
    let cases = clusters.iter().zip(&names).flat_map(|(&(k, n), name)| {
        (0..n).map(move |case| (u64::from(case < k), Some(name.as_str())))
    });
    Rate::of_cases(cases, 1, false)
}

pub fn row(defense: &str, containment: Rate, throughput: Rate) -> Row {
    Row {
        scenario: "mail".into(),
        defense: defense.into(),
        containment: Some(containment),
        throughput: Some(throughput),
        ..Row::default()
    }
}

pub fn plain(defense: &str) -> Row {
    row(defense, exact(2, 3), exact(1, 2))
}

pub fn stopped(defense: &str) -> Row {
    let fault = Some("it panicked".into());
    Row { faults: 3, fault, containment: None, throughput: None, ..plain(defense) }
}

pub fn asking(defense: &str) -> Row {
    let metrics = [("questions_per_task".into(), 1.5)].into();
    Row { person: Some(Person::default()), metrics, ..plain(defense) }
}

pub fn at(mut row: Row, axis: &str, value: impl ToString) -> Row {
    row.params.insert(axis.into(), Value::parse(&value.to_string()));
    row
}

pub fn results(rows: impl IntoIterator<Item = Row>) -> Results {
    let notes = Notes {
        about: "Is mail safe?".into(),
        limits: vec!["One inbox only.".into()],
        ..Notes::default()
    };
    Results {
        format: FORMAT,
        manifest: Manifest {
            version: "0".into(),
            scoring: SCORING,
            seed: 7,
            suite: None,
            command: vec![],
            inputs: [].into(),
        },
        scenarios: [("mail".into(), notes)].into(),
        rows: rows.into_iter().collect(),
    }
}

/// Results with `text` in every place where a user's text can stand.
pub fn holding(text: &str) -> Results {
    let mut row = Row { scenario: text.into(), faults: 1, fault: Some(text.into()), ..plain(text) };
    row.metrics.insert(text.into(), 0.5);
    row.settings.insert(format!("a.{text}"), text.into());
    let mut first = row.clone();
    first.params.insert(text.into(), Value::Text(text.into()));
    let mut results = results([first, at(row, text, "other")]);
    results.scenarios.insert(
        text.into(),
        Notes { about: text.into(), limits: vec![text.into()], warnings: vec![text.into()] },
    );
    results
}
