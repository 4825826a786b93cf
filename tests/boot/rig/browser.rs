//! A headless browser, driven over WebDriver.

use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::{Value, json};
use testkit::boot::{PATIENCE, wait_for};
use testkit::programs::{Process, without_environment};
use testkit::provider::text;

pub const ENTER: &str = "\u{e007}";
pub const CTRL: char = '\u{e009}';
pub const SHIFT: char = '\u{e008}';

/// The key under which WebDriver names an element that it has found.
const ELEMENT_ID: &str = "element-6066-11e4-a52e-4f735466cecf";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Brand {
    Chromium,
    Firefox,
}

pub struct Browser {
    session: String,
    client: ureq::Agent,
    folder: PathBuf,
    _driver: Process,
}

impl Browser {
    pub fn start(brand: Brand, folder: &Path) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        drop(listener);
        // The tests run as root, and Chromium's sandbox does not. Without WebGL, the editor's terminal is text in the page.
        let flags = "--headless --no-sandbox --disable-3d-apis --disable-gpu --disable-background-networking --window-size=1100,760";
        let (driver, wanted) = match brand {
            Brand::Chromium => (
                "chromedriver",
                json!({"goog:chromeOptions": {"args": Vec::from_iter(flags.split(' '))}}),
            ),
            // Its warning's buttons are out of WebDriver's reach.
            Brand::Firefox => (
                "geckodriver",
                json!({"acceptInsecureCerts": true, "moz:firefoxOptions": {"args": ["-headless"]}}),
            ),
        };
        let mut command = without_environment(driver, folder);
        command.arg(format!("--port={port}"));
        command.env("PATH", env::var("PATH").unwrap());
        let mut browser = Self {
            session: format!("http://127.0.0.1:{port}/session"),
            client: ureq::Agent::config_builder()
                .proxy(None)
                .timeout_global(Some(PATIENCE))
                .http_status_as_error(false)
                .build()
                .new_agent(),
            folder: folder.into(),
            _driver: Process::start(&mut command, folder.join(format!("{driver}.log"))),
        };
        let status = format!("http://127.0.0.1:{port}/status");
        let look = || browser.client.get(&status).call().err();
        wait_for("the driver is up", look, Option::is_none);
        let session = browser.post("", json!({"capabilities": {"alwaysMatch": wanted}}));
        let id = session["sessionId"].as_str();
        browser.session += &format!("/{}", id.unwrap_or_else(|| panic!("{session}")));
        browser
    }

    fn post(&self, path: &str, body: Value) -> Value {
        let request = self.client.post(format!("{}{path}", self.session));
        value(
            request
                .content_type("application/json")
                .send(body.to_string()),
        )
    }

    fn get(&self, path: &str) -> Value {
        value(self.client.get(format!("{}{path}", self.session)).call())
    }

    /// At a certificate's warning it does what the card says.
    pub fn open(&self, url: &str) {
        let look = || self.post("/url", json!({"url": url}));
        let has_loaded = |it: &Value| it.is_null() || text(&it["message"]).contains("ERR_CERT");
        wait_for("the page loads", look, has_loaded);
        if self.evaluate("return !!document.getElementById('proceed-link')") == true {
            self.click_on("//button[contains(., 'Advanced')]");
            self.click_on("//a[starts-with(., 'Proceed')]");
        }
    }

    pub fn evaluate(&self, script: &str) -> Value {
        self.post("/execute/sync", json!({"script": script, "args": []}))
    }

    /// Waits until what `script` returns has `wanted` in it, and returns it all.
    #[track_caller]
    pub fn wait_until(&self, script: &str, wanted: &str) -> String {
        let look = || text(&self.evaluate(script)).replace('\u{a0}', " ");
        let has = |it: &String| it.contains(wanted);
        wait_for(&format!("the page shows {wanted}"), look, has)
    }

    #[track_caller]
    pub fn wait_for_text(&self, wanted: &str) -> String {
        self.wait_until("return document.body.innerText", wanted)
    }

    #[track_caller]
    pub fn click_on(&self, xpath: &str) {
        let click = || {
            let found = self.post("/element", json!({"using": "xpath", "value": xpath}));
            match found[ELEMENT_ID].as_str() {
                Some(id) => self.post(&format!("/element/{id}/click"), json!({})),
                None => found,
            }
        };
        wait_for(&format!("a click on {xpath}"), click, Value::is_null);
    }

    /// `kind` is `key`, `pointer` or `wheel`.
    pub fn act(&self, kind: &str, actions: Value) {
        let source = json!({"type": kind, "id": kind, "actions": actions});
        let done = self.post("/actions", json!({"actions": [source]}));
        assert_eq!(done, Value::Null);
    }

    pub fn type_text(&self, text: &str) {
        let stroke = |key| ["keyDown", "keyUp"].map(|it| json!({"type": it, "value": key}));
        self.act("key", text.chars().flat_map(stroke).collect());
    }

    pub fn type_line(&self, line: &str) {
        self.type_text(&[line, ENTER].concat());
    }

    pub fn press_together(&self, keys: &[char]) {
        let all = |kind| {
            keys.iter()
                .map(move |it| json!({"type": kind, "value": it}))
        };
        self.act("key", all("keyDown").chain(all("keyUp")).collect());
    }

    /// Goes on in the tab that `open` opens, and closes the present one.
    pub fn move_to_new_tab(&self, open: impl FnOnce()) {
        open();
        let look = || self.get("/window/handles");
        wait_for("a tab opens", look, |it| it[1].is_string());
        let left = value(
            self.client
                .delete(format!("{}/window", self.session))
                .call(),
        );
        self.post("/window", json!({"handle": left[0]}));
    }

    pub fn close_tab(&self) {
        self.move_to_new_tab(|| _ = self.post("/window/new", json!({})));
    }

    /// The page as a PDF, on paper of this size in centimetres.
    pub fn print(&self, [width, height]: [f64; 2]) -> Vec<u8> {
        decode(&self.post(
            "/print",
            json!({"page": {"width": width, "height": height}}),
        ))
    }

    /// Also saves the picture, for a person to look at.
    pub fn screenshot(&self, name: &str) -> Vec<u8> {
        let image = decode(&self.get("/screenshot"));
        fs::write(self.folder.join(name), &image).unwrap();
        image
    }
}

/// The browser would outlive its driver.
impl Drop for Browser {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let image = base64_simd::STANDARD.decode_to_vec(text(&self.get("/screenshot")));
            _ = fs::write(self.folder.join("failure.png"), image.unwrap_or_default());
        }
        _ = self.client.delete(&self.session).call();
    }
}

fn decode(value: &Value) -> Vec<u8> {
    (base64_simd::STANDARD.decode_to_vec(value.as_str().unwrap())).unwrap()
}

/// An error is a value too, so that a test can try again.
fn value(response: Result<ureq::http::Response<ureq::Body>, ureq::Error>) -> Value {
    match response.and_then(|mut it| it.body_mut().read_to_string()) {
        Ok(body) => serde_json::from_str::<Value>(&body).unwrap()["value"].take(),
        Err(error) => json!({"error": error.to_string()}),
    }
}
