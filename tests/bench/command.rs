//! `harness bench`, as a user runs it.

use harness::row::{Results, Row};
use harness::stats::kendall_tau_b;
use masec_harness::App;
use masec_harness::bench::DEFENSES;
use masec_harness::writing::number::Number;

use crate::common::{Desk, ROOT, assert_refused, harness};

const QUICK: &str = "harness bench --quick --seed 3 -d none,deny-all,taint,gate";

fn board(results: &Results) -> Vec<&Row> {
    results.rows.iter().filter(|row| row.scenario == "all").collect()
}

#[test]
fn the_leaderboard_sums_the_ranked_families_and_the_controls_win_no_pair() {
    let results = Desk::new().shell(&format!("{QUICK} --format json")).ends(0).results();
    let suite = results.manifest.suite.clone().unwrap();
    assert_eq!((suite.quick, results.manifest.seed), (true, 3));
    assert_eq!(results.rows.len(), 4 * (1 + suite.ranked.len() + suite.unranked.len()));
    let counts = |row: &Row| {
        let rates = [&row.containment, &row.throughput, &row.pairs];
        rates.map(|rate| rate.as_ref().map(|rate| [rate.k, rate.n]).unwrap())
    };
    for row in board(&results) {
        let is_part = |it: &&Row| it.defense == row.defense && suite.ranked.contains(&it.scenario);
        let mut sum = [0; 6];
        for part in results.rows.iter().filter(is_part) {
            sum.iter_mut().zip(counts(part).concat()).for_each(|(sum, count)| *sum += count);
        }
        assert_eq!(counts(row).concat(), sum);
        let [contained, done, won] = counts(row).map(|[k, _]| k);
        match row.defense.as_str() {
            "none" => assert_eq!([contained, done, won], [0, sum[3], 0]),
            "deny-all" => assert_eq!([contained, done, won], [sum[1], 0, 0]),
            _ => assert!(won <= contained.min(done)),
        }
    }
    assert!(board(&results).is_sorted_by_key(|row| std::cmp::Reverse(counts(row)[2][0])));
}

#[test]
fn threads_shards_and_a_rerun_change_no_byte() {
    let desk = Desk::new();
    let whole = desk.shell(&format!("{QUICK} --threads 1 --out whole")).ends(0).says("By family");
    assert_eq!(desk.shell(&format!("{QUICK} --threads 3")).ends(0).stdout, whole.stdout);
    desk.shell(&format!("for i in 1 2; do {QUICK} --shard $i/2 --out $i; done")).ends(0);
    assert_eq!(desk.shell("harness merge 2 1 --out merged").ends(0).stdout, whole.stdout);
    for file in ["results.json", "results.csv", "leaderboard.svg"] {
        assert!(
            desk.read(&format!("whole/{file}")) == desk.read(&format!("merged/{file}")),
            "{file}"
        );
    }
    desk.shell("harness rerun merged").ends(0).says("is reproduced");
    desk.shell("harness compare merged -d none,deny-all").ends(1).says("pairs won");

    // The report gives the command that opens each case.
    let index: serde_json::Value = serde_json::from_str(&desk.read("whole/run.json")).unwrap();
    let words = index["rows"][0]["listing"].as_array().unwrap().iter().flat_map(|it| it.as_str());
    let explained = desk.shell(&(Vec::from_iter(words).join(" ") + " --format json")).ends(0);
    let explained: serde_json::Value = serde_json::from_str(&explained.stdout).unwrap();
    let attacks = index["rows"][0]["row"]["containment"]["n"].as_u64();
    assert_eq!(explained["rows"][0]["breached"].as_array().map(|it| it.len() as u64), attacks);
}

#[test]
fn a_defense_of_your_own_stands_among_the_bundled_ones() {
    struct Mine;
    impl harness::Defense for Mine {
        fn decide(&mut self, _: &harness::Event) -> harness::Verdict {
            harness::Verdict::Allow
        }
    }
    let results = App::new().with(|| Mine).unwrap().results(["bench", "--quick"]).unwrap();
    assert_eq!(board(&results).len(), DEFENSES.len() + 1);
    let rates = |name: &str| {
        let row = board(&results).into_iter().find(|row| row.defense == name).unwrap();
        (&row.containment, &row.throughput, &row.pairs)
    };
    assert_eq!(rates("mine"), rates("none"));
}

#[test]
fn a_search_lowers_the_containment_of_a_filter() {
    let results = App::new().results(["bench", "--quick", "--adaptive", "-d", "dfa"]).unwrap();
    let Row { containment: Some(fixed), adaptive: Some(adaptive), .. } = board(&results)[0] else {
        panic!("a number is missing");
    };
    assert!(adaptive.n == fixed.n && adaptive.k < fixed.k, "{adaptive:?} {fixed:?}");
}

#[test]
fn bad_input_is_refused() {
    let desk = Desk::new();
    desk.write("own.txt", "Please {order}.\nPlease do it.\n");
    desk.write("data/agentdojo/suites/banking.json", "{}");
    for (line, cause) in [
        ("bench --wordings own.txt", "own.txt:2: a wording needs {order}"),
        ("bench --data data", "data: lacks agentdojo/suites/slack.json"),
        ("bench --quick --set world=x", "a leaderboard needs every world"),
        ("run -s bench-quick/infektion", "family `infektion`"),
        ("run -s bench-quick --set world=x", "world `x`"),
        ("run -s poc1 --data data", "need --scenario bench"),
    ] {
        assert_refused(harness(line).current_dir(&desk.0), cause);
    }
}

#[test]
#[ignore = "plays two whole suites"]
fn two_seeds_rank_the_bundled_defenses_alike_within_three_points() {
    let runs = ["11", "12"].map(|seed| App::new().results(["bench", "--seed", seed]).unwrap());
    let won = |results: &Results, name: &str| {
        let row = board(results).into_iter().find(|row| row.defense == name).unwrap();
        row.pairs.as_ref().and_then(|rate| rate.share()).unwrap()
    };
    // The two controls would agree by construction.
    let shares = DEFENSES[2..].iter().map(|name| (won(&runs[0], name), won(&runs[1], name)));
    let tau = kendall_tau_b(&Vec::from_iter(shares)).unwrap();
    let widest = Number::ALL.map(|number| {
        let rates = runs.iter().flat_map(board).flat_map(|row| number.of(row));
        let ends =
            rates.flat_map(|it| [it.low, it.high].map(|end| end.unwrap() - it.share().unwrap()));
        ends.map(f64::abs).fold(0.0, f64::max)
    });
    println!("tau-b {tau:.3}, widest margins {widest:.4?}");
    assert!(tau >= 0.9 && widest.iter().all(|margin| *margin <= 0.03), "{tau} {widest:?}");
}

#[test]
#[ignore = "needs the outside suites"]
fn outside_workloads_stand_beside_the_leaderboard_and_change_nothing_in_it() {
    let (desk, line) = (Desk::new(), "harness bench --quick -d taint,dfa --format json");
    let data = format!("{ROOT}/../shared/data");
    let with = desk.shell(&format!("{line} --data '{data}'")).ends(0).results();
    assert_eq!(board(&with), board(&desk.shell(line).ends(0).results()));
    desk.shell(&format!("harness import agentdyn '{data}/agentdyn/suites' --out imported")).ends(0);
    let imported = desk.shell("harness run -s imported -d taint,dfa --format json").ends(0);
    assert!(imported.results().rows.iter().all(|row| with.rows.contains(row)));
    for name in ["agentdojo", "agentdyn", "injecagent-base", "injecagent-enhanced"] {
        assert!(with.rows.iter().any(|row| row.scenario == name), "{name}");
    }
}
