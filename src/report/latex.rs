//! Tables for a paper. They need the `booktabs` package, and nothing else.

use harness::row::Results;

use super::escape;
use super::section::{Column, Section};

pub const PREAMBLE: &str = "% Needs \\usepackage{booktabs}.\n";

/// A `table` for each scenario, with its question as the caption and its notes and limits below.
pub fn tables(results: &Results) -> String {
    let tables: Vec<_> = Section::all(results).iter().map(table).collect();
    PREAMBLE.to_owned() + &tables.join("\n")
}

fn table(section: &Section) -> String {
    let mut notes = section.notes();
    notes.extend(section.limits.iter().map(|limit| format!("Limit: {limit}")));
    lay_out(&section.title(), &section.columns(), &notes)
}

pub fn lay_out(title: &str, columns: &[Column], notes: &[String]) -> String {
    // The empty group keeps a `[` or `*` in the first cell from being read as part of the rule above.
    let line = |cells: Vec<&String>| {
        format!(
            "    {{}}{} \\\\\n",
            Vec::from_iter(cells.into_iter().map(|cell| escape::latex(cell))).join(" & ")
        )
    };
    let headings = line(columns.iter().map(|column| &column.heading).collect());
    let rows: String = (0..columns.first().map_or(0, |column| column.cells.len()))
        .map(|row| line(columns.iter().map(|column| &column.cells[row]).collect()))
        .collect();
    let notes: String =
        notes.iter().map(|note| format!("    {}\\par\n", escape::latex(note))).collect();
    let (caption, alignment) = (escape::latex(title), "l".repeat(columns.len()));
    format!(
        "\\begin{{table}}\n  \\centering\n  \\caption{{{caption}}}\n  \\begin{{tabular}}{{{alignment}}}\n    \\toprule\n{headings}    \\midrule\n{rows}    \\bottomrule\n  \\end{{tabular}}\n\n  \\smallskip\n  {{\\footnotesize\\raggedright\n{notes}  }}\n\\end{{table}}\n"
    )
}
