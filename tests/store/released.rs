//! Files that a release wrote or read must open in every later one. Never regenerate `format-1`.

use serde_json::Value;

use crate::support::*;

/// A desk with a copy of the stored files, and the results among them.
fn stored() -> (Desk, Value) {
    let desk = Desk::new();
    printed(0, desk.command("cp", "-R").arg(format!("{ROOT}/tests/store/format-1/.")).arg("."));
    let results = serde_json::from_str(&desk.read("results.json")).unwrap();
    (desk, results)
}

#[test]
fn a_released_scenario_and_mesh_give_the_released_rows() {
    let (desk, results) = stored();
    assert_eq!(desk.json(0, "run -s payment.toml")["rows"], results["rows"]);
}

#[test]
fn released_shards_merge_into_the_released_rows() {
    let (desk, results) = stored();
    assert_eq!(desk.json(0, "merge part-1 part-2 --out merged")["rows"], results["rows"]);
}

#[test]
fn a_released_result_is_reproduced() {
    assert!(stored().0.ends(0, "rerun results.json").contains("is reproduced"));
}
