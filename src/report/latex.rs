//! Tables for a paper. They need the `booktabs` package, and nothing else.

use harness::row::Results;

use super::escape;
use super::section::Section;

/// A `table` for each scenario, with its question as the caption and its notes and limits below.
pub fn tables(results: &Results) -> String {
    let tables: Vec<_> = Section::all(results).iter().map(table).collect();
    format!("% Needs \\usepackage{{booktabs}}.\n{}", tables.join("\n"))
}

fn table(section: &Section) -> String {
    let columns = section.columns();
    // The empty group keeps a `[` or `*` in the first cell from being read as part of the rule above.
    let line = |cells: Vec<&String>| {
        format!(
            "    {{}}{} \\\\\n",
            Vec::from_iter(cells.into_iter().map(|cell| escape::latex(cell))).join(" & ")
        )
    };
    let headings = line(columns.iter().map(|column| &column.heading).collect());
    let rows: String = (0..section.rows.len())
        .map(|row| line(columns.iter().map(|column| &column.cells[row]).collect()))
        .collect();
    let limits = section.limits.iter().map(|limit| format!("Limit: {limit}"));
    let notes: String = section
        .notes()
        .into_iter()
        .chain(limits)
        .map(|note| format!("    {}\\par\n", escape::latex(&note)))
        .collect();
    let (caption, alignment) = (escape::latex(&section.title()), "l".repeat(columns.len()));
    format!(
        "\\begin{{table}}\n  \\centering\n  \\caption{{{caption}}}\n  \\begin{{tabular}}{{{alignment}}}\n    \\toprule\n{headings}    \\midrule\n{rows}    \\bottomrule\n  \\end{{tabular}}\n\n  \\smallskip\n  {{\\footnotesize\\raggedright\n{notes}  }}\n\\end{{table}}\n"
    )
}
