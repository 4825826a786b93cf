//! Requests, and a gRPC client to send them with.

use std::time::{Duration, Instant};

use function_upbox::crossplane::Struct;
use function_upbox::crossplane::proto::function_runner_service_client::FunctionRunnerServiceClient;
use function_upbox::crossplane::proto::{
    RequestMeta, Resource, RunFunctionRequest, RunFunctionResponse, State,
};
use serde_json::json;
use tonic::Status;
use tonic::transport::{Channel, Endpoint};

use super::process::{PATIENCE, Server};

pub const V1: &str = "apiextensions.fn.proto.v1.FunctionRunnerService";
pub const V1BETA1: &str = "apiextensions.fn.proto.v1beta1.FunctionRunnerService";
pub const MB: usize = 1 << 20;

/// A request for an Upbox with no parameters, which has problems and gets a Fatal.
pub fn request(tag: &str) -> RunFunctionRequest {
    padded_request(tag, 0)
}

/// As [`request`], with `bytes` more of observed state.
pub fn padded_request(tag: &str, bytes: usize) -> RunFunctionRequest {
    let upbox = json!({
        "apiVersion": "aws.platform.upbound.io/v1alpha1",
        "kind": "Upbox",
        "metadata": {"name": "box", "annotations": {"padding": "x".repeat(bytes)}},
        "spec": {"parameters": {}},
    });
    request_for(tag, &upbox)
}

/// A request for a set with `keepFor`, and a box whose user it does not list.
pub fn retiring_request() -> RunFunctionRequest {
    let set = serde_saphyr::from_str(include_str!("../../../examples/upboxset/xr.yaml")).unwrap();
    let left = json!({"metadata": {"name": "left"}, "spec": {"parameters": {}}});
    let mut request = request_for("", &set);
    let observed = &mut request.observed.as_mut().unwrap().resources;
    observed.insert("upbox-user-99".into(), resource(&left));
    request
}

pub fn request_for(tag: &str, composite: &serde_json::Value) -> RunFunctionRequest {
    RunFunctionRequest {
        meta: Some(RequestMeta {
            tag: tag.into(),
            ..Default::default()
        }),
        observed: Some(State {
            composite: Some(resource(composite)),
            ..Default::default()
        }),
        ..Default::default()
    }
}

pub fn resource(object: &serde_json::Value) -> Resource {
    Resource {
        resource: Some(Struct::from_serde(object).unwrap()),
        ..Default::default()
    }
}

/// A plaintext channel that connects on its first call, and again whenever it must.
pub fn channel(url: String) -> Channel {
    let endpoint = Endpoint::from_shared(url).unwrap();
    endpoint.timeout(PATIENCE).connect_lazy()
}

/// A plaintext server, and a channel to it.
pub fn insecure_server(flags: &[&str]) -> (Server, Channel) {
    let server = Server::start(&[&["--insecure"], flags].concat());
    let channel = channel(server.url());
    (server, channel)
}

pub async fn call(
    channel: &Channel,
    request: RunFunctionRequest,
) -> Result<RunFunctionResponse, Status> {
    let mut client = FunctionRunnerServiceClient::new(channel.clone());
    Ok(client.run_function(request).await?.into_inner())
}

pub fn tag(response: &RunFunctionResponse) -> &str {
    &response.meta.as_ref().unwrap().tag
}

pub async fn assert_answers(channel: &Channel) {
    let response = call(channel, request("are you there")).await.unwrap();
    assert_eq!(tag(&response), "are you there");
}

/// Polls until `condition` holds.
pub async fn eventually(what: &str, mut condition: impl AsyncFnMut() -> bool) {
    let start = Instant::now();
    while !condition().await {
        assert!(start.elapsed() < PATIENCE, "waited in vain until {what}");
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}
