//! The served page and the HTML report, in headless Chromium.

use std::cell::LazyCell;
use std::process::Command;

use serde_json::json;

use crate::Fallible;
use crate::bench::{Bench, NotRun};
use crate::driver::Browser;
use crate::inputs::{AGENTS, CASES, Input, NON_LATIN_FILE, PASSED_ON, PROSE_FILE, ROWS};
use crate::process::prepare;
use crate::support::Server;
use crate::timing::{Effort, Job};

const JOBS: &str = include_str!("page.js");

/// Where a job of `page.js` is done.
#[derive(Clone, Copy)]
enum Place {
    /// In this view, of a server that offers the input as a scenario.
    View(&'static str),
    /// In the Lab, on the input as a text.
    Lab,
    /// In the report of a run on the input.
    Report,
}

/// The Lab takes 256 KiB at most.
const TEXTS: [Input; 2] = [
    PROSE_FILE.smaller("200 KB of prose", 200_000),
    NON_LATIN_FILE.smaller("200 KB of non-Latin text", 200_000),
];

const TIMED: [(&str, &str, Place, &[Input]); 6] = [
    ("Opening the page", "open", Place::View("leaderboard"), &[]),
    ("A benchmark", "benchmark", Place::View("run"), &[AGENTS, CASES, ROWS]),
    ("An episode", "episode", Place::View("episode"), &[AGENTS, PASSED_ON, CASES]),
    ("The Lab", "lab", Place::Lab, &TEXTS),
    ("Opening `report.html`", "open", Place::Report, &[ROWS]),
    ("An episode in `report.html`", "reportedEpisode", Place::Report, &[PASSED_ON]),
];

pub fn time(bench: &mut Bench) {
    bench.effort = Effort::SURVEY;
    let browser = LazyCell::new(|| {
        let has = |program| Command::new(program).arg("--version").output().is_ok();
        (has("chromium") && has("chromedriver")).then(Browser::chromium)
    });
    for (what, function, place, large) in TIMED {
        let job = |path: &str| {
            let missing = || NotRun("needs `chromium` and `chromedriver`".into());
            job(browser.as_ref().ok_or_else(missing)?, function, place, path)
        };
        let (label, input, size) = match place {
            Place::Lab => ("200 bytes", PROSE_FILE, 200),
            Place::View(_) | Place::Report => ("10 cases", CASES, 10),
        };
        bench.time(&format!("page/{what}: {label}"), || job(&input.written(size)?));
        for input in large {
            bench.growth(&format!("page/{what}: {}", input.label), input, job);
        }
    }
}

fn job<'a>(browser: &'a Browser, function: &str, place: Place, path: &str) -> Fallible<Job<'a>> {
    let served = |options: &[&str], view: &str| {
        let server = Server::start(options);
        (format!("{}#{view}", server.url()), Some(server))
    };
    let mut text = String::new();
    let (url, server) = match place {
        Place::View(view) => served(&["-s", path, "-d", "taint"], view),
        Place::Lab => {
            text = std::fs::read_to_string(path)?;
            served(&[], "lab")
        }
        Place::Report => {
            prepare(&format!("run -s {path} -d taint --out {path}.report"))?;
            let file = std::path::absolute(format!("{path}.report/report.html"))?;
            (format!("file://{}", file.display()), None)
        }
    };
    let script = format!("(() => {{ {JOBS} return jobs.{function}({}); }})()", json!(text));
    Ok(Job::reporting(move || {
        let _kept_running = &server;
        browser.open(&url);
        Ok(browser.eval(&script).as_f64().ok_or("the page gave no time")?)
    }))
}
