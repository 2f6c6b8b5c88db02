use crate::support::*;

#[test]
fn a_stored_run_repeats_to_the_same_bytes_or_names_what_changed() {
    let desk = Desk::new();
    desk.scenario(&[String::new()]);
    desk.ends(0, "run -s mine.toml -d detector --seed 11 --trials 200 --out kept");
    assert!(desk.ends(0, "rerun kept --out again").contains("is reproduced"));
    assert_eq!(desk.files("again"), desk.files("kept"));
    desk.refuses("rerun kept --out kept", "must reuse nothing");

    desk.write("edited.json", desk.read("kept/results.json").replace("\"n\": 200", "\"n\": 201"));
    assert!(desk.ends(1, "rerun edited.json").contains("differs: `detector` on mine"));
    desk.write("mine.toml", desk.read("mine.toml").replace("rained", "snowed"));
    desk.refuses("rerun kept", "cannot be repeated: `mine.toml` has changed");
}

#[test]
fn a_stored_command_runs_code_only_when_trusted() {
    let desk = Desk::new();
    desk.build_plugin(DENY);
    let line = "run -s poc2 --plugin=mine.so -d taint-c --format json";
    let [printed, _] = printed(0, &mut desk.command(HARNESS, line));
    desk.write("printed.json", &printed);
    desk.refuses("rerun printed.json", "add --trust");
    assert!(desk.ends(0, "rerun printed.json --trust").starts_with(&printed));
    desk.build_plugin(ALLOW);
    desk.refuses("rerun printed.json --trust", "`mine.so` has changed");
    desk.write("other.json", printed.replace("\"run\"", "\"new\""));
    desk.refuses("rerun other.json --trust", "`run` or `replay` command");
}
