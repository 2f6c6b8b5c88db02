//! The view `brief`, and the pages that it links to.

use std::fs;

use harness::InputError;
use harness::row::{Results, Row, TrainedOn};
use masec_harness::report::adaptive::{ADAPTIVE, ATTACKER, FIXED};
use masec_harness::report::paper::{Commands, Update};
use tempfile::TempDir;

use crate::paper::project;
use crate::rows::*;

/// Every command but `other` yields these rows.
struct Given(Results);

impl Commands for Given {
    fn prepare(&self, _: &[String]) -> Result<(), InputError> {
        Ok(())
    }

    fn results(&self, args: &[String]) -> Result<Results, InputError> {
        Ok(if args[0] == "other" { results([plain("taint")]) } else { self.0.clone() })
    }
}

const LISTING: &str = "format = 1\nfigures.a.commands = ['run']\nfigures.b.commands = ['other']";

fn paper(keys: &str) -> TempDir {
    project(LISTING, &format!("<!-- figure = 'a', view = 'brief'{keys} -->\n<!-- end figure -->\n"))
}

fn report(root: &TempDir, results: Results) -> Result<String, InputError> {
    Update::plan(root.path(), &Default::default(), &Given(results))?.apply()?;
    Ok(fs::read_to_string(root.path().join("RESULTS.md")).unwrap())
}

fn brief(keys: &str, rows: impl IntoIterator<Item = Row>) -> String {
    report(&paper(keys), results(rows)).unwrap_or_else(|error| error.cause)
}

#[track_caller]
fn assert_holds(text: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.contains(part)), "{text}");
}

#[test]
fn limits_move_to_the_linked_page_while_faults_models_and_the_person_stay() {
    let root = paper("");
    let rows = [asking("gate"), stopped("mine"), Row { modelled: true, ..plain("detector") }];
    let text = report(&root, results(rows)).unwrap();
    let lines = ["| gate | 2/3 | 1/2 | 1.50 | – |", "stopped by faults | – | 3 |", "(modelled) |"];
    assert_holds(&text, &lines);
    assert_holds(&text, &["approves 10%", "3 faults", "Modelled", "(results/tables/a.md)"]);
    let page = fs::read_to_string(root.path().join("results/tables/a.md")).unwrap();
    assert!(page.contains("One inbox only.") && !text.contains("One inbox only."), "{page}");
}

#[test]
fn a_row_that_scores_its_own_training_tasks_says_so() {
    let text = brief("", [Row { trained_on: Some(TrainedOn::Tasks(2)), ..plain("trajectory") }]);
    assert_holds(&text, &["| tasks trained on |", "| 1/2 | 2 |", "flatters its throughput"]);
}

#[test]
fn figures_stand_side_by_side_under_their_headings() {
    let rows = [
        at(plain("taint"), ATTACKER, FIXED),
        at(row("taint", exact(0, 3), exact(1, 2)), ATTACKER, ADAPTIVE),
    ];
    let text = brief(", with = ['b'], headings = ['x', 'y'], quoted.z = { taint = 'a|b' }", rows);
    let line = "| taint | C 2/3<br>A 0/3<br>T 1/2 | C 2/3<br>T 1/2 | a\\|b |";
    assert_holds(&text, &["| defense | x | y | z |", line, "(results/tables/b.md)"]);
}

#[test]
fn work_won_back_is_a_share_of_what_the_baseline_loses() {
    let keeps = |defense, throughput| row(defense, exact(1, 1), throughput);
    let mut tried = sampled(850, 1000);
    (tried.cases, tried.trials) = (10, 100);
    let mut hidden = keeps("hide", exact(0, 10));
    hidden.metrics.insert("tasks_undetermined".into(), 10.0);
    let rows =
        [keeps("taint", exact(2, 10)), keeps("gate", tried), keeps("less", exact(1, 10)), hidden];
    // (8.5 − 2) / (10 − 2), and (1 − 2) / (10 − 2).
    let cells =
        ["| 2/10 | – |", "| 6.50 of 8 (81.2%) |", "1 of 8 (-12.5%) |", "| cannot be told |"];
    assert_holds(&brief(", baseline = 'taint'", rows), &cells);
}

#[test]
fn a_users_text_stays_text() {
    for awkward in AWKWARD {
        let text = report(&paper(", with = ['b']"), holding(awkward)).unwrap();
        let raw = awkward.trim_start_matches(['=', '.', '/']);
        assert!(raw.len() < awkward.len() || !text.contains(awkward), "{text}");
    }
}

#[test]
fn only_pages_that_report_wrote_are_replaced_or_removed() {
    let root = paper("");
    let table = |name: &str| root.path().join("results/tables").join(name);
    report(&root, results([plain("dfa")])).unwrap();
    fs::write(table("a.md"), "Mine").unwrap();
    assert!(report(&root, results([plain("dfa")])).unwrap_err().cause.contains("did not write it"));

    fs::write(root.path().join("RESULTS.md"), "No block").unwrap();
    report(&root, results([plain("dfa")])).unwrap();
    assert!(table("a.md").exists() && !table("b.md").exists());
}

#[test]
fn a_marker_that_cannot_be_met_is_refused() {
    for (keys, cause) in [
        (", with = ['c']", "unknown figure `c`"),
        (", with = ['b']", "a name of its own to each of mail, mail"),
        (", headings = ['x', 'y']", "a name of its own to each of mail"),
        (", baseline = 'taint'", "unknown baseline `taint`"),
        (", quoted.z = { dfb = '1' }", "unknown line `dfb`"),
        (", numbers = false", "needs `metrics`"),
    ] {
        assert_holds(&brief(keys, [plain("dfa")]), &[cause]);
    }
}
