//! Tables for a document.

use harness::row::Results;

use super::escape;
use super::section::Section;

/// Every scenario under its own heading, with all its metrics.
pub fn document(results: &Results) -> String {
    let part = |section: &Section| {
        let heading = escape::markdown(section.scenario);
        format!("## {heading}\n\n{}", table(section, &section.metrics()))
    };
    Section::all(results).iter().map(part).collect::<Vec<_>>().join("\n")
}

/// One scenario's question, its table with these `metrics`, and its notes and limits.
pub fn table(section: &Section, metrics: &[&str]) -> String {
    let mut columns = section.columns();
    columns.extend(metrics.iter().map(|name| section.metric(name)));
    let headings = columns.iter().map(|column| escape::markdown(&column.heading)).collect();
    let line = |index: usize| {
        columns.iter().map(|column| escape::markdown(&column.cells[index])).collect()
    };
    let limits = section.limits.iter().map(|limit| format!("Limit: {limit}"));
    let parts = [
        escape::markdown(&section.about) + "\n",
        grid(headings, (0..section.rows.len()).map(line)),
        list(section.notes().into_iter().chain(limits)),
    ];
    parts.into_iter().filter(|part| !part.trim().is_empty()).collect::<Vec<_>>().join("\n")
}

/// A table of cells that are already escaped.
pub fn grid(headings: Vec<String>, lines: impl Iterator<Item = Vec<String>>) -> String {
    let rule = vec!["---".to_owned(); headings.len()];
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    [headings, rule].into_iter().chain(lines).map(line).collect()
}

/// A bulleted list.
pub fn list(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().map(|item| format!("- {}\n", escape::markdown(&item))).collect()
}
