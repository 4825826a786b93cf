//! What the server counts. The `grpc_server_*` names and labels are the Go SDK's.

use std::fmt;
use std::time::Instant;

use prometheus_client::encoding::text;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;
use tonic::Code;

use super::layer::{Answer, Grpc, Middleware, Request};
use crate::crossplane::proto::Status;
use crate::function::Outcome;
use crate::status::conditions::RETIRED;
use crate::xr::Kind;

type Labels<const N: usize, Value = &'static str> = [(&'static str, Value); N];

/// gRPC's status codes are the numbers below this.
const CODES: usize = 17;

/// Prometheus's default buckets, and five below them, where most of our calls fall.
const BUCKETS: [f64; 16] = [
    0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5,
    5.0, 10.0,
];

/// Every series of the server.
pub struct Metrics {
    registry: Registry,
    started: Family<Labels<3>, Counter>,
    received: Family<Labels<3>, Counter>,
    sent: Family<Labels<3>, Counter>,
    handled: Family<(Labels<1, String>, Labels<3>), Counter>,
    seconds: Family<Labels<3>, Histogram>,
    problems: Family<Labels<2>, Counter>,
    fatal: Family<Labels<1>, Counter>,
    retired: Family<Labels<1>, Counter>,
    expired: Family<Labels<1>, Counter>,
    panics: Counter,
}

impl Metrics {
    pub fn new() -> Self {
        let mut registry = Registry::default();
        let seconds: Family<_, _> = Family::new_with_constructor(new_histogram as fn() -> _);
        registry.register(
            "grpc_server_handling_seconds",
            "Time from a call's headers to its answer",
            seconds.clone(),
        );
        let r = &mut registry;
        Self {
            started: register(r, "grpc_server_started", "Calls begun"),
            received: register(r, "grpc_server_msg_received", "Requests received whole"),
            sent: register(r, "grpc_server_msg_sent", "Responses sent"),
            handled: register(r, "grpc_server_handled", "Calls ended, by status code"),
            problems: register(r, "function_upbox_problems", "Problems, on every call"),
            fatal: register(r, "function_upbox_fatal", "Calls answered with a Fatal"),
            retired: register(
                r,
                "function_upbox_retired",
                "Calls that found a retired disk",
            ),
            expired: register(
                r,
                "function_upbox_expired",
                "Calls that found an expired box with a disk",
            ),
            panics: register(r, "function_upbox_panics", "Calls that panicked"),
            seconds,
            registry,
        }
    }

    /// The series of `service`'s RunFunction, looked up once so that a call only adds to them.
    pub fn method(&self, service: &'static str) -> Method {
        let labels = [
            ("grpc_method", "RunFunction"),
            ("grpc_service", service),
            ("grpc_type", "unary"),
        ];
        Method {
            started: self.started.get_or_create_owned(&labels),
            received: self.received.get_or_create_owned(&labels),
            sent: self.sent.get_or_create_owned(&labels),
            seconds: self.seconds.get_or_create_owned(&labels),
            handled: std::array::from_fn(|number| {
                let code = [("grpc_code", name_in_go(Code::from(number as i32)))];
                self.handled.get_or_create_owned(&(code, labels))
            }),
        }
    }

    pub fn count_outcome(&self, outcome: &Outcome) {
        let kind = ("kind", outcome.kind.map_or("unknown", Kind::name));
        for problem in &outcome.problems {
            let reason = ("reason", problem.reason.name());
            self.problems.get_or_create(&[kind, reason]).inc();
        }
        if outcome.is_fatal() {
            self.fatal.get_or_create(&[kind]).inc();
        }
        if outcome.has_expired_disk {
            self.expired.get_or_create(&[kind]).inc();
        }
        let mut conditions = outcome.response.conditions.iter();
        if conditions.any(|it| it.r#type == RETIRED && it.status() == Status::ConditionTrue) {
            self.retired.get_or_create(&[kind]).inc();
        }
    }

    pub fn count_panic(&self) {
        self.panics.inc();
    }

    /// Every series, in the OpenMetrics text format.
    pub fn encode(&self) -> Result<String, fmt::Error> {
        let mut page = String::new();
        text::encode(&mut page, &self.registry)?;
        Ok(page)
    }
}

fn name_in_go(code: Code) -> String {
    match code {
        Code::Ok => "OK".into(),
        Code::Cancelled => "Canceled".into(),
        same => format!("{same:?}"),
    }
}

fn new_histogram() -> Histogram {
    Histogram::new(BUCKETS)
}

fn register<M>(registry: &mut Registry, name: &str, help: &str) -> M
where
    M: prometheus_client::registry::Metric + Clone + Default,
{
    let metric = M::default();
    registry.register(name, help, metric.clone());
    metric
}

/// The series of one gRPC method.
pub struct Method {
    started: Counter,
    received: Counter,
    sent: Counter,
    handled: [Counter; CODES],
    seconds: Histogram,
}

impl Method {
    pub fn count_request(&self) {
        self.received.inc();
    }
}

/// The layer that counts each call, and logs those that fail.
impl Middleware for Method {
    async fn call(&self, request: Request, mut next: impl Grpc) -> Answer {
        if !request.uri().path().ends_with("/RunFunction") {
            return Err(tonic::Status::unimplemented(
                "the only method is RunFunction",
            ));
        }
        self.started.inc();
        let mut call = Call {
            method: self,
            start: Instant::now(),
            code: Code::Cancelled,
        };
        let Ok(response) = next.call(request).await;
        match tonic::Status::from_header_map(response.headers()) {
            None => call.code = Code::Ok,
            // The budget's word for a call that its client has given up.
            Some(status) if status.code() == Code::Aborted => {}
            Some(status) => {
                call.code = status.code();
                tracing::warn!(code = ?call.code, error = status.message(), "call failed");
            }
        }
        Ok(response)
    }
}

/// A call in flight. It is counted when dropped, which is all that a cancelled call gets.
struct Call<'a> {
    method: &'a Method,
    start: Instant,
    code: Code,
}

impl Drop for Call<'_> {
    fn drop(&mut self) {
        let method = self.method;
        method.seconds.observe(self.start.elapsed().as_secs_f64());
        if let Some(handled) = method.handled.get(self.code as usize) {
            handled.inc();
        }
        if self.code == Code::Ok {
            method.sent.inc();
        }
    }
}
