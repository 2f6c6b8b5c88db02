//! The options that put a model in the agents' place.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use harness::InputError;
use harness::model::Model;
use harness_defenses::endpoint::Config;

use super::options::seconds;
use super::remote_model::Remote;

/// Which model plays the agents, and the limits on asking it.
#[derive(clap::Args)]
#[command(next_help_heading = "Live agents")]
pub struct Live {
    /// Let this model play the agents, in place of the script
    #[arg(long, value_name = "NAME", requires = "endpoint")]
    model: Option<String>,
    /// Its OpenAI-compatible address; the key comes from HARNESS_API_KEY
    #[arg(long, value_name = "URL", requires = "model")]
    endpoint: Option<String>,
    /// How freely the model samples
    #[arg(long, value_name = "T", default_value_t = 0.7, requires = "model")]
    temperature: f64,
    /// The longest reply, in tokens
    #[arg(long, value_name = "N", default_value_t = 1024, requires = "model")]
    max_tokens: u32,
    /// The most requests to send, retries included [default: 1000]
    #[arg(long, value_name = "N", requires = "model")]
    max_requests: Option<u64>,
    /// The most requests in flight; each needs one of --threads [default: 4]
    #[arg(long, value_name = "N", requires = "model")]
    concurrency: Option<usize>,
    /// How long one request may take [default: 120]
    #[arg(long, value_name = "SECONDS", requires = "model", value_parser = seconds)]
    request_timeout: Option<Duration>,
    /// Keep the replies in this folder, so that a rerun sends nothing
    #[arg(long, value_name = "DIR", requires = "model")]
    cache: Option<PathBuf>,
}

impl Live {
    /// The options that decide what the model says, each with its value.
    pub fn options(&self) -> Vec<(&'static str, String)> {
        let (Some(model), Some(endpoint)) = (&self.model, &self.endpoint) else {
            return Vec::new();
        };
        let mut options = vec![
            ("model", model.clone()),
            ("endpoint", endpoint.clone()),
            ("temperature", self.temperature.to_string()),
            ("max-tokens", self.max_tokens.to_string()),
        ];
        options.extend(self.cache.iter().map(|folder| ("cache", folder.display().to_string())));
        options
    }

    /// The value for [`Experiment::model`](harness::experiment::Experiment::model).
    pub fn model(&self) -> Result<Option<Arc<dyn Model>>, InputError> {
        let (Some(model), Some(endpoint)) = (&self.model, &self.endpoint) else { return Ok(None) };
        let usual = Config::new(endpoint, model);
        let config = Config {
            max_requests: self.max_requests.unwrap_or(usual.max_requests),
            concurrency: self.concurrency.unwrap_or(usual.concurrency),
            timeout: self.request_timeout.unwrap_or(usual.timeout),
            cache: self.cache.clone(),
            ..usual
        };
        Ok(Some(Arc::new(Remote::new(config, self.temperature, self.max_tokens)?)))
    }
}
