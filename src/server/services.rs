//! The gRPC services, each under its layers: the function by both of its names, health and reflection.

use std::sync::Arc;

use tokio::sync::Semaphore;
use tonic::service::{LayerExt, Routes};
use tonic::{server::NamedService, transport::Server};
use tonic_health::{ServingStatus, server::HealthReporter};
use tower::ServiceBuilder;

use super::admission::Admission;
use super::budget::{Budget, STREAM_WINDOW};
use super::layer::{Grpc, layer};
use super::metrics::{Method, Metrics};
use super::runner::{Function, Runner};
use crate::crossplane::proto::v1beta1::function_runner_service_server as v1beta1;
use crate::crossplane::proto::{FILE_DESCRIPTOR_SET, function_runner_service_server as v1};

/// Crossplane reconciles up to 100 XRs of each kind at once, all over one connection. More wait there.
const CALLS_PER_CONNECTION: u32 = 256;
const MAX_CALLS: usize = 2048;

/// Health and reflection have limits of their own, as their streams may stay open.
const MAX_OTHER_CALLS: usize = 32;
const MAX_OTHER_REQUEST_BYTES: usize = 4096;

/// What a health check may ask about. The empty name is the whole server.
const HEALTH_NAMES: [&str; 3] = ["", v1::SERVICE_NAME, v1beta1::SERVICE_NAME];

pub fn http2() -> Server {
    Server::builder()
        .max_concurrent_streams(CALLS_PER_CONNECTION)
        .initial_stream_window_size(STREAM_WINDOW)
        // With less, the unread windows of waiting calls would starve the call whose turn it is.
        .initial_connection_window_size((CALLS_PER_CONNECTION + 1) * STREAM_WINDOW)
        .max_frame_size(64 << 10)
        .http2_max_header_list_size(8 << 10)
        // Crossplane may cancel all of its calls at once; past this many, HTTP/2 takes it for an attack.
        .http2_max_pending_accept_reset_streams(Some(4096))
}

pub async fn routes(
    function: Function,
    limit_mb: u16,
    metrics: &Arc<Metrics>,
) -> anyhow::Result<(Routes, HealthReporter)> {
    let budget = Arc::new(Budget::new(limit_mb));
    let calls = Arc::new(Admission(Semaphore::new(MAX_CALLS).into()));
    let runner = |service| Runner {
        function,
        metrics: metrics.clone(),
        method: Arc::new(metrics.method(service)),
    };
    let (new, old) = (runner(v1::SERVICE_NAME), runner(v1beta1::SERVICE_NAME));
    let (new_method, old_method) = (new.method.clone(), old.method.clone());
    let largest = budget.largest_request;
    let new = v1::FunctionRunnerServiceServer::new(new).max_decoding_message_size(largest);
    let old = v1beta1::FunctionRunnerServiceServer::new(old).max_decoding_message_size(largest);

    let (reporter, health) = tonic_health::server::health_reporter();
    for name in HEALTH_NAMES {
        (reporter.set_service_status(name, ServingStatus::Serving)).await;
    }
    let reflection = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(FILE_DESCRIPTOR_SET)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
    };
    let most = MAX_OTHER_REQUEST_BYTES;
    let health = health.max_decoding_message_size(most);
    let reflection_v1 = reflection().build_v1()?.max_decoding_message_size(most);
    let reflection_v1alpha = (reflection().build_v1alpha()?).max_decoding_message_size(most);
    let others = Arc::new(Admission(Semaphore::new(MAX_OTHER_CALLS).into()));

    let routes = Routes::new(limited(new, new_method, &calls, &budget))
        .add_service(limited(old, old_method, &calls, &budget))
        .add_service(layer(others.clone()).named_layer(health))
        .add_service(layer(others.clone()).named_layer(reflection_v1))
        .add_service(layer(others).named_layer(reflection_v1alpha));
    Ok((routes.prepare(), reporter))
}

fn limited<S: Grpc + NamedService>(
    service: S,
    method: Arc<Method>,
    calls: &Arc<Admission>,
    budget: &Arc<Budget>,
) -> impl Grpc + NamedService + use<S> {
    ServiceBuilder::new()
        .layer(layer(method))
        .layer(layer(calls.clone()))
        .layer(layer(budget.clone()))
        .named_layer(service)
}

/// Turns health to NOT_SERVING.
pub async fn report_stopping(mut health: HealthReporter) {
    let stopping = ServingStatus::NotServing;
    for name in HEALTH_NAMES {
        health.set_service_status(name, stopping).await;
        // Clearing ends each Watch after that last message; left open, it would delay our exit.
        health.clear_service_status(name).await;
        health.set_service_status(name, stopping).await;
    }
}
