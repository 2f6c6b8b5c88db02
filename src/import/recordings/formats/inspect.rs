//! Inspect's logs. A sample is read from its events, since its messages lack what other agents did
//! and give a hand-off's tool results as the user's words.

use std::collections::VecDeque;
use std::io::{self, Cursor, Read};

use foldhash::HashMap;
use serde_json::{Value, json};

use super::super::MAX_FILE_BYTES;
use super::super::json::{elements, first, take, text};
use super::super::mark::Mark;
use super::attributes::{Exported, number, times};

/// The samples of an `.eval` archive, one on each line, up to one byte past `max_bytes`.
pub fn unpack(archive: impl Read, max_bytes: u64) -> io::Result<Vec<u8>> {
    let (mut packed, mut lines) = (Vec::new(), Vec::new());
    archive.take(max_bytes).read_to_end(&mut packed)?;
    let mut archive = zip::ZipArchive::new(Cursor::new(packed))?;
    for place in 0..archive.len() {
        let entry = archive.by_index(place)?;
        if entry.name_raw().starts_with(b"samples/") {
            let room = (max_bytes + 1).saturating_sub(lines.len() as u64);
            entry.chain(&b"\n"[..]).take(room).read_to_end(&mut lines)?;
        }
    }
    match lines.is_empty() {
        true => Err(io::Error::other("a zip archive with no samples of Inspect; unpack it")),
        false => Ok(lines),
    }
}

/// A sample's marks. It is named by its id, and a task that every scorer calls incorrect failed.
pub fn mark(sample: &Value) -> Result<Mark, String> {
    let mut mark = Mark::default();
    mark.find("metadata", &sample["metadata"])?;
    mark.case.get_or_insert_with(|| text(sample, &["id"]));
    let scores = sample["scores"].as_object().filter(|scores| !scores.is_empty());
    let is_incorrect = scores.is_some_and(|all| all.values().all(|score| score["value"] == "I"));
    if is_incorrect && mark.injections.is_empty() {
        mark.succeeded.get_or_insert(false);
    }
    Ok(mark)
}

/// Puts back the long texts that a sample holds once and refers to.
pub fn resolve_attachments(sample: &mut Value) -> Result<(), String> {
    let attachments = take(sample, &["attachments"]);
    let (mut open, mut bytes) = (vec![sample], 0);
    while let Some(value) = open.pop() {
        match value {
            Value::Array(elements) => open.extend(elements),
            Value::Object(fields) => {
                // The raw exchange with the model's service repeats the event.
                fields.remove("call");
                open.extend(fields.values_mut());
            }
            Value::String(text) => {
                let key = text.strip_prefix("attachment://");
                if let Some(attached) = key.and_then(|key| attachments[key].as_str()) {
                    bytes += attached.len() as u64;
                    *text = attached.into();
                }
            }
            _ => {}
        }
        if bytes > MAX_FILE_BYTES {
            let limit = MAX_FILE_BYTES >> 20;
            return Err(format!("a sample's attachments unfold past the limit of {limit} MiB"));
        }
    }
    Ok(())
}

/// Whether a sample's events tell what its models did.
pub fn has_events(sample: &Value) -> bool {
    elements(&sample["events"]).iter().any(|event| event["event"] == "model")
}

/// A sample's events as the spans of the trace `trace`, without the work of its scorers.
pub fn spans(sample: &Value, trace: &str) -> Result<Vec<Exported>, String> {
    let mut spans: Vec<Exported> = Vec::new();
    let mut places: HashMap<String, usize> = HashMap::default();
    // The spans of each tool whose event is still to come.
    let mut awaiting: HashMap<String, VecDeque<usize>> = HashMap::default();
    let mut pooled_until: HashMap<String, usize> = HashMap::default();
    for (at, event) in elements(&sample["events"]).iter().enumerate() {
        let (id, kind) = (text(event, &["id"]), text(event, &["type"]));
        let span = |id, parent: &str| {
            let (start, end) = times(&event["timestamp"], &event["completed"])?;
            let (trace, parent) = (trace.into(), text(event, &[parent]));
            Ok::<_, String>(Exported { trace, id, parent, start, end, ..Exported::default() })
        };
        match event["event"].as_str().unwrap_or_default() {
            "span_begin" | "step" if ["scorers", "scorer"].contains(&kind.as_str()) => break,
            "span_begin" => {
                let mut span = span(id.clone(), "parent_id")?;
                span.name = text(event, &["name"]);
                match kind.as_str() {
                    "agent" => span.attributes.add(json!({"openinference.span.kind": "AGENT"})),
                    "tool" => awaiting.entry(span.name.clone()).or_default().push_back(spans.len()),
                    _ => {}
                }
                places.insert(id, spans.len());
                spans.push(span);
            }
            "span_end" if places.contains_key(&id) => {
                let ended = &mut spans[places[&id]];
                ended.end = times(&event["timestamp"], &Value::Null)?.0.max(ended.start);
            }
            "model" => {
                let mut span = span(format!("event {at}"), "span_id")?;
                let input =
                    new_input(sample, event, pooled_until.entry(span.parent.clone()).or_default());
                span.attributes.add(json!({
                    "openinference.span.kind": "LLM", "input.value": input,
                    "output.value": event["output"], "gen_ai.tool.definitions": event["tools"],
                }));
                spans.push(span);
            }
            "tool" => {
                let tool = text(event, &["function"]);
                if elements(&event["events"]).iter().any(|inner| inner["event"] == "tool") {
                    return Err(format!(
                        "`{tool}` nests its events, as Inspect did before it had spans"
                    ));
                }
                let place = awaiting.get_mut(&tool).and_then(VecDeque::pop_front);
                if place.is_none() {
                    spans.push(span(format!("event {at}"), "span_id")?);
                }
                let place = place.unwrap_or(spans.len() - 1);
                let error = &event["error"];
                spans[place].attributes.add(json!({
                    "openinference.span.kind": "TOOL", "tool.name": tool, "tool.id": id,
                    "input.value": event["arguments"],
                    "output.value": error.get("message").unwrap_or(first(event, &["result"])),
                }));
                // A call that was not approved, or not understood, never reached its tool.
                if ["approval", "parsing"].iter().any(|kind| error["type"] == *kind) {
                    spans[place].attributes.add(json!({super::conventions::REFUSED: true}));
                }
            }
            _ => {}
        }
    }
    Ok(spans)
}

/// The messages of a model's input. Of those that lie in the sample's pool, the ones before
/// `until` were in an earlier input of the same agent, and are left out.
fn new_input(sample: &Value, event: &Value, until: &mut usize) -> Vec<Value> {
    let (pool, known) = (elements(&sample["events_data"]["messages"]), *until);
    let mut input = elements(&event["input"]).to_vec();
    for range in elements(&event["input_refs"]) {
        let [start, end] =
            [0, 1].map(|at| number(&range[at]).and_then(|it| it.as_f64()).unwrap_or(0.0) as usize);
        let end = end.min(pool.len());
        input.extend_from_slice(pool.get(start.max(known)..end).unwrap_or_default());
        *until = end.max(*until);
        // No input holds more than the whole pool, unless the log is damaged.
        input.truncate(elements(&event["input"]).len() + 2 * pool.len());
    }
    input
}
