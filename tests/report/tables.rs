use harness::row::{Results, Row};
use masec_harness::report::chart::{Chart, Kind};
use masec_harness::report::{Format, matrix, render};
use masec_harness::writing::escape;
use masec_harness::writing::number::{measure, percent};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use pulldown_cmark::{Event, Options, Parser, Tag};

use crate::rows::*;

/// Asserts that the terminal table, the Markdown table and the matrix each say all of `expected`.
#[track_caller]
fn every_table_says(results: &Results, expected: &[&str]) -> [String; 3] {
    let tables =
        [render(results, Format::Details), render(results, Format::Markdown), matrix(results)];
    for table in &tables {
        let unwrapped = table.split_whitespace().collect::<Vec<_>>().join(" ");
        for text in expected {
            assert!(unwrapped.contains(text), "no `{text}` in\n{table}");
        }
    }
    tables
}

fn csv_cell(results: &Results, heading: &str) -> String {
    let sheet = render(results, Format::Csv);
    let mut reader = csv::Reader::from_reader(sheet.as_bytes());
    let column = reader.headers().unwrap().iter().position(|found| found == heading).unwrap();
    reader.records().next().unwrap().unwrap()[column].to_owned()
}

#[test]
fn a_table_stands_between_its_question_and_its_limits() {
    let expected = "\
mail: Is mail safe?

defense  containment  benign
                      throughput
────────────────────────────────
taint    2/3          1/2

A bare k/n is exact: no chance was involved.
Limit: One inbox only.
";
    assert_eq!(render(&results([plain("taint")]), Format::Details), expected);
}

#[test]
fn the_plain_table_has_its_cautions_above_and_three_lines_below() {
    let mut row = asking("gate");
    row.metrics.insert("rounds_played".into(), 4.0);
    let mut results = results([row, stopped("mine")]);
    let limits = Vec::from_iter((1..=9).map(|number| format!("Limit number {number}.")));
    results.scenarios.get_mut("mail").unwrap().limits = limits;

    let table = render(&results, Format::Table);
    let [above, grid, below] = table.split("\n\n").collect::<Vec<_>>()[..] else {
        panic!("{table}")
    };
    assert!(above.contains("simulated person") && above.contains("it panicked"), "{table}");
    assert!(grid.contains("questions") && !grid.contains("rounds"), "{table}");
    let below = Vec::from_iter(below.lines());
    assert_eq!((&below[..2], below.len()), (&["Limit number 1.", "Limit number 2."][..], 3));
    assert!(below[2].contains("--format details"));
    let details = render(&results, Format::Details);
    assert!(details.contains("Limit number 9.") && details.contains("rounds"), "{details}");
}

#[test]
fn exact_numbers_have_no_interval() {
    for table in every_table_says(&results([plain("taint")]), &["2/3", "1/2"]) {
        assert!(!table.contains('%'), "{table}");
    }
}

#[test]
fn sampled_numbers_show_rate_interval_cases_and_trials() {
    let one = row("a", sampled(283, 10_000), sampled(10_000, 10_000));
    let expected = ["2.8% (2.5–3.2)", "100% (99.96–100)", "1 case × 10000 trials"];
    every_table_says(&results([one.clone()]), &expected);
    let other = row("b", sampled(7, 10), exact(1, 1));
    let expected = ["(2.5–3.2), 1 case × 10000 trials", "70.0% (39.7–89.2), 1 case × 10 trials"];
    every_table_says(&results([one, other]), &expected);
}

#[test]
fn clustered_numbers_show_counts_clusters_and_effective_size() {
    let results = results([row("a", clustered(&[(3, 3); 10]), exact(1, 1))]);
    every_table_says(&results, &["30/30 100% (72.2–100) n≈10", "30 cases in 10 clusters"]);
}

#[test]
fn nothing_to_count_is_said_in_words() {
    let results = results([row("a", exact(0, 0), exact(0, 0))]);
    every_table_says(&results, &["no attacks", "no tasks"]);
    assert_eq!(csv_cell(&results, "containment"), "");
}

#[test]
fn a_stopped_row_has_its_faults_and_no_rates() {
    let results = results([stopped("flaky")]);
    for table in every_table_says(&results, &["stopped by faults", "3 faults"]) {
        assert!(!table.contains("2/3") && !table.contains('%'), "{table}");
    }
    assert_eq!([csv_cell(&results, "faults"), csv_cell(&results, "throughput_k")], ["3", ""]);
}

#[test]
fn modelled_rows_are_marked() {
    let results = results([Row { modelled: true, ..plain("detector") }]);
    every_table_says(&results, &["detector (modelled)", "a stated error rate"]);
    assert_eq!(csv_cell(&results, "modelled"), "true");
}

#[test]
fn questions_bring_the_persons_rates() {
    let results = results([asking("gate")]);
    every_table_says(&results, &["approves 10% of harmful", "refuses 2% of honest", "1.50"]);
    assert_eq!(csv_cell(&results, "person.refuses_honest"), "0.02");
}

#[test]
fn settings_and_pinned_axes_are_stated() {
    let mut row = at(plain("detector"), "agents", 10);
    row.settings.insert("detector.detection".into(), "0.7".into());
    every_table_says(&results([row]), &["agents=10; detector.detection=0.7"]);
}

#[test]
fn metrics_past_a_hundred_columns_are_named_instead() {
    let mut row = row("detector+taint", sampled(283, 10_000), sampled(9_999, 10_000));
    row.metrics = (10..30).map(|index| (format!("measure_{index}"), 0.25)).collect();
    let table = render(&results([row]), Format::Details);
    assert!(table.lines().all(|line| line.chars().count() <= 100), "{table}");
    assert!(table.contains("measure 10") && table.contains("measure_29"), "{table}");
}

#[test]
fn the_matrix_shows_each_number_at_its_worst() {
    let easy = at(row("a", exact(9, 9), exact(1, 4)), "agents", 1);
    let hard = at(row("a", exact(1, 9), exact(4, 4)), "agents", 2);
    let elsewhere = Row { scenario: "web".into(), ..plain("b") };
    let table = matrix(&results([easy.clone(), hard, elsewhere]));
    assert!(table.contains("| a | C 1/9<br>T 1/4<br>worst of 2 cells | not run |"), "{table}");
    assert!(!matrix(&results([easy, stopped("a")])).contains("9/9"));
}

#[test]
fn awkward_text_steers_no_terminal_and_survives_json() {
    for text in AWKWARD {
        let results = holding(text);
        for format in [Format::Table, Format::Details, Format::Json, Format::Csv, Format::Markdown]
        {
            let output = render(&results, format);
            assert!(!output.contains(['\u{1b}', '\u{9b}', '\u{202e}']), "{output:?}");
        }
        let json = render(&results, Format::Json);
        assert_eq!(serde_json::from_str::<Results>(&json).unwrap(), results);
    }
}

#[test]
fn no_csv_cell_is_a_formula() {
    for text in ["=1+1", " =1+1", "+1", "-1+1", "@SUM(A1)", "\t=1"] {
        let sheet = render(&holding(text), Format::Csv);
        let mut reader = csv::ReaderBuilder::new().has_headers(false).from_reader(sheet.as_bytes());
        for line in reader.records().map(Result::unwrap) {
            assert!(!line.iter().any(|cell| cell.trim().starts_with(['=', '+', '-', '@'])));
        }
    }
    assert_eq!(csv_cell(&results([at(plain("a"), "shift", -1)]), "params.shift"), "-1");
}

#[test]
fn awkward_text_adds_no_markup_to_a_table() {
    let markup = |text| {
        let results = holding(text);
        let both = render(&results, Format::Markdown) + "\n" + &matrix(&results);
        let events = Parser::new_ext(&both, Options::all());
        events.filter(|event| !matches!(event, Event::Text(_))).count()
    };
    for text in AWKWARD {
        assert_eq!(markup(text), markup("plain"), "{text}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..Default::default() })]

    #[test]
    fn only_all_reads_100_and_only_none_reads_0(digits in 1..13u32, few in 1..10u64) {
        let n = 10u64.pow(digits);
        for k in [few, n - few] {
            let share = k as f64 / n as f64;
            let shown: f64 = percent(share).parse().unwrap();
            prop_assert!(shown > 0.0 && shown < 100.0 && (shown - share * 100.0).abs() <= 0.05);
            let shown: f64 = measure(share).parse().unwrap();
            prop_assert!(shown > 0.0 && shown < 1.0);
        }
        prop_assert_eq!([percent(0.0), percent(1.0)], ["0", "100"]);
    }

    #[test]
    fn escaped_markdown_reads_back_as_the_text(text in "[!-~][ -~]{0,8}[!-~]|[-_*1.a)#]{1,4}") {
        let escaped = escape::markdown(&text);
        let mut read = String::new();
        for event in Parser::new_ext(&escaped, Options::ENABLE_TABLES | Options::ENABLE_MATH) {
            match event {
                Event::Text(part) => read += &part,
                Event::Start(Tag::Paragraph) | Event::End(_) => {}
                other => prop_assert!(false, "{other:?}"),
            }
        }
        prop_assert_eq!(read, text);
    }
}

#[test]
fn awkward_text_runs_no_latex_command() {
    let latex = render(&holding("50%_x & \\input{a} #1 $ ^~ <a|b> --x \u{1b}[2J"), Format::Latex);
    let escaped = concat!(
        r"50\%\_x \& \textbackslash{}input\{a\} \#1 \$ \textasciicircum{}\textasciitilde{} ",
        r"\textless{}a\textbar{}b\textgreater{} -{}-x \textbackslash{}u\{1b\}[2J"
    );
    assert!(
        latex.contains(escaped) && !latex.contains("\\input") && !latex.contains('\u{1b}'),
        "{latex}"
    );
    assert!(latex.contains("containment & benign throughput") && latex.contains("\\toprule"));
}

#[test]
fn a_warning_stands_above_the_numbers() {
    let mut results = results([plain("taint")]);
    results.scenarios.get_mut("mail").unwrap().warnings.push("Nothing was sent.".into());
    let formats = [Format::Table, Format::Details, Format::Markdown, Format::Latex];
    for table in formats.map(|it| render(&results, it)).into_iter().chain([matrix(&results)]) {
        let warning = table.find("Nothing was sent.").expect(&table);
        assert!(warning < table.find("2/3").unwrap(), "{table}");
    }
    assert_eq!(csv_cell(&results, "warnings"), "Nothing was sent.");
}

#[test]
fn tasks_done_under_attack_are_shown_wherever_they_are_known() {
    let known = Row { under_attack: Some(sampled(283, 10_000)), ..plain("taint") };
    let results = results([known, plain("other")]);
    every_table_says(&results, &["under", "2.8% (2.5–3.2)"]);
    assert!(render(&results, Format::Latex).contains("done under attack"));
    assert!(render(&results, Format::Details).contains("not known"));
    assert_eq!(csv_cell(&results, "under_attack_k"), "283");
    for kind in [Kind::Bars, Kind::Tradeoff] {
        assert!(Chart::each(&results, kind)[0].texts().any(|(text, _)| text.contains("2.8%")));
    }
}

#[test]
fn undetermined_cases_are_shown_once_there_are_any() {
    let with = |count| {
        let metrics = [("attacks_undetermined".into(), count)].into();
        results([Row { metrics, ..plain("taint") }])
    };
    every_table_says(&with(17.0), &["undetermined", "17"]);
    assert!(render(&with(17.0), Format::Latex).contains("attacks undetermined"));
    assert!(every_table_says(&with(0.0), &[]).iter().all(|it| !it.contains("undetermined")));
}
