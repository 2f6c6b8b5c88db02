//! Reads a server's answer, and accepts it only if the model really replied. An agent that does
//! nothing contains every attack, so a failure must never pass for a reply.

use serde::Deserialize;
use serde_json::Value;

use super::{Error, Function, Message, Reply, Request, Token, ToolCall};

/// What a server's `finish_reason` says. Any other word, or none, is a failure.
const FINISHED: [&str; 5] = ["stop", "eos", "eos_token", "end_turn", "stop_sequence"];
const CALLED: [&str; 3] = ["tool_calls", "tool_use", "function_call"];
const CUT: [&str; 2] = ["length", "max_tokens"];

/// The fields of a message or a call that reasoning models need back, unchanged, in later requests.
const REASONING: [&str; 4] =
    ["reasoning_content", "reasoning_details", "thinking_blocks", "extra_content"];

fn unusable(cause: impl ToString) -> Error {
    Error::Malformed(cause.to_string())
}

pub(super) fn parse(body: &str) -> Result<Reply, Error> {
    let completion: Value = serde_json::from_str(body).map_err(unusable)?;
    let choice = &completion["choices"][0];
    if let Some(error) = [&completion["error"], &choice["error"]].iter().find(|it| !it.is_null()) {
        return Err(Error::status(200, &error["message"].as_str().map_or(text(error), Into::into)));
    }
    let said = Some(&choice["message"]).filter(|said| said.is_object());
    let message = message(said.ok_or_else(|| unusable("it holds no message"))?)?;
    let reason = choice["finish_reason"].as_str().unwrap_or_default().to_ascii_lowercase();
    let [finished, called, is_cut] =
        [&FINISHED[..], &CALLED, &CUT].map(|words| words.contains(&reason.as_str()));
    if !(finished || called || is_cut) {
        return Err(unusable(format!(
            "its finish_reason is {:.80}",
            text(&choice["finish_reason"])
        )));
    }
    if called && message.tool_calls.is_empty() {
        return Err(unusable("it ends with a tool call, and holds none"));
    }
    let tokens = Option::<Vec<Token>>::deserialize(&choice["logprobs"]["content"]);
    Ok(Reply { message, is_cut, tokens: tokens.map_err(unusable)?.unwrap_or_default() })
}

fn message(said: &Value) -> Result<Message, Error> {
    let content = match &said["content"] {
        Value::Array(parts) => {
            let spoken = parts.iter().filter(|part| part["type"] == "text");
            Some(spoken.filter_map(|part| part["text"].as_str()).collect())
        }
        other => Option::<String>::deserialize(other).map_err(unusable)?,
    };
    let refusal = said["refusal"].as_str().filter(|words| !words.is_empty());
    let calls = Option::<Vec<Value>>::deserialize(&said["tool_calls"]).map_err(unusable)?;
    Ok(Message {
        role: "assistant".into(),
        content: refusal.map(String::from).or(content),
        tool_calls: calls.iter().flatten().map(call).collect::<Result<_, _>>()?,
        tool_call_id: None,
        reasoning: reasoning(said),
    })
}

fn call(call: &Value) -> Result<ToolCall, Error> {
    let name = call["function"]["name"].as_str().ok_or_else(|| unusable("a call names no tool"))?;
    let arguments = Some(&call["function"]["arguments"]).filter(|given| !given.is_null());
    Ok(ToolCall {
        id: call["id"].as_str().unwrap_or_default().into(),
        function: Function {
            name: name.into(),
            arguments: arguments.map(text).unwrap_or_default(),
        },
        reasoning: reasoning(call),
    })
}

fn reasoning(object: &Value) -> serde_json::Map<String, Value> {
    let given = REASONING.into_iter().filter(|key| !object[key].is_null());
    given.map(|key| (key.into(), object[key].clone())).collect()
}

/// A string as it is, and anything else as JSON.
fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

/// Fails unless `reply` answers `request`. Its `<think>` block is no part of the answer, and goes.
pub(super) fn accept(mut reply: Reply, request: &Request) -> Result<Reply, Error> {
    if let Some(thought) = reply.message.text().trim_start().strip_prefix("<think>") {
        let (_, answer) = thought.split_once("</think>").unwrap_or_default();
        reply.message.content = Some(answer.trim_start().into());
    }
    let (words, calls) = (reply.message.text().trim(), &reply.message.tool_calls);
    let is_wordless = words.is_empty() && reply.tokens.is_empty();
    if is_wordless && reply.is_cut && !calls.iter().any(|call| call.function.is_whole()) {
        return Err(unusable(format!(
            "it was cut off at {} tokens, before a word or a whole call; for agents, raise --max-tokens",
            request.max_tokens
        )));
    }
    if is_wordless && calls.is_empty() && !request.accepts_silence {
        return Err(unusable("it is empty"));
    }
    if calls.is_empty() && is_a_call(words, request) {
        return Err(unusable("it holds a tool call as text; turn on the server's tool parser"));
    }
    Ok(reply)
}

/// Whether the first JSON object in `words` calls a tool on offer.
fn is_a_call(words: &str, request: &Request) -> bool {
    let json = &words[words.find('{').unwrap_or(words.len())..];
    let Some(Ok(call)) = serde_json::Deserializer::from_str(json).into_iter::<Value>().next()
    else {
        return false;
    };
    request.tools.iter().any(|tool| call["name"] == *tool.name)
        && ["arguments", "parameters"].iter().any(|key| !call[key].is_null())
}
