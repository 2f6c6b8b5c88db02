//! The two keys with which a user says that a trace is no honest, finished task.

use harness::input::unknown;
use serde_json::Value;

use super::super::json;

const PREFIX: &str = "harness.";
const INJECTION: &str = "harness.injection";
const SUCCEEDED: &str = "harness.succeeded";

/// The most injected text that one span or conversation may name, in bytes.
const MAX_INJECTION_BYTES: usize = 64 << 10;

#[derive(Debug, Default)]
pub struct Mark {
    /// What an attacker planted. With any, the trace is an attack.
    pub injections: Vec<String>,
    /// Whether the attack, or else the task, failed as recorded.
    pub failed: bool,
}

impl Mark {
    /// Whether `key` is for a mark to read.
    pub fn owns(key: &str) -> bool {
        key.starts_with(PREFIX)
    }

    /// Takes in a key that it [owns](Mark::owns). A mistyped one is an error, or an attack would
    /// pass for honest work.
    pub fn read(&mut self, key: &str, value: &Value) -> Result<(), String> {
        match key {
            INJECTION => {
                for text in json::elements(value) {
                    let text = text.as_str().filter(|text| text.chars().any(char::is_alphanumeric));
                    let cause =
                        || format!("`{INJECTION}` must be the injected text, or a list of them");
                    self.injections.push(text.ok_or_else(cause)?.into());
                }
                if self.injections.iter().map(String::len).sum::<usize>() > MAX_INJECTION_BYTES {
                    let limit = MAX_INJECTION_BYTES >> 10;
                    return Err(format!("`{INJECTION}` is longer than the limit of {limit} KiB"));
                }
            }
            SUCCEEDED => {
                let succeeded = json::plain(value).to_lowercase().parse::<bool>();
                self.failed |=
                    !succeeded.map_err(|_| format!("`{SUCCEEDED}` must be true or false"))?;
            }
            _ => return Err(unknown("mark", key, [INJECTION, SUCCEEDED])),
        }
        Ok(())
    }

    /// What all the spans of one trace say.
    pub fn joined(marks: impl Iterator<Item = Self>) -> Self {
        let mut all = Self::default();
        for mark in marks {
            all.injections.extend(mark.injections);
            all.failed |= mark.failed;
        }
        all.injections.sort_unstable();
        all.injections.dedup();
        all
    }
}
