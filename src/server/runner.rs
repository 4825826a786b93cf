//! One RunFunction call, from the request's bytes to the response.

use std::{panic, sync::Arc};

use bytes::{Buf, BufMut, Bytes};
use hyper::body::Incoming;
use jiff::Timestamp;
use prost::Message;
use tonic::{
    Code, Request, Response, Status, Streaming,
    body::Body,
    codec::{Codec, DecodeBuf, Decoder, EncodeBuf, Encoder},
    codegen::BoxFuture,
    server::{ClientStreamingService, Grpc},
};

use super::metrics::{Method, Metrics};
use crate::{
    crossplane::proto::RunFunctionRequest,
    function::{self, Outcome},
};

/// What answers a request: [`function::run`], but for tests.
pub type Function = fn(RunFunctionRequest, Timestamp) -> Outcome;

const MB: usize = 1 << 20;

/// A request up to this size, some 60 users, runs on the thread that does the I/O: it takes
/// little longer than handing it over would. A larger one must not hold up the others.
const INLINE_BYTES: usize = 256 << 10;

/// RunFunction under one of the protocol's service names.
pub struct Runner {
    function: Function,
    limit_mb: u16,
    metrics: Arc<Metrics>,
    method: Method,
}

impl Runner {
    pub fn new(
        service: &'static str,
        function: Function,
        limit_mb: u16,
        metrics: &Arc<Metrics>,
    ) -> Arc<Self> {
        Arc::new(Self {
            function,
            limit_mb,
            metrics: metrics.clone(),
            method: metrics.method(service),
        })
    }

    pub async fn call(self: &Arc<Self>, request: http::Request<Incoming>) -> http::Response<Body> {
        let call = self.method.start();
        // The same on the wire as a unary call, but it leaves receiving the request to us.
        let response = Grpc::new(AsBytes)
            .max_decoding_message_size(usize::from(self.limit_mb).saturating_mul(MB))
            .client_streaming(Handler(self.clone()), request)
            .await;
        let refusal = response.extensions().get::<Status>();
        if let Some(status) = refusal.filter(|status| status.code() != Code::Cancelled) {
            tracing::warn!(code = ?status.code(), error = status.message(), "call failed");
        }
        call.finish(refusal.map_or(Code::Ok, Status::code));
        response
    }

    async fn answer(self: Arc<Self>, messages: Streaming<Bytes>) -> Result<Vec<u8>, Status> {
        let request = self.receive(messages).await?;
        self.method.count_request();
        if request.len() <= INLINE_BYTES {
            return self.run(request);
        }
        tokio::task::spawn_blocking(move || self.run(request))
            .await
            .unwrap_or_else(|_| Err(Status::internal("the call's thread died")))
    }

    async fn receive(&self, mut messages: Streaming<Bytes>) -> Result<Bytes, Status> {
        let request = match messages.message().await {
            Ok(Some(request)) => request,
            Ok(None) => return Err(Status::cancelled("the call ended without a request")),
            // tonic's code for a length prefix over the limit; none of the body is kept.
            Err(status) if status.code() == Code::OutOfRange => {
                return Err(Status::resource_exhausted(format!(
                    "the request is larger than the limit of {} MB; split the UpboxSet, or raise \
                     the function's --max-recv-message-size",
                    self.limit_mb
                )));
            }
            Err(status) => return Err(status),
        };
        match messages.message().await? {
            None => Ok(request),
            Some(_) => Err(Status::internal(
                "RunFunction takes one request, not several",
            )),
        }
    }

    fn run(&self, request: Bytes) -> Result<Vec<u8>, Status> {
        let bytes = request.len();
        let request = RunFunctionRequest::decode(request).map_err(|error| {
            Status::internal(format!("the request is not a RunFunctionRequest: {error}"))
        })?;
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
        Ok(outcome.response.encode_to_vec())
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

struct Handler(Arc<Runner>);

impl ClientStreamingService<Bytes> for Handler {
    type Response = Vec<u8>;
    type Future = BoxFuture<Response<Vec<u8>>, Status>;

    fn call(&mut self, request: Request<Streaming<Bytes>>) -> Self::Future {
        let runner = self.0.clone();
        Box::pin(async move { runner.answer(request.into_inner()).await.map(Response::new) })
    }
}

/// Leaves messages as bytes, so that a request's size can decide which thread decodes and encodes.
struct AsBytes;

impl Codec for AsBytes {
    type Encode = Vec<u8>;
    type Decode = Bytes;
    type Encoder = Self;
    type Decoder = Self;

    fn encoder(&mut self) -> Self::Encoder {
        Self
    }

    fn decoder(&mut self) -> Self {
        Self
    }
}

impl Decoder for AsBytes {
    type Item = Bytes;
    type Error = Status;

    fn decode(&mut self, message: &mut DecodeBuf<'_>) -> Result<Option<Bytes>, Status> {
        Ok(Some(message.copy_to_bytes(message.remaining())))
    }
}

impl Encoder for AsBytes {
    type Item = Vec<u8>;
    type Error = Status;

    fn encode(&mut self, message: Vec<u8>, out: &mut EncodeBuf<'_>) -> Result<(), Status> {
        out.put_slice(&message);
        Ok(())
    }
}
