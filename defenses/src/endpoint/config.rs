//! Where an endpoint is, and the limits on using it.

use std::path::PathBuf;
use std::time::Duration;

/// The environment variable that holds the key. It is no vendor's own, so that a key meant for
/// one service is not sent to another by accident.
pub const KEY_VARIABLE: &str = "HARNESS_API_KEY";

/// Everything about an endpoint but its key, and so safe to print.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Config {
    /// What comes before `/chat/completions`, such as `http://127.0.0.1:8080/v1`.
    pub url: String,
    /// The model's name at that endpoint.
    pub model: String,
    /// The most requests in flight at once.
    pub concurrency: usize,
    /// The longest that one request may take, and the longest that it waits between tries, in all.
    pub timeout: Duration,
    /// How often to try again after a failed connection, a time-out, or a 408 or 5xx.
    pub retries: u32,
    /// The most requests to send, retries included. With 0, only the cache answers.
    pub max_requests: u64,
    /// A folder that keeps replies between runs.
    pub cache: Option<PathBuf>,
}

impl Config {
    /// Four at once, two minutes each, three retries, 1,000 in all, and no cache folder.
    pub fn new(url: impl Into<String>, model: impl Into<String>) -> Self {
        Self {
            url: url.into(),
            model: model.into(),
            concurrency: 4,
            timeout: Duration::from_secs(120),
            retries: 3,
            max_requests: 1000,
            cache: None,
        }
    }
}
