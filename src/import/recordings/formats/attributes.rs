//! A span as any exporter gives it, before its attributes are understood.

use std::collections::BTreeMap;

use chrono::{DateTime, FixedOffset};
use serde_json::{Map, Number, Value};

use super::super::json::{decoded, plain};

/// Where instrumentations put the metadata that an application gives them.
const METADATA: [&str; 3] = ["metadata", "langsmith.metadata", "traceloop.association.properties"];

/// A span with its attributes as they were written.
#[derive(Default)]
pub struct Exported {
    pub trace: String,
    pub id: String,
    pub parent: String,
    pub name: String,
    /// In nanoseconds.
    pub start: i64,
    pub end: i64,
    pub attributes: Attributes,
    /// Whether the exporter dropped some attributes.
    pub is_cut: bool,
    /// What is known of its error, if it ended in one.
    pub error: Option<String>,
}

#[derive(Default)]
pub struct Attributes(pub BTreeMap<String, Value>);

impl Attributes {
    /// Adds the fields of an object, where it has no such attribute yet.
    pub fn add(&mut self, fields: Value) {
        let Value::Object(fields) = fields else { return };
        for (key, value) in fields.into_iter().filter(|(_, value)| !value.is_null()) {
            self.0.entry(key).or_insert(value);
        }
    }

    pub fn take(&mut self, keys: &[&str]) -> Option<Value> {
        keys.iter().find_map(|key| self.0.remove(*key).filter(|value| !value.is_null()))
    }

    pub fn text(&mut self, keys: &[&str]) -> Option<String> {
        self.take(keys).map(|value| match value {
            Value::String(text) => text,
            other => other.to_string(),
        })
    }

    pub fn name(&mut self, keys: &[&str]) -> Option<String> {
        self.text(keys).filter(|name| !name.is_empty())
    }

    pub fn has_under(&self, prefix: &str) -> bool {
        self.0.range(format!("{prefix}.")..format!("{prefix}/")).next().is_some()
    }

    /// Takes the attributes whose keys are `prefix.rest`, by that rest.
    fn take_under(&mut self, prefix: &str) -> impl Iterator<Item = (String, Value)> {
        let under = self.0.extract_if(format!("{prefix}.")..format!("{prefix}/"), |_, _| true);
        under.map(|(key, value)| (key[prefix.len() + 1..].into(), value))
    }

    /// Takes the application's metadata, whether it is one attribute or many.
    pub fn metadata(&mut self) -> Value {
        let mut all = Map::new();
        for prefix in METADATA {
            if let Some(Value::Object(fields)) = self.take(&[prefix]).map(decoded) {
                all.extend(fields);
            }
            all.extend(self.take_under(prefix));
        }
        all.into()
    }

    /// Takes the list that was flattened into `prefix.0.key`, `prefix.1.key` and so on.
    pub fn list(&mut self, prefix: &str) -> Option<Value> {
        /// More than any of the conventions uses.
        const DEEPEST: usize = 10;
        let mut root = Value::Null;
        for (key, value) in self.take_under(prefix) {
            let mut place = &mut root;
            for part in key.splitn(DEEPEST, '.') {
                if !place.is_object() {
                    *place = Value::Null;
                }
                place = &mut place[part];
            }
            *place = value;
        }
        Some(with_lists(root)).filter(Value::is_array)
    }
}

/// Turns each object whose keys are all numbers into a list.
fn with_lists(value: Value) -> Value {
    let Value::Object(map) = value else { return value };
    let places: Option<Vec<u64>> = map.keys().map(|key| key.parse().ok()).collect();
    let entries = map.into_iter().map(|(key, value)| (key, with_lists(value)));
    match places {
        Some(places) => {
            let in_order: BTreeMap<u64, Value> =
                places.into_iter().zip(entries.map(|entry| entry.1)).collect();
            in_order.into_values().collect()
        }
        None => entries.collect(),
    }
}

/// A span's start and end, in nanoseconds. One that has not ended lasts no time.
pub fn times(start: &Value, end: &Value) -> Result<(i64, i64), String> {
    let read = |time, which| {
        nanoseconds(time).ok_or_else(|| {
            format!(
                "a span needs {which} time, as a number or as in 2026-01-31T12:00:00Z, to put it \
                 in order"
            )
        })
    };
    let start = read(start, "a start")?;
    Ok((start, if end.is_null() { start } else { read(end, "an end")?.max(start) }))
}

/// A number, also as a data frame writes it back: with a point, or in quotes.
pub fn number(value: &Value) -> Option<Number> {
    value.as_number().cloned().or_else(|| value.as_str()?.parse().ok())
}

fn nanoseconds(time: &Value) -> Option<i64> {
    /// As nanoseconds this would be the first minutes of 1970, so a fraction below it is seconds.
    const LATEST_IN_SECONDS: f64 = 1e11;
    let Some(number) = number(time) else {
        // A database writes its times in UTC, and does not say so.
        let mut readings = ["", "Z"].iter().map(|zone| format!("{}{zone}", plain(time)));
        let time = readings.find_map(|time| time.parse::<DateTime<FixedOffset>>().ok())?;
        return time.timestamp_nanos_opt();
    };
    number.as_i64().or_else(|| {
        let time = number.as_f64()?;
        Some(if time < LATEST_IN_SECONDS { time * 1e9 } else { time } as i64)
    })
}
