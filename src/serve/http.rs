//! One request and one answer on each connection, with the checks that keep other sites out.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::time::Duration;

use serde_json::{Value, json};

const MAX_HEAD: u64 = 32 << 10;
const MAX_BODY: usize = 256 << 10;

/// How long the other side may be silent, or refuse to read.
const PATIENCE: Duration = Duration::from_secs(10);

pub const JSON: &str = "application/json";

const HEADERS: &str = "Content-Security-Policy: default-src 'none'; script-src 'self'; \
    style-src 'self'; connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; \
    frame-ancestors 'none'\r\n\
    X-Content-Type-Options: nosniff\r\n\
    Cross-Origin-Resource-Policy: same-origin\r\n\
    Cache-Control: no-store\r\n\
    Connection: close\r\n";

/// A request that came from the page itself, or from no page.
pub struct Request {
    pub method: String,
    pub path: String,
    pub body: Vec<u8>,
}

/// A status, and its cause.
pub struct Refusal(pub u16, pub String);

impl<E: std::error::Error> From<E> for Refusal {
    fn from(error: E) -> Self {
        Self(400, error.to_string())
    }
}

impl Request {
    /// Reads one request to the server on `port`.
    pub fn read(stream: &TcpStream, port: u16) -> Result<Self, Refusal> {
        stream.set_read_timeout(Some(PATIENCE))?;
        stream.set_write_timeout(Some(PATIENCE))?;
        let (mut reader, mut head) = (BufReader::new(stream).take(MAX_HEAD), Vec::new());
        while reader.read_until(b'\n', &mut head)? > "\r\n".len() {}
        let mut headers = [httparse::EMPTY_HEADER; 64];
        let mut parsed = httparse::Request::new(&mut headers);
        if parsed.parse(&head)?.is_partial() {
            return Err(Refusal(400, format!("the headers must end within {MAX_HEAD} bytes")));
        }
        let header = |name: &str| {
            let found = parsed.headers.iter().find(|it| it.name.eq_ignore_ascii_case(name))?;
            Some(String::from_utf8_lossy(found.value).to_ascii_lowercase())
        };

        // Another site can point its own name at 127.0.0.1, but cannot change what Host says.
        let host = header("Host").unwrap_or_default();
        let (name, given_port) = host.split_once(':').unwrap_or((&host, "80"));
        if !["127.0.0.1", "localhost"].contains(&name) || given_port != port.to_string() {
            return Err(Refusal(403, format!("open http://127.0.0.1:{port}/")));
        }
        if header("Origin").is_some_and(|origin| origin != format!("http://{host}")) {
            return Err(Refusal(403, "the request comes from another site".into()));
        }
        let method = parsed.method.unwrap_or_default().to_owned();
        // No form can send this type, and no other site's script without asking first.
        let is_json = header("Content-Type").is_some_and(|it| it.split(';').next() == Some(JSON));
        if method == "POST" && !is_json {
            return Err(Refusal(415, format!("send {JSON}")));
        }
        let length = header("Content-Length").map_or(Ok(0), |it| it.parse())?;
        if length > MAX_BODY {
            return Err(Refusal(413, format!("a request may hold {MAX_BODY} bytes at most")));
        }
        let mut body = vec![0; length];
        reader.into_inner().read_exact(&mut body)?;
        let path = parsed.path.and_then(|path| path.split('?').next()).unwrap_or_default();
        Ok(Self { method, path: path.into(), body })
    }
}

pub fn respond(mut stream: &TcpStream, status: u16, kind: &str, body: &str) -> io::Result<()> {
    let own = format!("Content-Type: {kind}\r\nContent-Length: {}\r\n", body.len());
    stream.write_all(format!("HTTP/1.1 {status} \r\n{HEADERS}{own}\r\n{body}").as_bytes())
}

pub fn refuse(stream: &TcpStream, Refusal(status, cause): &Refusal) -> io::Result<()> {
    respond(stream, *status, JSON, &json!({"error": cause}).to_string())?;
    // Closing with unread bytes would reset the connection, and lose the answer.
    stream.shutdown(Shutdown::Write)?;
    stream.set_read_timeout(Some(Duration::from_millis(200)))?;
    io::copy(&mut stream.take(64 * MAX_BODY as u64), &mut io::sink()).map(drop)
}

/// Starts an answer that goes on until the connection closes.
pub fn begin_lines(mut stream: &TcpStream) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let head = format!("HTTP/1.1 200 \r\n{HEADERS}Content-Type: application/x-ndjson\r\n\r\n");
    stream.write_all(head.as_bytes())
}

pub fn send_line(mut stream: &TcpStream, line: &Value) -> io::Result<()> {
    stream.write_all(format!("{line}\n").as_bytes())
}
