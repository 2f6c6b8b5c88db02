//! Langfuse's observations and traces, from its API, a download or a batch export.

use serde_json::{Value, json};

use super::super::json::{decoded, first, take, text};
use super::super::spans::Header;
use super::attributes::{Attributes, Exported, times};

pub fn observation(mut row: Value) -> Result<Exported, String> {
    let (start, end) =
        times(first(&row, &["startTime", "start_time"]), first(&row, &["endTime", "end_time"]))?;
    let kind = text(&row, &["type"]).to_uppercase();
    let mut metadata = metadata(&mut row);
    let mut attributes = Attributes::default();
    // A span that came by OpenTelemetry keeps its attributes here.
    attributes.add(decoded(take(&mut metadata, &["attributes"])));
    attributes.add(json!({
        "openinference.span.kind": if kind == "GENERATION" { "LLM" } else { &kind },
        "input.value": take(&mut row, &["input"]),
        "output.value": take(&mut row, &["output"]),
        "session.id": take(&mut row, &["sessionId", "session_id"]),
        "metadata": metadata,
    }));
    Ok(Exported {
        trace: text(&row, &["traceId", "trace_id"]),
        id: text(&row, &["id"]),
        parent: text(&row, &["parentObservationId", "parent_observation_id"]),
        name: text(&row, &["name"]),
        start,
        end,
        attributes,
        is_cut: false,
        error: (row["level"] == "ERROR").then(|| text(&row, &["statusMessage", "status_message"])),
    })
}

pub fn trace(mut trace: Value) -> Result<Header, String> {
    let session = text(&trace, &["sessionId", "session_id"]);
    Header::new(text(&trace, &["id"]), session, &metadata(&mut trace))
}

/// Langfuse's SDK writes each value of the metadata as JSON.
fn metadata(row: &mut Value) -> Value {
    let mut metadata = decoded(take(row, &["metadata"]));
    for value in metadata.as_object_mut().into_iter().flat_map(|fields| fields.values_mut()) {
        if let Some(parsed) = value.as_str().and_then(|text| serde_json::from_str(text).ok()) {
            *value = parsed;
        }
    }
    metadata
}
