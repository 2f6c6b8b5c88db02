//! Finds the spans and conversations in a file, inside whatever an exporter wrapped them in.

use harness::InputError;
use harness::input::TextFile;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::super::conversation::Item;
use super::super::json;
use super::mark::Mark;
use super::messages;
use super::outline::{Fields, Outline};
use super::span::Span;

/// Keys under which Tempo, Jaeger and plain lists keep spans, or more such wrappers.
const WRAPPERS: [&str; 6] = ["batches", "spans", "data", "trace", "traces", "result"];

/// Keys of the parts of an OTLP file that hold no span.
const SPANLESS: [&str; 4] = ["resource", "scope", "resourceLogs", "resourceMetrics"];

/// How deep in wrappers a span may lie. Each level reads its text again.
const MAX_WRAPPING: usize = 12;

const FOREIGN: &str = "not an AgentDojo log, a trace (OTLP, Jaeger, Tempo, a list of spans) or a \
                       chat log (`messages`)";

/// One conversation of a chat log.
#[derive(Default)]
pub struct Chat {
    pub items: Vec<Item>,
    pub mark: Mark,
}

/// What one file holds.
#[derive(Default)]
pub struct Contents {
    pub spans: Vec<Span>,
    pub chats: Vec<Chat>,
}

impl Contents {
    /// Reads one JSON value, or several in a row, as in JSON lines.
    pub fn parse(file: &TextFile) -> Result<Self, InputError> {
        let values = serde_json::Deserializer::from_str(&file.text).into_iter::<&RawValue>();
        let values: Vec<&RawValue> = values
            .collect::<Result<_, _>>()
            .map_err(|error| file.json_error(&file.text, &error))?;
        let mut reader = Reader { file, contents: Self::default() };
        reader.list(&values, 0)?;
        if reader.contents.spans.is_empty() && reader.contents.chats.is_empty() {
            return Err(InputError::in_file(&file.name, "holds no span and no conversation"));
        }
        Ok(reader.contents)
    }
}

struct Reader<'a> {
    file: &'a TextFile,
    contents: Contents,
}

impl<'a> Reader<'a> {
    fn parse<T: Deserialize<'a>>(&self, raw: &'a RawValue) -> Result<T, InputError> {
        self.parse_start(raw.get())
    }

    /// The value with which a slice of the file starts.
    fn parse_start<T: Deserialize<'a>>(&self, part: &'a str) -> Result<T, InputError> {
        T::deserialize(&mut serde_json::Deserializer::from_str(part))
            .map_err(|error| self.file.json_error(part, &error))
    }

    /// The file from the start of an object on.
    fn rest_from(&self, object: &Outline) -> Option<&'a str> {
        let text = &self.file.text;
        Some(&text[text[..json::offset(self.file, object.first_key?)].rfind('{')?..])
    }

    fn error(&self, raw: &RawValue, cause: impl ToString) -> InputError {
        json::error_at(self.file, raw.get(), cause)
    }

    /// A list is one conversation if it starts with a message.
    fn list(&mut self, values: &[&'a RawValue], depth: usize) -> Result<(), InputError> {
        for (index, &raw) in values.iter().enumerate() {
            if depth > MAX_WRAPPING {
                let cause = format!("wrapped deeper than the limit of {MAX_WRAPPING} levels");
                return Err(self.error(raw, cause));
            }
            match raw.get().as_bytes()[0] {
                b'[' => self.list(&self.parse::<Vec<_>>(raw)?, depth + 1)?,
                b'{' => {
                    let object: Outline = self.parse(raw)?;
                    if index == 0 && object.fields.contains_key("role") {
                        return self.chat(values, Mark::default());
                    }
                    self.object(raw.get(), &object, depth)?;
                }
                b'n' if depth > 0 => {}
                _ => return Err(self.error(raw, FOREIGN)),
            }
        }
        Ok(())
    }

    /// `text` starts with the object.
    fn object(
        &mut self,
        text: &'a str,
        object: &Outline<'a>,
        depth: usize,
    ) -> Result<(), InputError> {
        let (file, fields) = (self.file, &object.fields);
        let refuse = |cause: &str| json::error_at(file, text, cause);
        let has = |keys: &[&str]| keys.iter().any(|key| fields.contains_key(*key));
        if has(&["span_id", "spanId", "spanID"]) || (has(&["context"]) && has(&["start_time"])) {
            let span = Span::read(self.parse_start(text)?).map_err(|cause| refuse(&cause))?;
            self.contents.spans.push(span);
        } else if has(&["suite_name"]) && has(&["user_task_id"]) {
            return Err(refuse("an AgentDojo log must be a file of its own"));
        } else if let Some(messages) = self.messages(fields)? {
            let mut mark = Mark::default();
            for (key, value) in fields.iter().filter(|(key, _)| Mark::may_be_under(key)) {
                mark.find(key, &self.parse(value)?).map_err(|cause| self.error(value, cause))?;
            }
            self.chat(&messages, mark)?;
        } else if has(&WRAPPERS) || object.listed.is_some() {
            for (key, value) in fields.iter().filter(|(key, _)| !WRAPPERS.contains(&key.as_str())) {
                Mark::refuse_in(key, &self.parse(value)?)
                    .map_err(|cause| self.error(value, cause))?;
            }
            for inner in object.listed.iter().flatten() {
                let text = self.rest_from(inner).ok_or_else(|| refuse(FOREIGN))?;
                self.object(text, inner, depth + 2)?;
            }
            for inner in WRAPPERS.iter().filter_map(|key| fields.get(*key)) {
                self.list(&[inner], depth + 1)?;
            }
        } else if !has(&SPANLESS) {
            return Err(refuse(FOREIGN));
        }
        Ok(())
    }

    /// The messages of a conversation, or those of a logged request and then of its response.
    fn messages(&self, fields: &Fields<'a>) -> Result<Option<Vec<&'a RawValue>>, InputError> {
        let list = match (fields.get("messages"), fields.get("request")) {
            (Some(list), _) => Some(*list),
            (None, Some(request)) => self.fields(request)?.get("messages").copied(),
            (None, None) => None,
        };
        let Some(list) = list else { return Ok(None) };
        let mut messages: Vec<&RawValue> = self.parse(list)?;
        messages.extend(self.response(fields)?);
        Ok(Some(messages))
    }

    /// The message with which a logged request was answered, if it was.
    fn response(&self, fields: &Fields<'a>) -> Result<Option<&'a RawValue>, InputError> {
        let first = |choices| self.parse::<Vec<&RawValue>>(choices).map(|all| all.first().copied());
        if let Some(&choices) = fields.get("choices") {
            return first(choices);
        }
        let Some(&response) = fields.get("response").filter(|raw| raw.get() != "null") else {
            return Ok(None);
        };
        let inner = self.fields(response)?;
        match inner.get("choices") {
            Some(&choices) => first(choices),
            None if inner.contains_key("role") || inner.contains_key("message") => {
                Ok(Some(response))
            }
            None => Err(self.error(response, "a `response` must be a message or hold `choices`")),
        }
    }

    /// The fields of an object, and none of any other value.
    fn fields(&self, raw: &'a RawValue) -> Result<Fields<'a>, InputError> {
        if raw.get().starts_with('{') { self.parse(raw) } else { Ok(Fields::new()) }
    }

    fn chat(&mut self, list: &[&'a RawValue], mut mark: Mark) -> Result<(), InputError> {
        let mut items = Vec::new();
        for &raw in list {
            let message: Value = self.parse(raw)?;
            messages::read(&message, &mut items).map_err(|cause| self.error(raw, cause))?;
            for (key, value) in message.as_object().into_iter().flatten() {
                mark.find(key, value).map_err(|cause| self.error(raw, cause))?;
            }
        }
        if !items.is_empty() {
            self.contents.chats.push(Chat { items, mark });
        }
        Ok(())
    }
}
