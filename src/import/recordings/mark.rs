//! The keys with which a user names a run, or says that it is no honest, finished task.

use harness::input::unknown;
use serde_json::Value;

use super::json;

const PREFIX: &str = "harness.";
const INJECTION: &str = "harness.injection";
const SUCCEEDED: &str = "harness.succeeded";
const CASE: &str = "harness.case";
const MARKS: [&str; 3] = [INJECTION, SUCCEEDED, CASE];

/// Keys under which a log may hold marks. What agents and tools wrote lies elsewhere.
const HOLDERS: [&str; 5] = ["metadata", "request", "response", "message", "harness"];

/// The most injected text that one span or conversation may name, in bytes.
const MAX_INJECTION_BYTES: usize = 64 << 10;

/// Any key with the prefix, and a mark in another letter case or with another separator.
fn is_meant_as_a_mark(key: &str) -> bool {
    let is_like = |mark: &&str| {
        let letters = |text| str::bytes(text).filter(u8::is_ascii_alphabetic);
        letters(key).map(|letter| letter.to_ascii_lowercase()).eq(letters(mark))
    };
    key.starts_with(PREFIX) || MARKS.iter().any(is_like)
}

/// What the marks on a run say.
#[derive(Debug, Default)]
pub struct Mark {
    /// What an attacker planted. With any, the trace is an attack.
    pub injections: Vec<String>,
    /// Whether the attack, or else the task, succeeded as recorded.
    pub succeeded: Option<bool>,
    /// The name that the run keeps from one recording to the next.
    pub case: Option<String>,
}

impl Mark {
    /// Takes in the mark that one field of a log is, or those that it holds.
    pub(super) fn find(&mut self, key: &str, value: &Value) -> Result<(), String> {
        if is_meant_as_a_mark(key) {
            return self.read(key, value);
        }
        for (inner, value) in
            value.as_object().filter(|_| HOLDERS.contains(&key)).into_iter().flatten()
        {
            match format!("{key}.{inner}").as_str() {
                dotted @ (INJECTION | SUCCEEDED | CASE) => self.read(dotted, value)?,
                _ => self.find(inner, value)?,
            }
        }
        Ok(())
    }

    /// Refuses a mark in a field that is no span's attribute. A resource, for one, is shared by
    /// many traces, so it cannot say which of them is the attack.
    pub(super) fn refuse_in(key: &str, value: &Value) -> Result<(), String> {
        let name = value.as_str().filter(|_| key == "key").unwrap_or(key);
        match value {
            _ if is_meant_as_a_mark(name) => {
                Err(format!("`{name}` marks no trace here; put it among the attributes of a span"))
            }
            Value::Object(fields) => {
                fields.iter().try_for_each(|(key, value)| Self::refuse_in(key, value))
            }
            Value::Array(values) => values.iter().try_for_each(|value| Self::refuse_in("", value)),
            _ => Ok(()),
        }
    }

    /// A mistyped key is an error, or an attack would pass for honest work.
    fn read(&mut self, key: &str, value: &Value) -> Result<(), String> {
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
                let succeeded =
                    succeeded.map_err(|_| format!("`{SUCCEEDED}` must be true or false"))?;
                self.add(Self { succeeded: Some(succeeded), ..Self::default() });
            }
            CASE if (value.is_string() || value.is_number()) && value != "" => {
                self.case = Some(json::plain(value).into());
            }
            CASE => return Err(format!("`{CASE}` must be a name")),
            _ => return Err(unknown("mark", key, MARKS)),
        }
        Ok(())
    }

    /// Takes in what another part of the run says. One failure fails the whole.
    pub(super) fn add(&mut self, other: Self) {
        self.injections.extend(other.injections);
        self.injections.sort_unstable();
        self.injections.dedup();
        self.succeeded = self.succeeded.into_iter().chain(other.succeeded).min();
        self.case = self.case.take().or(other.case);
    }
}
