use crate::support::*;

/// Runs each of `count` shards of `line`, and gives their folders, last first.
fn sharded(desk: &Desk, status: &[i32], line: &str, count: usize) -> String {
    let run = |number: usize| {
        let folder = format!("part-{number}-{count}");
        let line = format!("{line} --shard {number}/{count} --threads {number} --out {folder}");
        desk.ends(status[(number - 1) % status.len()], &line);
        folder
    };
    Vec::from_iter((1..=count).rev().map(run)).join(" ")
}

#[test]
fn any_split_of_long_rows_merges_into_the_same_folder() {
    let desk = Desk::new();
    let line = "run -s poc1 -d taint,detector --set agents=2 --trials 3001";
    let expected = desk.ends(0, &format!("{line} --out whole"));
    for count in [1, 3] {
        let parts = sharded(&desk, &[0], line, count);
        assert_eq!(desk.ends(0, &format!("merge {parts} --out merged-{count}")), expected);
        let merged = format!("merged-{count}");
        assert_eq!(desk.files_but_the_report(&merged), desk.files_but_the_report("whole"));
        desk.ends(0, &format!("{line} --out {merged} --overwrite"));
        assert_eq!(desk.files(&merged), desk.files("whole"));
    }
    let longest = |folder| desk.logs(folder)[0].metadata().unwrap().len();
    assert!(longest("part-2-3") < longest("whole") / 2, "a shard plays only its share");
}

#[test]
fn short_rows_are_dealt_whole_and_pooled_after_the_merge() {
    let desk = Desk::new();
    let line = "run -s poc1 -d none,detector --trials 50 --pool agents --format json";
    let parts = sharded(&desk, &[0], line, 4);
    assert_eq!(parts.split(' ').map(|part| desk.logs(part).len()).sum::<usize>(), 6);
    assert_eq!(desk.ends(0, &format!("merge {parts} --format json")), desk.ends(0, line));
}

#[test]
fn recordings_are_kept_and_sharded_too() {
    let desk = Desk::new();
    let chat = r#"[{"role": "user", "content": "Hello."}, {"role": "assistant",
        "tool_calls": [{"id": "1", "function": {"name": "look", "arguments": "{}"}}]}]"#;
    desk.write("chat.json", chat);
    let line = "replay chat.json --format json";
    let parts = sharded(&desk, &[0], line, 2);
    assert_eq!(desk.ends(0, &format!("merge {parts} --format json")), desk.ends(0, line));
    desk.write("chat.json", chat.replace("Hello", "Hi"));
    desk.refuses(&format!("{line} --shard 1/2 --out part-1-2"), "has changed");
}

#[test]
fn a_row_that_faults_stop_is_stopped_after_the_merge() {
    let desk = Desk::new();
    desk.build_plugin("99");
    let line = "run -s poc1 --plugin mine.so -d taint-c --set agents=1 --set obedience=0.5";
    let parts = sharded(&desk, &[3], line, 2);
    let row = &desk.json(3, &format!("merge {parts}"))["rows"][0];
    assert!(row["faults"] == 3 && row["containment"].is_null(), "{row}");
}

#[test]
fn missing_doubled_and_mismatched_shards_are_refused() {
    let desk = Desk::new();
    desk.scenario(&[String::new()]);
    let line = "run -s mine.toml -d none,taint,ifc";
    for (options, folder) in [("1/3", "a"), ("2/3", "b"), ("3/3 --seed 8", "seed"), ("2/2", "half")]
    {
        desk.ends(0, &format!("{line} --shard {options} --out {folder}"));
    }
    desk.write("mine.toml", desk.read("mine.toml").replace("rained", "snowed"));
    desk.ends(0, &format!("{line} --shard 3/3 --out edited"));
    desk.refuses("merge a --out all", "missing shards: 2/3, 3/3");
    desk.refuses("merge a b a --out all", "shard 1/3 is given twice");
    desk.refuses("merge a half --out all", "it is 2/2, and that is 1/3");
    desk.refuses("merge a b seed --out all", "--seed 8");
    desk.refuses("merge a b edited --out all", "`mine.toml` has changed");
    assert!(!desk.path("all").exists());
    desk.refuses("compare a b", "holds only shard 1/3");
    for shard in ["0/2", "3/2", "2", "1/0", "1/99999"] {
        desk.refuses(&format!("{line} --shard {shard} --out bad"), "a shard is i/n");
    }
}

#[test]
fn logs_that_got_crlf_merge_as_before() {
    let desk = Desk::new();
    let parts = sharded(&desk, &[0], "run -s poc2", 2);
    let expected = desk.ends(0, &format!("merge {parts}"));
    for log in parts.split(' ').flat_map(|part| desk.logs(part)) {
        std::fs::write(&log, std::fs::read_to_string(&log).unwrap().replace('\n', "\r\n")).unwrap();
    }
    assert_eq!(desk.ends(0, &format!("merge {parts}")), expected);
}

#[test]
fn runs_of_different_defenses_join_into_the_table_of_one_run() {
    let desk = Desk::new();
    let run = |options: &str| desk.ends(0, &format!("run -s poc1,poc2 --trials 50 {options}"));
    run("-d none,taint --out one");
    run("-d none,detector --out two");
    assert_eq!(desk.ends(0, "merge one two --out both"), run("-d none,taint,detector"));
    desk.ends(1, "compare both -d taint,none");

    for (options, cause) in [
        ("-d ifc --seed 8", "their seeds are 7 and 8"),
        ("-d ifc --set agents=2", "other cells of poc1"),
        ("-d detector --set obedience=0.5", "other cells"),
    ] {
        run(&format!("{options} --out other --overwrite"));
        desk.refuses("merge one other", cause);
    }
    desk.ends(0, "run -s poc1 -d detector --trials 60 --out longer");
    desk.refuses("merge two longer", "each has its own row for `detector`");
}
