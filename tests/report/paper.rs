use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use harness::InputError;
use harness::row::{Results, Row, SCORING};
use masec_harness::report::paper::{Commands, FIGURES, Update};
use tempfile::TempDir;

use crate::rows::*;

/// `copy FROM TO` prepares. `run DEFENSE` yields two cells, and `read FILE` a row named by the file.
struct Toy;

impl Commands for Toy {
    fn prepare(&self, args: &[String]) -> Result<(), InputError> {
        fs::copy(&args[1], &args[2]).map(drop).map_err(InputError::new)
    }

    fn results(&self, args: &[String]) -> Result<Results, InputError> {
        let mut results = match args[0].as_str() {
            "run" => {
                let row = Row { metrics: [("spread".into(), 0.25)].into(), ..plain(&args[1]) };
                results([1, 5].map(|agents| at(row.clone(), "agents", agents)))
            }
            "read" => results([plain(&fs::read_to_string(&args[1]).unwrap())]),
            _ => return Err(InputError::new("no such command")),
        };
        results.manifest.command = args.to_vec();
        results.manifest.inputs.insert(args[1].clone(), "digest".into());
        Ok(results)
    }
}

const LISTING: &str =
    "format = 1\n[figures.both]\ncommands = ['run taint', 'run dfa', 'run dfa']\n";
const OUTSIDE: &str = "format = 1\n[figures.logs]\nprepare = ['copy {data}/log {tmp}/log']\n\
                       commands = ['read {tmp}/log', 'read {data}/log']\n";

fn block(marker: &str) -> String {
    format!("<!-- figure = {marker} -->\n<!-- end figure -->\n")
}

pub fn project(listing: &str, document: &str) -> TempDir {
    let root = tempfile::tempdir().unwrap();
    fs::create_dir(root.path().join("results")).unwrap();
    fs::write(root.path().join(FIGURES), listing).unwrap();
    fs::write(root.path().join("RESULTS.md"), document).unwrap();
    root
}

fn plan(root: &TempDir, data: Option<&Path>) -> Result<Update, InputError> {
    let inputs = BTreeMap::from_iter(data.map(|path| ("data".to_owned(), path.to_owned())));
    Update::plan(root.path(), &inputs, &Toy)
}

fn read(root: &TempDir, path: &str) -> String {
    fs::read_to_string(root.path().join(path)).unwrap()
}

fn regenerated(root: &TempDir) -> String {
    plan(root, None).unwrap().apply().unwrap();
    let again = plan(root, None).unwrap();
    assert!(again.stale.is_empty() && again.orphans.is_empty(), "{again:?}");
    read(root, "RESULTS.md")
}

fn data(text: &str) -> TempDir {
    let folder = tempfile::Builder::new().prefix("some data").tempdir().unwrap();
    fs::write(folder.path().join("log"), text).unwrap();
    folder
}

#[test]
fn blocks_are_filled_and_prose_is_left_alone() {
    let before = format!("# Title  \n\n```\n{}```\n<!-- a remark -->\n", block("'example'"));
    let blocks = block("'both', view = 'table'") + &block("'both', view = 'matrix'");
    let text = regenerated(&project(LISTING, &format!("{before}{blocks}The end")));
    assert!(text.starts_with(&before) && text.ends_with("<!-- end figure -->\nThe end"), "{text}");
    assert_eq!(text.matches("| 5 | dfa | 2/3 | 1/2 |\n").count(), 1, "{text}");
    assert!(text.contains("| taint | C 2/3<br>T 1/2<br>worst of 2 cells |"), "{text}");
}

#[test]
fn a_document_keeps_its_line_endings() {
    let document = format!("Prose\n\n{}", block("'both', view = 'table'"));
    let [unix, windows] = ["\n", "\r\n"]
        .map(|ending| regenerated(&project(LISTING, &document.replace('\n', ending))));
    assert_eq!(windows, unix.replace('\n', "\r\n"));
}

#[test]
fn filters_and_metrics_choose_rows_and_columns() {
    let marker =
        "'both', view = 'table', defenses = ['dfa'], params.agents = [5], metrics = ['spread']";
    let text = regenerated(&project(LISTING, &block(marker)));
    assert!(text.contains("| --- |\n| dfa | 2/3 | 1/2 | 0.25 |\n\n") && text.contains("agents=5"));
}

#[test]
fn an_edited_number_is_stale_and_an_unused_chart_is_an_orphan() {
    let table = block("'both', view = 'table'");
    let root =
        project(LISTING, &(table.clone() + &block("'both', view = 'axis', axis = 'agents'")));
    let edited = regenerated(&root).replace("2/3", "3/3");
    fs::write(root.path().join("RESULTS.md"), &edited).unwrap();
    assert_eq!(Vec::from_iter(plan(&root, None).unwrap().stale.keys()), ["RESULTS.md"]);
    assert_eq!(read(&root, "RESULTS.md"), edited);

    fs::write(root.path().join("RESULTS.md"), table).unwrap();
    fs::write(root.path().join("results/charts/notes.txt"), "mine").unwrap();
    assert_eq!(plan(&root, None).unwrap().orphans, ["results/charts/both-by-agents.svg"]);
    regenerated(&root);
    assert_eq!(read(&root, "results/charts/notes.txt"), "mine");
}

#[test]
fn outside_figures_are_kept_without_their_input_and_hold_no_path() {
    let root = project(OUTSIDE, &block("'logs', view = 'table'"));
    assert!(plan(&root, None).unwrap_err().cause.ends_with("give --input data=PATH"));
    plan(&root, Some(data("taint").path())).unwrap().apply().unwrap();
    assert!(read(&root, "results/rows/logs.json").contains(r#""{tmp}/log":"digest""#));

    let without = plan(&root, None).unwrap();
    assert!(without.stale.is_empty() && without.kept["logs"] == "--input data=PATH");
    assert!(plan(&root, Some(data("taint").path())).unwrap().stale.is_empty());
    assert_eq!(plan(&root, Some(data("changed").path())).unwrap().stale.len(), 3);

    for (old, new) in [("read {tmp}/log", "read {tmp}/other"), ("copy", "move")] {
        fs::write(root.path().join(FIGURES), OUTSIDE.replace(old, new)).unwrap();
        assert!(plan(&root, None).unwrap_err().cause.contains("come from another command"));
    }
}

#[test]
fn rows_that_were_kept_from_older_scoring_rules_say_so_wherever_they_are_tabled() {
    let root = project(OUTSIDE, &block("'logs', view = 'brief'"));
    plan(&root, Some(data("taint").path())).unwrap().apply().unwrap();
    let warnings = || {
        ["RESULTS.md", "results/tables/logs.md"]
            .map(|page| read(&root, page).matches("Scored by version 1 of the rules").count())
    };
    assert_eq!(warnings(), [0, 0]);

    let rows = "results/rows/logs.json";
    let older = read(&root, rows).replace(&format!(r#""scoring":{SCORING},"#), "");
    fs::write(root.path().join(rows), older).unwrap();
    plan(&root, None).unwrap().apply().unwrap();
    assert_eq!(warnings(), [1, 1]);
    assert!(plan(&root, None).unwrap().stale.is_empty());
}

#[test]
fn a_bad_block_is_refused_with_its_line() {
    let open = "<!-- figure = 'both', view = 'table' -->\n";
    let table = |rest: &str| block(&format!("'both', view = 'table', {rest}"));
    for (document, cause) in [
        (block("'bath', view = 'table'"), "unknown figure `bath`; did you mean `both`?"),
        (block("'both', view = 'pie'"), "unknown variant `pie`"),
        (block("'both', view = 'axis'"), "`axis` and `view = \"axis\"` go together"),
        (block("'both', view = 'axis', axis = 'agent'"), "unknown axis `agent`"),
        (table("defense = ['dfa']"), "unknown key `defense`; did you mean `defenses`?"),
        (table("defenses = ['tiant']"), "unknown defense `tiant`"),
        (table("metrics = ['sprad']"), "unknown metric `sprad`"),
        (table("params.agents = [7]"), "unknown value of agents `7`"),
        (format!("{open}Prose\n\n{}", table("")), "this block has no `<!-- end figure -->`"),
        (open.into(), "this block has no"),
        (format!("Prose {open}"), "a marker must fill one line"),
        ("<!-- end figure -->".into(), "no block is open here"),
    ] {
        let error = plan(&project(LISTING, &format!("Prose\n\n{document}")), None).unwrap_err();
        assert!(error.to_string().starts_with(&format!("RESULTS.md:3: {cause}")), "{error}");
    }
}

#[test]
fn a_bad_figure_is_refused_with_its_line() {
    for (listing, expected) in [
        ("format = 2\n[figures]", "1: this version reads `format = 1`"),
        ("format = 1\n[figures.'../a']\ncommands = ['run a']", "2: name a figure with a-z"),
        ("format = 1\n[figures.a]\ncommands = []", "2: a figure needs a command"),
        ("format = 1\n[figures.a]\ncommands = ['run \"a']", "3: a command needs words"),
        ("format = 1\n[figures.a]\ncommands = ['walk a']", "3: no such command"),
    ] {
        let error = plan(&project(listing, ""), None).unwrap_err();
        assert!(error.to_string().starts_with(&format!("{FIGURES}:{expected}")), "{error}");
    }
    let unwanted = plan(&project(LISTING, ""), Some(Path::new("."))).unwrap_err();
    assert_eq!(unwanted.cause, "unknown input `data`; there are none");
}
