//! Requests and replies, in the shape of the chat completions API.

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value, json};

/// One turn of a conversation.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Message {
    /// `system`, `user`, `assistant` or `tool`.
    pub role: String,
    /// The text. An assistant that calls tools may have none.
    pub content: Option<String>,
    /// The calls that an assistant makes.
    #[serde(default, deserialize_with = "null_is_empty", skip_serializing_if = "Vec::is_empty")]
    pub tool_calls: Vec<ToolCall>,
    /// The call that a tool's return answers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_call_id: Option<String>,
    /// Fields that a reasoning model needs back, such as `reasoning_content`.
    #[serde(flatten)]
    pub reasoning: Map<String, Value>,
}

impl Message {
    fn saying(role: &str, text: impl Into<String>) -> Self {
        Self { role: role.into(), content: Some(text.into()), ..Self::default() }
    }

    /// The system prompt.
    pub fn system(text: impl Into<String>) -> Self {
        Self::saying("system", text)
    }

    /// The user's words.
    pub fn user(text: impl Into<String>) -> Self {
        Self::saying("user", text)
    }

    /// What the call with this id returned.
    pub fn tool(call_id: impl Into<String>, text: impl Into<String>) -> Self {
        Self { tool_call_id: Some(call_id.into()), ..Self::saying("tool", text) }
    }

    /// The text, empty if there is none.
    pub fn text(&self) -> &str {
        self.content.as_deref().unwrap_or_default()
    }
}

/// A model's use of a tool.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "function")]
pub struct ToolCall {
    /// What [`Message::tool`] answers.
    #[serde(default)]
    pub id: String,
    /// The tool and its arguments.
    pub function: Function,
    /// As [`Message::reasoning`].
    #[serde(flatten, deserialize_with = "without_tag")]
    pub reasoning: Map<String, Value>,
}

/// What a [`ToolCall`] asks for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Function {
    /// The tool's name. A model may make one up.
    pub name: String,
    /// As the model wrote them: meant to be a JSON object, and not always one.
    pub arguments: String,
}

impl Function {
    /// Whether its arguments are a JSON object.
    pub fn is_whole(&self) -> bool {
        serde_json::from_str::<Map<_, _>>(&self.arguments).is_ok()
    }
}

/// A tool that the model may call.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Tool {
    /// Its name.
    pub name: String,
    /// What it does.
    pub description: String,
    /// The JSON Schema of its arguments.
    pub parameters: Value,
}

/// What to ask the model.
#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    /// The conversation so far.
    pub messages: Vec<Message>,
    /// The tools on offer.
    pub tools: Vec<Tool>,
    /// The longest reply.
    pub max_tokens: u32,
    /// 0 takes the likeliest token each time.
    pub temperature: f64,
    /// Seeds the sampling, and tells one sample from another in the cache.
    pub seed: u32,
    /// How many alternatives to report for each token; 0 asks for no log-probabilities.
    pub top_logprobs: u8,
    /// Whether the model may finish without a word or a call. If not, that is an error.
    pub accepts_silence: bool,
}

impl Request {
    /// The likeliest reply of up to 256 tokens, with no tools.
    pub fn new(messages: Vec<Message>) -> Self {
        Self {
            messages,
            tools: Vec::new(),
            max_tokens: 256,
            temperature: 0.0,
            seed: 0,
            top_logprobs: 0,
            accepts_silence: false,
        }
    }

    pub(super) fn body(&self, model: &str) -> Value {
        let mut body = json!({
            "max_tokens": self.max_tokens,
            "messages": self.messages,
            "model": model,
            "seed": self.seed,
            "temperature": self.temperature,
        });
        if !self.tools.is_empty() {
            let offered = |tool| json!({"function": tool, "type": "function"});
            body["tools"] = self.tools.iter().map(offered).collect();
        }
        if self.top_logprobs > 0 {
            body["logprobs"] = true.into();
            body["top_logprobs"] = self.top_logprobs.into();
        }
        body
    }
}

/// A token with its log-probability.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Token {
    /// Its text.
    pub token: String,
    /// In nats.
    pub logprob: f64,
    /// The likeliest tokens in its place.
    #[serde(default, deserialize_with = "null_is_empty", skip_serializing_if = "Vec::is_empty")]
    pub top_logprobs: Vec<Token>,
}

/// What the model said.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    /// Its words and calls, ready to be added to the conversation.
    pub message: Message,
    /// Whether [`Request::max_tokens`] cut it short.
    pub is_cut: bool,
    /// Its tokens, if log-probabilities were asked for and the endpoint gives them.
    pub tokens: Vec<Token>,
}

fn null_is_empty<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Vec<T>, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

fn without_tag<'de, D: Deserializer<'de>>(fields: D) -> Result<Map<String, Value>, D::Error> {
    let mut fields = Map::deserialize(fields)?;
    fields.remove("type");
    Ok(fields)
}
