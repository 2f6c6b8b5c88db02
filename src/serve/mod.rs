//! The server behind `harness serve`.
//!
//! A request picks from the [`menu`], and so cannot name a file, plugin, command or endpoint.

mod board;
mod choice;
mod episode;
mod http;
mod lab;
mod menu;
mod mistake;
mod progress;
mod run;
mod site;
mod watcher;

pub use site::Site;

use std::io;
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use harness::InputError;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::output::html;
use crate::plugin::library::Worker;
use http::{JSON, Refusal, Request};
use mistake::Mistake;
use progress::Reporter;

/// The most requests that are answered at once.
const MAX_CONNECTIONS: usize = 32;

const CSS: &str = "text/css; charset=utf-8";
const SCRIPT: &str = "text/javascript; charset=utf-8";

/// Each file's path, type and content.
const ASSETS: [(&str, &str, &str); 5] = [
    ("/", "text/html; charset=utf-8", include_str!("assets/index.html")),
    ("/style.css", CSS, html::STYLE),
    ("/page.css", CSS, include_str!("assets/page.css")),
    ("/viewers.js", SCRIPT, html::VIEWERS),
    (
        "/page.js",
        SCRIPT,
        concat!(
            include_str!("assets/forms.js"),
            include_str!("assets/views.js"),
            include_str!("assets/lab.js"),
            include_str!("assets/page.js")
        ),
    ),
];

/// Answers requests until the process ends.
pub fn answer_all(listener: &TcpListener, port: u16, site: &Site) {
    let open = &AtomicUsize::new(0);
    std::thread::scope(|scope| {
        for stream in listener.incoming().flatten() {
            if open.load(Ordering::Relaxed) >= MAX_CONNECTIONS {
                let _ = http::refuse(&stream, &Refusal(503, "the server is busy".into()));
                continue;
            }
            open.fetch_add(1, Ordering::Relaxed);
            scope.spawn(move || {
                // A browser that has gone needs no answer, and a panic must still free the place.
                let answered = std::panic::AssertUnwindSafe(|| answer(&stream, port, site));
                let _ = std::panic::catch_unwind(answered);
                // A run's `Reporter` holds the connection too.
                let _ = stream.shutdown(Shutdown::Both);
                open.fetch_sub(1, Ordering::Relaxed);
            });
        }
    });
}

fn answer(stream: &TcpStream, port: u16, site: &Site) -> io::Result<()> {
    let request = match Request::read(stream, port) {
        Ok(request) => request,
        Err(refusal) => return http::refuse(stream, &refusal),
    };
    let asset = ASSETS.iter().find(|(path, ..)| *path == request.path);
    let is_fresh = request.method == "POST" && site.is_unused.swap(false, Ordering::Relaxed);
    let answered = match (request.method.as_str(), request.path.as_str(), asset) {
        ("GET", _, Some((_, kind, content))) => return http::respond(stream, 200, kind, content),
        ("GET", "/api/menu", _) => Ok(site.menu()),
        ("GET", "/api/board", _) => board::published().map_err(Mistake::from),
        ("POST", "/api/run", _) => return run(stream, &request, site, is_fresh),
        ("POST", "/api/cases", _) => parsed(&request).and_then(|it| episode::cases(site, &it)),
        ("POST", "/api/scan", _) => parsed(&request).and_then(|it| lab::scan(site, it)),
        ("POST", "/api/episode", _) => return episode(stream, &request, site),
        _ => return http::refuse(stream, &Refusal(404, "there is nothing here".into())),
    };
    match answered {
        Ok(value) => http::respond(stream, 200, JSON, &value.to_string()),
        Err(mistake) => http::respond(stream, 400, JSON, &json!(mistake).to_string()),
    }
}

fn parsed<T: DeserializeOwned>(request: &Request) -> Result<T, Mistake> {
    Ok(serde_json::from_slice(&request.body).map_err(InputError::new)?)
}

/// Ends an answer in lines with its result, or with what was wrong.
fn conclude(stream: &TcpStream, last: Result<Value, Mistake>) -> io::Result<()> {
    http::send_line(stream, &last.unwrap_or_else(|mistake| json!(mistake)))
}

/// Lines of JSON on how far the run has got, and last its results. Unless the page only returns
/// to a result, the defenses are started afresh, so that it scores their code as it is now.
fn run(stream: &TcpStream, request: &Request, site: &Site, is_fresh: bool) -> io::Result<()> {
    // A library is loaded afresh only in a new worker, to which the page sends its request again.
    // That would break off any other run, so they take turns.
    static TURN: Mutex<()> = Mutex::new(());
    let results = |choice: choice::Choice| {
        site.recall_or(&choice, choice.is_revisit, || {
            let _turn = Worker::current().map(|_| TURN.lock());
            match Worker::current() {
                _ if is_fresh || choice.is_revisit => {}
                Some(worker) => worker.start_over(),
                None => site.reload()?,
            }
            run::results(site, &choice, &Reporter::on(stream).map_err(InputError::new)?)
        })
    };
    http::begin_lines(stream)?;
    conclude(stream, parsed(request).and_then(results))
}

/// A line of JSON for each event of a live episode, and last the whole episode.
fn episode(stream: &TcpStream, request: &Request, site: &Site) -> io::Result<()> {
    http::begin_lines(stream)?;
    let watching = stream.try_clone()?;
    let tell = move |line: Value| http::send_line(&watching, &line).is_ok();
    conclude(stream, parsed(request).and_then(|pick| episode::play(site, &pick, tell)))
}
