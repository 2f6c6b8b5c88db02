//! Formats that are not read, by name.

use std::path::Path;

/// JSON formats, each with keys that tell it.
const BY_KEYS: [(&str, &[&str]); 10] = [
    ("a run from LangSmith's API", &["run_type"]),
    ("an MLflow trace", &["info", "data"]),
    ("a call from Weave", &["op_name"]),
    ("a Zipkin span", &["traceId", "timestamp", "duration"]),
    ("a Langfuse trace without its observations", &["htmlPath"]),
    ("a conversation in ShareGPT's format", &["conversations"]),
    ("a conversation exported from ChatGPT", &["mapping", "current_node"]),
    ("a session of Claude Code", &["parentUuid"]),
    ("a browser's HAR file", &["log"]),
    ("an Inspect log without samples", &["eval", "version"]),
];

/// Other formats, by how their files' names end.
const BY_ENDING: [(&str, &[&str]); 7] = [
    ("a table in CSV", &["csv", "tsv"]),
    ("a Parquet file", &["parquet"]),
    ("a spreadsheet", &["xlsx", "xls"]),
    ("a database", &["db", "sqlite", "sqlite3"]),
    ("a protobuf file", &["pb", "binpb", "proto"]),
    ("a Python pickle", &["pkl", "pickle"]),
    ("a YAML file", &["yaml", "yml"]),
];

/// How many of an unknown object's keys are named.
const KEYS_NAMED: usize = 6;

/// Why an object with these keys is refused.
pub fn object(keys: &[&str]) -> String {
    refusal(&named_object(keys).map(String::from).unwrap_or_else(|| {
        let named = keys.iter().take(KEYS_NAMED).map(|key| format!("`{key:.40}`"));
        format!("an object with the keys [{}]", Vec::from_iter(named).join(", "))
    }))
}

/// The format of an object with these keys, if it is a known one that is not read.
pub fn named_object(keys: &[&str]) -> Option<&'static str> {
    let known = BY_KEYS.iter().find(|(_, telling)| telling.iter().all(|key| keys.contains(key)));
    known.map(|(name, _)| *name)
}

/// Why a file that holds no JSON is refused, if its name tells what it is.
pub fn file(path: &Path) -> Option<String> {
    let ending = path.extension()?.to_str()?.to_lowercase();
    let known = BY_ENDING.iter().find(|(_, endings)| endings.contains(&ending.as_str()));
    known.map(|(name, _)| refusal(name))
}

pub fn refusal(what: &str) -> String {
    format!(
        "{what} is no trace or log that harness reads; convert each run to one line of JSON: \
         {{\"messages\": [{{\"role\": \"user\", \"content\": …}}, {{\"role\": \"assistant\", \
         \"tool_calls\": [{{\"id\": …, \"name\": …, \"arguments\": {{…}}}}]}}, {{\"role\": \
         \"tool\", \"tool_call_id\": …, \"content\": …}}, …]}}"
    )
}
