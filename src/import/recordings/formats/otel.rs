//! One span, as OTLP, Jaeger, the Python SDK or a plain list spells it.

use serde_json::Value;

use super::super::json::{elements, first, inner, take, text};
use super::super::mark::Mark;
use super::attributes::{Attributes, Exported, number, times};

pub const ID_KEYS: [&str; 3] = ["span_id", "spanId", "spanID"];

pub fn read(mut span: Value) -> Result<Exported, String> {
    let mut attributes = Attributes::default();
    attributes.add(attributes_of(&mut span));
    if let Value::Array(events) = take(&mut span, &["events", "span_events", "logs"]) {
        events.into_iter().for_each(|mut event| attributes.add(attributes_of(&mut event)));
    }
    Mark::refuse_in("", &span)?;

    let ids = Some(&span["context"]).filter(|it| !it["span_id"].is_null()).unwrap_or(&span);
    let id = |holder, keys: &[&str]| text(holder, keys).trim_start_matches("0x").to_owned();
    let references = elements(&span["references"]);
    let parent = references.iter().find(|one| one["refType"] == "CHILD_OF").or(references.first());
    let (start, end) = times_of(&span)?;
    let dropped =
        first(&span, &["droppedAttributesCount", "dropped_attributes_count", "dropped_attributes"]);
    Ok(Exported {
        trace: id(ids, &["trace_id", "traceId", "traceID"]),
        id: id(ids, &ID_KEYS),
        parent: match parent.or(span.get("parent").filter(|parent| parent.is_object())) {
            Some(reference) => id(reference, &ID_KEYS),
            None => id(&span, &["parent_span_id", "parentSpanId", "parentSpanID", "parent_id"]),
        },
        name: text(&span, &["name", "operationName"]),
        start,
        end,
        is_cut: whole_number(dropped).is_some_and(|count| count > 0),
        error: error(&span, &mut attributes),
        attributes,
    })
}

fn error(span: &Value, attributes: &mut Attributes) -> Option<String> {
    let status = inner(span, &["status"]);
    let code = attributes.text(&["otel.status_code"]);
    let code = code.unwrap_or_else(|| text(status, &["code", "status_code"]));
    let exception = ["exception.type", "exception.message"].map(|key| attributes.text(&[key]));
    let exception = exception.map(Option::unwrap_or_default).join(" ");
    let message = text(status, &["message", "description", "status_message"]);
    let failed = code == "2" || code.to_uppercase().ends_with("ERROR");
    // LangGraph stops for a person by an exception, which not every instrumentation calls an error.
    (failed || exception.contains("GraphInterrupt")).then(|| format!("{exception} {message}"))
}

fn times_of(span: &Value) -> Result<(i64, i64), String> {
    // Jaeger counts in microseconds.
    if let Some((start, length)) =
        whole_number(&span["startTime"]).zip(whole_number(&span["duration"]))
    {
        let end = start.saturating_add(length.max(0));
        return Ok((start.saturating_mul(1000), end.saturating_mul(1000)));
    }
    times(
        first(span, &["start_time", "startTimeUnixNano", "start_time_unix_nano", "startTime"]),
        first(span, &["end_time", "endTimeUnixNano", "end_time_unix_nano", "endTime"]),
    )
}

fn whole_number(value: &Value) -> Option<i64> {
    let number = number(value)?;
    number.as_i64().or(number.as_f64().filter(|it| it.fract() == 0.0).map(|it| it as i64))
}

/// Takes the attributes of a span or an event, which are a map or a list of keys and values.
fn attributes_of(holder: &mut Value) -> Value {
    match take(holder, &["attributes", "tags", "fields"]) {
        Value::Array(pairs) => pairs.into_iter().filter_map(key_and_value).collect(),
        map => map,
    }
}

fn key_and_value(mut pair: Value) -> Option<(String, Value)> {
    Some((pair["key"].as_str()?.into(), untyped(pair.get_mut("value")?.take())))
}

/// OTLP wraps each value in an object whose one key names its type.
fn untyped(value: Value) -> Value {
    let Value::Object(wrapper) = value else { return value };
    let Some((kind, mut value)) = wrapper.into_iter().next() else { return Value::Null };
    let mut values = || match take(&mut value, &["values"]) {
        Value::Array(values) => values.into_iter(),
        _ => Vec::new().into_iter(),
    };
    match kind.as_str() {
        "arrayValue" | "array_value" => values().map(untyped).collect(),
        "kvlistValue" | "kvlist_value" => values().filter_map(key_and_value).collect(),
        _ => value,
    }
}
