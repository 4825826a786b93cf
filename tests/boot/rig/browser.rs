//! Headless Chromium, driven over WebDriver.

use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::{Value, json};
use testkit::boot::{PATIENCE, wait_for};
use testkit::programs::{Process, without_environment};
use testkit::provider::text;

/// ttyd draws on a canvas, so the text is read from its terminal's buffer.
const SCREEN: &str = "const lines = window.term?.buffer.active;
    return Array.from({length: lines?.length ?? 0}, (_, it) => lines.getLine(it).translateToString(true)).join('\\n')";
const ENTER: &str = "\u{e007}";

pub struct Browser {
    session: String,
    client: ureq::Agent,
    folder: PathBuf,
    _driver: Process,
}

impl Browser {
    /// It accepts a self-signed certificate, as an attendee does who clicks through the warning.
    pub fn start(folder: &Path) -> Self {
        let port = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap()
            .port();
        let mut command = without_environment("chromedriver", folder);
        command
            .arg(format!("--port={port}"))
            .env("PATH", env::var("PATH").unwrap());
        let mut browser = Self {
            session: format!("http://127.0.0.1:{port}/session"),
            client: ureq::Agent::config_builder()
                .proxy(None)
                .timeout_global(Some(PATIENCE))
                .http_status_as_error(false)
                .build()
                .new_agent(),
            folder: folder.into(),
            _driver: Process::start(&mut command, folder.join("chromedriver.log")),
        };
        let status = format!("http://127.0.0.1:{port}/status");
        wait_for(
            "chromedriver is up",
            || browser.client.get(&status).call().err(),
            Option::is_none,
        );
        // The tests run as root, and Chromium's sandbox does not.
        let flags = "--headless --no-sandbox --disable-gpu --disable-background-networking --window-size=900,600";
        let options = json!({"args": Vec::from_iter(flags.split(' '))});
        let wanted = json!({"acceptInsecureCerts": true, "goog:chromeOptions": options});
        let session = browser.post("", json!({"capabilities": {"alwaysMatch": wanted}}));
        browser.session = format!(
            "{}/{}",
            browser.session,
            session["sessionId"].as_str().unwrap()
        );
        browser
    }

    fn post(&self, path: &str, body: Value) -> Value {
        let request = self.client.post(format!("{}{path}", self.session));
        value(request.send(body.to_string()).unwrap())
    }

    pub fn open(&self, url: &str) {
        let look = || self.post("/url", json!({"url": url}));
        wait_for("the page loads", look, Value::is_null);
    }

    pub fn evaluate(&self, script: &str) -> Value {
        self.post("/execute/sync", json!({"script": script, "args": []}))
    }

    /// Waits until the terminal shows `wanted`, and returns all that it shows.
    #[track_caller]
    pub fn wait_for_text(&self, wanted: &str) -> String {
        let look = || text(&self.evaluate(SCREEN)).to_owned();
        wait_for(&format!("the terminal shows {wanted}"), look, |it| {
            it.contains(wanted)
        })
    }

    pub fn type_line(&self, line: &str) {
        let input = self.post(
            "/element",
            json!({"using": "css selector", "value": "textarea"}),
        );
        let id = text(input.as_object().unwrap().values().next().unwrap());
        let typed = self.post(
            &format!("/element/{id}/value"),
            json!({"text": format!("{line}{ENTER}")}),
        );
        assert_eq!(typed, Value::Null);
    }

    /// Saves a picture of the page, for a person to look at.
    pub fn screenshot(&self, name: &str) {
        let image = value(
            self.client
                .get(format!("{}/screenshot", self.session))
                .call()
                .unwrap(),
        );
        let image = base64_simd::STANDARD.decode_to_vec(image.as_str().unwrap());
        fs::write(self.folder.join(name), image.unwrap()).unwrap();
    }
}

/// Chromium would outlive its driver.
impl Drop for Browser {
    fn drop(&mut self) {
        _ = self.client.delete(&self.session).call();
    }
}

fn value(mut response: ureq::http::Response<ureq::Body>) -> Value {
    let body = response.body_mut().read_to_string().unwrap();
    serde_json::from_str::<Value>(&body).unwrap()["value"].take()
}
