//! The services that the server offers, and what it logs about them.

use function_upbox::crossplane::proto::v1beta1::function_runner_service_client::FunctionRunnerServiceClient;
use function_upbox::function;
use jiff::Timestamp;
use rustix::process::Signal;
use serde_json::{Value, json};
use testkit::server::client::{
    MB, V1, V1BETA1, assert_answers, call, insecure_server, padded_request, request, request_for,
};
use testkit::server::scrape::handled;
use tonic::Code;
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::health_client::HealthClient;
use tonic_reflection::pb::{v1, v1alpha};

#[tokio::test]
async fn both_protocol_versions_give_the_functions_answer_at_any_size() {
    let (_server, channel) = insecure_server(&[]);
    for request in [request("small"), padded_request("large", 5 * MB)] {
        let expected = function::run(request.clone(), Timestamp::now()).response;
        assert_eq!(call(&channel, request.clone()).await.unwrap(), expected);

        let mut v1beta1 = FunctionRunnerServiceClient::new(channel.clone());
        let response = v1beta1.run_function(request).await.unwrap();
        assert_eq!(response.into_inner(), expected);
    }
}

#[tokio::test]
async fn an_unknown_version_or_method_is_unimplemented_so_that_crossplane_falls_back() {
    let (server, channel) = insecure_server(&[]);
    let mut client = tonic::client::Grpc::new(channel);
    for path in [
        format!("/{}/RunFunction", V1.replace("v1", "v2")),
        format!("/{V1}/Other"),
    ] {
        client.ready().await.unwrap();
        let codec = tonic_prost::ProstCodec::<(), ()>::new();
        let call = client.unary(tonic::Request::new(()), path.parse().unwrap(), codec);
        assert_eq!(call.await.unwrap_err().code(), Code::Unimplemented);
    }
    assert_eq!(handled(&server, V1, "Unimplemented"), 0);
}

#[tokio::test]
async fn health_is_serving_for_the_server_and_both_services() {
    let (_server, channel) = insecure_server(&[]);
    for service in ["", V1, V1BETA1] {
        let service = service.to_owned();
        let mut client = HealthClient::new(channel.clone());
        let health = client.check(HealthCheckRequest { service }).await.unwrap();
        assert_eq!(health.get_ref().status(), ServingStatus::Serving);
    }
}

/// Lists the services through one version of reflection. The versions share no types.
macro_rules! reflected_services {
    ($version:ident, $channel:expr) => {{
        use $version::{
            ServerReflectionRequest, server_reflection_client::ServerReflectionClient,
            server_reflection_request::MessageRequest, server_reflection_response::MessageResponse,
        };
        let question = tokio_stream::once(ServerReflectionRequest {
            host: String::new(),
            message_request: Some(MessageRequest::ListServices(String::new())),
        });
        let mut client = ServerReflectionClient::new($channel.clone());
        let mut answers = client.server_reflection_info(question).await.unwrap();
        let answer = answers.get_mut().message().await.unwrap().unwrap();
        let Some(MessageResponse::ListServicesResponse(list)) = answer.message_response else {
            panic!("the answer is not a list of services");
        };
        Vec::from_iter(list.service.into_iter().map(|service| service.name))
    }};
}

#[tokio::test]
async fn both_versions_of_reflection_list_the_services() {
    let (_server, channel) = insecure_server(&[]);
    let lists = [
        reflected_services!(v1, channel),
        reflected_services!(v1alpha, channel),
    ];
    for list in lists {
        for service in [V1, V1BETA1, "grpc.health.v1.Health"] {
            assert!(list.iter().any(|name| name == service), "{list:?}");
        }
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn the_log_is_json_and_has_no_line_for_a_call() {
    let (server, channel) = insecure_server(&[]);
    assert_answers(&channel).await;
    server.signal(Signal::TERM);
    server.wait_for_log("stopped", 1);

    let message = |line: &String| serde_json::from_str::<Value>(line).unwrap()["message"].take();
    let messages: Vec<_> = server.log().iter().map(message).collect();
    assert_eq!(messages, ["listening", "stopping", "stopped"]);
}

#[tokio::test]
async fn debug_logs_each_call_but_none_of_its_values() {
    let (server, channel) = insecure_server(&["-d"]);
    let upbox = json!({
        "apiVersion": "aws.platform.upbound.io/v1alpha1",
        "kind": "Upbox",
        "spec": {"parameters": {"anthropicApiKey": "s3cret", "env": {"TOKEN": ["s3cret"]}}},
    });
    call(&channel, request_for("my-tag", &upbox)).await.unwrap();

    assert_eq!(server.wait_for_log("call answered", 1)["tag"], "my-tag");
    assert!(!server.log().concat().contains("s3cret"));
}
