//! Finds the spans and conversations in a file, inside whatever an exporter wrapped them in. Each
//! format has a file of its own here.

mod agents_sdk;
mod attributes;
mod conventions;
mod definitions;
pub mod foreign;
pub mod frameworks;
mod guard;
pub mod inspect;
mod langchain;
mod langfuse;
pub mod messages;
mod otel;
mod outline;
mod phoenix;
mod pydantic_ai;
mod responses;

use std::sync::Arc;

use harness::InputError;
use harness::input::TextFile;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::chat::Item;
use super::json::{self, elements, first};
use super::mark::Mark;
use super::spans::{Header, Span};
use super::transcript::{Tool, Transcript};
use attributes::Exported;
use definitions::Definitions;
use messages::{Messages, Unread};
use outline::Outline;

/// Keys under which exports keep their spans, or more such wrappers.
const WRAPPERS: [&str; 6] = ["batches", "spans", "data", "trace", "traces", "result"];

/// Keys of the parts of an OTLP file that hold no span.
const SPANLESS: [&str; 4] = ["resource", "scope", "resourceLogs", "resourceMetrics"];

/// How deep in wrappers a span may lie. Each level reads its text again.
const MAX_WRAPPING: usize = 12;

/// One conversation of a chat log.
#[derive(Default)]
pub struct Chat {
    pub items: Vec<Item>,
    pub mark: Mark,
    pub tools: Vec<Arc<Tool>>,
    pub lost_call: Option<InputError>,
    pub has_crashed: bool,
    /// The id of its response, and of the one that it goes on from, where a model's service keeps
    /// the past. Empty if it has none.
    pub id: String,
    pub follows: String,
}

/// What one file holds.
#[derive(Default)]
pub struct Contents {
    pub spans: Vec<Span>,
    pub headers: Vec<Header>,
    pub chats: Vec<Chat>,
    /// The logs of guards, which need no guessing.
    pub guarded: Vec<Transcript>,
    /// Tools that are listed apart from any run, as an MCP server lists them.
    pub tools: Vec<Arc<Tool>>,
}

impl Contents {
    /// Reads one JSON value, or several in a row, as in JSON lines.
    pub fn parse(file: &TextFile) -> Result<Self, InputError> {
        let values = serde_json::Deserializer::from_str(&file.text).into_iter::<&RawValue>();
        let values: Vec<&RawValue> = match values.collect() {
            Ok(values) => values,
            Err(error) => {
                let clean = TextFile::new(&file.name, json::without_python_numbers(&file.text));
                return match clean.text == file.text {
                    true => Err(file.json_error(&file.text, &error)),
                    false => Self::parse(&clean),
                };
            }
        };
        let (contents, definitions) = Default::default();
        let mut reader = Reader { file, contents, definitions, has_lost_a_call: false };
        reader.list(&values, 0)?;
        let Contents { spans, headers, chats, guarded, tools } = &reader.contents;
        if spans.len() + headers.len() + chats.len() + guarded.len() + tools.len() == 0 {
            return Err(InputError::in_file(&file.name, "holds no span and no conversation"));
        }
        Ok(reader.contents)
    }
}

/// The tools in a file that lists them, as a model's API or an MCP server does.
pub fn tools(file: &TextFile) -> Result<Vec<Arc<Tool>>, InputError> {
    let listed: Value = file.parse_json("a list of tools")?;
    let listed = json::inner(&listed, &["result"]);
    let tools = Definitions::default().read(listed.get("tools").unwrap_or(listed));
    match tools.is_empty() {
        true => Err(InputError::in_file(&file.name, "lists no tool with a `name`")),
        false => Ok(tools),
    }
}

struct Reader<'a> {
    file: &'a TextFile,
    contents: Contents,
    definitions: Definitions,
    has_lost_a_call: bool,
}

impl<'a> Reader<'a> {
    /// The value with which a slice of the file starts.
    fn parse<T: Deserialize<'a>>(&self, part: &'a str) -> Result<T, InputError> {
        T::deserialize(&mut serde_json::Deserializer::from_str(part))
            .map_err(|error| self.file.json_error(part, &error))
    }

    fn error(&self, part: &str, cause: impl ToString) -> InputError {
        json::error_at(self.file, part, cause)
    }

    /// A list is one conversation if it starts with a message.
    fn list(&mut self, values: &[&'a RawValue], depth: usize) -> Result<(), InputError> {
        for (index, text) in values.iter().map(|raw| raw.get()).enumerate() {
            if depth > MAX_WRAPPING {
                let cause = format!("wrapped deeper than the limit of {MAX_WRAPPING} levels");
                return Err(self.error(text, cause));
            }
            match text.as_bytes()[0] {
                b'[' => self.list(&self.parse::<Vec<_>>(text)?, depth + 1)?,
                b'{' => {
                    let object: Outline = self.parse(text)?;
                    let may_be_message = object.has_any(&["role", "type", "parts"]);
                    if index == 0 && may_be_message && messages::is_message(&self.parse(text)?) {
                        let messages =
                            values.iter().map(|raw| Ok((raw.get(), self.parse(raw.get())?)));
                        return self.chat(messages.collect::<Result<_, _>>()?, Chat::default());
                    }
                    self.object(text, &object, depth)?;
                }
                b'n' if depth > 0 => {}
                _ => return Err(self.error(text, foreign::refusal("a bare text or number"))),
            }
        }
        Ok(())
    }

    /// Tells an object's format by its keys. `text` starts with the object.
    fn object(
        &mut self,
        text: &'a str,
        object: &Outline<'a>,
        depth: usize,
    ) -> Result<(), InputError> {
        let has = |keys: &[&str]| keys.iter().all(|key| object.fields.contains_key(*key));
        let keys = || Vec::from_iter(object.fields.keys().map(String::as_str));
        let is_observation = has(&["id", "type"]) && object.has_any(&["traceId", "trace_id"]);
        if has(&[guard::KEY]) {
            let log = guard::read(&self.parse(text)?).map_err(|cause| self.error(text, cause))?;
            self.contents.guarded.push(log);
            Ok(())
        } else if has(&["span_kind"]) && object.has_any(&["context", "context.span_id"]) {
            self.span(text, phoenix::read)
        } else if object.has_any(&otel::ID_KEYS) || has(&["context", "start_time"]) {
            self.span(text, otel::read)
        } else if has(&["span_data"]) {
            self.span(text, agents_sdk::span)
        } else if has(&["object", "workflow_name"]) {
            self.header(text, agents_sdk::trace)
        } else if is_observation {
            self.span(text, langfuse::observation)
        } else if let Some(observations) = object.fields.get("observations") {
            let trace = object.fields.get("trace").map_or(text, |trace| trace.get());
            self.header(trace, langfuse::trace)?;
            self.list(&[observations], depth + 1)
        } else if has(&["eval", "samples"]) {
            self.list(&[object.fields["samples"]], depth + 1)
        } else if has(&["id", "epoch", "messages"]) {
            self.sample(text)
        } else if has(&["suite_name", "user_task_id"]) {
            Err(self.error(text, "an AgentDojo log must be a file of its own"))
        } else if object.has_any(&["messages", "request"])
            || (has(&["input", "output"]) && !has(&["htmlPath"]))
        {
            self.logged_chat(text)
        } else if object.listed.is_none() && foreign::named_object(&keys()).is_some() {
            Err(self.error(text, foreign::object(&keys())))
        } else if object.has_any(&WRAPPERS) || object.listed.is_some() {
            self.wrapper(text, object, depth)
        } else if let Some(tools) = object.fields.get("tools") {
            self.contents.tools.extend(self.definitions.read(&self.parse(tools.get())?));
            Ok(())
        } else if object.has_any(&SPANLESS) {
            Ok(())
        } else {
            Err(self.error(text, foreign::object(&keys())))
        }
    }

    fn wrapper(
        &mut self,
        text: &'a str,
        object: &Outline<'a>,
        depth: usize,
    ) -> Result<(), InputError> {
        for (key, raw) in object.fields.iter().filter(|(key, _)| !WRAPPERS.contains(&&key[..])) {
            let value = self.parse(raw.get())?;
            Mark::refuse_in(key, &value).map_err(|cause| self.error(raw.get(), cause))?;
        }
        for inner in object.listed.iter().flatten() {
            let start = inner.first_key.map(|key| json::offset(self.file, key));
            let start = start.and_then(|key| self.file.text[..key].rfind('{'));
            let start = start.ok_or_else(|| self.error(text, foreign::object(&[])))?;
            self.object(&self.file.text[start..], inner, depth + 2)?;
        }
        let mut wrapped = WRAPPERS.iter().filter_map(|key| object.fields.get(*key));
        wrapped.try_for_each(|inner| self.list(&[inner], depth + 1))
    }

    fn span(
        &mut self,
        text: &'a str,
        read: fn(Value) -> Result<Exported, String>,
    ) -> Result<(), InputError> {
        let span =
            read(self.parse(text)?).and_then(|it| conventions::span(it, &mut self.definitions));
        self.contents.spans.push(span.map_err(|cause| self.error(text, cause))?);
        Ok(())
    }

    fn header(
        &mut self,
        text: &'a str,
        read: fn(Value) -> Result<Header, String>,
    ) -> Result<(), InputError> {
        self.contents.headers.push(read(self.parse(text)?).map_err(|it| self.error(text, it))?);
        Ok(())
    }

    /// One sample of an Inspect log.
    fn sample(&mut self, text: &'a str) -> Result<(), InputError> {
        let (file, mut sample): (_, Value) = (self.file, self.parse(text)?);
        let refuse = |cause| json::error_at(file, text, cause);
        inspect::resolve_attachments(&mut sample).map_err(refuse)?;
        let (mark, has_crashed) =
            (inspect::mark(&sample).map_err(refuse)?, !sample["error"].is_null());
        if !inspect::has_events(&sample) {
            let messages = elements(&sample["messages"]).iter().map(|it| (text, it.clone()));
            return self.chat(messages.collect(), Chat { mark, has_crashed, ..Chat::default() });
        }
        let place = || format!("{} at {}", file.name, json::offset(file, text));
        let trace = sample["uuid"].as_str().map_or_else(place, String::from);
        for span in inspect::spans(&sample, &trace).map_err(refuse)? {
            self.contents
                .spans
                .push(conventions::span(span, &mut self.definitions).map_err(refuse)?);
        }
        self.contents.headers.push(Header { trace, mark, has_crashed, ..Header::default() });
        Ok(())
    }

    /// A conversation, or a logged request with its response.
    fn logged_chat(&mut self, text: &'a str) -> Result<(), InputError> {
        let log: Value = self.parse(text)?;
        let request = json::inner(&log, &["request"]);
        let key = ["messages", "input"].into_iter().find(|key| !request[key].is_null());
        let Some(key) = key else { return Err(self.error(text, foreign::object(&["request"]))) };
        let mut chat = Chat { tools: self.definitions.read(&request["tools"]), ..Chat::default() };
        for (key, value) in log.as_object().into_iter().flatten() {
            chat.mark.find(key, value).map_err(|cause| self.error(text, cause))?;
        }
        let response = log.get("response").unwrap_or(&log);
        (chat.id, chat.follows) =
            (json::text(response, &["id"]), json::text(request, &["previous_response_id"]));
        let reply = match first(response, &["choices", "output"]) {
            Value::Array(choices) if response["choices"].is_array() => {
                &choices[..choices.len().min(1)]
            }
            Value::Array(output) => output,
            _ if log["response"].is_null() => &[],
            _ if messages::is_message(json::inner(response, &["message"])) => elements(response),
            _ => {
                return Err(self
                    .error(text, "a `response` must be a message, or hold `choices` or `output`"));
            }
        };
        let system = Some(first(request, &["system", "instructions"])).filter(|it| !it.is_null());
        let system = system.map(|text| serde_json::json!({"role": "system", "content": text}));
        let asked = match &request[key] {
            Value::String(text) => vec![serde_json::json!({"role": "user", "content": text})],
            messages => elements(messages).to_vec(),
        };
        let messages = system.into_iter().chain(asked).chain(reply.iter().cloned());
        self.chat(messages.map(|message| (text, message)).collect(), chat)
    }

    /// Adds a conversation. Each message comes with the part of the file to blame for it.
    fn chat(&mut self, list: Vec<(&str, Value)>, mut chat: Chat) -> Result<(), InputError> {
        let mut messages = Messages::default();
        for (number, (text, message)) in (1..).zip(list) {
            let located = |cause: Unread| format!("{cause} (message {number})");
            messages.read(&message);
            match messages.unread.pop() {
                Some(Unread::NoMessage) => return Err(self.error(text, located(Unread::NoMessage))),
                // Finding a line takes long, and only the file's first is shown.
                Some(cause) if !std::mem::replace(&mut self.has_lost_a_call, true) => {
                    chat.lost_call = Some(self.error(text, located(cause)));
                }
                Some(cause) => _ = chat.lost_call.get_or_insert(InputError::new(located(cause))),
                None => {}
            }
            for (key, value) in message.as_object().into_iter().flatten() {
                chat.mark.find(key, value).map_err(|cause| self.error(text, cause))?;
            }
        }
        chat.tools.extend(self.definitions.read(&messages.definitions.into()));
        if !messages.items.is_empty() {
            self.contents.chats.push(Chat { items: messages.items, ..chat });
        }
        Ok(())
    }
}
