//! Dependencies point one way, between the crates and between the modules of each.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Command;

use regex::Regex;

use crate::common::ROOT;

/// The packages that a crate gets by depending on `package` alone.
fn built_with(package: &str) -> BTreeSet<String> {
    let options = "tree --offline --edges normal,build --prefix none --package".split(' ');
    let mut cargo = Command::new(env!("CARGO"));
    let output = cargo.current_dir(ROOT).args(options).arg(package).output().expect("cargo runs");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let tree = String::from_utf8_lossy(&output.stdout);
    tree.lines().filter_map(|line| line.split(' ').next()).map(String::from).collect()
}

#[test]
fn a_plugin_builds_no_defenses_command_line_charts_http_or_folder_walker() {
    let of_the_command = ["masec-harness", "clap", "plotters", "indicatif", "ignore"];
    let of_the_defenses = ["masec-harness-defenses", "ureq", "httparse", "rustls"];
    let [library, defenses, command] =
        ["masec-harness-core", "masec-harness-defenses", "masec-harness"].map(built_with);
    for name in of_the_command.into_iter().chain(of_the_defenses).chain(["walkdir"]) {
        assert!(command.contains(name), "nothing uses {name}; list what replaced it");
        assert!(!library.contains(name), "the library depends on {name}");
    }
    for name in of_the_command {
        assert!(!defenses.contains(name), "the defenses depend on {name}");
    }
}

/// Which top-level modules each one uses, with a file that shows it.
type Uses = BTreeMap<String, BTreeMap<String, String>>;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a pattern")
}

/// The first word of each path in `a::b` or `{a, b::{c, d}}`.
fn first_words(paths: &str) -> Vec<String> {
    let paths = pattern(r"::(\{[^}]*\}|\w+)").replace_all(paths, "");
    pattern(r"\w+").find_iter(&paths).map(|word| word.as_str().into()).collect()
}

fn uses(source: &Path) -> Uses {
    let not_code = pattern(r"//.*|(?s:#\[cfg\(test\)\]\nmod \w+ \{.*)");
    let code = |path: &Path| {
        not_code.replace_all(&std::fs::read_to_string(path).expect("a source"), "").into_owned()
    };
    let mut homes = BTreeMap::new();
    for export in pattern(r"pub use (\w+)::([^;]*);").captures_iter(&code(&source.join("lib.rs"))) {
        homes.extend(first_words(&export[2]).into_iter().map(|it| (it, export[1].to_owned())));
    }
    let mut uses = Uses::new();
    for entry in walkdir::WalkDir::new(source) {
        let path = entry.expect("a file").into_path();
        let file = path.strip_prefix(source).expect("inside").display().to_string();
        let Some(module) = file.strip_suffix(".rs") else { continue };
        let parts = Vec::from_iter(module.trim_end_matches("/mod").split('/'));
        let root = format!(r"[^:](?:crate::|{})(\{{[^;]*|\w+)", "super::".repeat(parts.len()));
        for named in pattern(&root).captures_iter(&code(&path)) {
            for word in first_words(&named[1]) {
                let used = homes.get(&word).cloned().unwrap_or(word);
                if used != parts[0] {
                    uses.entry(parts[0].into()).or_default().insert(used, file.clone());
                }
            }
        }
    }
    uses
}

/// The uses that lie on or between cycles.
fn cycles(mut uses: Uses) -> Uses {
    loop {
        let before = uses.clone();
        uses.retain(|module, used| {
            used.retain(|other, _| before.contains_key(other));
            !used.is_empty() && before.values().any(|others| others.contains_key(module))
        });
        if uses == before {
            return uses;
        }
    }
}

#[test]
fn no_modules_of_a_crate_use_each_other() {
    for source in ["src", "defenses/src", "harness/src"] {
        let uses = uses(&Path::new(ROOT).join(source));
        assert!(uses.len() > 5, "{source}: {uses:?}");
        let cycles = cycles(uses);
        assert!(cycles.is_empty(), "in {source}, these use each other: {cycles:#?}");
    }
}

#[test]
fn a_cycle_is_found_however_it_is_spelled() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("c")).unwrap();
    for (file, code) in [
        ("lib.rs", "pub use a::{One, Two};"),
        ("a.rs", "use crate::{b::{d, x}, e};"),
        ("b.rs", "fn f() { super::c::g() } // crate::d"),
        ("c/deep.rs", "use super::d; use crate::Two;"),
        ("d.rs", "use crate::a;"),
    ] {
        std::fs::write(folder.path().join(file), code).unwrap();
    }
    assert_eq!(Vec::from_iter(cycles(uses(folder.path())).into_keys()), ["a", "b", "c"]);
}
