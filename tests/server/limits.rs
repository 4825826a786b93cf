//! Requests that are too large or not requests at all, and a machine that runs short.

use prost::Message;
use testkit::server::client::{MB, V1, call, insecure_server, padded_request, request};
use testkit::server::frames::{Connection, framed, prefix};
use testkit::server::scrape::handled;
use tonic::{Code, Status};

#[track_caller]
fn assert_too_large(refusal: &Status, limit: &str) {
    assert_eq!(refusal.code(), Code::ResourceExhausted, "{refusal}");
    for phrase in [limit, "--max-recv-message-size"] {
        assert!(refusal.message().contains(phrase), "{refusal}");
    }
}

#[tokio::test]
async fn the_limit_is_exact_and_is_32_mb_unless_the_flag_moves_it() {
    for (flags, megabytes) in [(&[][..], 32), (&["--max-recv-message-size", "1"], 1)] {
        let (server, channel) = insecure_server(flags);
        let limit = megabytes * MB;
        let padding = limit - (padded_request("", limit).encoded_len() - limit);
        let largest = padded_request("", padding);
        assert_eq!(largest.encoded_len(), limit);

        let refusal = call(&channel, padded_request("", padding + 1)).await;
        assert_too_large(&refusal.unwrap_err(), &format!("{megabytes} MB"));
        call(&channel, largest).await.unwrap();

        assert_eq!(handled(&server, V1, "ResourceExhausted"), 1);
        assert_eq!(handled(&server, V1, "OK"), 1);
    }
}

#[tokio::test]
async fn bytes_that_are_not_one_request_fail_only_their_own_call() {
    let (server, _) = insecure_server(&[]);
    let connection = Connection::open(&server).await;
    let whole = framed(&request(""));
    let cases = [
        ([prefix(2), vec![0xff; 2]].concat(), "failed to decode"),
        ([prefix(MB), vec![0xff; MB]].concat(), "not protobuf"),
        ([prefix(2), vec![8, 1]].concat(), "RunFunctionRequest.meta"),
        (prefix(0)[..4].to_vec(), "Unexpected EOF"),
        (whole[..whole.len() - 1].to_vec(), "Unexpected EOF"),
        (whole.repeat(2), "one request"),
    ];
    for (body, cause) in &cases {
        let refusal = connection.call(body).await.unwrap_err();
        assert_eq!(refusal.code(), Code::Internal);
        assert!(refusal.message().contains(cause), "{refusal}");
        connection.assert_answers().await;
    }
    assert_eq!(handled(&server, V1, "Internal"), cases.len());
    server.wait_for_log("call failed", cases.len());
}

#[cfg(target_os = "linux")]
mod under_a_cap {
    use std::net::TcpStream;

    use rustix::process::{Resource, Rlimit, prlimit};
    use serde_json::{Value, json};
    use tokio::task::JoinSet;

    use super::*;
    use testkit::server::{
        client::{MB, assert_answers, call, channel, request_for},
        process::{self, Server},
        scrape::process_status,
    };

    fn cap(server: &Server, resource: Resource, limit: usize) {
        let (current, maximum) = (Some(limit as u64), Some(limit as u64));
        prlimit(Some(server.pid()), resource, Rlimit { current, maximum }).unwrap();
    }

    #[tokio::test]
    async fn requests_over_the_limit_are_refused_in_less_memory_than_one_would_take() {
        let (server, channel) = insecure_server(&[]);
        cap(&server, Resource::Data, 24 * MB);

        for _ in 0..3 {
            let refusal = call(&channel, padded_request("", 33 * MB)).await;
            assert_too_large(&refusal.unwrap_err(), "32 MB");
        }
        assert_answers(&channel).await;
    }

    #[tokio::test]
    async fn a_request_is_refused_by_its_announced_length_before_any_of_it_is_sent() {
        let (server, _) = insecure_server(&[]);
        cap(&server, Resource::Data, 24 * MB);
        let connection = Connection::open(&server).await;

        let mut call = connection.start().await.unwrap();
        call.send(&prefix(4000 * MB));

        assert_too_large(&call.answer().await.unwrap_err(), "32 MB");
        connection.assert_answers().await;
    }

    #[tokio::test]
    async fn the_functions_own_limits_are_refused_without_building_what_was_asked_for() {
        let (server, channel) = insecure_server(&[]);
        cap(&server, Resource::Data, 32 * MB);
        let key = include_str!("../../testkit/keys/ed25519.pub");
        let users = |count| {
            Value::from_iter((0..count).map(|it| (format!("user-{it}"), json!({"publicKey": key}))))
        };
        // In full, the second would be a response of 250 MB.
        let cidrs = vec![format!("10.0.0.0/8{}", " ".repeat(250)); 1000];
        for (name, value, reason) in [
            ("users", users(20_000), "TooManyUsers"),
            ("allowedCidrs", json!(cidrs), "ResponseTooLarge"),
            ("openPorts", json!(vec![0; 200_000]), "TooManyEntries"),
        ] {
            let mut set = json!({
                "apiVersion": "aws.platform.upbound.io/v1alpha1",
                "kind": "UpboxSet",
                "spec": {"parameters": {
                    "company": "acme", "owner": "training", "networkId": "lab", "amiId": "ami-01234567", "users": users(1000),
                }},
            });
            set["spec"]["parameters"][name] = value;
            let response = call(&channel, request_for("", &set)).await.unwrap();
            assert_eq!(response.results[0].reason(), reason);
        }
    }

    #[tokio::test]
    async fn running_out_of_file_descriptors_is_logged_and_passes() {
        let (server, channel) = insecure_server(&[]);
        cap(&server, Resource::Nofile, 32);

        let crowd = [(); 32].map(|()| TcpStream::connect(server.address).unwrap());
        server.wait_for_log("cannot accept a connection", 1);
        drop(crowd);

        assert_answers(&channel).await;
    }

    #[tokio::test]
    async fn a_node_with_many_cores_gets_no_more_than_five_threads() {
        let mut command = process::command(&["--insecure"]);
        // tokio takes this for the number of cores.
        command.env("TOKIO_WORKER_THREADS", "64");
        let server = Server::spawn(command);
        let channel = channel(server.url());

        let calls = (0..16).map(|_| {
            let channel = channel.clone();
            async move { call(&channel, padded_request("", MB)).await.unwrap() }
        });
        JoinSet::from_iter(calls).join_all().await;

        assert!(process_status(&server, "Threads") <= 5);
    }
}
