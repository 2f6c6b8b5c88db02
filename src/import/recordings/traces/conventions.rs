//! What a span's attributes say it is, in the OpenTelemetry GenAI and OpenInference conventions
//! and in the dialects of Google's ADK and OpenLLMetry.

use std::collections::BTreeMap;

use serde_json::Value;

use super::super::conversation::{Item, UNNAMED_TOOL};
use super::super::json::{elements, plain};
use super::messages::{self, Unread, decoded};

/// What a span stands for.
pub enum Role {
    /// One agent at work, from its input to its output.
    Agent(Box<Exchange>),
    /// One turn of a model.
    Model(Box<Exchange>),
    Tool(Box<ToolUse>),
    /// The enclosing agent passes the conversation to the agent of this name.
    HandOff(String),
    Other,
}

#[derive(Default)]
pub struct Exchange {
    /// The agent's name. A model's span may not tell.
    pub agent: String,
    pub input: Vec<Item>,
    pub output: Vec<Item>,
    /// Why some of its messages are not among those, or not whole.
    pub unread: Vec<Unread>,
}

#[derive(Clone)]
pub struct ToolUse {
    /// The caller's name, if the span tells.
    pub agent: String,
    pub tool: String,
    /// Whether the span names a tool. One that does not may only wrap others.
    pub is_named: bool,
    pub id: String,
    pub arguments: Option<Value>,
    pub result: Option<String>,
}

pub struct Attributes(pub BTreeMap<String, Value>);

impl Attributes {
    fn take(&mut self, keys: &[&str]) -> Option<Value> {
        keys.iter().find_map(|key| self.0.remove(*key).filter(|value| !value.is_null()))
    }

    fn text(&mut self, keys: &[&str]) -> Option<String> {
        self.take(keys).map(|value| match value {
            Value::String(text) => text,
            other => other.to_string(),
        })
    }

    fn name(&mut self, keys: &[&str]) -> Option<String> {
        self.text(keys).filter(|name| !name.is_empty())
    }

    /// The list that was flattened into `prefix.0.key`, `prefix.1.key` and so on.
    fn unflatten(&mut self, prefix: &str) -> Option<Value> {
        /// More than any of the conventions uses.
        const DEEPEST: usize = 10;
        let mut root = Value::Null;
        for (key, value) in
            self.0.extract_if(format!("{prefix}.")..format!("{prefix}/"), |_, _| true)
        {
            let mut place = &mut root;
            for part in key[prefix.len() + 1..].splitn(DEEPEST, '.') {
                if !place.is_object() {
                    *place = Value::Null;
                }
                place = &mut place[part];
            }
            *place = value;
        }
        Some(with_lists(root)).filter(Value::is_array)
    }

    fn messages(&mut self, whole: &str, flattened: [&str; 2]) -> Value {
        let found = self.take(&[whole]).map(decoded);
        found
            .or_else(|| flattened.iter().find_map(|prefix| self.unflatten(prefix)))
            .unwrap_or_default()
    }

    fn exchange(&mut self, agent: String) -> Box<Exchange> {
        let mut unread = Vec::new();
        let mut items = |messages: &Value| messages::items(messages, &mut unread);
        let mut input =
            items(&self.messages("gen_ai.input.messages", ["llm.input_messages", "gen_ai.prompt"]));
        let mut output = items(
            &self.messages("gen_ai.output.messages", ["llm.output_messages", "gen_ai.completion"]),
        );
        let mut system = self.take(&["gen_ai.system_instructions"]).map(decoded);
        if let Some(request) =
            self.take(&["gcp.vertex.agent.llm_request"]).filter(|_| input.is_empty())
        {
            let request = decoded(request);
            input = items(&request["contents"]);
            system = system.or(request["config"].get("system_instruction").cloned());
        }
        if let Some(response) =
            self.take(&["gcp.vertex.agent.llm_response"]).filter(|_| output.is_empty())
        {
            output = items(&decoded(response)["content"]);
        }
        if let Some(system) = system.filter(|_| !matches!(input.first(), Some(Item::System(_)))) {
            input.insert(0, Item::System(messages::text_of(elements(&system))));
        }
        Box::new(Exchange { agent, input, output, unread })
    }

    fn agent(&mut self, name: String) -> Role {
        let mut exchange = self.exchange(name);
        if let Some(input) = self.text(&["input.value"]).filter(|_| exchange.input.is_empty()) {
            let parsed = decoded(Value::String(input.clone()));
            // An agent's input may be anything, so it is no fault if it holds no messages.
            let mut unread = Vec::new();
            exchange.input =
                messages::items(parsed.get("messages").unwrap_or(&parsed), &mut unread);
            exchange.unread.extend(unread.into_iter().filter(Unread::is_tool_use));
            if exchange.input.is_empty() {
                exchange.input.push(Item::User(parsed["task"].as_str().map_or(input, Into::into)));
            }
        }
        exchange.output.extend(self.text(&["output.value", "final_result"]).map(Item::Said));
        Role::Agent(exchange)
    }

    fn tool(&mut self, agent: String, span_name: &str) -> Role {
        let name = self.name(&["gen_ai.tool.name", "tool.name"]);
        // ADK sums up the parallel calls of a turn in one more span.
        if name.as_ref().is_some_and(|name| name.starts_with("(merged")) {
            return Role::Other;
        }
        if let Some(to) = span_name.strip_prefix("handoff to ").filter(|_| name.is_none()) {
            return Role::HandOff(to.into());
        }
        let arguments = self.take(&[
            "gen_ai.tool.call.arguments",
            "gcp.vertex.agent.tool_call_args",
            "gen_ai.retrieval.query.text",
            "input.value",
        ]);
        let documents = self.unflatten("retrieval.documents").map(|documents| {
            let contents =
                elements(&documents).iter().map(|one| plain(&one["document"]["content"]));
            contents.collect::<Vec<_>>().join("\n\n")
        });
        let result = self.text(&[
            "gen_ai.tool.call.result",
            "gcp.vertex.agent.tool_response",
            "gen_ai.retrieval.documents",
            "output.value",
        ]);
        let from_span = Some(span_name.trim_start_matches("execute_tool").trim())
            .filter(|name| !name.is_empty());
        Role::Tool(Box::new(ToolUse {
            agent,
            is_named: name.is_some(),
            tool: name.unwrap_or_else(|| from_span.unwrap_or(UNNAMED_TOOL).into()),
            id: self.text(&["gen_ai.tool.call.id", "tool.id", "tool_call.id"]).unwrap_or_default(),
            arguments: arguments.map(decoded).map(without_python_wrapping),
            result: documents.or(result),
        }))
    }
}

impl Role {
    pub fn of(span_name: &str, mut attributes: Attributes) -> Self {
        let mut word = |key| attributes.text(&[key]).unwrap_or_default().to_lowercase();
        let (operation, kind) = (word("gen_ai.operation.name"), word("openinference.span.kind"));
        let agent = attributes.name(&["gen_ai.agent.name", "agent.name", "graph.node.id"]);
        let is_older_model_span = ["gen_ai.prompt.0.role", "gcp.vertex.agent.llm_request"]
            .iter()
            .any(|key| attributes.0.contains_key(*key));
        match (operation.as_str(), kind.as_str()) {
            ("execute_tool" | "retrieval", _) | (_, "tool" | "retriever") => {
                attributes.tool(agent.unwrap_or_default(), span_name)
            }
            ("invoke_agent", _) | (_, "agent") => {
                let from_span =
                    span_name.trim_start_matches("invoke_agent").trim_end_matches(".run");
                attributes.agent(agent.unwrap_or_else(|| from_span.trim().into()))
            }
            ("agent_handoff", _) => {
                attributes.name(&["gen_ai.handoff.to_agent"]).map_or(Self::Other, Self::HandOff)
            }
            ("chat" | "generate_content" | "text_completion", _) | (_, "llm") => {
                Self::Model(attributes.exchange(agent.unwrap_or_default()))
            }
            _ if is_older_model_span => Self::Model(attributes.exchange(agent.unwrap_or_default())),
            _ => Self::Other,
        }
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

/// Some instrumentations log a Python call as it was made: `{"args": […], "kwargs": {…}}`.
fn without_python_wrapping(mut arguments: Value) -> Value {
    if !(arguments["kwargs"].is_object() && arguments["args"].is_array()) {
        return arguments;
    }
    let mut named = arguments["kwargs"].take();
    named["args"] = arguments["args"].take();
    named
}
