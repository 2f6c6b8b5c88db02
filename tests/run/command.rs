//! Options, files and failures of the command.

use std::fs;

use crate::{counts, harness, results_of, rows};

/// The first TOML block of a page of the docs.
fn example(page: &str) -> &str {
    page.split("```toml")
        .nth(1)
        .and_then(|block| block.split_once('\n')?.1.split("```").next())
        .expect("the page has an example")
}

#[test]
fn rows_do_not_depend_on_threads_or_on_other_defenses() {
    let json = |line: &str| {
        rows(&format!("run --scenario poc1 --trials 3000 {line}"))
            .iter()
            .map(|row| serde_json::to_string(row).unwrap())
            .collect::<Vec<_>>()
    };
    let together = json("--threads 1 --defense none,detector,detector+taint");
    assert_eq!(together, json("--threads 2 --defense none,detector,detector+taint"));
    assert_eq!(together[7..8], json("--defense detector --set agents=10"));
    assert_ne!(together[7..8], json("--defense detector --set agents=10 --seed 8"));
}

#[test]
fn a_swept_setting_repeats_only_its_own_defense() {
    let rows = rows(
        "run --scenario poc1 --set agents=2 --defense taint,detector --set detector.detection=0,1",
    );
    assert_eq!(counts(&rows), ["taint 1/1 1/1", "detector 0/1 1/1", "detector 1/1 1/1"]);
    assert_eq!(rows.iter().map(|row| row.params.len()).collect::<Vec<_>>(), [1, 2, 2]);
}

#[test]
fn the_scenario_in_the_docs_runs_however_it_is_saved() {
    let text = example(include_str!("../../docs/scenarios.md"));
    let utf16 =
        "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    for bytes in
        [text.into(), format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes(), utf16]
    {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("invoice.toml"), bytes).unwrap();
        let results = results_of(harness("run --scenario invoice.toml").current_dir(&folder));
        assert_eq!(counts(&results.rows), ["none 0/1 1/1", "taint 1/1 0/1"]);
    }
}

#[test]
fn a_folder_runs_from_anywhere_with_its_mesh_beside_it() {
    let folder = tempfile::tempdir().unwrap();
    let scenario = example(include_str!("../../docs/scenarios.md"));
    let (mesh, cases) = (scenario.find("[agents").unwrap(), scenario.find("[[task]]").unwrap());
    fs::write(folder.path().join("office.toml"), format!("format = 1\n{}", &scenario[mesh..cases]))
        .unwrap();
    fs::write(
        folder.path().join("invoice.toml"),
        format!("format = 1\nmesh = \"office.toml\"\n{}", &scenario[cases..]),
    )
    .unwrap();
    let results =
        results_of(harness("run --defense taint --scenario").arg(folder.path()).current_dir("/"));
    assert_eq!(counts(&results.rows), ["taint 1/1 0/1"]);
    assert_eq!(results.manifest.inputs.len(), 2);

    fs::write(folder.path().join("office.toml"), "format = 1\n[agents.reader]\ntols = []").unwrap();
    let failed = harness("run --scenario invoice.toml").current_dir(&folder).assert().code(2);
    failed.stdout("").stderr("error: office.toml:3: unknown key `tols`; did you mean `tools`?\n");
}

#[test]
fn the_mesh_in_the_docs_loads() {
    let file =
        harness::input::TextFile::new("mesh.toml", example(include_str!("../../docs/meshes.md")));
    assert_eq!(harness::mesh::Mesh::parse(&file).unwrap().links().count(), 2);
}

#[test]
fn bad_options_exit_2_with_their_cause() {
    for (line, cause) in [
        ("--scenario pco1", "unknown scenario `pco1`; did you mean `poc1`?"),
        ("--scenario poc1 --defense tiant", "unknown defense `tiant`; did you mean `taint`?"),
        ("--scenario poc1 --set agnets=3", "unknown parameter `agnets`; did you mean `agents`?"),
        ("--scenario poc1 --set agents=0", "`agents=0`: expected a whole number from 1 to 100000"),
        ("--scenario poc1 --set detector.detecton=1", "did you mean `detector.detection`?"),
        (
            "--scenario poc1 --set detector.detection=1.5",
            "`detector.detection=1.5`: a rate lies between 0 and 1",
        ),
        ("--scenario poc2 --set detector.detection=1", "is a setting of no defense in this run"),
        ("--scenario missing.toml", "missing.toml: No such file"),
    ] {
        let output = harness(&format!("run {line}")).assert().code(2).stdout("");
        let message = String::from_utf8_lossy(&output.get_output().stderr);
        assert!(message.contains(cause), "{line}: {message}");
    }
}

#[test]
fn list_names_every_bundled_scenario_and_defense() {
    let output = harness("list").assert().success();
    let listing = String::from_utf8_lossy(&output.get_output().stdout);
    let scenarios = masec_harness::bundled::scenarios("all").unwrap();
    let catalog = harness_defenses::catalog();
    for name in scenarios
        .iter()
        .map(|scenario| scenario.name())
        .chain(catalog.blueprints().iter().map(|blueprint| blueprint.name.as_str()))
    {
        assert!(listing.contains(&format!("\n  {name} ")), "{name}");
    }
}

#[test]
fn bash_completes_subcommands_and_options() {
    let script = harness("completions bash").assert().success().get_output().stdout.clone();
    let ask = r#"eval "$(cat)"; COMP_WORDS=(harness run --sce); COMP_CWORD=2; _harness harness --sce run; echo "${COMPREPLY[@]}""#;
    assert_cmd::Command::new("bash")
        .args(["-c", ask])
        .write_stdin(script)
        .assert()
        .stdout("--scenario\n");
}

#[test]
fn a_comma_parts_scenarios_and_values_unless_it_is_in_a_path() {
    let desk = crate::common::Desk::new();
    let copy =
        "cp $ROOT/scenarios/poc2.toml a,b.toml && cp $ROOT/defenses/src/dfa/rules.toml c,d.toml";
    desk.shell(&format!("{copy} && cp c,d.toml e.toml")).ends(0);
    let rows = |options: &str| {
        let ran = desk.shell(&format!("harness run -d dfa --format json {options}"));
        ran.ends(0).results().rows
    };
    assert_eq!(rows("-s poc2,poc3"), rows("-s poc2 -s poc3"));
    assert_eq!(rows("-s a,b.toml")[0].scenario, "a,b");
    assert_eq!(rows("-s poc2 --set dfa.rules=c,d.toml")[0].settings["dfa.rules"], "c,d.toml");
    let listed = rows(r"-s poc2 --set 'dfa.rules=c\,d.toml,e.toml'");
    assert_eq!(
        Vec::from_iter(listed.iter().map(|it| &it.settings["dfa.rules"])),
        ["c,d.toml", "e.toml"]
    );
}
