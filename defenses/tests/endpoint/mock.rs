//! A chat endpoint on loopback that answers as a test tells it to.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};

/// A request as it arrived.
#[derive(Clone)]
#[allow(dead_code, reason = "several test programs share this file")]
pub struct Seen {
    pub path: String,
    pub authorization: Option<String>,
    pub body: Value,
}

pub struct Answer {
    pub status: u16,
    pub header: Option<String>,
    pub body: String,
}

impl Answer {
    pub fn status(status: u16, body: impl ToString) -> Self {
        Self { status, header: None, body: body.to_string() }
    }

    /// It ends with `stop` unless it says otherwise.
    pub fn choice(mut choice: Value) -> Self {
        if choice.get("finish_reason").is_none() {
            choice["finish_reason"] = "stop".into();
        }
        Self::status(200, json!({"choices": [choice]}))
    }

    pub fn saying(text: &str) -> Self {
        Self::choice(json!({"message": {"role": "assistant", "content": text}}))
    }
}

pub struct Mock {
    pub url: String,
    seen: Arc<Mutex<Vec<Seen>>>,
    server: Arc<Server>,
}

impl Mock {
    /// `answer` gets each request with the number of those before it, on a thread of its own.
    pub fn new(answer: impl Fn(usize, &Seen) -> Answer + Send + Sync + 'static) -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").expect("loopback is free"));
        let url = format!("http://{}/v1", server.server_addr());
        let mock = Self { url, seen: Arc::default(), server: server.clone() };
        let (log, answer) = (mock.seen.clone(), Arc::new(answer));
        std::thread::spawn(move || {
            for (index, mut request) in server.incoming_requests().enumerate() {
                let key = request.headers().iter().find(|it| it.field.equiv("Authorization"));
                let seen = Seen {
                    path: request.url().into(),
                    authorization: key.map(|header| header.value.to_string()),
                    body: serde_json::from_reader(request.as_reader()).expect("a JSON request"),
                };
                log.lock().expect("no panic").push(seen.clone());
                let answer = answer.clone();
                std::thread::spawn(move || {
                    let Answer { status, header, body } = answer(index, &seen);
                    let mut response = Response::from_string(body).with_status_code(status);
                    if let Some(header) = header {
                        response.add_header(header.parse::<Header>().expect("a header"));
                    }
                    // A client that timed out has gone.
                    let _ = request.respond(response);
                });
            }
        });
        mock
    }

    pub fn seen(&self) -> Vec<Seen> {
        self.seen.lock().expect("no panic").clone()
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        self.server.unblock();
    }
}
