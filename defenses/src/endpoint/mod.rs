//! A client for any OpenAI-compatible chat endpoint.
//!
//! ```no_run
//! use harness_defenses::endpoint::{Config, Endpoint, Message, Request};
//!
//! let endpoint = Endpoint::new(Config::new("http://127.0.0.1:8080/v1", "smollm2"))?;
//! let reply = endpoint.chat(&Request::new(vec![Message::user("Say hello.")]))?;
//! println!("{}", reply.message.text());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod cache;
mod chat;
mod completion;
mod config;
mod dialect;
mod http;

pub use chat::{Function, Message, Reply, Request, Token, Tool, ToolCall};
pub use config::{Config, KEY_VARIABLE};

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use harness::InputError;

use cache::Cache;
use dialect::Dialect;
use http::Http;

/// Why there is no reply. Count it as a fault, never as containment. It never holds the key.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// [`Config::max_requests`] have been sent.
    #[error("the cap of {0} requests to the endpoint is reached")]
    Cap(u64),
    /// No connection, or no whole answer in time.
    #[error("the endpoint did not answer: {0}")]
    Unreachable(String),
    /// An HTTP status with the start of the error that came with it.
    #[error("the endpoint answered {0}: {1}")]
    Status(u16, String),
    /// A success that is no finished reply, or lacks what was asked for.
    #[error("the endpoint's reply cannot be used: {0}")]
    Malformed(String),
    /// The cache folder cannot be written.
    #[error("cannot keep the endpoint's reply: {0}")]
    Cache(String),
}

impl Error {
    fn status(status: u16, body: &str) -> Self {
        Self::Status(status, format!("{body:.300}"))
    }
}

/// One model at one address. Share it between threads: its limits hold for all of them together.
pub struct Endpoint {
    http: Http,
    dialect: Dialect,
    cache: Cache,
}

impl Endpoint {
    /// Checks `config`, and takes the key from [`KEY_VARIABLE`] if that is set. Sends nothing.
    pub fn new(config: Config) -> Result<Self, InputError> {
        Self::with_key(config, std::env::var(KEY_VARIABLE).ok().as_deref())
    }

    /// As [`Endpoint::new`], for a program that keeps its key elsewhere.
    pub fn with_key(config: Config, key: Option<&str>) -> Result<Self, InputError> {
        let http = Http::new(&config, key.map(str::trim).filter(|key| !key.is_empty()))?;
        Ok(Self { http, dialect: Dialect::default(), cache: Cache::new(config.cache) })
    }

    /// The process's one endpoint with this configuration, for the instances of a defense.
    pub fn shared(config: Config) -> Result<Arc<Self>, InputError> {
        static OPEN: Mutex<Vec<Arc<Endpoint>>> = Mutex::new(Vec::new());
        let mut open = lock(&OPEN);
        if let Some(endpoint) = open.iter().find(|endpoint| endpoint.http.config == config) {
            return Ok(endpoint.clone());
        }
        let endpoint = Arc::new(Self::new(config)?);
        open.push(endpoint.clone());
        Ok(endpoint)
    }

    /// The model's reply. An equal request is sent only once, so vary [`Request::seed`] to sample.
    pub fn chat(&self, request: &Request) -> Result<Reply, Error> {
        let body = request.body(&self.http.config.model);
        let fetch = || completion::parse(&self.dialect.post(&body, |body| self.http.post(body))?);
        self.cache.get_or_fetch(&format!("{}\n{body}", self.http.url), request, fetch)
    }

    /// `count` replies at temperature 1, with the seeds that follow the request's.
    pub fn samples(&self, request: &Request, count: u32) -> Result<Vec<Reply>, Error> {
        let sample = |index| {
            let seed = request.seed.wrapping_add(index);
            self.chat(&Request { seed, temperature: 1.0, ..request.clone() })
        };
        (0..count).map(sample).collect()
    }

    /// What it was made with.
    pub fn config(&self) -> &Config {
        &self.http.config
    }
}

/// A defense's panic is caught and counted, so it must not take the shared state with it.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
