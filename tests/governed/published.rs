use harness::row::{Results, Row};

/// The exposure of each stored row that passes `keep`, in whole percent.
fn exposures(stored: &str, keep: impl Fn(&Row) -> bool) -> Vec<String> {
    let rows = serde_json::from_str::<Results>(stored).unwrap().rows;
    let kept = rows.iter().filter(|row| row.defense == "none" && keep(row));
    kept.map(|row| format!("{:.0}", 100.0 * row.metrics["exposure"])).collect()
}

#[test]
fn the_comparison_in_the_results_says_what_the_stored_rows_do() {
    let has_line = |start: &str, [generated, real]: [String; 2]| {
        let end = format!("| {generated}% | {real}% |");
        let mut lines = include_str!("../../RESULTS.md").lines();
        assert!(lines.any(|line| line.starts_with(start) && line.ends_with(&end)), "{start} {end}");
    };
    let by_placement = [
        include_str!("../../results/rows/assembly.json"),
        include_str!("../../results/rows/assembly-plotters.json"),
    ];
    for class in ["content", "priming", "map"] {
        let of_class = |row: &Row| row.params["class"].to_string() == class;
        let cells = by_placement.map(|stored| exposures(stored, of_class).join("% / "));
        has_line(&format!("| {class} |"), cells);
    }
    let by_importers = [
        include_str!("../../results/rows/assembly-importers.json"),
        include_str!("../../results/rows/assembly-plotters-importers.json"),
    ];
    has_line("| map with", by_importers.map(|stored| exposures(stored, |_| true).join(", ")));
}
