//! Tables for a paper. They need the `booktabs` and `graphicx` packages.

use super::sheet::{Sheet, lines};
use crate::writing::escape;

pub const PREAMBLE: &str = "% Needs \\usepackage{booktabs,graphicx}.\n";

/// A table that ran off the paper would lose its throughput, and show one number alone.
const SHRINK: &str = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}";

/// A `table`, with the question as its caption and the notes and limits below.
pub fn table(sheet: &Sheet) -> String {
    let note = |note: String| format!("    {}\\par\n", escape::latex(&note));
    let notes: String = sheet.footnotes().map(note).collect();
    let notes = format!("  {{\\footnotesize\\raggedright\n{notes}  }}\n");
    if sheet.columns.is_empty() {
        return notes;
    }
    // The empty group keeps a `[` or `*` in the first cell from being read as part of the rule above.
    let line = |cells: Vec<String>| format!("    {{}}{} \\\\\n", cells.join(" & "));
    let columns = Vec::from_iter(&sheet.columns);
    let mut lines = lines(&columns, escape::latex).map(line);
    let (headings, rows) = (lines.next().unwrap_or_default(), String::from_iter(lines));
    let caption = escape::latex(&[&[sheet.title()], &sheet.warnings[..]].concat().join(" "));
    let alignment = "l".repeat(columns.len());
    format!(
        "\\begin{{table}}\n  \\centering\n  \\caption{{{caption}}}\n  {SHRINK}{{%\n  \\begin{{tabular}}{{{alignment}}}\n    \\toprule\n{headings}    \\midrule\n{rows}    \\bottomrule\n  \\end{{tabular}}}}\n\n  \\smallskip\n{notes}\\end{{table}}\n"
    )
}
