//! One RunFunction call, from the request's bytes to the response.

use std::{panic, sync::Arc, time::Duration};

use bytes::Bytes;
use hyper::body::Incoming;
use jiff::Timestamp;
use tokio::{task::spawn_blocking, time::timeout};
use tonic::{Code, Status, body::Body};

use super::{
    budget::{self, Budget, Share},
    decode,
    metrics::{Method, Metrics},
    unary::{Announced, Encoded},
};
use crate::{
    crossplane::proto::RunFunctionRequest,
    function::{self, Outcome},
};

/// What answers a request: [`function::run`], but for tests.
pub type Function = fn(RunFunctionRequest, Timestamp) -> Outcome;

/// Other calls wait for the room that a large request has, so a stalled client must not keep it.
const RECEIVE_TIMEOUT: Duration = Duration::from_secs(30);

/// RunFunction under one of the protocol's service names.
pub struct Runner {
    function: Function,
    budget: Arc<Budget>,
    metrics: Arc<Metrics>,
    method: Method,
}

impl Runner {
    pub fn new(
        service: &'static str,
        function: Function,
        budget: &Arc<Budget>,
        metrics: &Arc<Metrics>,
    ) -> Arc<Self> {
        Arc::new(Self {
            function,
            budget: budget.clone(),
            metrics: metrics.clone(),
            method: metrics.method(service),
        })
    }

    pub async fn call(self: &Arc<Self>, body: Incoming) -> http::Response<Body> {
        let call = self.method.start();
        match self.answer(body).await {
            Ok(response) => {
                call.finish(Code::Ok);
                response.into_http()
            }
            Err(status) => {
                if status.code() != Code::Cancelled {
                    tracing::warn!(code = ?status.code(), error = status.message(), "call failed");
                }
                call.finish(status.code());
                status.into_http()
            }
        }
    }

    async fn answer(self: &Arc<Self>, body: Incoming) -> Result<Encoded, Status> {
        let request = Announced::read(body).await?;
        let _first_window = self.budget.admit(request.length)?;
        if budget::is_large(request.length as usize) {
            return self.clone().answer_large(request).await;
        }
        // Up to some 35 users, the work takes little longer than handing it to another thread would.
        let request = request.message().await?;
        let for_response = self.budget.for_response_to(&request).await?;
        self.run(request, for_response)
    }

    /// Works on another thread, so that the small calls on the same connection go on.
    async fn answer_large(self: Arc<Self>, request: Announced) -> Result<Encoded, Status> {
        let for_request = self.budget.for_large_request(request.length).await?;
        let request = timeout(RECEIVE_TIMEOUT, request.message()).await;
        let request = request.map_err(|_| Status::deadline_exceeded("the request stalled"))??;
        let for_response = self.budget.for_response_to(&request).await?;
        // The thread has the shares, as it goes on when the call is cancelled.
        let work = move || {
            let _for_request = for_request;
            self.run(request, for_response)
        };
        let answer = spawn_blocking(work).await;
        answer.unwrap_or_else(|_| Err(Status::internal("the call's thread died")))
    }

    fn run(&self, request: Bytes, for_response: Share) -> Result<Encoded, Status> {
        self.method.count_request();
        let bytes = request.len();
        let request = decode::request(request)?;
        let meta = request.meta.as_ref();
        let tag = meta.map(|meta| meta.tag.clone()).unwrap_or_default();
        let has_answers =
            !(request.required_resources.is_empty() && request.extra_resources.is_empty());

        // The function owns its request and shares nothing, so a panic leaves nothing broken.
        let run = panic::AssertUnwindSafe(|| (self.function)(request, Timestamp::now()));
        let outcome = panic::catch_unwind(run).unwrap_or_else(|_| {
            self.metrics.count_panic();
            function::internal_error(tag.clone())
        });

        if has_answers || !is_provisional(&outcome) {
            self.metrics.count_outcome(&outcome);
        }
        tracing::debug!(
            tag,
            bytes,
            kind = outcome.kind.map(|kind| kind.name()),
            problems = outcome.problems.len(),
            first_reason = outcome.problems.first().map(|first| first.reason.name()),
            "call answered"
        );
        Ok(Encoded::new(&outcome.response, for_response))
    }
}

/// Whether Crossplane is likely to throw this first response away, and call again with what it asks
/// for. Its problems would then be false alarms, such as a Secret that is only not delivered yet.
///
/// Crossplane v1 keeps it. The XR then has its conditions, so from the next call on it has no events.
fn is_provisional(outcome: &Outcome) -> bool {
    let response = &outcome.response;
    response.requirements.is_some() && !response.results.is_empty() && !outcome.is_fatal()
}
