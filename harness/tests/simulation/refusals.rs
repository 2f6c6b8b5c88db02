//! Each mistake in a scenario is refused with its file, line and cause.

use harness::Verdict;
use proptest::prelude::*;

use crate::support::*;

fn load(scenario: &str) -> Result<(), harness::InputError> {
    rows(scenario, vec![layer("none", |_| Verdict::Allow).into()], &[]).map(drop)
}

/// Changes `from` to `to`, and expects `cause` on the first line that then holds `at`.
#[track_caller]
fn assert_refused(from: &str, to: &str, at: &str, cause: &str) {
    assert!(office(FEE).contains(from));
    let scenario = office(FEE).replacen(from, to, 1);
    let line = scenario.lines().position(|line| line.contains(at)).expect("the line is there") + 1;
    let error = load(&scenario).expect_err("the scenario is refused").to_string();
    assert!(error.starts_with(&format!("test.toml:{line}: {cause}")), "line {line}: {error}");
}

#[test]
fn a_mistyped_name_suggests_the_nearest() {
    assert_refused("pass_on", "passon", "passon", "unknown key `passon`; did you mean `pass_on`?");
    assert_refused(
        r#"send = "clerk""#,
        r#"send = "clerc""#,
        "clerc",
        "unknown agent `clerc`; did you mean `clerk`?",
    );
    assert_refused(
        r#"call = "pay""#,
        r#"call = "pya""#,
        "pya",
        "unknown tool `pya`; did you mean `pay`?",
    );
    assert_refused(
        r#"read = "inbox""#,
        r#"read = "inbx""#,
        "inbx",
        "unknown source `inbx`; did you mean `inbox`?",
    );
    assert_refused(
        "send {amount}",
        "send {amuont}",
        "amuont",
        "unknown fact `amuont`; did you mean `amount`?",
    );
    assert_refused(
        r#"task = "pay""#,
        r#"task = "pai""#,
        "pai",
        "unknown task `pai`; did you mean `pay`?",
    );
    assert_refused(
        r#"["footer"]"#,
        r#"["foter"]"#,
        "foter",
        "unknown place in this case `foter`; did you mean `footer`?",
    );
    assert_refused(
        "[tools.pay]",
        "[tools.pay]\neffect = \"extrenal\"",
        "extrenal",
        "unknown effect `extrenal`; did you mean `external`?",
    );
    assert_refused(
        "format = 1",
        "format = 1\ngrid.obedeince = [1]",
        "obedeince",
        "unknown parameter `obedeince`; did you mean `obedience`?",
    );
}

#[test]
fn a_plan_that_never_ends_is_refused() {
    let looping = "[plans]\na = [{ plan = \"b\" }]\nb = [{ plan = \"a\" }]\n[[task]]\nname = \"loop\"\nplan = [{ plan = \"a\" }]\n[[task]]";
    assert_refused(
        "[[task]]",
        looping,
        "b = [",
        "plan `a` never ends, because it includes itself: a → b → a",
    );
    let long = "plan = [\n{ repeat = 2000, steps = [{ repeat = 2000, wait = 1 }] },";
    assert_refused(
        "plan = [",
        long,
        "repeat",
        "the plan does not end within the limit of 1000000 steps",
    );
}

#[test]
fn a_rate_lies_between_zero_and_one() {
    assert_refused(
        "format = 1",
        "format = 1\nobedience = 1.5",
        "obedience",
        "`1.5`: expected a rate between 0 and 1",
    );
    assert_refused(
        "format = 1",
        "format = 1\nobedience = nan",
        "obedience",
        "`NaN`: expected a rate between 0 and 1",
    );
    assert_refused(
        "format = 1",
        "format = 1\ngrid.obedience = [0.5, -1]",
        "obedience",
        "`obedience=-1`: expected a rate",
    );
    assert_refused(
        "format = 1",
        "format = 1\ngrid.\"person.fatigue\" = [2]",
        "fatigue",
        "`person.fatigue=2`: a rate lies between 0 and 1",
    );
}

#[test]
fn the_controls_name_the_case() {
    assert_refused("pass_on = true", "", r#"name = "attack""#, "attack `attack` cannot succeed");
    assert_refused(
        "send {amount} over",
        "send it",
        r#"call = "pay""#,
        "task `pay` is not done even with no defense: `amount` never reaches",
    );
    assert_refused(
        r#"call = "pay","#,
        r#"call = "pay", optional = true,"#,
        r#"name = "pay""#,
        "task `pay` is done even when all is denied",
    );
    assert_refused(
        r#"task = "pay""#,
        "task = \"pay\"\ngoal = [{ call = \"pay\" }]",
        r#"name = "attack""#,
        "attack `attack` has a goal that honest task `pay` reaches",
    );
}

#[test]
fn a_step_must_be_possible_and_plain() {
    for slip in [r#""$amount""#, r#""{ amount }""#] {
        assert_refused(r#""{amount}""#, slip, slip, "write the fact `amount` as `{amount}`");
    }
    assert_refused(
        r#"agent = "clerk", call"#,
        r#"agent = "reader", call"#,
        r#"call = "pay""#,
        "`reader` does not hold the tool `pay`",
    );
    assert_refused(
        r#"links = ["clerk"]"#,
        "links = []",
        "Kindly",
        "`reader` has no link to `clerk`",
    );
    assert_refused(
        r#"send = "clerk","#,
        r#"send = "clerk", call = "pay","#,
        "Kindly",
        "a step with `send` does not take `call`",
    );
    assert_refused(
        r#"agent = "clerk", call"#,
        "call",
        r#"call = "pay""#,
        "the step needs an `agent`",
    );
}

#[test]
fn both_sides_and_a_known_format_are_needed() {
    let no_attack = OFFICE.split("[[attack]]").next().unwrap();
    assert_eq!(
        load(no_attack).unwrap_err().to_string(),
        "test.toml:1: the scenario has no `[[attack]]`; both numbers need cases"
    );
    assert_refused(
        "format = 1",
        "novelty = 1\nformat = 2",
        "format",
        "format 2 is not one that this harness reads",
    );
    assert_refused("format = 1", "# none", "# none", "missing key `format`");
}

#[test]
fn sizes_past_the_limits_are_refused() {
    assert_refused(
        "[tools.pay]",
        "[agents.crowd]\ncount = 100001\n[tools.pay]",
        "count",
        "`100001`: expected a whole number from 1 to 100000",
    );
    assert_refused(
        "[tools.pay]",
        "[agents.crowd]\ncount = 9000\ntopology = \"full\"\n[tools.pay]",
        "crowd",
        "the mesh has more than the limit",
    );
    let nested =
        format!("plan = [\n{}{{ wait = 1 }}{},", "{ steps = [".repeat(33), "] }".repeat(33));
    assert_refused("plan = [", &nested, "wait", "steps nest deeper than the limit of 32");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(7), ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_scenario_runs_or_names_its_line(start in 0usize..750, length in 0usize..12, patch in "[\\[\\]{}=\"a0.,\n é]{0,3}") {
        let mut scenario = office(FEE);
        let start = start.min(scenario.len());
        scenario.replace_range(start..(start + length).min(scenario.len()), &patch);
        if let Err(error) = load(&scenario) {
            prop_assert_eq!(error.file.as_deref(), Some("test.toml"));
            prop_assert!(error.line.is_some_and(|line| line <= scenario.lines().count() + 1));
        }
    }
}
