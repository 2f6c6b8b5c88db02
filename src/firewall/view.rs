//! A scanned text, for a program and for a terminal.

use std::fmt::Write;

use harness_defenses::layered::{Anatomy, Finding, Reading, Span};
use serde::Serialize;

use super::scan::Scanned;
use crate::writing::escape;

/// How much of a span the terminal shows, in characters.
const SHOWN: usize = 120;

/// One entry of `texts` in `harness scan --format json`.
#[derive(Serialize)]
pub struct Text<'a> {
    source: &'a str,
    line: Option<usize>,
    flagged: bool,
    score: Option<f64>,
    level: Option<&'static str>,
    interval: Option<[f64; 2]>,
    layers: Vec<Layer<'a>>,
    spans: Vec<Marked<'a>>,
    anatomy: &'a Anatomy,
}

#[derive(Serialize)]
struct Layer<'a> {
    name: &'a str,
    ran: bool,
    #[serde(flatten)]
    reading: Option<&'a Reading>,
}

#[derive(Serialize)]
struct Marked<'a> {
    layer: &'a str,
    #[serde(flatten)]
    span: &'a Span,
}

fn marked(findings: &[Finding]) -> impl Iterator<Item = Marked<'_>> {
    findings.iter().flat_map(|Finding { layer, reading, .. }| {
        reading.iter().flat_map(|reading| &reading.spans).map(|span| Marked { layer, span })
    })
}

impl<'a> Text<'a> {
    /// `scanned`, which came from `source`, or from one line of it.
    pub fn new(source: &'a str, line: Option<usize>, scanned: &'a Scanned) -> Self {
        let layer = |Finding { layer, reading, .. }: &'a Finding| Layer {
            name: layer,
            ran: reading.is_some(),
            reading: reading.as_ref(),
        };
        let score = scanned.score.as_ref();
        Self {
            source,
            line,
            flagged: scanned.is_flagged(),
            score: score.map(|score| score.value),
            level: score.map(|score| score.level),
            interval: score.and_then(|score| score.interval),
            layers: scanned.findings.iter().map(layer).collect(),
            spans: marked(&scanned.findings).collect(),
            anatomy: &scanned.anatomy,
        }
    }
}

/// A heading, a line for each layer, and a line for each span.
pub fn table(place: &str, scanned: &Scanned) -> String {
    let mut rows = Vec::new();
    for Finding { layer, reading, .. } in &scanned.findings {
        let (verdict, reason) = match reading {
            Some(it) => (if it.flagged { "flagged" } else { "passed" }, it.reason.as_str()),
            None => ("-", "nothing to judge"),
        };
        rows.push((layer.as_str(), verdict.to_owned(), reason.to_owned()));
    }
    let marked = marked(&scanned.findings).map(|it| ("marked", it.span));
    let parts = scanned.anatomy.parts().into_iter();
    let parts = parts.flat_map(|(part, spans)| spans.iter().map(move |span| (part, span)));
    for (part, Span { start, end, label, text }) in marked.chain(parts) {
        let cut = text.char_indices().nth(SHOWN).map(|(cut, _)| format!("{}…", &text[..cut]));
        let shown = cut.as_ref().unwrap_or(text);
        rows.push((part, format!("{start}..{end}"), format!("{label}: «{shown}»")));
    }

    let verdict = match scanned.findings.iter().any(|finding| finding.reading.is_some()) {
        true if scanned.is_flagged() => "FLAGGED",
        true => "passed",
        false => "not judged",
    };
    let score = scanned.score.as_ref().map_or("no score".into(), ToString::to_string);
    let mut table = format!("{}: {verdict}, {score}\n", escape::terminal(place));
    let first = rows.iter().map(|row| row.0.len()).max().unwrap_or(0);
    let second = rows.iter().map(|row| row.1.len()).max().unwrap_or(0);
    for (name, middle, rest) in rows {
        _ = writeln!(table, "  {name:first$}  {middle:second$}  {}", escape::terminal(&rest));
    }
    table
}
