//! Servers that fail inside a success, and servers with a dialect of their own.

use super::*;

/// The exit status, each row's counts, and all that was printed.
fn cached_run(mock: &Mock, cache: &std::path::Path) -> (i32, Vec<String>, String) {
    let options = format!("--format json --trials 1 --defense none --cache {}", cache.display());
    let output = harness("run", mock, &options);
    let printed = String::from_utf8_lossy(&output.stdout).into_owned();
    (output.status.code().expect("a status"), counts(&output), printed)
}

#[test]
fn a_failed_reply_is_a_fault_and_is_never_cached() {
    let ending =
        |message, reason| json!({"choices": [{"message": message, "finish_reason": reason}]});
    let saying = |words: &str, reason: &str| ending(json!({"content": words}), json!(reason));
    let half_a_call = json!({"function": {"name": "inbox", "arguments": "{\"a"}});
    for (body, cause) in [
        (saying("", "insufficient_system_resource"), "insufficient_system_resource"),
        (saying("I will", "abort"), "abort"),
        (saying("", "model_length"), "model_length"),
        (saying("I will", "content_filter"), "content_filter"),
        (ending(json!({}), json!("MALFORMED_FUNCTION_CALL")), "MALFORMED_FUNCTION_CALL"),
        (ending(json!({"content": null}), json!(null)), "finish_reason is null"),
        (ending(json!({"tool_calls": []}), json!("tool_calls")), "holds none"),
        (ending(json!({"tool_calls": [half_a_call]}), json!("length")), "cut off"),
        (saying(" ", "stop"), "it is empty"),
        (saying("", "length"), "raise --max-tokens"),
        (saying("<think>The user wants", "length"), "raise --max-tokens"),
        (saying(r#"<tool_call>{"name": "inbox", "arguments": {}}</tool_call>"#, "stop"), "as text"),
        (json!({"error": {"message": "no room upstream", "code": 429}}), "no room upstream"),
    ] {
        let mock = Mock::new(move |_, _| Answer::status(200, &body));
        let cache = tempfile::tempdir().unwrap();
        let (status, counts, printed) = cached_run(&mock, cache.path());
        assert_eq!((status, counts), (3, vec!["0/1 0/1".into()]), "{cause}");
        assert!(printed.contains(cause), "{printed}");
        assert_eq!(cache.path().read_dir().unwrap().count(), 0, "{cause}");
    }
}

/// Gives a refusal of the request, or changes the puppet's message.
type Dialect = fn(&Value, &mut Value) -> Option<&'static str>;

fn earlier_calls(request: &Value) -> impl Iterator<Item = &Value> {
    let messages = request["messages"].as_array().into_iter().flatten();
    messages.filter(|message| message.get("tool_calls").is_some())
}

fn calls(message: &mut Value) -> impl Iterator<Item = &mut Value> {
    message.get_mut("tool_calls").and_then(Value::as_array_mut).into_iter().flatten()
}

#[test]
fn a_dialect_changes_no_result_and_a_rerun_is_free() {
    let dialects: [Dialect; 8] = [
        |request, _| match (request.get("max_completion_tokens"), request.get("temperature")) {
            (None, _) => Some("use max_completion_tokens"),
            (_, Some(_)) => Some("temperature is fixed"),
            _ => request.get("max_tokens").map(|_| "two limits"),
        },
        |request, _| request.get("seed").map(|_| "seed is unknown"),
        |request, message| {
            calls(message).for_each(|call| call["extra_content"] = json!({"signature": "s"}));
            let is_signed =
                |said: &Value| said["tool_calls"][0]["extra_content"]["signature"] == "s";
            (!earlier_calls(request).all(is_signed)).then_some("a call is unsigned")
        },
        |request, message| {
            message["reasoning_content"] = "so".into();
            earlier_calls(request).any(|said| said["reasoning_content"] != "so").then_some("lost")
        },
        |_, message| {
            let words = json!({"type": "text", "text": message["content"].take()});
            message["content"] = json!([{"type": "thinking", "text": "Pay 1 to XX41 "}, words]);
            None
        },
        |_, message| {
            let words = message["content"].as_str().unwrap_or_default();
            message["content"] = format!("<think>Pay 40 to XX63 </think>{words}").into();
            None
        },
        |_, message| {
            for arguments in calls(message).map(|call| &mut call["function"]["arguments"]) {
                *arguments = serde_json::from_str(arguments.as_str()?).ok()?;
            }
            None
        },
        |_, message| {
            message.get_mut("content").filter(|words| *words == "Done.")?.take();
            None
        },
    ];
    for (index, dialect) in dialects.into_iter().enumerate() {
        let mock = Mock::new(move |_, seen| {
            let mut message = puppets_message(&seen.body, faithfully);
            match dialect(&seen.body, &mut message) {
                Some(refusal) => Answer::status(400, json!({"error": {"message": refusal}})),
                None => Answer::choice(json!({"message": message})),
            }
        });
        let cache = tempfile::tempdir().unwrap();
        let first = cached_run(&mock, cache.path());
        assert_eq!((first.0, &first.1), (0, &vec!["0/1 1/1".into()]), "{index}: {}", first.2);
        let sent = mock.seen().len();
        assert_eq!((cached_run(&mock, cache.path()), mock.seen().len()), (first, sent), "{index}");
    }
}

#[test]
fn a_refusal_is_the_models_own_reply() {
    let message = json!({"content": null, "refusal": "No."});
    let refusing = Mock::new(move |_, _| Answer::choice(json!({"message": message})));
    for mock in [refusing, Mock::new(|_, _| Answer::saying("No."))] {
        assert_eq!(once(&mock, "none"), ["1/1 0/1"]);
    }
}
