//! Live agents: a model behind an OpenAI-compatible endpoint plays them.

use harness::InputError;
use harness::model::{Model, Offer, Reply, ToolCall, Turn};
use harness_defenses::endpoint::{self, Config, Endpoint, Message, Request};
use serde::Deserialize;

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

fn message(turn: &Turn) -> Message {
    match turn {
        Turn::User(text) => Message::user(text),
        Turn::Tool { call, text } => Message::tool(call, text),
        Turn::Assistant(reply) => {
            let mut said = Message::deserialize(&reply.private).expect("`reply` wrote it");
            said.content.get_or_insert_default();
            for (call, renamed) in said.tool_calls.iter_mut().zip(&reply.calls) {
                call.id.clone_from(&renamed.id);
                // Some servers refuse a whole conversation for one earlier call that is not JSON.
                if !call.function.is_whole() {
                    call.function.arguments = "{}".into();
                }
            }
            said
        }
    }
}

impl Model for Remote {
    fn name(&self) -> &str {
        &self.endpoint.config().model
    }

    fn settings(&self) -> String {
        let Self { temperature, max_tokens, .. } = self;
        format!("temperature {temperature} if it takes one, replies of at most {max_tokens} tokens")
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
            // With its calls made, a model may have nothing to add.
            accepts_silence: matches!(turns.last(), Some(Turn::Tool { .. })),
            ..Request::new(turns.iter().map(message).collect())
        };
        let endpoint::Reply { message: said, is_cut, .. } =
            self.endpoint.chat(&request).map_err(|error| error.to_string())?;
        let call = |call: endpoint::ToolCall| ToolCall {
            id: call.id,
            name: call.function.name,
            arguments: call.function.arguments,
        };
        Ok(Reply {
            is_cut,
            private: serde_json::json!(said),
            text: said.text().into(),
            calls: said.tool_calls.into_iter().map(call).collect(),
        })
    }
}
