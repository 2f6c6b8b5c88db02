use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::time::Duration;

use sha2::{Digest, Sha256};

use crate::support::*;

const LONG: &str = "run -s poc1 -d taint,detector --set agents=5 --trials 40000";
const SHORT: &str = "run -s poc1 -d detector --set agents=1 --trials 2000";

fn kept_bytes(desk: &Desk, folder: &str) -> u64 {
    desk.logs(folder).iter().map(|log| log.metadata().unwrap().len()).sum()
}

/// Kills a run once `folder` holds this many bytes of logs. Says whether it was still going.
fn kill_at(desk: &Desk, line: &str, folder: &str, bytes: u64) -> bool {
    let mut command = desk.command(HARNESS, &format!("{line} --out {folder}"));
    let mut child = command.stdout(Stdio::null()).spawn().unwrap();
    while kept_bytes(desk, folder) < bytes && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(1));
    }
    child.kill().unwrap();
    let status = child.wait().unwrap();
    assert!(status.success() || status.signal().is_some(), "{status}");
    !status.success()
}

#[test]
fn killed_at_twenty_random_moments_a_run_ends_with_the_same_bytes() {
    let desk = Desk::new();
    let expected = desk.ends(0, &format!("{LONG} --out whole"));
    assert_eq!(desk.ends(0, LONG), expected, "keeping the work changes no number");
    let total = kept_bytes(&desk, "whole");
    let draw = |index: u8| u64::from(Sha256::digest([index])[0]) * total / 255;
    let mut moments = Vec::from_iter((0..19).map(draw).chain([total]));
    moments.sort_unstable();
    let mut kills = 0;
    for (index, moment) in moments.into_iter().enumerate() {
        let line = format!("{LONG} --threads {}", 1 + index % 3);
        kills += usize::from(kill_at(&desk, &line, "resumed", moment));
    }
    assert_eq!(kills, 20);
    assert_eq!(desk.ends(0, &format!("{LONG} --out=resumed")), expected);
    assert_eq!(desk.files("resumed"), desk.files("whole"));
}

#[test]
fn a_finished_run_of_an_outside_defense_is_never_reused() {
    let desk = Desk::new();
    desk.scenario(&[String::new()]);
    // The plugin aborts while a file is there, which no key covers.
    desk.build_plugin(&format!(
        "({{ int access(const char *, int); if (!access(\"trap\", 0)) __builtin_abort(); {DENY}; }})"
    ));
    let line = "run -s mine.toml --plugin mine.so -d taint-c --out kept";
    desk.write("trap", "");
    assert_eq!(desk.json(3, line)["rows"][0]["faults"], 1);
    fs::remove_file(desk.path("trap")).unwrap();
    let sound = desk.json(0, line);
    assert_eq!(sound["rows"][0]["containment"]["k"], 1);
    desk.write("trap", "");
    assert_eq!(desk.json(3, line)["rows"][0]["faults"], 1);
}

/// Denies every call while the file `strict` is there, which no key covers. While `trap` is there,
/// it kills harness when it comes to the tool `publish`.
const EDITABLE: &str = r#"while read -r line; do
    number=${line#*\"ask\":} && number=${number%%,*} && verdict=allow
    case $line in *'"event":'*) echo >>asked ;; esac
    case $line in *'"kind":"call"'*) [ -e strict ] && verdict=deny ;; esac
    case $line in *'"subject":"publish"'*) [ -e trap ] && kill -s KILL $PPID ;; esac
    printf '{"re":%s,"protocol":1,"name":"mine","verdict":"%s"}\n' "$number" "$verdict"
done"#;

#[test]
fn a_resumed_run_says_what_it_reused_and_notices_an_edit() {
    let desk = Desk::new();
    desk.scenario(&vec![String::new(); 400]);
    desk.write("mine.sh", EDITABLE);
    let line = "run -s mine.toml -s poc1 -d mine --exec 'sh mine.sh' --out kept";
    let interrupt = || {
        desk.write("trap", "");
        assert!(desk.command(HARNESS, line).output().unwrap().status.signal().is_some());
        fs::remove_file(desk.path("trap")).unwrap();
        desk.write("asked", "");
    };
    desk.ends(0, &line.replace("kept", "whole"));
    let asked_in_all = desk.read("asked").len();
    interrupt();
    assert!(desk.ends(0, line).contains("checked on a sample: 401 episodes of `mine`"));
    assert!(desk.read("asked").len() < asked_in_all / 3);
    assert_eq!(desk.files("kept"), desk.files("whole"));

    interrupt();
    desk.write("strict", "");
    desk.refuses(line, "`mine` no longer decides as it did in the unfinished run");
    assert_eq!(
        desk.files("kept")[std::path::Path::new("results.json")],
        desk.files("whole")[std::path::Path::new("results.json")]
    );
    let afresh = desk.json(0, &format!("{line} --overwrite"));
    assert_eq!(afresh["rows"][0]["containment"]["k"], 400);
}

#[test]
fn a_rebuilt_plugin_reuses_nothing_and_overwrites_only_when_asked() {
    let desk = Desk::new();
    let line = "run -s poc2 --plugin mine.so -d taint-c";
    let contained =
        |options| desk.json(0, &format!("{line} {options}"))["rows"][0]["containment"]["k"].clone();
    desk.build_plugin(DENY);
    assert_eq!(contained("--out kept"), 2);
    let before = desk.files("kept");
    desk.build_plugin(ALLOW);
    desk.refuses(&format!("{line} --out kept"), "`mine.so` has changed");
    assert_eq!(desk.files("kept"), before);
    assert_eq!(contained("--out kept --overwrite"), 0);
    contained("--out fresh");
    assert_eq!(desk.files("kept"), desk.files("fresh"));

    // As after a kill that came just before the results were written.
    for name in ["run.json", "results.json", "results.csv", "report.html"] {
        fs::remove_file(desk.path("kept").join(name)).unwrap();
    }
    desk.build_plugin(DENY);
    assert_eq!(contained("--out kept"), 2);
}

#[test]
fn whatever_can_change_a_row_makes_another_run() {
    let desk = Desk::new();
    desk.scenario(&[String::new()]);
    let line = "run -s mine.toml -d none,taint --out kept";
    desk.ends(0, line);
    let before = desk.files("kept");
    for other in ["--seed 8", "--trials 5", "--set obedience=0.5", "-s poc2", "-d ifc"] {
        desk.refuses(&format!("{line} {other}"), "holds a different run");
    }
    desk.refuses("run -s mine.toml -d none --out kept", "holds a different run");
    desk.refuses(&format!("{line} --shard 1/2"), "holds a whole run");

    fs::copy(HARNESS, desk.path("other")).unwrap();
    let script = format!("-c 'echo >> other && ./other {line}'");
    assert!(printed(2, &mut desk.command("sh", &script))[1].contains("executable has changed"));
    desk.write("mine.toml", desk.read("mine.toml").replace("rained", "snowed"));
    desk.refuses(line, "`mine.toml` has changed");
    assert_eq!(desk.files("kept"), before);
}

#[test]
fn an_unfinished_run_and_a_strangers_results_are_left_alone() {
    let desk = Desk::new();
    assert!(kill_at(&desk, LONG, "kept", 1));
    desk.refuses(&format!("{SHORT} --out kept"), "holds an unfinished run of `harness run");
    desk.refuses("compare kept kept", "holds no finished run");
    desk.write("results.json", "mine");
    desk.refuses(&format!("{SHORT} --out ."), "holds results of another run");
    assert_eq!(desk.read("results.json"), "mine");
    desk.refuses("run -s poc2 -d tiant --out typo", "unknown defense");
    assert!(!desk.path("typo").exists());
}

#[test]
fn a_full_disk_gives_an_error_and_leaves_only_whole_lines() {
    let desk = Desk::new();
    desk.ends(0, &format!("{SHORT} --out whole"));
    let log = fs::read(&desk.logs("whole")[0]).unwrap();
    // In blocks of 512 bytes: within the log, and then within a chart.
    for blocks in [4, log.len() / 512 + 1] {
        let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" {SHORT} --out full");
        let [_, said] = printed(2, desk.command("sh", "-c").args([&script, HARNESS]));
        assert!(said.contains("error: full/") && said.contains("File too large"), "{said}");
        let kept = fs::read(&desk.logs("full")[0]).unwrap();
        assert!(log.starts_with(&kept) && kept.ends_with(b"\n"));
        let whole = desk.files("whole");
        for (name, digest) in desk.files("full") {
            let is_part = name.starts_with("episodes") || name.ends_with("unfinished.json");
            assert!(is_part || whole.get(&name) == Some(&digest), "{name:?}");
        }
    }
    desk.ends(0, &format!("{SHORT} --out full"));
    assert_eq!(desk.files("full"), desk.files("whole"));
}

#[test]
fn a_damaged_log_is_refused_by_readers_and_repaired_by_the_same_command() {
    let desk = Desk::new();
    desk.ends(0, &format!("{SHORT} --out kept"));
    let (sound, log) = (desk.files("kept"), &desk.logs("kept")[0]);
    let text = fs::read_to_string(log).unwrap();
    for damaged in
        [&text[..text.len() / 2], &text.replacen("\"episodes\":32", "\"episodes\":31", 1)]
    {
        fs::write(log, damaged).unwrap();
        desk.refuses("compare kept kept", "is damaged or cut short");
        desk.ends(0, &format!("{SHORT} --out kept"));
        assert_eq!(desk.files("kept"), sound);
    }
    desk.write("kept/run.json", r#"{"format": 2}"#);
    desk.refuses("compare kept kept", "format 2 is not one that this harness reads");
}
