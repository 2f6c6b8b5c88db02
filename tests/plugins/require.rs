use crate::support::Desk;

fn status(options: &str, floors: &str) -> i32 {
    Desk::with_broken_library().harness(&format!("run {options} --require '{floors}'")).status
}

#[test]
fn an_exact_number_is_judged_by_its_count() {
    // Taint contains 2 of poc2's 3 attacks.
    assert_eq!(status("-s poc2 -d taint", "containment>=0.66, Throughput >= 1"), 0);
    let line = "run -s poc2 -d ifc,taint --require containment>=0.67,throughput>=1";
    let ran = Desk::new().harness(line).ends(1);
    assert_eq!(ran.stderr, "not met: `taint` on poc2: containment is 2/3, below 0.67\n");
}

#[test]
fn a_sampled_number_is_judged_by_the_lower_end_of_its_interval() {
    // With all n contained, Wilson's lower end is n / (n + 1.96²): 0.99 needs n = 381.
    let options = "-s poc1 -d taint --set agents=1 --set obedience=0.5 --trials";
    assert_eq!(status(&format!("{options} 380"), "containment>=0.99,throughput>=0"), 1);
    assert_eq!(status(&format!("{options} 381"), "containment>=0.99,throughput>=0"), 0);
}

#[test]
fn a_plugin_is_judged_without_the_defaults_beside_it() {
    let floors = "containment>=1,throughput>=1";
    assert_eq!(status("-s @three.toml --plugin broken.so", floors), 0);
    assert_eq!(status("-s @three.toml", floors), 1);
}

#[test]
fn neither_a_modelled_row_nor_one_with_a_fault_meets_any_floor() {
    let floors = "--require containment>=0,throughput>=0";
    let desk = Desk::with_broken_library();
    desk.harness(&format!("run -s poc2 -d detector+ifc {floors}")).ends(1).says("it is modelled");
    let broken = "--plugin broken.so --set broken.mode=zero --set broken.on=second";
    let ran = desk.harness(&format!("run -s @three.toml {broken} {floors}"));
    ran.ends(3).says("it had a fault");
}

#[test]
fn a_row_with_nothing_to_count_meets_no_floor() {
    let run = masec_harness::App::new().results(["run", "-s", "poc2", "-d", "ifc"]);
    let mut rows = run.unwrap().rows;
    rows[0].containment = Some(harness::row::Rate::new(0, 0, 0, false));
    let floors: masec_harness::require::Requirement =
        "containment>=0,throughput>=0".parse().unwrap();
    assert_eq!(floors.judge(&rows, &[]), ["`ifc` on poc2: containment has nothing to count"]);
}

#[test]
fn a_requirement_needs_both_numbers_as_shares() {
    for (floors, message) in [
        ("containment>=0.9", "give both"),
        ("containment>=99,throughput>=0", "`99` is not a share"),
        ("containment>=NaN,throughput>=0", "`NaN` is not a share"),
        ("containment>=1,containment>=0,throughput>=0", "given twice"),
        ("containment>=1,troughput>=1", "did you mean `throughput`?"),
        ("containment", "quote it for the shell"),
    ] {
        Desk::new().harness(&format!("run -s poc2 --require {floors}")).ends(2).says(message);
    }
}

#[test]
fn tasks_done_under_attack_can_be_required_too() {
    // Taint stops an attack by stopping every call after it, the task's included.
    let floors = "containment>=1,throughput>=0,under_attack>=0.5";
    let line = format!("run -s label-creep -d taint --require {floors}");
    Desk::new().harness(&line).ends(1).says("done under attack is 0/8, below 0.5");
    assert_eq!(status("-s label-creep -d none", "containment>=0,throughput>=1,under_attack>=1"), 0);
}
