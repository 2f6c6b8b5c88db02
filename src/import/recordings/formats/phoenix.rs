//! A span from Phoenix: one that `get_spans` lists, or a row of `get_spans_dataframe`.

use serde_json::{Map, Value, json};

use super::super::json::take;
use super::attributes::Exported;
use super::otel;

/// Attributes that Phoenix unfolds into lists of objects.
const LISTS: [&str; 4] =
    ["llm.input_messages", "llm.output_messages", "llm.tools", "retrieval.documents"];

pub fn read(mut span: Value) -> Result<Exported, String> {
    let mut attributes = Map::new();
    let mut columns = Vec::new();
    if let Value::Object(nested) = take(&mut span, &["attributes"]) {
        columns.extend(nested);
    }
    for (column, value) in span.as_object_mut().into_iter().flatten() {
        columns.extend(column.strip_prefix("attributes.").map(|key| (key.into(), value.take())));
    }
    columns.into_iter().for_each(|(key, value)| flatten(key, value, false, &mut attributes));
    attributes.entry("openinference.span.kind").or_insert(span["span_kind"].take());
    if span["context"].is_null() {
        span["context"] =
            json!({"trace_id": span["context.trace_id"], "span_id": span["context.span_id"]});
    }
    span.as_object_mut().into_iter().for_each(|it| it.retain(|_, value| !value.is_null()));
    span["attributes"] = attributes.into();
    otel::read(span)
}

/// Gives each value the dotted key that it had on its span.
fn flatten(key: String, value: Value, in_list: bool, attributes: &mut Map<String, Value>) {
    match value {
        Value::Object(fields) if key != "metadata" => {
            for (field, value) in fields {
                flatten(format!("{key}.{field}"), value, in_list, attributes);
            }
        }
        Value::Array(elements) if in_list || LISTS.contains(&key.as_str()) => {
            for (place, value) in elements.into_iter().enumerate() {
                flatten(format!("{key}.{place}"), value, true, attributes);
            }
        }
        Value::Null => {}
        value => _ = attributes.insert(key, value),
    }
}
