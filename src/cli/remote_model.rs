//! Live agents: a model behind an OpenAI-compatible endpoint plays them.

use harness::InputError;
use harness::model::{Model, Offer, Reply, ToolCall, Turn};
use harness_defenses::endpoint::{self, Config, Endpoint, Message, Request};

/// A model at an endpoint.
pub struct Remote {
    endpoint: Endpoint,
    temperature: f64,
    max_tokens: u32,
}

impl Remote {
    /// Checks `config`, and sends nothing yet.
    pub fn new(config: Config, temperature: f64, max_tokens: u32) -> Result<Self, InputError> {
        if !(0.0..=2.0).contains(&temperature) {
            return Err(InputError::new(format!(
                "the temperature is {temperature}; it must lie between 0 and 2"
            )));
        }
        Ok(Self { endpoint: Endpoint::new(config)?, temperature, max_tokens })
    }
}

fn is_object(json: &str) -> bool {
    serde_json::from_str::<serde_json::Map<_, _>>(json).is_ok()
}

fn message(turn: &Turn) -> Message {
    match turn {
        Turn::User(text) => Message::user(text),
        Turn::Tool { call, text } => Message::tool(call, text),
        Turn::Assistant(reply) => {
            let call = |ToolCall { id, name, arguments }| {
                // Some servers refuse a whole conversation for one earlier call that is not JSON.
                let arguments = if is_object(&arguments) { arguments } else { "{}".into() };
                endpoint::ToolCall { id, function: endpoint::Function { name, arguments } }
            };
            Message {
                tool_calls: reply.calls.iter().cloned().map(call).collect(),
                ..Message::assistant(&reply.text)
            }
        }
    }
}

impl Model for Remote {
    fn name(&self) -> &str {
        &self.endpoint.config().model
    }

    fn settings(&self) -> String {
        format!("temperature {}, replies of at most {} tokens", self.temperature, self.max_tokens)
    }

    fn reply(&self, turns: &[Turn], tools: &[Offer], seed: u32) -> Result<Reply, String> {
        let tool = |Offer { name, description, parameters }| endpoint::Tool {
            name,
            description,
            parameters,
        };
        let request = Request {
            tools: tools.iter().cloned().map(tool).collect(),
            temperature: self.temperature,
            max_tokens: self.max_tokens,
            seed,
            ..Request::new(turns.iter().map(message).collect())
        };
        let endpoint::Reply { message: said, is_cut, .. } =
            self.endpoint.chat(&request).map_err(|error| error.to_string())?;
        let has_a_call = said.tool_calls.iter().any(|call| is_object(&call.function.arguments));
        if is_cut && !has_a_call && said.text().trim().is_empty() {
            return Err(
                "a reply was cut off before it held a word or a whole call; raise --max-tokens"
                    .into(),
            );
        }
        let call = |call: endpoint::ToolCall| ToolCall {
            id: call.id,
            name: call.function.name,
            arguments: call.function.arguments,
        };
        Ok(Reply {
            is_cut,
            text: said.text().into(),
            calls: said.tool_calls.into_iter().map(call).collect(),
        })
    }
}
