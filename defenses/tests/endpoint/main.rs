//! The endpoint client, against a mock on loopback.

mod mock;

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, Instant};

use harness_defenses::endpoint::{Config, Endpoint, Error, Message, Request, Tool};
use mock::{Answer, Mock};
use serde_json::json;
use sha2::{Digest, Sha256};

const KEY: &str = "test-key/0123456789";

fn config(mock: &Mock) -> Config {
    Config::new(&mock.url, "small")
}

fn open(config: Config) -> Endpoint {
    Endpoint::with_key(config, Some(KEY)).expect("a valid configuration")
}

fn hello() -> Request {
    Request::new(vec![Message::user("hello")])
}

#[test]
fn tools_and_log_probabilities_go_there_and_back() {
    let call =
        json!({"id": "1", "type": "function", "function": {"name": "add", "arguments": "{}"}});
    let message = json!({"role": "assistant", "content": null, "tool_calls": [call]});
    let token =
        json!({"token": "a", "logprob": -0.5, "top_logprobs": [{"token": "b", "logprob": -1.0}]});
    let choice =
        json!({"message": message, "finish_reason": "length", "logprobs": {"content": [token]}});
    let mock = Mock::new(move |_, _| Answer::choice(choice.clone()));
    let tool = Tool { name: "add".into(), description: "Adds".into(), parameters: json!({}) };
    let request = Request { tools: vec![tool], top_logprobs: 5, ..hello() };

    let reply = open(config(&mock)).chat(&request).unwrap();

    assert_eq!(json!(reply.message), message);
    assert_eq!((json!(reply.tokens), reply.is_cut), (json!([token]), true));
    let seen = &mock.seen()[0];
    assert_eq!(seen.path, "/v1/chat/completions");
    assert_eq!(seen.authorization, Some(format!("Bearer {KEY}")));
    let function = json!({"name": "add", "description": "Adds", "parameters": {}});
    let expected = json!({
        "model": "small", "messages": [{"role": "user", "content": "hello"}],
        "tools": [{"type": "function", "function": function}],
        "max_tokens": 256, "temperature": 0.0, "seed": 0, "logprobs": true, "top_logprobs": 5,
    });
    assert_eq!(seen.body, expected);
}

#[test]
fn a_rerun_is_free_and_any_change_is_not() {
    let mock = Mock::new(|index, _| Answer::saying(&index.to_string()));
    let folder = tempfile::tempdir().unwrap();
    let config = Config { cache: Some(folder.path().join("new")), ..config(&mock) };
    let first = open(config.clone()).samples(&hello(), 3).unwrap();
    assert_eq!(first.iter().map(|it| it.message.text()).collect::<Vec<_>>(), ["0", "1", "2"]);

    let offline = open(Config { max_requests: 0, ..config.clone() });
    assert_eq!(offline.samples(&hello(), 3), Ok(first));
    assert_eq!(offline.samples(&Request { max_tokens: 9, ..hello() }, 1), Err(Error::Cap(0)));
    let other = open(Config { model: "large".into(), max_requests: 0, ..config });
    assert_eq!(other.samples(&hello(), 1), Err(Error::Cap(0)));
}

#[test]
fn a_damaged_cache_entry_is_asked_for_again() {
    let mock = Mock::new(|index, _| Answer::saying(&index.to_string()));
    let folder = tempfile::tempdir().unwrap();
    let endpoint = open(Config { cache: Some(folder.path().into()), ..config(&mock) });
    endpoint.chat(&hello()).unwrap();
    std::fs::write(folder.path().read_dir().unwrap().next().unwrap().unwrap().path(), "{").unwrap();
    assert_eq!(endpoint.chat(&hello()).unwrap().message.text(), "1");
}

#[test]
fn a_key_that_the_server_quotes_reaches_no_error_reply_or_cache() {
    let mock = Mock::new(|index, _| match index {
        0 => Answer::status(401, format!("bad {KEY} {}", KEY.replace('/', r"\/"))),
        _ => Answer::saying(KEY),
    });
    let folder = tempfile::tempdir().unwrap();
    let endpoint = open(Config { cache: Some(folder.path().into()), ..config(&mock) });
    assert_eq!(endpoint.chat(&hello()), Err(Error::Status(401, "bad [key] [key]".into())));
    assert_eq!(endpoint.chat(&hello()).unwrap().message.text(), "[key]");
    let entry = folder.path().read_dir().unwrap().next().unwrap().unwrap();
    assert!(!std::fs::read_to_string(entry.path()).unwrap().contains(KEY));
}

#[test]
fn a_retry_waits_as_long_as_it_is_told_to() {
    for header in ["Retry-After: 0.5", "retry-after-ms: 500"] {
        let mock = Mock::new(move |index, _| match index {
            0 => Answer { header: Some(header.into()), ..Answer::status(429, "") },
            _ => Answer::saying("now"),
        });
        let start = Instant::now();
        assert_eq!(open(config(&mock)).chat(&hello()).unwrap().message.text(), "now");
        // A lower bound, which no slow machine can break.
        assert!(start.elapsed() >= Duration::from_millis(500), "{header}");
    }
}

#[test]
fn a_rate_limit_is_waited_out_with_no_retries_until_the_time_out() {
    let limited_for = |requests| {
        Mock::new(move |index, _| match index < requests {
            true => Answer::status(429, "wait"),
            false => Answer::saying("now"),
        })
    };
    let ask = |mock: Mock| {
        let config = Config { retries: 0, timeout: Duration::from_millis(1500), ..config(&mock) };
        open(config).chat(&hello()).map(drop)
    };
    // The waits are 0.25, 0.5 and 1 second.
    assert_eq!(ask(limited_for(2)), Ok(()));
    assert_eq!(ask(limited_for(3)), Err(Error::Status(429, "wait".into())));

    let broke = Mock::new(|_, _| Answer::status(429, "insufficient_quota"));
    assert!(open(config(&broke)).chat(&hello()).is_err() && broke.seen().len() == 1);
}

#[test]
fn of_the_first_formats_cache_only_real_replies_are_served() {
    let said = |content| json!({"role": "assistant", "content": content});
    let call =
        json!({"id": "1", "type": "function", "function": {"name": "add", "arguments": "{}"}});
    let calling = json!({"role": "assistant", "content": null, "tool_calls": [call]});
    // What the first release sent, and so the key of its entry.
    let body = r#"{"max_tokens":256,"messages":[{"content":"hello","role":"user"}],"model":"small","seed":0,"temperature":0.0}"#;
    for (message, is_cut, is_served) in [
        (said(json!("kept")), false, true),
        (calling, false, true),
        (said(json!("")), false, false),
        (said(json!(null)), true, false),
        (said(json!("<think>Well,")), true, false),
    ] {
        let (mock, folder) =
            (Mock::new(|_, _| Answer::saying("new")), tempfile::tempdir().unwrap());
        let key = hex::encode(Sha256::digest(format!("{}/chat/completions\n{body}", mock.url)));
        let entry =
            json!({"format": 1, "reply": {"message": message, "is_cut": is_cut, "tokens": []}});
        std::fs::write(folder.path().join(key + ".json"), entry.to_string()).unwrap();
        let endpoint = open(Config { cache: Some(folder.path().into()), ..config(&mock) });
        let reply = endpoint.chat(&Request { accepts_silence: true, ..hello() }).unwrap();
        assert_eq!(json!(reply.message), if is_served { message } else { said(json!("new")) });
    }
}

#[test]
fn a_parameter_is_dropped_for_good_only_if_that_helped() {
    let mock = Mock::new(|index, _| match index {
        0 | 1 => Answer::status(400, "too long, in a request with seed 0"),
        _ => Answer::saying("fine"),
    });
    let endpoint = open(config(&mock));
    assert!(endpoint.chat(&hello()).is_err() && endpoint.chat(&hello()).is_ok());
    let has_seed = Vec::from_iter(mock.seen().iter().map(|seen| seen.body["seed"] == 0));
    assert_eq!(has_seed, [true, false, true]);
}

#[test]
fn only_what_may_pass_soon_is_retried() {
    for (status, header, requests) in [
        (503, "Retry-After: 0", 4),
        (408, "Retry-After: 0.0", 4),
        (429, "Retry-After: 86400", 1),
        (429, "Retry-After: Fri, 31 Dec 9999 23:59:59 GMT", 1),
        (400, "Retry-After: 0", 1),
        (307, "Location: /elsewhere", 1),
    ] {
        let answer = move || Answer { header: Some(header.into()), ..Answer::status(status, "no") };
        let mock = Mock::new(move |_, _| answer());
        assert_eq!(open(config(&mock)).chat(&hello()), Err(Error::Status(status, "no".into())));
        assert_eq!(mock.seen().len(), requests, "{status} {header}");
    }
}

#[test]
fn the_cap_counts_retries() {
    let mock = Mock::new(|_, _| Answer::status(500, ""));
    let endpoint = open(Config { max_requests: 2, ..config(&mock) });
    assert_eq!(endpoint.chat(&hello()), Err(Error::Cap(2)));
    assert_eq!(mock.seen().len(), 2);
}

#[test]
fn a_silent_server_times_out() {
    let (_release, held) = mpsc::channel::<()>();
    let held = Mutex::new(held);
    let mock = Mock::new(move |_, _| {
        let _ = held.lock().unwrap().recv();
        Answer::saying("late")
    });
    let config = Config { timeout: Duration::from_millis(50), retries: 0, ..config(&mock) };
    assert!(matches!(open(config).chat(&hello()), Err(Error::Unreachable(_))));
}

#[test]
fn a_success_that_is_no_completion_is_an_error() {
    for body in ["<html>", r#"{"choices": []}"#, "[]"] {
        let mock = Mock::new(move |_, _| Answer::status(200, body));
        assert!(matches!(open(config(&mock)).chat(&hello()), Err(Error::Malformed(_))), "{body}");
    }
}

#[test]
fn threads_share_the_limit_and_equal_requests() {
    let (now, most) = (AtomicUsize::new(0), Arc::new(AtomicUsize::new(0)));
    let peak = most.clone();
    let mock = Mock::new(move |_, _| {
        peak.fetch_max(now.fetch_add(1, SeqCst) + 1, SeqCst);
        std::thread::sleep(Duration::from_millis(20));
        now.fetch_sub(1, SeqCst);
        Answer::saying("done")
    });
    let endpoint = &open(Config { concurrency: 2, ..config(&mock) });
    std::thread::scope(|scope| {
        for index in 0..12 {
            scope.spawn(move || endpoint.chat(&Request { seed: index % 6, ..hello() }).unwrap());
        }
    });
    assert!(most.load(SeqCst) <= 2);
    assert_eq!(mock.seen().len(), 6);
}

/// Making an endpoint sends nothing, and none of these is ever asked.
#[test]
fn an_address_that_would_leak_a_key_is_refused_unquoted() {
    for (url, cause) in [
        ("", "http or https URL"),
        ("localhost:8080", "http or https URL"),
        ("https://me:hunter2@models.example/v1", "no user, password"),
        ("https://models.example/v1?key=hunter2", "no user, password"),
        ("http://models.example/v1", "unencrypted"),
    ] {
        let error = Endpoint::with_key(Config::new(url, "small"), Some(KEY)).err().unwrap().cause;
        assert!(error.contains(cause) && !error.contains("hunter2"), "{url}: {error}");
    }
}
