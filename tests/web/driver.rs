//! Real Chromium and Firefox, driven over WebDriver. Browsers and drivers are found on PATH.

use std::process::Command;
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::support::{Server, items};

pub const ENTER: &str = "\u{e007}";
pub const BACKSPACE: &str = "\u{e003}";
pub const END: &str = "\u{e010}";
pub const HOME: &str = "\u{e011}";
pub const RIGHT: &str = "\u{e014}";

/// How long to wait for anything.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Browser {
    driver: Server,
    session: String,
    name: &'static str,
}

fn on_path(names: &[&str]) -> std::path::PathBuf {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let folders = std::env::split_paths(&path);
    let mut places = folders.flat_map(|folder| names.iter().map(move |name| folder.join(name)));
    places.find(|place| place.is_file()).unwrap_or_else(|| panic!("{} is not on PATH", names[0]))
}

/// An expression for the elements that match `selector`, apart from those in a hidden view.
fn all(selector: &str) -> String {
    let selector = json!(selector);
    format!("[...document.querySelectorAll({selector})].filter((it) => !it.closest('[hidden]'))")
}

impl Browser {
    pub fn chromium() -> Self {
        let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync \
                     --disable-background-networking --disable-component-update";
        let mut args = Vec::from_iter(flags.split(' '));
        args.push("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
        // As root, it does not start with its sandbox.
        args.extend(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
        let wishes = json!({
            "goog:chromeOptions": {"binary": on_path(&["chromium"]), "args": args},
            "goog:loggingPrefs": {"browser": "ALL"},
        });
        let mut driver = Command::new("chromedriver");
        Self::start(
            "chromium",
            Server::spawn(driver.arg("--port=0"), "successfully on port "),
            wishes,
        )
    }

    pub fn firefox() -> Self {
        let binary = on_path(&["firefox", "firefox-esr"]);
        let prefs = json!({"network.dns.disabled": true, "fission.autostart": false});
        let wishes = json!({"moz:firefoxOptions": {"binary": binary, "args": ["-headless"], "prefs": prefs}});
        let mut driver = Command::new("geckodriver");
        Self::start(
            "firefox",
            Server::spawn(driver.arg("--port=0"), "Listening on 127.0.0.1:"),
            wishes,
        )
    }

    fn start(name: &'static str, driver: Server, wishes: Value) -> Self {
        let started = driver.post("/session", json!({"capabilities": {"alwaysMatch": wishes}}));
        let session = started["value"]["sessionId"].as_str().unwrap_or_else(|| panic!("{started}"));
        let browser = Self { session: format!("/session/{session}"), driver, name };
        if name == "firefox" {
            browser.move_to_a_popup();
        }
        browser.resize(1280);
        browser
    }

    /// Firefox's own window cannot be as narrow as a phone.
    fn move_to_a_popup(&self) {
        self.call("/url", json!({"url": "about:blank"}));
        let first = self.call("/window", Value::Null);
        self.eval("void open('about:blank', '', 'popup,noopener')");
        let popup = self.patiently(|| {
            let handles = self.call("/window/handles", Value::Null);
            items(&handles).iter().find(|it| **it != first).cloned().ok_or("no popup".into())
        });
        self.call("/window", json!({"handle": popup}));
    }

    fn attempt(&self, path: &str, body: &Value) -> Result<Value, String> {
        let method = if body.is_null() { "GET" } else { "POST" };
        let mut answer = self.driver.send(method, &format!("{}{path}", self.session), body);
        match answer.next_json()["value"].take() {
            value if answer.status == 200 => Ok(value),
            value => Err(format!("{path} {body}: {}", value["message"])),
        }
    }

    fn call(&self, path: &str, body: Value) -> Value {
        self.attempt(path, &body).unwrap_or_else(|error| panic!("{error}"))
    }

    /// Tries `action` until it works: the page may still be drawing.
    fn patiently<T>(&self, action: impl Fn() -> Result<T, String>) -> T {
        let start = Instant::now();
        loop {
            match action() {
                Ok(value) => return value,
                Err(error) if start.elapsed() > PATIENCE => {
                    panic!("{error}\n{}", self.eval("location.hash + document.body.innerText"))
                }
                Err(_) => std::thread::sleep(Duration::from_millis(25)),
            }
        }
    }

    /// Loads `url` as a new tab would, with nothing kept from the page before.
    pub fn open(&self, url: &str) {
        for url in ["about:blank", url] {
            self.call("/url", json!({"url": url}));
        }
    }

    /// Presses the browser's `back`, `forward` or `refresh`.
    pub fn navigate(&self, button: &str) {
        self.call(&format!("/{button}"), json!({}));
    }

    pub fn url(&self) -> String {
        self.eval("location.href").as_str().expect("a text").into()
    }

    pub fn resize(&self, width: u32) {
        if self.name == "chromium" {
            let size =
                json!({"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false});
            let command = json!({"cmd": "Emulation.setDeviceMetricsOverride", "params": size});
            self.call("/goog/cdp/execute", command);
        } else {
            self.call("/window/rect", json!({"width": width, "height": 900}));
        }
        self.until(&format!("innerWidth === {width}"));
    }

    pub fn eval(&self, expression: &str) -> Value {
        self.call("/execute/sync", json!({"script": format!("return {expression}"), "args": []}))
    }

    fn truthy(&self, expression: &str) -> Result<Value, String> {
        match self.eval(expression) {
            Value::Null | Value::Bool(false) => Err(format!("never came true: {expression}")),
            value => Ok(value),
        }
    }

    /// Waits until `expression` is neither null nor false, and gives it.
    pub fn until(&self, expression: &str) -> Value {
        self.patiently(|| self.truthy(expression))
    }

    fn act(&self, selector: &str, action: &str, body: Value) {
        self.patiently(|| {
            let found =
                self.truthy(&format!("{}.find((it) => !it.closest('[inert]'))", all(selector)))?;
            let id = found["element-6066-11e4-a52e-4f735466cecf"].as_str().expect("an id");
            self.attempt(&format!("/element/{id}/{action}"), &body)
        });
    }

    pub fn click(&self, selector: &str) {
        self.act(selector, "click", json!({}));
    }

    /// Replaces what a field holds.
    pub fn write(&self, selector: &str, text: &str) {
        self.eval(&format!("void ({}[0].value = '')", all(selector)));
        self.keys_at(selector, text);
    }

    /// As [`Browser::write`], for a text that is too long or too odd to type.
    pub fn paste(&self, selector: &str, text: &str) {
        let field = format!("{}[0]", all(selector));
        self.until(&field);
        self.eval(&format!("Object.assign({field}, {{value: {}}}).dispatchEvent(new Event('input', {{bubbles: true}}))", json!(text)));
    }

    pub fn keys_at(&self, selector: &str, keys: &str) {
        self.act(selector, "value", json!({"text": keys}));
    }

    /// Presses a key, wherever the focus is.
    pub fn press(&self, key: &str) {
        let actions = ["keyDown", "keyUp"].map(|kind| json!({"type": kind, "value": key}));
        self.call(
            "/actions",
            json!({"actions": [{"type": "key", "id": "keys", "actions": actions}]}),
        );
    }

    /// Waits for an element whose text holds `part`, and gives that text.
    pub fn shows(&self, selector: &str, part: &str) -> String {
        let texts = format!("{}.map((it) => it.textContent)", all(selector));
        let text = self.until(&format!("{texts}.find((it) => it.includes({}))", json!(part)));
        text.as_str().expect("a text").into()
    }

    /// Waits for the element, and gives its text.
    pub fn text(&self, selector: &str) -> String {
        self.shows(selector, "")
    }

    pub fn value(&self, selector: &str) -> Value {
        self.until(&format!("{}[0]?.value", all(selector)))
    }

    pub fn count(&self, selector: &str) -> Value {
        self.eval(&format!("{}.length", all(selector)))
    }

    /// Waits until the first such element is on the screen, with nothing over it.
    pub fn sees(&self, selector: &str) {
        self.until(&format!(
            "{}.slice(0, 1).some((it) => [...it.getClientRects()].some((box) => \
             it.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2))))",
            all(selector)
        ));
    }

    /// Checks that the page logged no error, and that on a phone no cell or picture is cut off. If
    /// `HARNESS_SCREENSHOTS` names a folder, a picture at each width goes there.
    pub fn inspect(&self, name: &str) {
        self.until("[...document.images].every((it) => it.complete)");
        for width in [390, 1280] {
            self.resize(width);
            if let Some(folder) = std::env::var_os("HARNESS_SCREENSHOTS") {
                let shot = self.call("/screenshot", Value::Null);
                let png = BASE64_STANDARD.decode(shot.as_str().expect("a picture"));
                let path =
                    std::path::Path::new(&folder).join(format!("{name}-{}-{width}.png", self.name));
                std::fs::write(path, png.expect("base64")).expect("room for a file");
            }
            let parts = all(if width == 390 { "html, .scroll, td" } else { "html" });
            let cut = format!(
                "{parts}.filter((it) => it.scrollWidth > it.clientWidth + 1).map((it) => it.outerHTML.slice(0, 200))"
            );
            assert_eq!(self.eval(&cut), json!([]), "{name} is wider than {width} px");
        }
        // Firefox's driver has no log.
        if self.name == "chromium" {
            let log = self.call("/se/log", json!({"type": "browser"}));
            let is_fine = |line: &Value| line["level"] != "SEVERE" || line["source"] == "network";
            assert!(items(&log).iter().all(is_fine), "{log}");
        }
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        self.driver.send("DELETE", &self.session, &Value::Null);
    }
}
