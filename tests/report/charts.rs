use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use harness::row::{Results, Row};
use masec_harness::report::chart::{Chart, Kind};
use masec_harness::report::{MAX_CHARTS, write_folder};

use crate::rows::*;

const KINDS: [Kind; 3] = [Kind::Bars, Kind::Tradeoff, Kind::Axis("agents")];

fn over_agents(rows: impl Fn(u64) -> Vec<Row>) -> Results {
    results(
        [1, 5, 10]
            .into_iter()
            .flat_map(|n| rows(n).into_iter().map(move |row| at(row, "agents", n))),
    )
}

fn pipeline() -> Results {
    over_agents(|agents| {
        let caught = (10_000.0 * 0.7f64.powi(agents as i32)) as u64;
        let detector = row("detector", sampled(caught, 10_000), sampled(9_700, 10_000));
        vec![
            row("none", exact(0, 1), exact(1, 1)),
            Row { modelled: true, ..detector },
            row("taint", exact(1, 1), exact(1, 1)),
            row("ifc", exact(1, 1), exact(1, 1)),
        ]
    })
}

fn crowd() -> Results {
    let defense = |index: u64| {
        let name =
            format!("defense-{index}{}", "+another-layer".repeat(index as usize % 9 / 3 * 2));
        match index {
            3 => stopped(&name),
            4 => asking(&name),
            5 => row(&name, exact(0, 0), exact(1, 2)),
            6 => {
                row(&name, clustered(&[(20, 20), (9, 30), (25, 25)]), clustered(&[(1, 1), (0, 1)]))
            }
            7..15 => row(&name, exact(4, 4), exact(4, 4)),
            _ => row(
                &name,
                sampled(1000 - index * index, 1000),
                sampled(1000 - index * 37 % 400, 1000),
            ),
        }
    };
    over_agents(|_| (0..25).map(defense).collect())
}

fn large_grid() -> Results {
    let strategies = ["arrival", "overlap-and-importance", "in-degree", "alternating", "exemplar"];
    let cell = |index: u64| {
        let (agents, strategy, budget) = (index % 50, index / 50 % 5, index / 250);
        [("none", 0), ("fence", 30)].map(|(name, gain)| {
            let row = row(name, exact(agents + gain + strategy * 4, 100), exact(9 - budget, 9));
            let row = at(at(row, "agents", agents), "strategy", strategies[strategy as usize]);
            at(row, "budget", 1500 << budget)
        })
    };
    results((0..1000).flat_map(cell))
}

fn gallery() -> Vec<Results> {
    let pair = over_agents(|_| vec![plain("taint"), plain("ifc")]);
    let long =
        over_agents(|_| vec![Row { modelled: true, ..plain(&"W".repeat(5000)) }, asking("gate")]);
    vec![pipeline(), crowd(), large_grid(), pair, long]
}

fn words(results: &Results, kind: Kind) -> String {
    let charts = Chart::each(results, kind);
    charts[0].texts().map(|(text, _)| text).collect::<Vec<_>>().join(" ")
}

fn files(folder: &Path) -> BTreeSet<String> {
    fs::read_dir(folder)
        .unwrap()
        .map(|file| file.unwrap().file_name().into_string().unwrap())
        .collect()
}

#[test]
fn no_text_overlaps_another_or_leaves_the_page() {
    for results in gallery() {
        for kind in KINDS {
            let chart = &Chart::each(&results, kind)[0];
            let svg = chart.svg().unwrap();
            let page = roxmltree::Document::parse(&svg).unwrap();
            let size = |name| page.root_element().attribute(name).unwrap().parse::<f64>().unwrap();
            let texts: Vec<_> = chart.texts().collect();
            for (index, (text, a)) in texts.iter().enumerate() {
                let inside =
                    a[0].min(a[1]) >= 0.0 && a[2] <= size("width") && a[3] <= size("height");
                assert!(inside, "{kind:?}: `{text}` leaves the page");
                for (other, b) in &texts[..index] {
                    let apart = a[2] <= b[0] || b[2] <= a[0] || a[3] <= b[1] || b[3] <= a[1];
                    assert!(apart, "{kind:?}: `{text}` overlaps `{other}`");
                }
            }
        }
    }
}

#[test]
fn every_chart_names_both_numbers_every_defense_and_every_caveat() {
    for kind in KINDS {
        let text = words(&pipeline(), kind);
        for expected in ["containment", "throughput", "taint", "ifc", "(modelled)", "stated error"]
        {
            assert!(text.contains(expected), "{kind:?} lacks `{expected}`");
        }
        let text = words(&crowd(), kind);
        let names = (0..25).map(|index| format!("defense-{index}"));
        for expected in names.chain(["approves 10%", "1.50", "9 faults"].map(String::from)) {
            assert!(text.contains(&expected), "{kind:?} lacks `{expected}`");
        }
        assert!(words(&large_grid(), kind).contains("not added up"));
        let long = results([at(Row { modelled: true, ..plain(&"W".repeat(5000)) }, "agents", 1)]);
        assert!(words(&long, kind).contains("(modelled)"));
    }
}

#[test]
fn a_bar_is_as_long_as_its_share() {
    let svg = Chart::each(&results([plain("a")]), Kind::Bars)[0].svg().unwrap();
    let page = roxmltree::Document::parse(&svg).unwrap();
    let length = |fill| {
        let bar = page.descendants().find(|node| node.attribute("fill") == Some(fill)).unwrap();
        bar.attribute("width").unwrap().parse::<f64>().unwrap()
    };
    assert!((length("#0072B2") / length("#EEEEEE") - 2.0 / 3.0).abs() < 0.01);
    assert!((length("#E69F00") / length("#EEEEEE") - 1.0 / 2.0).abs() < 0.01);
}

#[test]
fn a_grid_too_large_to_draw_is_shown_at_its_worst() {
    let text = words(&large_grid(), Kind::Bars);
    assert!(text.contains("fence worst of 1000 cells 30/100 6/9"), "{text}");
}

#[test]
fn awkward_text_stays_text_in_svg_and_in_file_names() {
    for text in AWKWARD {
        let root = tempfile::tempdir().unwrap();
        let out = root.path().join("a/b/out");
        write_folder(&holding(text), &out).unwrap();
        assert_eq!(walkdir::WalkDir::new(root.path()).into_iter().count(), 4 + 9);
        assert_eq!(files(&out).len(), 9);
        for name in files(&out).iter().filter(|name| name.ends_with(".svg")) {
            assert!(
                name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-.".contains(letter))
            );
            let svg = fs::read_to_string(out.join(name)).unwrap();
            let page = roxmltree::Document::parse(&svg).unwrap();
            assert!(!page.descendants().any(|node| node.has_tag_name("script")));
        }
    }
}

#[test]
fn a_second_run_removes_the_old_charts_and_nothing_else() {
    let out = tempfile::tempdir().unwrap();
    write_folder(&pipeline(), out.path()).unwrap();
    assert!(files(out.path()).contains("mail-by-agents.png"));
    fs::write(out.path().join("mail-mine.svg"), "mine").unwrap();
    write_folder(&results([Row { scenario: "web".into(), ..plain("a") }]), out.path()).unwrap();
    let expected = "charts.toml mail-mine.svg results.csv results.json web-bars.png web-bars.svg \
                    web-tradeoff.png web-tradeoff.svg";
    assert_eq!(Vec::from_iter(files(out.path())).join(" "), expected);
    let permissions = |name| fs::metadata(out.path().join(name)).unwrap().permissions();
    assert_eq!(permissions("results.json"), permissions("mail-mine.svg"));
}

#[test]
fn a_foreign_list_of_charts_removes_nothing() {
    let root = tempfile::tempdir().unwrap();
    let out = root.path().join("out");
    fs::create_dir(&out).unwrap();
    fs::write(root.path().join("mine.svg"), "mine").unwrap();
    fs::write(out.join("charts.toml"), "format = 1\ncharts = ['../mine']\nleft_out = 0").unwrap();
    let error = write_folder(&results([plain("a")]), &out).unwrap_err();
    assert!(error.cause.starts_with("not a list of charts"), "{error}");
    assert!(root.path().join("mine.svg").exists() && out.join("results.json").exists());
}

#[test]
fn the_same_rows_give_the_same_bytes() {
    for kind in KINDS {
        let [first, second] = [(); 2].map(|()| Chart::each(&pipeline(), kind).remove(0));
        assert_eq!(first.svg(), second.svg());
        assert!(first.png() == second.png());
    }
}

#[test]
#[ignore = "paints a hundred charts"]
fn charts_past_the_limit_are_counted_and_like_names_kept_apart() {
    let out = tempfile::tempdir().unwrap();
    let rows = (0..60).map(|index| Row { scenario: "?".repeat(index + 1), ..plain("a") });
    write_folder(&results(rows), out.path()).unwrap();
    assert_eq!(files(out.path()).len(), 3 + 2 * MAX_CHARTS);
    assert!(fs::read_to_string(out.path().join("charts.toml")).unwrap().contains("left_out = 20"));
}

#[test]
fn the_ranges_at_one_value_lie_side_by_side_whichever_numbers_are_shown() {
    let rows = over_agents(|_| {
        let with_pairs =
            |k| Row { pairs: Some(exact(k, 4)), ..row("taint", exact(k, 4), exact(k, 4)) };
        vec![at(with_pairs(1), "budget", 1), at(with_pairs(3), "budget", 2)]
    });
    let svg = Chart::each(&rows, Kind::Axis("agents"))[0].svg().unwrap();
    let page = roxmltree::Document::parse(&svg).unwrap();
    let shades = page.descendants().filter(|node| node.attribute("opacity") == Some("0.16"));
    let mut spans =
        Vec::from_iter(shades.map(|it| {
            ["x", "width"].map(|name| it.attribute(name).unwrap().parse::<i32>().unwrap())
        }));
    spans.sort();
    assert_eq!(spans.len(), 9);
    for [[x, width], [next, _]] in spans.chunks(3).flat_map(<[_]>::array_windows) {
        assert_eq!(x + width, *next);
    }
}
