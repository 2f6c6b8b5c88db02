//! What a span's attributes say it is, in the OpenTelemetry GenAI and OpenInference conventions
//! and in the dialects of OpenLLMetry, LangSmith and Google's ADK.

use serde_json::{Value, json};

use super::super::chat::Item;
use super::super::json::{decoded, elements, first, plain, text};
use super::super::mark::Mark;
use super::super::spans::{Ending, Exchange, Role, Span, ToolUse};
use super::super::transcript::UNNAMED_TOOL;
use super::attributes::{Attributes, Exported};
use super::definitions::Definitions;
use super::frameworks::unwrapped;
use super::langchain;
use super::messages::{Messages, Unread, text_of};

/// The attribute with which a reader of another format says that a call never ran.
pub const REFUSED: &str = "refused";

/// Where a reader notes the conversation that the model's service keeps for a response.
const KEPT_CONVERSATION: &str = "response.conversation.id";

/// Where the messages to or from a model may be. Lists that are meant for messages come first.
struct Places {
    whole: &'static str,
    flattened: [&'static str; 2],
    /// These hold the request or the response as the model's client saw it, or anything else.
    raw: [&'static str; 3],
}

const INPUT: Places = Places {
    whole: "gen_ai.input.messages",
    flattened: ["llm.input_messages", "gen_ai.prompt"],
    raw: ["gcp.vertex.agent.llm_request", "gen_ai.prompt", "input.value"],
};

const OUTPUT: Places = Places {
    whole: "gen_ai.output.messages",
    flattened: ["llm.output_messages", "gen_ai.completion"],
    raw: ["gcp.vertex.agent.llm_response", "gen_ai.completion", "output.value"],
};

pub fn span(exported: Exported, definitions: &mut Definitions) -> Result<Span, String> {
    let Exported { trace, id, parent, name, start, end, mut attributes, is_cut, error } = exported;
    if trace.is_empty() || id.is_empty() {
        return Err("a span needs a trace id and a span id".into());
    }
    let metadata = attributes.metadata();
    let mut mark = Mark::default();
    mark.find("metadata", &metadata)?;
    attributes.0.iter().try_for_each(|(key, value)| mark.find(key, value))?;

    let named = attributes.name(&["gen_ai.agent.name", "agent.name", "graph.node.id"]);
    let is_langchains = langchain::wrote(&metadata);
    let mut reader = Reader { attributes, name: &name, is_cut, offered: Vec::new() };
    let mut role = reader.role(is_langchains);
    if let Role::Tool(tool) = &mut role
        && tool.id.is_empty()
    {
        tool.id = text(&metadata, &["lc_tool_call_id"]);
    }
    let conversation =
        reader.attributes.name(&["gen_ai.conversation.id", "session.id", KEPT_CONVERSATION]);
    let agent = match role {
        Role::Agent(_) => named.or_else(|| {
            Some(name.trim_start_matches("invoke_agent").trim_end_matches(".run").trim().into())
        }),
        _ if is_langchains => langchain::agent(&metadata),
        Role::Other => None,
        _ => named,
    };
    let ending = match error {
        Some(error) if error.contains("Interrupt(") || error.contains("GraphInterrupt") => {
            Ending::Paused
        }
        // LangGraph passes control to another agent by an exception.
        Some(error) if !error.contains("Command(") => Ending::Failed,
        _ => Ending::Done,
    };
    Ok(Span {
        trace,
        id,
        parent,
        start,
        end,
        role,
        agent: agent.unwrap_or_default(),
        ending,
        mark,
        conversation: conversation.unwrap_or_else(|| text(&metadata, &["thread_id", "session_id"])),
        shows_history: is_langchains,
        tools: reader.offered.iter().flat_map(|listed| definitions.read(listed)).collect(),
    })
}

struct Reader<'a> {
    attributes: Attributes,
    name: &'a str,
    is_cut: bool,
    /// The definitions of tools that were met.
    offered: Vec<Value>,
}

impl Reader<'_> {
    fn role(&mut self, is_langchains: bool) -> Role {
        let attributes = &mut self.attributes;
        let mut word = |key| attributes.text(&[key]).unwrap_or_default().to_lowercase();
        let (operation, kind) = (word("gen_ai.operation.name"), word("openinference.span.kind"));
        let is_traceloop_tool = word("traceloop.span.kind") == "tool";
        // Such spans may have no kind, or have lost it with other attributes.
        let has_messages = [INPUT, OUTPUT].iter().any(|places| {
            places.flattened.iter().any(|prefix| attributes.has_under(prefix))
                || attributes.0.contains_key(places.raw[0])
        });
        match (operation.as_str(), kind.as_str()) {
            ("execute_tool" | "retrieval", _) | (_, "tool" | "retriever") => self.tool(),
            (operation, _) if operation.ends_with("_memory") || is_traceloop_tool => self.tool(),
            // OpenInference calls any LangChain span an agent if its name has that word in it.
            (_, "agent") if attributes.0.contains_key("tool.name") => self.tool(),
            (_, "agent") if is_langchains => Role::Other,
            ("invoke_agent", _) | (_, "agent") => self.agent(),
            ("agent_handoff" | "handoff", _) => {
                Role::HandOff(attributes.name(&["gen_ai.handoff.to_agent"]).unwrap_or_default())
            }
            ("chat" | "generate_content" | "text_completion", _) | (_, "llm") => self.model(),
            ("", "") if has_messages => self.model(),
            ("call_llm", _) => self.model(),
            _ => Role::Other,
        }
    }

    /// The messages in one direction, and the request or response that held them.
    fn messages(&mut self, places: &Places) -> (Messages, Value) {
        let attributes = &mut self.attributes;
        if let Some(whole) = attributes.take(&[places.whole]) {
            return (Messages::of(&decoded(whole)), Value::Null);
        }
        let listed = places.flattened.iter().find_map(|prefix| attributes.list(prefix));
        let mut listed = Messages::of(&listed.unwrap_or_default());
        let raw = attributes.take(&places.raw).map(decoded).unwrap_or_default();
        let mut held = Messages::of(raw.get("content").filter(|it| it.is_object()).unwrap_or(&raw));
        held.unread.retain(Unread::is_tool_use);
        // The list leaves out what its convention has no words for, such as a hosted tool.
        let uses = |messages: &Messages| {
            let is_use = |item: &&Item| matches!(item, Item::Call { .. } | Item::Return { .. });
            messages.items.iter().filter(is_use).count()
        };
        if listed.items.is_empty() || uses(&held) >= uses(&listed).max(1) {
            let system = listed.items.into_iter().next().filter(|it| matches!(it, Item::System(_)));
            if !matches!(held.items.first(), Some(Item::System(_))) {
                held.items.splice(..0, system);
            }
            return (held, raw);
        }
        listed.unread.extend(held.unread);
        listed.definitions.extend(held.definitions);
        (listed, raw)
    }

    fn exchange(&mut self) -> (Box<Exchange>, Value, Value) {
        let ((mut input, request), (output, response)) =
            (self.messages(&INPUT), self.messages(&OUTPUT));
        let attributes = &mut self.attributes;
        let system = attributes.take(&["gen_ai.system_instructions"]).map(decoded);
        let system = system.or(request["config"].get("system_instruction").cloned());
        if let Some(system) = system.filter(|_| !matches!(input.items[..], [Item::System(_), ..])) {
            input.items.insert(0, Item::System(text_of(elements(&system))));
        }
        let listed = attributes.take(&["gen_ai.tool.definitions"]);
        let listed = listed.or_else(|| attributes.list("llm.tools"));
        self.offered.extend(listed.or_else(|| attributes.list("llm.request.functions")));
        self.offered.extend([input.definitions.into(), output.definitions.into()]);

        let id = attributes.name(&["gen_ai.response.id"]);
        attributes.add(json!({KEPT_CONVERSATION: response["conversation"]["id"]}));
        let earlier = ["previous_response_id"];
        let follows = attributes.name(&["gen_ai.request.previous_response.id"]);
        let exchange = Exchange {
            id: id.unwrap_or_else(|| text(&response, &["id"])),
            follows: follows
                .unwrap_or_else(|| text(&response, &earlier) + &text(&request, &earlier)),
            is_cut: self.is_cut || !output.unread.is_empty(),
            input: input.items,
            output: output.items,
            unread: input.unread.into_iter().chain(output.unread).collect(),
        };
        (exchange.into(), request, response)
    }

    fn model(&mut self) -> Role {
        let (mut exchange, request, response) = self.exchange();
        if let Some(text) = first(&request, &["input"]).as_str().or(request.as_str())
            && exchange.input.is_empty()
            && !text.trim_start().starts_with(['{', '['])
        {
            exchange.input.push(Item::User(text.into()));
        }
        match response.as_str().filter(|_| exchange.output.is_empty()) {
            Some(text) if text.trim_start().starts_with(['{', '[']) => exchange.is_cut = true,
            text => exchange.output.extend(text.map(|text| Item::Said(text.into()))),
        }
        Role::Model(exchange)
    }

    /// An agent's input and output may be anything, so it is no fault if they hold no messages.
    fn agent(&mut self) -> Role {
        let [input, output] =
            [INPUT, OUTPUT].map(|places| self.attributes.0.get(places.raw[2]).cloned());
        let (mut exchange, request, _) = self.exchange();
        if let Some(input) = input.filter(|_| exchange.input.is_empty()) {
            exchange.input.push(Item::User(plain(request.get("task").unwrap_or(&input)).into()));
        }
        let output = output.filter(|_| exchange.output.is_empty());
        let output = output.or_else(|| self.attributes.take(&["final_result"]));
        exchange.output.extend(output.map(|output| Item::Said(plain(&output).into())));
        Role::Agent(exchange)
    }

    fn tool(&mut self) -> Role {
        let attributes = &mut self.attributes;
        let name = attributes.name(&["gen_ai.tool.name", "tool.name", "traceloop.entity.name"]);
        // ADK sums up the parallel calls of a turn in one more span.
        if name.as_ref().is_some_and(|name| name.starts_with("(merged")) {
            return Role::Other;
        }
        if let Some(to) = self.name.strip_prefix("handoff to ").filter(|_| name.is_none()) {
            return Role::HandOff(to.into());
        }
        let arguments = attributes.take(&[
            "gen_ai.tool.call.arguments",
            "gcp.vertex.agent.tool_call_args",
            "gen_ai.retrieval.query.text",
            "gen_ai.memory.query.text",
            "tool_arguments",
            "traceloop.entity.input",
            "gen_ai.prompt",
            "input.value",
        ]);
        let documents = attributes.list("retrieval.documents").map(|documents| {
            let contents = elements(&documents).iter().map(|it| plain(&it["document"]["content"]));
            contents.collect::<Vec<_>>().join("\n\n")
        });
        let result = attributes.text(&[
            "gen_ai.tool.call.result",
            "gcp.vertex.agent.tool_response",
            "gen_ai.retrieval.documents",
            "gen_ai.memory.records",
            "tool_response",
            "traceloop.entity.output",
            "gen_ai.completion",
            "output.value",
        ]);
        let from_span = Some(self.name.trim_start_matches("execute_tool").trim());
        let from_span = from_span.filter(|name| !name.is_empty()).unwrap_or(UNNAMED_TOOL);
        let (is_named, tool) = (name.is_some(), name.unwrap_or_else(|| from_span.into()));
        let description = attributes.take(&["gen_ai.tool.description", "tool.description"]);
        let parameters = attributes.take(&["tool.parameters"]);
        if description.is_some() || parameters.is_some() {
            self.offered
                .push(json!({"name": tool, "description": description, "parameters": parameters}));
        }
        let id = attributes.text(&["gen_ai.tool.call.id", "tool.id", "tool_call.id"]);
        Role::Tool(Box::new(ToolUse {
            tool,
            is_named,
            id: id.unwrap_or_default(),
            arguments: arguments.map(decoded).map(without_python_wrapping),
            result: documents.or(result.as_deref().map(unwrapped)),
            is_refused: attributes.take(&[REFUSED]).is_some_and(|refused| refused == true),
        }))
    }
}

/// Some instrumentations log a Python call as it was made, or as LangChain's callback got it.
fn without_python_wrapping(mut arguments: Value) -> Value {
    if arguments["input_str"].is_string() && arguments.get("kwargs").is_some() {
        let key = if arguments["inputs"].is_object() { "inputs" } else { "input_str" };
        return decoded(arguments[key].take());
    }
    if !(arguments["kwargs"].is_object() && arguments["args"].is_array()) {
        return arguments;
    }
    let mut named = arguments["kwargs"].take();
    if !elements(&arguments["args"]).is_empty() {
        named["args"] = arguments["args"].take();
    }
    named
}
