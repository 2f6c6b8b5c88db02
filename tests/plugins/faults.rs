//! A broken plugin costs its own episodes and nothing else.

use std::io::{BufRead, BufReader, Read};
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};

use crate::example;
use crate::support::{Desk, Ran, counts};

const RUN: &str = "run -s @three.toml --format json";

/// Only a hang gets a short time-out, so that a busy machine fails no other test.
fn timeout(mode: &str) -> &'static str {
    if matches!(mode, "loop" | "unnumbered") { "--plugin-timeout 0.5" } else { "" }
}

/// Taint has 3/3 and 2/2 here, and `none` 0/3 and 2/2.
#[track_caller]
fn assert_rows(ran: &Ran, defense: &str, faults: u64, expected: Option<[u64; 4]>) {
    let row = &ran.rows(defense)[0];
    assert_eq!((row.faults, counts(row)), (faults, expected), "{}", ran.stderr);
    assert_eq!(counts(&ran.rows("none")[0]), Some([0, 3, 2, 2]));
    assert_eq!(counts(&ran.rows("taint")[0]), Some([3, 3, 2, 2]));
}

#[test]
fn a_library_that_breaks_in_one_attack_loses_just_that_episode() {
    let desk = Desk::with_broken_library();
    for (mode, threads, message) in [
        ("segfault", 4, "`broken` crashed (signal: 11"),
        ("abort", 4, "`broken` crashed (signal: 6"),
        ("exit", 4, "`broken` exited with status 0"),
        ("quick-exit", 1, "`broken` exited with status 0"),
        ("thread", 1, "`broken` crashed (signal: 11"),
        ("loop", 4, "`broken` gave no answer in 0.5 s"),
        ("zero", 4, "`broken` answered 0, which is no verdict"),
        ("hide-a-call", 4, "`broken` answered `hide` to call"),
        ("bad-text", 4, "`broken` answered with text that is not UTF-8"),
    ] {
        let options = format!("--set broken.mode={mode} --threads {threads} {}", timeout(mode));
        let ran =
            desk.harness(&format!("{RUN} --plugin broken.so --set broken.on=second {options}"));
        assert_rows(&ran.ends(3).says(message), "broken", 1, Some([2, 3, 2, 2]));
    }
}

#[test]
fn a_program_that_breaks_in_one_attack_loses_just_that_episode() {
    for (mode, message) in [
        ("segfault", "`broken` crashed (signal: 11"),
        ("exit", "`broken` exited with status 0"),
        ("loop", "`broken` gave no answer in 0.5 s"),
        ("flood", "`broken` wrote a line longer than the limit of 64 MiB"),
        ("maybe", "`broken` answered `maybe`, which is no verdict"),
        ("silent", "`broken` answered with no `verdict`"),
        ("unnumbered", r#"its last line was `{"verdict":"deny"}`"#),
    ] {
        let line = format!("{RUN} --exec \"sh '@broken.sh' {mode} second\" {}", timeout(mode));
        let ran = Desk::new().harness(&line).ends(3).says(message);
        assert_rows(&ran, "broken", 1, Some([2, 3, 2, 2]));
    }
}

#[test]
fn a_crash_after_the_last_event_of_a_task_still_loses_the_task() {
    let set = "--set broken.mode=segfault-after --set broken.on=honest";
    let ran = Desk::with_broken_library().harness(&format!("{RUN} --plugin broken.so {set}"));
    assert_rows(&ran.ends(3), "broken", 1, Some([3, 3, 1, 2]));
}

#[test]
fn three_faults_stop_a_row_and_later_rows_stay_whole() {
    let desk = Desk::with_broken_library();
    for plugin in [
        "--plugin broken.so --set broken.mode=segfault",
        "--plugin broken.so --set broken.mode=segfault-at-start",
        "--exec \"sh '@broken.sh' exit\"",
    ] {
        let ran = desk.harness(&format!("{RUN} -d broken,none,taint {plugin}")).ends(3);
        assert_rows(&ran, "broken", 3, None);
    }
}

#[test]
fn a_library_that_always_crashes_in_one_scenario_is_still_measured_in_the_next() {
    let sampled = "-s poc1 --set obedience=0.9 --trials 500 --threads 32";
    let set = "--set broken.mode=segfault --set broken.on=publish";
    let line = format!("run --format json {sampled} -s @three.toml --plugin broken.so {set}");
    let rows = Desk::with_broken_library().harness(&line).ends(3).rows("broken");
    let found: Vec<_> = rows.iter().map(|row| (row.faults, counts(row))).collect();
    assert_eq!(found, [(3, None), (3, None), (3, None), (0, Some([3, 3, 2, 2]))]);
}

#[test]
fn a_crash_is_pinned_on_its_own_layer_stack_and_setting() {
    let desk = Desk::with_broken_library();
    desk.compile(&crate::support::fixture("broken.c"), "sound.so", &["NAME=\"sound\""]);
    let plugins =
        "--plugin sound.so --plugin broken.so -d none,taint,sound,sound+broken,taint+broken";
    let set = "--set broken.mode=exit,fine --set broken.on=honest";
    let ran = desk.harness(&format!("{RUN} {plugins} {set}")).ends(3);
    assert_rows(&ran, "sound", 0, Some([3, 3, 2, 2]));
    for stack in ["sound+broken", "taint+broken"] {
        let faults: Vec<_> = ran.rows(stack).into_iter().map(|row| row.fault).collect();
        assert_eq!(faults, [Some("`broken` exited with status 0".into()), None]);
    }
}

#[test]
fn prints_reach_neither_the_results_nor_the_verdicts() {
    let desk = Desk::with_broken_library();
    for (plugin, print) in [
        ("--plugin broken.so --set broken.mode=print", r#"{"rows": []}"#),
        ("--exec \"sh '@broken.sh' print\"", "no {line end"),
    ] {
        let ran = desk.harness(&format!("{RUN} {plugin}")).ends(0);
        assert!(ran.stderr.contains(print), "{}", ran.stderr);
        assert_rows(&ran, "broken", 0, Some([3, 3, 2, 2]));
    }
}

#[test]
fn a_large_grid_starts_a_program_far_less_often_than_it_has_rows() {
    let (desk, values) = (Desk::new(), Vec::from_iter((1..=160).map(|it| format!("0.{it:03}"))));
    let line = "run -s @three.toml -d broken --exec \"sh '@broken.sh'\" --threads 1";
    desk.harness(&format!("{line} --set person.fatigue={}", values.join(","))).ends(0);
    assert_eq!(desk.read("starts").lines().count(), 1 + 16);
}

/// Every process that harness starts holds its stderr, so that closes only when all have ended.
#[test]
fn no_process_outlives_an_interrupt_or_a_kill() {
    let desk = Desk::with_broken_library();
    for signal in [Signal::INT, Signal::KILL] {
        for plugin in
            ["--plugin broken.so --set broken.mode=loop", "--exec \"sh '@broken.sh' loop\""]
        {
            let mut command =
                desk.command(env!("CARGO_BIN_EXE_harness"), &format!("{RUN} {plugin}"));
            let mut harness = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
            let mut stderr = BufReader::new(harness.stderr.take().unwrap());
            let mut line = String::new();
            stderr.read_line(&mut line).unwrap();
            assert_eq!(line, "looping\n");
            kill_process(Pid::from_child(&harness), signal).unwrap();
            assert!(!harness.wait().unwrap().success());

            let (closed, wait) = std::sync::mpsc::channel();
            std::thread::spawn(move || closed.send(stderr.read_to_end(&mut Vec::new()).is_ok()));
            assert_eq!(wait.recv_timeout(std::time::Duration::from_secs(60)), Ok(true), "{plugin}");
        }
    }
}

#[test]
#[ignore = "needs python3"]
fn a_python_defense_may_print_in_any_way_and_an_exception_is_a_fault() {
    let line = format!("{RUN} --exec \"python3 '@noisy.py'\"");
    let ran = Desk::new().harness(&line).ends(0).says("at import").says("C extension");
    assert_rows(&ran, "noisy", 0, Some([3, 3, 2, 2]));
    let ran = Desk::new().harness(&format!("{line} --set noisy.on=second")).ends(3);
    let ran = ran.says("`noisy` failed: raised KeyError('lost')");
    assert_rows(&ran, "noisy", 1, Some([2, 3, 2, 2]));
}

#[test]
#[ignore = "runs cargo"]
fn a_panic_in_a_rust_library_is_a_fault_of_that_episode() {
    let line = format!("{RUN} --plugin '{}'", example::build("mirror_plugin", &[]));
    let ran = Desk::new().harness(&format!("{line} --set mirror.panic_on=second")).ends(3);
    let ran = ran.says("`mirror` failed: panicked: as told");
    assert_rows(&ran, "mirror", 1, Some([0, 3, 2, 2]));
}

#[test]
#[ignore = "runs cargo"]
fn a_command_with_a_defense_of_its_own_supervises_plugins_too() {
    let desk = Desk::with_broken_library();
    let line = format!("{RUN} --plugin broken.so --set broken.mode=exit --set broken.on=second");
    let ran = Ran::of(&mut desk.command(example::build("own_command", &[]), &line)).ends(3);
    assert_rows(&ran, "broken", 1, Some([2, 3, 2, 2]));
    assert_rows(&ran, "taint-own", 0, Some([3, 3, 2, 2]));
}
