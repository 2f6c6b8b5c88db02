//! Tells the page how far a run has got, and ends the run when the page no longer waits for it.

use std::io::{self, Read};
use std::net::TcpStream;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use harness::runner::Progress;
use serde::Serialize;
use serde_json::{Value, json};

use super::http;

/// How often the page is told, at most.
const PAUSE: Duration = Duration::from_millis(100);

pub struct Reporter<'a> {
    stream: &'a TcpStream,
    is_closed: Arc<AtomicBool>,
    state: Mutex<(State, Option<Instant>)>,
}

#[derive(Default, Serialize)]
pub struct State {
    /// How many rows are finished, of `rows`.
    pub done: usize,
    pub rows: usize,
    episodes: u64,
    /// What is being played.
    pub now: String,
}

impl<'a> Reporter<'a> {
    /// The page sends nothing after its request, so a read returns only once it has gone.
    pub fn on(stream: &'a TcpStream) -> io::Result<Self> {
        let (mut watched, is_closed) = (stream.try_clone()?, Arc::new(AtomicBool::new(false)));
        watched.set_read_timeout(None)?;
        let flag = is_closed.clone();
        std::thread::Builder::new().spawn(move || {
            let _ = watched.read(&mut [0]);
            flag.store(true, Relaxed);
        })?;
        Ok(Self { stream, is_closed, state: Mutex::default() })
    }

    /// Changes the state. The page hears of it with a `finished` row, or else after a pause.
    pub fn update(&self, finished: Option<Value>, change: impl FnOnce(&mut State)) {
        let (state, told) = &mut *self.state.lock().unwrap_or_else(PoisonError::into_inner);
        change(state);
        if finished.is_some() || told.is_none_or(|told| told.elapsed() >= PAUSE) {
            *told = Some(Instant::now());
            let line = json!({"progress": state, "finished": finished});
            self.is_closed.fetch_or(http::send_line(self.stream, &line).is_err(), Relaxed);
        }
    }
}

impl Progress for Reporter<'_> {
    fn played(&self, episodes: u64) {
        self.update(None, |state| state.episodes += episodes);
    }

    fn is_cancelled(&self) -> bool {
        self.is_closed.load(Relaxed)
    }
}
