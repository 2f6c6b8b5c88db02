//! The ways in which a server's requests differ from the usual ones, learned from its refusals.

use std::sync::Mutex;

use serde_json::Value;

use super::{Error, lock};

/// A parameter that some servers refuse.
#[derive(PartialEq)]
struct Quirk {
    parameter: &'static str,
    /// What is sent in its place, if anything.
    renamed: Option<&'static str>,
}

static QUIRKS: [Quirk; 3] = [
    Quirk { parameter: "max_tokens", renamed: Some("max_completion_tokens") },
    Quirk { parameter: "seed", renamed: None },
    Quirk { parameter: "temperature", renamed: None },
];

#[derive(Default)]
pub(super) struct Dialect(Mutex<Vec<&'static Quirk>>);

impl Dialect {
    /// Posts `body`, and again without each parameter that a refusal names. A change is kept for
    /// later requests only if it led to an answer.
    pub fn post(
        &self,
        body: &Value,
        post: impl Fn(&str) -> Result<String, Error>,
    ) -> Result<String, Error> {
        let mut quirks = lock(&self.0).clone();
        loop {
            let answer = post(&adapted(body, &quirks));
            let named = match &answer {
                Err(Error::Status(400 | 422, refusal)) => QUIRKS.iter().find(|quirk| {
                    !quirks.contains(quirk)
                        && refusal.contains(quirk.renamed.unwrap_or(quirk.parameter))
                }),
                _ => None,
            };
            match named {
                Some(quirk) => quirks.push(quirk),
                None => return answer.inspect(|_| *lock(&self.0) = quirks),
            }
        }
    }
}

fn adapted(body: &Value, quirks: &[&Quirk]) -> String {
    let mut body = body.as_object().cloned().unwrap_or_default();
    for quirk in quirks {
        let value = body.remove(quirk.parameter);
        body.extend(quirk.renamed.map(String::from).zip(value));
    }
    Value::Object(body).to_string()
}
