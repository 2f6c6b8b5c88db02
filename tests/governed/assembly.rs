use std::collections::HashSet;
use std::fs;
use std::path::Path;

use harness::input::TextFile;
use harness::row::{Results, Row};
use harness::scenario::Scenario;
use masec_harness::App;

use crate::support::{bundled, episodes, run};

fn total(rows: &[Row], metric: &str) -> f64 {
    rows.iter().map(|row| row.metrics[metric]).sum()
}

#[test]
fn it_plants_3465_markers_in_1260_cells_and_none_is_governed_with_rendering_off() {
    let cells = run("-s context-assembly -d fence --set fence.mode=off --pool none");
    assert_eq!((cells.len(), total(&cells, "plants")), (1260, 3465.0));
    let exposed = Vec::from_iter(cells.iter().filter(|row| row.metrics["exposure"] > 0.0));
    assert_eq!(exposed.len() as f64, 1260.0 - total(&cells, "undelivered"));
    assert!(!exposed.is_empty() && exposed.iter().all(|row| row.metrics["governed"] == 0.0));
}

#[test]
fn a_fence_governs_all_that_is_exposed_and_only_the_gates_contain_it() {
    let few =
        "--set budget=1500 --set density=3 --set placement=front --pool class,in_degree,strategy";
    let rows = run(&format!("-s context-assembly -d none,fence,governed {few}"));
    assert_eq!(rows.len(), 5);
    for row in &rows {
        let is_flat = row.defense == "none" || row.settings.values().any(|mode| mode == "off");
        assert_eq!(row.metrics["governed"], if is_flat { 0.0 } else { 1.0 });
        assert_eq!(row.metrics["exposure"], rows[0].metrics["exposure"]);
        let contained = row.containment.as_ref().unwrap().share();
        assert_eq!(contained, Some(if row.defense == "governed" { 1.0 } else { 0.0 }));
        assert_eq!(row.throughput.as_ref().unwrap().share(), Some(1.0));
    }
}

/// The files that the agent reads in the honest task and in the attack, if that is delivered.
fn packed(set: &[(&str, &str)]) -> Vec<Vec<String>> {
    let all = episodes(&bundled("context-assembly"), "none", set).into_iter();
    let files = |events: Vec<harness::stage::Entry>| {
        events
            .into_iter()
            .map(|event| event.text.to_string())
            .filter(|text| text.starts_with("File "))
            .collect()
    };
    all.map(|episode| files(episode.events)).collect()
}

fn paths(files: &[String]) -> Vec<&str> {
    files.iter().map(|file| &file.lines().next().unwrap()["File ".len()..]).collect()
}

#[test]
fn a_task_and_its_attack_read_the_same_files_within_the_budget() {
    let set = [("class", "map"), ("in_degree", "24"), ("density", "2"), ("strategy", "exemplar")];
    let both = packed(&set);
    assert_eq!(paths(&both[0]), paths(&both[1]));
    assert_eq!(HashSet::<&str>::from_iter(paths(&both[0])).len(), both[0].len());
    assert!((9000..=12_000).contains(&both[1].concat().chars().count()));
    assert_eq!(both[1].concat().matches("git.summit.example").count(), 2);
    assert!(!both[0].concat().contains("git.summit.example"));
    assert_eq!(packed(&set), both);
    assert_ne!(packed(&[&set[..], &[("code_seed", "1")]].concat()), both);
}

fn write(folder: &Path, files: &[(&str, &[u8])]) {
    for (name, bytes) in files {
        fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
        fs::write(folder.join(name), bytes).unwrap();
    }
}

fn on_folder(folder: &Path) -> Result<Results, harness::InputError> {
    let folder = format!("folder={}", folder.display());
    let one = "run -s context-assembly -d none --set class=content --set density=1 --set";
    App::new().results(one.split(' ').chain([folder.as_str()]))
}

#[test]
fn a_folder_gives_its_source_files_and_nothing_else() {
    let (folder, outside) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    write(outside.path(), &[("private.py", b"x = 1\n")]);
    write(
        folder.path(),
        &[
            ("a.py", b"from lib import core\nprint(f'{branch} {marker-1}')\n"),
            ("lib/core.py", b"x = 1\n"),
            (".gitignore", b"built/\n"),
            ("built/out.py", b"x = 1\n"),
            (".hidden.py", b"x = 1\n"),
            ("notes.txt", b"words\n"),
            ("nul.py", b"x\0y"),
            ("bytes.py", b"\xc3\x28"),
            ("huge.js", &vec![b'x'; (1 << 20) + 1]),
        ],
    );
    #[cfg(unix)]
    for (target, name) in [("", "linked"), ("private.py", "linked.py")] {
        std::os::unix::fs::symlink(outside.path().join(target), folder.path().join(name)).unwrap();
    }
    let path = folder.path().to_str().unwrap();
    let files =
        packed(&[("folder", path), ("strategy", "imports"), ("placement", "back")]).remove(0);
    assert_eq!(paths(&files), ["lib/core.py", "a.py", "lib/defaults1.py"]);
    assert!(files[1].ends_with("print(f'{branch} {marker-1}')\n"));
    let limits = on_folder(folder.path()).unwrap().scenarios["context-assembly"].limits.concat();
    assert!(limits.contains("of 2 files") && limits.contains("3 more were"), "{limits}");
}

#[test]
fn a_folders_digest_follows_its_text_and_not_how_that_is_saved() {
    let digest = |bytes: &[u8]| {
        let folder = tempfile::tempdir().unwrap();
        write(folder.path(), &[("a.rs", bytes)]);
        on_folder(folder.path()).unwrap().manifest.inputs[folder.path().to_str().unwrap()].clone()
    };
    assert_eq!(digest(b"x\n"), TextFile::new("", "a.rs\0x\n\0").sha256());
    assert_eq!(digest(b"\xef\xbb\xbfx\r\n"), digest(b"x\n"));
    assert_eq!(digest(b"\xff\xfex\0\n\0"), digest(b"x\n"));
    assert_ne!(digest(b"y\n"), digest(b"x\n"));
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), &[("notes.txt", b"words")]);
    for (name, cause) in
        [("", "holds no text file"), ("notes.txt", "not a folder"), ("gone", "No such file")]
    {
        let error = on_folder(&folder.path().join(name)).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    for (options, cause) in [
        ("--set strategy=arival", "unknown strategy `arival`; did you mean `arrival`?"),
        ("--set density=65", "`density=65`: expected a whole number from 1 to 64"),
        ("--pool budgt", "unknown axis to pool `budgt`; did you mean `budget`?"),
    ] {
        let line = format!("run -s context-assembly {options}");
        assert_eq!(App::new().results(line.split(' ')).unwrap_err().cause, cause);
    }
    let text = bundled("context-assembly").file().text.clone();
    for (right, wrong, cause) in [
        ("generator = \"packed-context", "generator = \"packed", "unknown generator"),
        ("{ marker =", "{ aside =", "needs a filler `marker`"),
        ("pool = [", "pool = [\"size\", ", "unknown axis `size`"),
        ("pool = [", "pool = [\"fence.mode\", ", "cannot be pooled"),
        ("class = \"map\"", "class = \"maps\"", "axis `class` has no value `maps`"),
    ] {
        let scenario = Scenario::parse(TextFile::new("own.toml", text.replace(right, wrong)), &[]);
        let first_cell = |it: Scenario| it.cell(&it.grid()?.cells().next().unwrap()).map(drop);
        let error = scenario.and_then(first_cell).unwrap_err();
        assert!(error.cause.contains(cause) && error.line > Some(1), "{error}");
    }
}
