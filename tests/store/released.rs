//! Files that a release wrote or read must open in every later one. Never regenerate `format-1`.

use harness::row::{Results, Row};

use crate::support::*;

/// A desk with a copy of the stored files, and the results among them.
fn stored() -> (Desk, Results) {
    let desk = Desk::new();
    printed(0, desk.command("cp", "-R").arg(format!("{ROOT}/tests/store/format-1/.")).arg("."));
    let results = serde_json::from_str(&desk.read("results.json")).unwrap();
    (desk, results)
}

fn results(desk: &Desk, line: &str) -> Results {
    serde_json::from_value(desk.json(0, line)).unwrap()
}

#[test]
fn a_released_scenario_and_mesh_give_the_released_rows() {
    let (desk, released) = stored();
    let rows = results(&desk, "run -s payment.toml").rows;
    for (row, released) in rows.into_iter().zip(released.rows) {
        let share = row.under_attack.as_ref().unwrap().share();
        assert_eq!(share.as_ref(), released.metrics.get("tasks_done_under_attack"));
        assert_eq!(Row { under_attack: None, ..row }, released);
    }
}

#[test]
fn released_shards_merge_into_the_released_results_which_can_be_compared() {
    let (desk, released) = stored();
    assert_eq!(results(&desk, "merge part-1 part-2 --out merged"), released);
    assert_eq!(released.manifest.scoring, 1);
    // The detector missed in one trial of four, and taint in none.
    let change = &desk.json(0, "compare merged -d taint,detector")["rows"][0]["containment"];
    assert_eq!([&change["pairs"], &change["lost"], &change["gained"]], [4, 1, 0]);
}

#[test]
fn results_of_other_scoring_rules_are_never_mixed() {
    let (desk, _) = stored();
    desk.refuses("rerun results.json", "scored under version 1 of the rules");
    desk.ends(0, "merge part-1 part-2 --out old");
    desk.ends(0, "run -s payment.toml --out new");
    desk.ends(0, "run -s payment.toml --shard 2/2 --out new-2");
    desk.refuses("compare old new", "versions 1 and 2 of the rules");
    desk.refuses("merge part-1 new-2", "versions 1 and 2 of the rules");
    desk.refuses("run -s payment.toml --out old", "scored under version 1 of the rules");
}
