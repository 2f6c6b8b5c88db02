//! What is refused before anything is measured, and what the manifest says of the rest.

use sha2::{Digest, Sha256};

use crate::support::{Desk, fixture};

#[test]
fn a_library_that_cannot_be_used_gets_status_2_and_the_cause() {
    let desk = Desk::with_broken_library();
    for (library, define) in [
        ("newer.so", "VERSION=99"),
        ("taken.so", "NAME=\"Taint\""),
        ("stacked.so", "NAME=\"a+b\""),
        ("crashes.so", "AT_LOAD=crash(NULL)"),
        ("exits.so", "AT_LOAD=exit(0)"),
        ("hangs.so", "AT_LOAD=pause()"),
        ("other.so", "harness_plugin_entry=other"),
    ] {
        desk.compile(&fixture("broken.c"), library, &[define]);
    }
    let whole = std::fs::read(desk.path("broken.so")).unwrap();
    std::fs::write(desk.path("half.so"), &whole[..whole.len() / 2]).unwrap();
    std::fs::write(desk.path("nearly.so"), &whole[..whole.len() - 1]).unwrap();
    std::fs::write(desk.path("empty.so"), "").unwrap();
    for (options, message) in [
        ("missing.so", "missing.so: No such file"),
        (".", ".: is not a file"),
        ("half.so", "half.so: is truncated"),
        ("nearly.so", "nearly.so: is truncated"),
        ("empty.so", "empty.so: cannot be loaded as a shared library"),
        (
            "newer.so",
            "newer.so: was built for plugin ABI version 99, and this harness has version 1",
        ),
        ("other.so", "other.so: is no harness plugin"),
        ("taken.so", "taken.so: the name `Taint` is taken"),
        ("broken.so --plugin ./broken.so", "./broken.so: the name `broken` is taken"),
        ("stacked.so", "stacked.so: a defense is named \"a+b\""),
        ("crashes.so", "crashes.so: crashed (signal: 11"),
        ("exits.so", "exits.so: exited with status 0 while loading"),
        ("hangs.so --plugin-timeout 0.1", "hangs.so: gave no answer in 0.6 s"),
        (
            "broken.so --set broken.mod=x",
            "unknown setting `broken.mod`; did you mean `broken.mode`?",
        ),
        ("broken.so --set broken.mode=refuse", "`broken` refused its settings: no such mode"),
    ] {
        let ran = desk.harness(&format!("run -s poc2 --plugin {options}")).ends(2).says(message);
        assert_eq!(ran.stdout, "");
    }
}

#[test]
fn a_program_that_cannot_be_used_gets_status_2_and_the_cause() {
    for (options, message) in [
        ("''", "names no program"),
        ("./missing", "--exec `./missing` could not be started: No such file"),
        ("true", "did not start: it exited with status 0"),
        ("cat --plugin-timeout 0.1", "did not start: it gave no answer in 0.6 s"),
        ("\"sh '@broken.sh'\" --exec \"sh '@broken.sh'\"", "the name `broken` is taken"),
        ("\"sh '@broken.sh'\" --set broken.x=1", "unknown setting `broken.x`"),
    ] {
        Desk::new().harness(&format!("run -s poc2 --exec {options}")).ends(2).says(message);
    }
}

#[test]
fn the_manifest_holds_the_hash_of_each_plugin() {
    let desk = Desk::new();
    desk.compile(&fixture("broken.c"), "sound.so", &["NAME=\"sound\""]);
    let line = "run -s poc2 --format json --plugin sound.so --exec \"sh '@broken.sh'\"";
    let inputs = desk.harness(line).ends(0).results().manifest.inputs;
    for file in ["sound.so".into(), fixture("broken.sh")] {
        let bytes = std::fs::read(desk.path(&file)).unwrap();
        assert_eq!(inputs[&file], hex::encode(Sha256::digest(bytes)));
    }
}

#[test]
fn a_plugin_runs_beside_the_defaults_or_the_named_unless_a_stack_names_it() {
    let desk = Desk::with_broken_library();
    for (named, expected) in [
        ("", &["none", "taint", "broken"][..]),
        ("-d ifc", &["ifc", "broken"]),
        ("-d ifc+Broken", &["ifc+broken"]),
    ] {
        let ran =
            desk.harness(&format!("run -s @three.toml --format json --plugin broken.so {named}"));
        let rows = ran.ends(0).results().rows;
        assert_eq!(rows.iter().map(|row| row.defense.as_str()).collect::<Vec<_>>(), expected);
    }
    desk.harness("list defenses --plugin broken.so").ends(0).says("--set broken.mode=: how");
}
