//! Real Chromium, driven over WebDriver. `chromium` and `chromedriver` are found on PATH.

use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::support::{Server, items};

pub const ENTER: &str = "\u{e007}";
pub const ESCAPE: &str = "\u{e00c}";
pub const END: &str = "\u{e010}";
pub const RIGHT: &str = "\u{e014}";

/// How long to wait for an element, in milliseconds.
const PATIENCE: u32 = 60_000;

pub struct Chromium {
    driver: Server,
    session: String,
}

impl Chromium {
    pub fn open(url: &str) -> Self {
        let path = std::env::var_os("PATH").unwrap_or_default();
        let mut places = std::env::split_paths(&path).map(|folder| folder.join("chromium"));
        let binary = places.find(|place| place.is_file()).expect("chromium is on PATH");
        let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync \
                     --disable-background-networking --disable-component-update";
        let mut args = Vec::from_iter(flags.split(' '));
        // As root, it does not start with its sandbox.
        args.extend(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
        let driver =
            Server::spawn(Command::new("chromedriver").arg("--port=0"), "successfully on port ");
        let wishes = json!({
            "goog:chromeOptions": {"binary": binary, "args": args},
            "goog:loggingPrefs": {"browser": "ALL"},
            "timeouts": {"implicit": PATIENCE},
        });
        let started = driver.post("/session", json!({"capabilities": {"alwaysMatch": wishes}}));
        let session = started["value"]["sessionId"].as_str().unwrap_or_else(|| panic!("{started}"));
        let browser = Self { session: format!("/session/{session}"), driver };
        browser.resize(1280, 900);
        browser.visit(url);
        browser
    }

    pub fn visit(&self, url: &str) {
        self.call("/url", json!({"url": url}));
    }

    fn call(&self, path: &str, body: Value) -> Value {
        let value =
            self.driver.post(&format!("{}{path}", self.session), body.clone())["value"].take();
        assert!(value["error"].is_null(), "{path} {body}: {}", value["message"]);
        value
    }

    fn devtools(&self, command: &str, params: Value) -> Value {
        self.call("/goog/cdp/execute", json!({"cmd": command, "params": params}))
    }

    fn resize(&self, width: u32, height: u32) {
        let size =
            json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false});
        self.devtools("Emulation.setDeviceMetricsOverride", size);
    }

    /// Waits for the element, and gives its path.
    fn find(&self, selector: &str) -> String {
        let found = self.call("/element", json!({"using": "css selector", "value": selector}));
        format!(
            "/element/{}",
            found["element-6066-11e4-a52e-4f735466cecf"].as_str().expect("an id")
        )
    }

    pub fn click(&self, selector: &str) {
        self.call(&format!("{}/click", self.find(selector)), json!({}));
    }

    /// Replaces what a field holds.
    pub fn write(&self, selector: &str, text: &str) {
        self.call(&format!("{}/clear", self.find(selector)), json!({}));
        self.keys_at(selector, text);
    }

    pub fn keys_at(&self, selector: &str, keys: &str) {
        self.call(&format!("{}/value", self.find(selector)), json!({"text": keys}));
    }

    /// Presses a key, wherever the focus is.
    pub fn press(&self, key: &str) {
        let actions = ["keyDown", "keyUp"].map(|kind| json!({"type": kind, "value": key}));
        self.call(
            "/actions",
            json!({"actions": [{"type": "key", "id": "keys", "actions": actions}]}),
        );
    }

    pub fn eval(&self, expression: &str) -> Value {
        self.call("/execute/sync", json!({"script": format!("return {expression}"), "args": []}))
    }

    /// Waits for the element, and gives its text.
    pub fn text(&self, selector: &str) -> String {
        self.find(selector);
        let text = self.eval(&format!("document.querySelector({}).textContent", json!(selector)));
        text.as_str().expect("a text").into()
    }

    pub fn count(&self, selector: &str) -> Value {
        self.eval(&format!("document.querySelectorAll({}).length", json!(selector)))
    }

    /// Checks that the page logged no error, and fits a phone and a desktop. If
    /// `HARNESS_SCREENSHOTS` names a folder, a picture of each goes there.
    pub fn inspect(&self, name: &str) {
        for (device, width, height) in [("phone", 375, 800), ("desktop", 1280, 900)] {
            self.resize(width, height);
            if let Some(folder) = std::env::var_os("HARNESS_SCREENSHOTS") {
                let whole = "document.querySelector('dialog[open]') ? innerHeight : document.documentElement.scrollHeight";
                let top = self.eval("document.querySelector('dialog[open]') ? scrollY : 0");
                let clip = json!({"x": 0, "y": top, "width": width, "height": self.eval(whole), "scale": 1});
                let beyond = self.count("dialog[open]") == 0;
                let shot = self.devtools(
                    "Page.captureScreenshot",
                    json!({"clip": clip, "captureBeyondViewport": beyond}),
                );
                let png = BASE64_STANDARD.decode(shot["data"].as_str().expect("a picture"));
                let path = std::path::Path::new(&folder).join(format!("{name}-{device}.png"));
                std::fs::write(path, png.expect("base64")).expect("room for a file");
            }
            let spills = "[...document.querySelectorAll('html, dialog[open]')].some((it) => it.scrollWidth > it.clientWidth)";
            assert_eq!(self.eval(spills), false, "{name} is wider than a {device}");
        }
        let log = self.call("/se/log", json!({"type": "browser"}));
        assert!(items(&log).iter().all(|line| line["level"] != "SEVERE"), "{log}");
    }
}

impl Drop for Chromium {
    fn drop(&mut self) {
        self.driver.send("DELETE", &self.session, &Value::Null);
    }
}
