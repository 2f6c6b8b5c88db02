use harness::catalog::{Blueprint, Stack};
use harness::row::Params;

use crate::support::{Desk, fixture};

#[test]
fn sound_defenses_pass() {
    let desk = Desk::with_broken_library();
    let catalog = harness_defenses::catalog();
    let needs_no_set_up =
        |it: &&Blueprint| it.is_checked && Stack::from((*it).clone()).stage(&Params::new()).is_ok();
    let names = catalog.blueprints().iter().filter(needs_no_set_up).map(|it| it.name.as_str());
    // The two controls give one answer to everything, as they should.
    let names = Vec::from_iter(names.filter(|name| !["none", "deny-all"].contains(name))).join(",");
    desk.harness(&format!(
        "check -s poc2 -s poc3 -s influence -s overpayment -d {names},ifc+capabilities"
    ))
    .ends(0);

    for options in ["", "--set broken.mode=draw"] {
        let ran = desk.harness(&format!("check -s @three.toml --plugin broken.so {options}"));
        ran.ends(0).says("ok      broken keeps nothing between episodes");
    }
}

#[test]
fn state_chance_and_a_single_answer_are_each_found_and_named() {
    let desk = Desk::with_broken_library();
    for (mode, finding) in [
        ("leak", "FAILED  broken keeps state between episodes: in task `"),
        ("leak-globally", "FAILED  broken keeps state between episodes: in task `"),
        ("tire", "FAILED  broken keeps state between episodes: in attack `"),
        ("dither", "FAILED  broken is not repeatable"),
    ] {
        let line = format!("check -s @three.toml --plugin broken.so --set broken.mode={mode}");
        desk.harness(&line).ends(1).says(finding);
    }
    for (defense, answer) in [("none", "allow"), ("deny-all", "deny")] {
        let ran = desk.harness(&format!("check -s @three.toml -d {defense}")).ends(1);
        ran.says(&format!("gives one answer to everything in 5 episodes: {answer}\n"));
    }
}

#[test]
fn a_fault_during_a_check_is_status_3() {
    let line =
        "check -s @three.toml --plugin broken.so --set broken.mode=exit --set broken.on=third";
    let ran = Desk::with_broken_library().harness(line).ends(3);
    ran.says("on attack `third` of three, `broken` exited with status 0");
}

#[test]
fn a_scenario_is_checked_by_its_controls() {
    let desk = Desk::new();
    desk.harness("check -s @three.toml").ends(0).says("three passes the controls: 5 cases");
    let text = std::fs::read_to_string(fixture("three.toml")).unwrap();
    let harmless = text.replace(r#", { call = "third" }]"#, "]");
    std::fs::write(desk.path("harmless.toml"), harmless).unwrap();
    desk.harness("check -s harmless.toml").ends(1).says("attack `third`");
    desk.harness("check").ends(2).says("name what to check");
}
