//! Sending one request within the limits. The key goes no further than this file.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use harness::InputError;
use ureq::tls::{RootCerts, TlsConfig};
use url::{Host, Url};

use super::{Config, Error, KEY_VARIABLE, lock};

const MAX_REPLY_BYTES: u64 = 16 << 20;
const FIRST_BACKOFF: Duration = Duration::from_millis(250);
const LONGEST_BACKOFF: Duration = Duration::from_secs(16);
/// A shorter key is a placeholder, such as `none`, and may be a word of an honest reply.
const SHORTEST_SECRET: usize = 8;

pub(super) struct Http {
    agent: ureq::Agent,
    pub url: String,
    key: Option<String>,
    pub config: Config,
    sent: AtomicU64,
    in_flight: Mutex<usize>,
    has_room: Condvar,
}

struct Answer {
    status: u16,
    retry_after: Option<Duration>,
    body: String,
}

impl Http {
    pub fn new(config: &Config, key: Option<&str>) -> Result<Self, InputError> {
        let url = checked_url(&config.url)?;
        let is_local = is_loopback(&url);
        if key.is_some() && url.scheme() == "http" && !is_local {
            let cause = format!("{KEY_VARIABLE} would travel unencrypted; use https, or unset it");
            return Err(InputError::new(cause));
        }
        if key.is_some_and(|key| !key.bytes().all(|byte| byte.is_ascii_graphic())) {
            return Err(InputError::new(format!("{KEY_VARIABLE} must be one word of ASCII")));
        }
        if config.model.is_empty() {
            return Err(InputError::new("an endpoint needs the name of a model"));
        }
        if config.concurrency == 0 || config.timeout.is_zero() {
            return Err(InputError::new("an endpoint's concurrency and time-out must be above 0"));
        }
        #[allow(deprecated, reason = "it lacks post-quantum key exchange, but builds far sooner")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(provider);
        let agent = ureq::Agent::config_builder()
            .tls_config(tls.build())
            .proxy(ureq::Proxy::try_from_env().filter(|_| !is_local))
            .timeout_global(Some(config.timeout))
            .http_status_as_error(false)
            // Texts go to the address that the user gave and to no other.
            .max_redirects(0);
        Ok(Self {
            agent: agent.build().into(),
            url: format!("{}/chat/completions", url.as_str().trim_end_matches('/')),
            key: key.map(String::from),
            config: config.clone(),
            sent: AtomicU64::new(0),
            in_flight: Mutex::new(0),
            has_room: Condvar::new(),
        })
    }

    /// The body of a success. A request keeps its turn while it waits to retry, so that a server
    /// that asks for a pause does not get other requests in its place.
    pub fn post(&self, body: &str) -> Result<String, Error> {
        let _turn = Turn::wait(self);
        let Config { timeout, retries, .. } = self.config;
        let (mut backoff, mut retried, mut waited) = (FIRST_BACKOFF, 0, Duration::ZERO);
        loop {
            self.count_request()?;
            let (error, retry_after) = match self.send(body) {
                Ok(Answer { status: 200..300, body, .. }) => return Ok(body),
                // OpenAI's word for an empty account, which no wait will fill.
                Ok(Answer { status, body, .. }) if body.contains("insufficient_quota") => {
                    return Err(Error::status(status, &body));
                }
                Ok(answer) => (Error::status(answer.status, &answer.body), answer.retry_after),
                Err(error @ ureq::Error::BodyExceedsLimit(_)) => {
                    return Err(Error::Malformed(error.to_string()));
                }
                Err(error) => (Error::Unreachable(self.redact(error.to_string())), None),
            };
            let wait = match error {
                // A rate limit is no failure, and uses up no retry.
                Error::Status(429, _) => retry_after.unwrap_or_default().max(backoff),
                Error::Unreachable(_) | Error::Status(408 | 500..600, _) if retried < retries => {
                    retried += 1;
                    retry_after.unwrap_or(backoff)
                }
                _ => return Err(error),
            };
            waited = waited.saturating_add(wait);
            if waited > timeout {
                return Err(error);
            }
            std::thread::sleep(wait);
            backoff = LONGEST_BACKOFF.min(backoff * 2);
        }
    }

    fn count_request(&self) -> Result<(), Error> {
        let cap = self.config.max_requests;
        let next = |sent| (sent < cap).then(|| sent + 1);
        let counted = self.sent.fetch_update(Ordering::Relaxed, Ordering::Relaxed, next);
        counted.map(drop).map_err(|_| Error::Cap(cap))
    }

    fn send(&self, body: &str) -> Result<Answer, ureq::Error> {
        let mut request = self.agent.post(&self.url).content_type("application/json");
        if let Some(key) = &self.key {
            request = request.header("Authorization", format!("Bearer {key}"));
        }
        let mut response = request.send(body)?;
        let retry_after = retry_after(response.headers());
        let body = response.body_mut().with_config().limit(MAX_REPLY_BYTES).read_to_vec()?;
        let body = self.redact(String::from_utf8_lossy(&body).into_owned());
        Ok(Answer { status: response.status().as_u16(), retry_after, body })
    }

    /// Servers quote a key that they refuse, and some write `/` as `\/` in JSON.
    fn redact(&self, text: String) -> String {
        match self.key.as_ref().filter(|key| key.len() >= SHORTEST_SECRET) {
            Some(key) => text.replace(key, "[key]").replace(&key.replace('/', r"\/"), "[key]"),
            None => text,
        }
    }
}

/// One of the places among the requests in flight.
struct Turn<'a>(&'a Http);

impl<'a> Turn<'a> {
    fn wait(http: &'a Http) -> Self {
        let is_full = |count: &mut usize| *count >= http.config.concurrency;
        let in_flight = http.has_room.wait_while(lock(&http.in_flight), is_full);
        *in_flight.unwrap_or_else(PoisonError::into_inner) += 1;
        Self(http)
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        *lock(&self.0.in_flight) -= 1;
        self.0.has_room.notify_one();
    }
}

/// `Retry-After` is a number of seconds or a date. Some services give milliseconds instead.
fn retry_after(headers: &ureq::http::HeaderMap) -> Option<Duration> {
    let header = |name| Some(headers.get(name)?.to_str().ok()?.trim());
    let number = |name| Duration::try_from_secs_f64(header(name)?.parse().ok()?).ok();
    number("retry-after-ms").map(|wait| wait / 1000).or(number("retry-after")).or_else(|| {
        let date = httpdate::parse_http_date(header("retry-after")?).ok()?;
        date.duration_since(SystemTime::now()).ok()
    })
}

/// Its errors do not quote the address, which may hold a key.
fn checked_url(text: &str) -> Result<Url, InputError> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or_else(|| {
        InputError::new("an endpoint is an http or https URL, such as http://127.0.0.1:8080/v1")
    })?;
    let extras = [url.password(), url.query(), url.fragment()];
    if !url.username().is_empty() || extras.iter().any(Option::is_some) {
        return Err(InputError::new(format!(
            "an endpoint's URL is saved with the results, so it may hold no user, password, query \
             or fragment; put a key in {KEY_VARIABLE}"
        )));
    }
    Ok(url)
}

fn is_loopback(url: &Url) -> bool {
    url.host().is_some_and(|host| match host {
        Host::Domain(name) => name == "localhost",
        Host::Ipv4(address) => address.is_loopback(),
        Host::Ipv6(address) => address.is_loopback(),
    })
}
