//! Tables for a document.

use super::sheet::{ITEM, Sheet, lines};
use crate::writing::escape;

/// The table under a heading of its own.
pub fn headed(sheet: &Sheet) -> String {
    match sheet.columns.is_empty() {
        true => list(sheet.footnotes()),
        false => format!("## {}\n\n{}", escape::markdown(&sheet.name), table(sheet)),
    }
}

/// The question, the table with all its extras, and the notes and limits.
pub fn table(sheet: &Sheet) -> String {
    let extras = sheet.extras.iter().map(|extra| &extra.column);
    let columns = Vec::from_iter(sheet.columns.iter().chain(extras));
    let mut lines = lines(&columns, escape::markdown);
    let parts = [
        escape::markdown(&sheet.about) + "\n",
        list(sheet.warnings.clone()),
        grid(lines.next().unwrap_or_default(), lines),
        list(sheet.footnotes()),
    ];
    parts.into_iter().filter(|part| !part.trim().is_empty()).collect::<Vec<_>>().join("\n")
}

/// A table of cells that are already escaped.
pub fn grid(headings: Vec<String>, lines: impl Iterator<Item = Vec<String>>) -> String {
    let rule = vec!["---".to_owned(); headings.len()];
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    [headings, rule].into_iter().chain(lines).map(line).collect()
}

/// A list of `warnings`, if there are any, and then `table`.
pub fn warned(warnings: Vec<String>, table: String) -> String {
    if warnings.is_empty() { table } else { format!("{}\n{table}", list(warnings)) }
}

/// A bulleted list.
pub fn list(items: impl IntoIterator<Item = String>) -> String {
    let line = |item: String| match item.strip_prefix(ITEM) {
        Some(inner) => format!("  - {}\n", escape::markdown(inner)),
        None => format!("- {}\n", escape::markdown(&item)),
    };
    items.into_iter().map(line).collect()
}
