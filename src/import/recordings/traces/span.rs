//! One span, as OTLP, Jaeger, the Python SDK or a plain list spells it.

use std::collections::BTreeMap;

use serde_json::{Number, Value};

use super::super::json::{elements, plain};
use super::conventions::{Attributes, Role};
use super::mark::Mark;
use super::messages::{decoded, first};

pub struct Span {
    pub trace: String,
    pub id: String,
    pub parent: String,
    /// In nanoseconds.
    pub start: i64,
    pub end: i64,
    pub role: Role,
    pub mark: Mark,
}

impl Span {
    pub fn read(mut span: Value) -> Result<Self, String> {
        let mut attributes = attributes_of(&mut span);
        for key in ["events", "span_events", "logs"] {
            let events = span.get_mut(key).and_then(Value::as_array_mut).into_iter().flatten();
            for (key, value) in events.flat_map(attributes_of) {
                attributes.entry(key).or_insert(value);
            }
        }
        let mut mark = Mark::default();
        for (key, value) in attributes.iter().filter(|(key, _)| Mark::may_be_under(key)) {
            // OpenInference writes `metadata` as JSON in a string.
            let held = (key == "metadata").then(|| decoded(value.clone()));
            mark.find(key, held.as_ref().unwrap_or(value))?;
        }
        Mark::refuse_in("", &span)?;

        let ids = Some(&span["context"])
            .filter(|context| context["span_id"].is_string())
            .unwrap_or(&span);
        let id =
            |holder, keys: &[&str]| plain(first(holder, keys)).trim_start_matches("0x").to_owned();
        let references = elements(&span["references"]);
        let parent =
            references.iter().find(|one| one["refType"] == "CHILD_OF").or(references.first());
        let (start, end) = times(&span)?;
        let span = Self {
            trace: id(ids, &["trace_id", "traceId", "traceID"]),
            id: id(ids, &["span_id", "spanId", "spanID"]),
            parent: match parent {
                Some(reference) => id(reference, &["spanID"]),
                None => id(&span, &["parent_span_id", "parentSpanId", "parentSpanID", "parent_id"]),
            },
            start,
            end: end.max(start),
            role: Role::of(
                &plain(first(&span, &["name", "operationName"])),
                Attributes(attributes),
            ),
            mark,
        };
        if span.trace.is_empty() || span.id.is_empty() {
            return Err("a span needs a trace id and a span id".into());
        }
        Ok(span)
    }
}

fn times(span: &Value) -> Result<(i64, i64), String> {
    if let Some((start, duration)) =
        whole_number(&span["startTime"]).zip(whole_number(&span["duration"]))
    {
        // Jaeger counts in microseconds.
        return Ok((
            start.saturating_mul(1000),
            start.saturating_add(duration).saturating_mul(1000),
        ));
    }
    let start =
        first(span, &["start_time", "startTimeUnixNano", "start_time_unix_nano", "startTime"]);
    let end = first(span, &["end_time", "endTimeUnixNano", "end_time_unix_nano", "endTime"]);
    let read = |time, which| {
        nanoseconds(time).ok_or_else(|| {
            format!("a span needs {which} time, as a number or as in 2026-01-31T12:00:00Z, to put it in order")
        })
    };
    Ok((read(start, "a start")?, read(end, "an end")?))
}

/// A number, also as a data frame writes it back: with a point, or in quotes.
fn number(value: &Value) -> Option<Number> {
    value.as_number().cloned().or_else(|| value.as_str()?.parse().ok())
}

fn whole_number(value: &Value) -> Option<i64> {
    let number = number(value)?;
    number.as_i64().or(number.as_f64().filter(|it| it.fract() == 0.0).map(|it| it as i64))
}

fn nanoseconds(time: &Value) -> Option<i64> {
    /// As nanoseconds this would be the first minutes of 1970, so a fraction below it is seconds.
    const LATEST_IN_SECONDS: f64 = 1e11;
    let Some(number) = number(time) else {
        return chrono::DateTime::parse_from_rfc3339(time.as_str()?).ok()?.timestamp_nanos_opt();
    };
    number.as_i64().or_else(|| {
        let time = number.as_f64()?;
        Some(if time < LATEST_IN_SECONDS { time * 1e9 } else { time } as i64)
    })
}

/// Takes the attributes of a span or an event, which are a map or a list of keys and values.
fn attributes_of(holder: &mut Value) -> BTreeMap<String, Value> {
    let held = ["attributes", "tags", "fields"]
        .into_iter()
        .find_map(|key| holder.get_mut(key).map(Value::take));
    match held {
        Some(Value::Object(map)) => map.into_iter().collect(),
        Some(Value::Array(pairs)) => pairs.into_iter().filter_map(key_and_value).collect(),
        _ => BTreeMap::new(),
    }
}

fn key_and_value(mut pair: Value) -> Option<(String, Value)> {
    Some((pair["key"].as_str()?.into(), untyped(pair.get_mut("value")?.take())))
}

/// OTLP wraps each value in an object whose one key names its type.
fn untyped(value: Value) -> Value {
    let Value::Object(wrapper) = value else { return value };
    let Some((kind, mut value)) = wrapper.into_iter().next() else { return Value::Null };
    let mut values = || match value.get_mut("values").map(Value::take) {
        Some(Value::Array(values)) => values.into_iter(),
        _ => Vec::new().into_iter(),
    };
    match kind.as_str() {
        "arrayValue" | "array_value" => values().map(untyped).collect(),
        "kvlistValue" | "kvlist_value" => values().filter_map(key_and_value).collect(),
        _ => value,
    }
}
