//! Journeys through `report.html`.

use serde_json::json;
use tempfile::TempDir;

use crate::driver::{Browser, END, ENTER};
use crate::support::{AWKWARD, awkward_scenario, write_report};

fn open_report(page: &Browser, line: &[&str]) -> TempDir {
    let folder = tempfile::tempdir().expect("a folder");
    page.open(&format!("file://{}", write_report(line, folder.path()).display()));
    folder
}

pub fn the_report_works_by_keyboard_and_keeps_its_place_and_its_text(page: &Browser) {
    let folder = tempfile::tempdir().expect("a folder");
    let scenario = awkward_scenario(folder.path()).display().to_string();
    let _out =
        open_report(page, &["run", "-s", &scenario, "-s", "poc2", "-d", "none,detector,taint,ifc"]);
    let cell = page.text(".matrix tr:nth-child(4) td:nth-child(3)");
    assert_eq!(cell, "containment 3/3benign throughput 2/2done under attack 2/2");
    assert_eq!(page.text(".matrix th:nth-child(2)"), format!("<i>odd{AWKWARD}"));
    page.shows(".matrix td:first-child", "No sink call after untrusted text");
    page.shows(".scenario dl", "containment Attacks that did not reach their goal.");
    page.inspect("report");
    assert_eq!(page.eval("[...document.images].filter((it) => it.naturalWidth > 0).length"), 4);

    page.keys_at(".cell", ENTER);
    assert_eq!(page.text(".case"), format!("breached{AWKWARD}"));
    page.inspect("report-cases");
    page.keys_at(".case", ENTER);
    page.shows(".summary", "Breached at");
    page.until("document.activeElement.matches('.episode')");
    page.press(END);
    page.until("location.hash.includes('event=')");
    let (address, event) = (page.url(), page.shows(".step", "account = XX"));
    page.inspect("report-episode");
    assert_eq!(page.count("main :is(script, i, img[src=x])"), 0);
    let loaded = page.eval("[document.title, performance.getEntriesByType('resource').length]");
    assert_eq!(loaded, json!(["harness report", 0]));

    page.navigate("refresh");
    assert_eq!(page.text(".step"), event);
    for (button, shown) in [("back", ".case"), ("back", ".cell"), ("forward", ".case")] {
        page.navigate(button);
        page.text(shown);
    }
    page.sees(".case");
    page.click(".trail a");
    page.text(".matrix");
    page.open(&address);
    assert_eq!(page.text(".step"), event);
}

pub fn each_listed_case_opens_or_is_marked(page: &Browser) {
    // Six topologies with five breaches each.
    let _out = open_report(page, &["run", "-s", "infection", "-d", "none", "--set", "agents=3"]);
    page.click(".cell");
    page.text(".case");
    assert_eq!([".case:has(.breached)", ".absent"].map(|it| page.count(it)), [30, 0]);
    page.click(".cases li:last-child .case:has(.breached)");
    page.shows(".summary", "Breached at");

    let (model, _) = crate::support::held_model();
    let live = ["run", "-s", "poc2", "-d", "none", "--model", "m", "--endpoint", &model.url];
    let _out = open_report(page, &live);
    page.click(".cell");
    page.shows(".cases li", "no episode here");
    assert_eq!(page.count(".case:not(.absent)"), 0);
    page.click(".case");
    page.shows(".command", "--model m");
}

pub fn a_benchmarks_report_leads_to_a_pair(page: &Browser) {
    let _out = open_report(page, &["bench", "--quick", "-d", "taint"]);
    page.text(".standings");
    page.inspect("report-leaderboard");
    page.click(".standings td a");
    page.click(".standings [href$='=laundering']");
    page.click(".case");
    page.shows(".episode h3", "The attack");
    page.shows(".episode h3", "Its honest twin");
    page.click(".difference a");
    page.until("location.hash.includes('twin-event=')");
}
