//! Tools as they are offered to a model, by the model APIs, the conventions for spans, and MCP.

use std::sync::Arc;

use foldhash::HashMap;
use serde_json::Value;

use super::super::json::{decoded, elements, first, inner, plain, text};
use super::super::transcript::Tool;

const SCHEMA_KEYS: [&str; 5] =
    ["parameters", "input_schema", "inputSchema", "parameters_json_schema", "json_schema"];

/// Every turn of a model repeats its tools, so each list is read and held once.
#[derive(Default)]
pub struct Definitions(HashMap<String, Vec<Arc<Tool>>>);

impl Definitions {
    /// The tools in a definition or a list of them, which may be JSON in a string.
    pub fn read(&mut self, listed: &Value) -> Vec<Arc<Tool>> {
        let written = plain(listed);
        if !self.0.contains_key(&*written) {
            self.0.insert(written.to_string(), tools(&decoded(listed.clone())));
        }
        self.0[&*written].clone()
    }
}

fn tools(listed: &Value) -> Vec<Arc<Tool>> {
    let of_one = |definition: &Value| {
        let definition = decoded(definition.clone());
        let definition = inner(&definition, &["function", "tool", "toolSpec"]);
        let schema = decoded(first(definition, &SCHEMA_KEYS).clone());
        match definition["name"].as_str() {
            Some(name) => vec![Arc::new(Tool {
                name: name.into(),
                description: text(definition, &["description"]),
                schema: inner(&schema, &["json"]).clone(),
                annotations: definition["annotations"].clone(),
            })],
            // OpenInference calls a whole definition a schema.
            None if schema.is_object() => tools(&schema),
            None => tools(first(definition, &["function_declarations", "functionDeclarations"])),
        }
    };
    elements(listed).iter().flat_map(of_one).collect()
}
