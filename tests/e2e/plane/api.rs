//! A client for the API server, through `kubectl proxy`.

use std::io::{BufRead, BufReader};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};
use std::{iter, thread};

use serde_json::Value;
use ureq::Body;
use ureq::http::{Request, Response, StatusCode};

use super::PATIENCE;
pub use testkit::provider::{items, text};

pub const PROXY_PORT: u16 = 8001;
const JSON: &str = "application/json";

#[derive(Debug)]
pub enum Error {
    /// The object is gone, or has changed since it was read.
    Stale,
    Other(String),
}

impl From<ureq::Error> for Error {
    fn from(error: ureq::Error) -> Self {
        Self::Other(error.to_string())
    }
}

/// Paths are the API server's own, such as `/api/v1/namespaces/default`.
#[derive(Clone)]
pub struct Api {
    agent: ureq::Agent,
    /// Through this client and its clones, which the provider's stand-in uses.
    sent_writes: Arc<AtomicU64>,
}

/// Requests to write an XR, what it composes, or an event.
#[derive(Clone, Copy)]
pub struct Writes {
    pub all: f64,
    /// Without the events and the provider's.
    pub crossplane: f64,
}

impl Api {
    pub fn new() -> Self {
        let config = ureq::Agent::config_builder()
            .proxy(None)
            .http_status_as_error(false);
        Self {
            agent: config.build().new_agent(),
            sent_writes: Arc::default(),
        }
    }

    /// The object, or null if there is none.
    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        match self.send("GET", path, JSON, None) {
            Ok(object) => object,
            Err(Error::Stale) => Value::Null,
            Err(Error::Other(error)) => panic!("GET {path}: {error}"),
        }
    }

    #[track_caller]
    pub fn list(&self, path: &str) -> Vec<Value> {
        items(&self.get(path)["items"]).to_vec()
    }

    /// Server-side apply, taking over any field that another manager owns.
    pub fn apply(&self, path: &str, manager: &str, object: &Value) -> Result<Value, Error> {
        let path = format!("{path}?fieldManager={manager}&force=true&fieldValidation=Strict");
        self.send("PATCH", &path, "application/apply-patch+yaml", Some(object))
    }

    pub fn merge(&self, path: &str, patch: &Value) -> Result<Value, Error> {
        self.send("PATCH", path, "application/merge-patch+json", Some(patch))
    }

    pub fn replace(&self, path: &str, object: &Value) -> Result<Value, Error> {
        self.send("PUT", path, JSON, Some(object))
    }

    pub fn create(&self, collection: &str, object: &Value) -> Result<Value, Error> {
        self.send("POST", collection, JSON, Some(object))
    }

    /// A collection's objects and then its changes, for as long as the API server runs.
    /// It hangs up when a CRD changes; the objects then come again. A kind may be installed later.
    pub fn watch(&self, collection: &str) -> impl Iterator<Item = Value> + use<> {
        let (api, path) = (
            self.clone(),
            format!("{collection}?watch=true&resourceVersion=0"),
        );
        let connect = move || loop {
            match api.request("GET", &path, JSON, None).ok()? {
                missing if missing.status() == StatusCode::NOT_FOUND => {
                    thread::sleep(Duration::from_secs(1))
                }
                response => return Some(response),
            }
        };
        let responses = iter::from_fn(connect).take_while(|it| it.status().is_success());
        responses.flat_map(|response| {
            let lines = BufReader::new(response.into_body().into_reader()).lines();
            lines.map_while(|line| serde_json::from_str(&line.ok()?).ok())
        })
    }

    /// How many requests to write the API server has had so far, by its own metrics. One that changes
    /// nothing counts too.
    pub fn writes(&self) -> Writes {
        let provider = self.sent_writes.load(Ordering::SeqCst);
        let metrics = self.fetch(&url("/metrics")).unwrap();
        let has = |line: &str, label, values: &[&str]| {
            (values.iter()).any(|value| line.contains(&format!("{label}=\"{value}\"")))
        };
        let sum = |is_counted: &dyn Fn(&str) -> bool| {
            let series = metrics.lines().filter(|line| {
                line.starts_with("apiserver_request_total{")
                    && has(line, "verb", &["APPLY", "DELETE", "PATCH", "POST", "PUT"])
                    && is_counted(line)
            });
            let count = |line: &str| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap();
            series.map(count).sum::<f64>()
        };
        let objects = sum(&|line| {
            line.contains(".upbound.io\"")
                || has(line, "resource", &["secrets", "usages", "clusterusages"])
        });
        let events = sum(&|line| has(line, "resource", &["events"]));
        Writes {
            all: objects + events,
            crossplane: objects - provider as f64,
        }
    }

    /// The text at any URL on loopback, if it is being served.
    pub fn fetch(&self, url: &str) -> Option<String> {
        let mut response = self.agent.get(url).call().ok()?;
        let text = response.body_mut().read_to_string().ok()?;
        response.status().is_success().then_some(text)
    }

    fn send(
        &self,
        method: &str,
        path: &str,
        content_type: &str,
        body: Option<&Value>,
    ) -> Result<Value, Error> {
        let mut response = self.request(method, path, content_type, body)?;
        let text = response.body_mut().read_to_string()?;
        match response.status().as_u16() {
            200..300 => Ok(serde_json::from_str(&text).unwrap()),
            404 | 409 => Err(Error::Stale),
            _ => Err(Error::Other(text)),
        }
    }

    /// Tries again while the API server says so, as it does when it fills a kind's cache.
    fn request(
        &self,
        method: &str,
        path: &str,
        content_type: &str,
        body: Option<&Value>,
    ) -> Result<Response<Body>, Error> {
        let request = Request::builder()
            .method(method)
            .uri(url(path))
            .header("Content-Type", content_type)
            .body(body.map(Value::to_string).unwrap_or_default())
            .unwrap();
        let start = Instant::now();
        loop {
            (self.sent_writes).fetch_add(u64::from(method != "GET"), Ordering::SeqCst);
            let response = self.agent.run(request.clone())?;
            if response.status() != StatusCode::TOO_MANY_REQUESTS || start.elapsed() > PATIENCE {
                return Ok(response);
            }
            thread::sleep(Duration::from_millis(100));
        }
    }
}

pub fn url(path: &str) -> String {
    format!("http://127.0.0.1:{PROXY_PORT}{path}")
}

/// The condition of this type in a status, or null.
pub fn condition<'a>(status: &'a Value, name: &str) -> &'a Value {
    let mut conditions = items(&status["conditions"]).iter();
    conditions
        .find(|it| it["type"] == name)
        .unwrap_or(&Value::Null)
}

pub fn is_true(status: &Value, name: &str) -> bool {
    condition(status, name)["status"] == "True"
}
