//! `FunctionRunnerService`: one decoded request, through the function, to its response.

use std::{panic, sync::Arc};

use jiff::Timestamp;
use tonic::{Request, Response, Status};

use super::budget::Work;
use super::metrics::{Method, Metrics};
use crate::crossplane::proto::function_runner_service_server as v1;
use crate::crossplane::proto::v1beta1::function_runner_service_server as v1beta1;
use crate::crossplane::proto::{RunFunctionRequest, RunFunctionResponse};
use crate::function::{self, Outcome};

/// What answers a request: [`function::run`], but for tests.
pub type Function = fn(RunFunctionRequest, Timestamp) -> Outcome;

type Reply = Result<Response<RunFunctionResponse>, Status>;

/// RunFunction under one of the protocol's service names.
#[derive(Clone)]
pub struct Runner {
    pub function: Function,
    pub metrics: Arc<Metrics>,
    pub method: Arc<Method>,
}

#[tonic::async_trait]
impl v1::FunctionRunnerService for Runner {
    async fn run_function(&self, request: Request<RunFunctionRequest>) -> Reply {
        self.method.count_request();
        let (_, mut extensions, request) = request.into_parts();
        let work = extensions.remove::<Arc<Work>>();
        let work = work.ok_or_else(|| Status::internal("the call has no turn"))?;
        // Up to some 35 users, the work takes little longer than handing it to another thread would.
        if !work.is_large() {
            return Ok(self.run(request, &work).into());
        }
        let runner = self.clone();
        let thread = tokio::task::spawn_blocking(move || runner.run(request, &work).into());
        (thread.await).map_err(|_| Status::internal("the call's thread died"))
    }
}

/// Both versions have the same messages.
#[tonic::async_trait]
impl v1beta1::FunctionRunnerService for Runner {
    async fn run_function(&self, request: Request<RunFunctionRequest>) -> Reply {
        v1::FunctionRunnerService::run_function(self, request).await
    }
}

impl Runner {
    fn run(&self, request: RunFunctionRequest, work: &Work) -> RunFunctionResponse {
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
            bytes = work.request_bytes,
            kind = outcome.kind.map(|kind| kind.name()),
            problems = outcome.problems.len(),
            first_reason = outcome.problems.first().map(|first| first.reason.name()),
            "call answered"
        );
        outcome.response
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
